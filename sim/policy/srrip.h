#pragma once

#include "sim/policy/replacement.h"
#include "sim/policy/rrip.h"

namespace warpline {

// Static re-reference interval prediction (Jaleel et al., ISCA 2010) with two bits a line. A line must be hit once to
// outlast newcomers, so a scan does not flush the lines in use.
class StaticRrip : public ReplacementPolicy {
 public:
  explicit StaticRrip(const CacheShape& shape) : intervals_(shape) {}

  void filled(std::uint32_t set, std::uint32_t way) override { intervals_.predict(set, way, RripIntervals::kLong); }
  void hit(std::uint32_t set, std::uint32_t way) override { intervals_.predict(set, way, RripIntervals::kNear); }
  std::uint32_t victim(std::uint32_t set) override { return intervals_.victim(set); }

 private:
  RripIntervals intervals_;
};

}  // namespace warpline
