#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/analysis/analysis.h"
#include "sim/analysis/sector_set.h"

namespace warpline {

// The sectors that a kernel touches in each array, and those that it leaves in L2.
class WorkingSets : public Observer {
 public:
  void allocated(const Allocation& allocation) override { allocations_[allocation.base] = allocation; }
  void freed(Address base) override { allocations_.erase(base); }
  void kernel_started(const Kernel& kernel, const Occupancy& occupancy, double cycle) override;
  void transaction(const TransactionEvent& event) override;

  std::vector<ArrayFootprint> finish(const KernelResult& result, const Simulator& simulator) const;

 private:
  struct Touched {
    SectorSet all;
    SectorSet written;
  };

  std::map<Address, Allocation> allocations_;
  Touched global_;
  std::map<std::string, Touched> local_;  // by Site::array, since local arrays lie interleaved
  std::vector<Touched*> by_site_;         // null for a prefetch
};

}  // namespace warpline
