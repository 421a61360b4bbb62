#pragma once

#include <map>
#include <vector>

#include "sim/policy/future.h"

namespace warpline {

// What the caches under the optimal policy know of a run, shared by its passes. A level's lookups depend on the hits of
// those before it, so each pass records one level.
class Foresight {
 public:
  Foresight() = default;
  Foresight(const Foresight&) = delete;
  Foresight& operator=(const Foresight&) = delete;

  void record_level(std::size_t level, std::uint32_t slices) { levels_[level].assign(slices, Future(moment_)); }

  // Null for a level that no pass has recorded yet.
  Future* future_of(std::size_t level, std::uint32_t slice) {
    const auto found = levels_.find(level);
    return found == levels_.end() ? nullptr : &found->second[slice];
  }

  void start_stretch() { moment_ = {.stretch = moment_.stretch + 1}; }
  void start_window(std::uint64_t records) { moment_ = {moment_.stretch, moment_.records, records}; }

  void end_pass() {
    moment_ = {};
    for (auto& [level, slices] : levels_) {
      for (Future& future : slices) future.rewind();
    }
  }

 private:
  Moment moment_;
  std::map<std::size_t, std::vector<Future>> levels_;
};

}  // namespace warpline
