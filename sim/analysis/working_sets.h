#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/analysis/analysis.h"
#include "sim/analysis/resident_arrays.h"
#include "sim/analysis/sector_set.h"

namespace warpline {

// The sectors that a kernel touches in each array, and those that it leaves in L2.
class WorkingSets : public Observer {
 public:
  explicit WorkingSets(const Config& config) : l2_(config) {}

  void allocated(const Allocation& allocation) override { resident_.allocate(allocation); }
  void freed(Address base) override { resident_.release(base); }
  void l2_emptied() override { l2_.note_emptied(); }
  void l2_filled(Address base, Bytes size) override { l2_.note_use(base, size); }
  void l2_lookup(const LookupEvent& event) override { l2_.note_use(event.line); }
  void kernel_started(const Kernel& kernel, const Occupancy& occupancy, double cycle) override;
  void transaction(const TransactionEvent& event) override;

  std::vector<ArrayFootprint> finish(const KernelResult& result, const Simulator& simulator);

 private:
  struct Touched {
    SectorSet all;
    SectorSet written;
  };

  ArrayFootprint local_footprint(const std::string& name, const Touched& touched) const;

  L2Contents l2_;
  ResidentArrays resident_{l2_};
  Touched global_;
  std::map<std::string, Touched> local_;  // by Site::array, since local arrays lie interleaved
  std::vector<Touched*> by_site_;         // null for a prefetch
};

}  // namespace warpline
