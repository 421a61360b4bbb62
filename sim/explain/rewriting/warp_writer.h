#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/explain/rewriting/warp_trace.h"

namespace warpline {

// All the instructions that have led to one site's records.
struct SiteWork {
  double records = 0;
  Work before;
  Work after;
};

// Writes a warp's stream as one writes its code: arithmetic, waits and accesses, in order.
class WarpWriter {
 public:
  // If `by_site` is not empty, the work that leads to each record is added there.
  WarpWriter(std::span<const Site> sites, std::span<SiteWork> by_site) : sites_(sites), by_site_(by_site) {}

  void compute(const Work& work) { (awaited_ == settled_ ? before_ : after_) += work; }
  void await(LoadCount loads) { awaited_.raise_to(loads); }
  void await_all() { await(loads_); }

  // Each returns what to await for the data. An access with no lanes is left out.
  LoadCount access(std::uint32_t site, LaneMask mask, const LaneAddresses& addresses);
  LoadCount access(std::uint32_t site, LaneMask mask, Address first, std::int64_t stride);
  LoadCount repeat(const WarpTrace& trace, std::size_t step);
  void barrier(std::uint32_t site);

  // Ends the warp, unless it has ended, and gives up its records.
  Chunk finish(std::uint32_t exit_site);

 private:
  LoadCount lead_to_last_record();

  std::span<const Site> sites_;
  std::span<SiteWork> by_site_;
  Chunk all_;
  Work before_;
  Work after_;
  double owed_ = 0;  // the part of an instruction that rounding has left out
  LoadCount loads_;
  LoadCount awaited_;
  LoadCount settled_;  // what earlier records have awaited
};

// Carries an old warp's steps over to a new warp, so that each still waits for the loads that it needs.
class Copier {
 public:
  Copier(const WarpTrace& trace, WarpWriter& writer);

  const WarpTrace& trace() const { return *trace_; }

  void copy(std::size_t step) {
    lead_to(step);
    replace(step, writer_->repeat(*trace_, step));
  }
  void copy(std::size_t first, std::size_t end) {
    for (; first < end; ++first) copy(first);
  }

  // The parts of a copy. `loads` are those of the new warp that stand for the step's; none if it is dropped.
  void lead_to(std::size_t step);
  void replace(std::size_t step, LoadCount loads);

 private:
  const WarpTrace* trace_;
  WarpWriter* writer_;
  std::vector<LoadCount> of_memory_load_;  // by the old count
  std::vector<LoadCount> of_shared_load_;
};

}  // namespace warpline
