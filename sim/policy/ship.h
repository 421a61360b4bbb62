#pragma once

#include "sim/base/hash.h"
#include "sim/policy/replacement.h"
#include "sim/policy/rrip.h"

namespace warpline {

// Signature-based hit prediction (Wu et al., MICRO 2011), by instruction. It is SRRIP, but a line is the first to leave
// if those that its instruction brought in before have left unused.
class SignatureHitPredictor : public ReplacementPolicy {
 public:
  explicit SignatureHitPredictor(const CacheShape& shape)
      : ways_(shape.ways), intervals_(shape), lines_(std::size_t{shape.sets} * shape.ways), reuse_(kSignatures, 1) {}

  void looking_up(const CacheAccess& access) override { signature_ = signature_of(access); }

  // The way's last line is judged here, since the cache may evict another than victim() names.
  void filled(std::uint32_t set, std::uint32_t way) override {
    History& line = lines_[set * ways_ + way];
    if (line.awaits_hit && reuse_[line.signature] > 0) --reuse_[line.signature];
    line = {signature_, true};
    intervals_.predict(set, way, reuse_[signature_] == 0 ? RripIntervals::kDistant : RripIntervals::kLong);
  }

  void hit(std::uint32_t set, std::uint32_t way) override {
    History& line = lines_[set * ways_ + way];
    line.awaits_hit = false;
    if (reuse_[line.signature] < kMostReuse) ++reuse_[line.signature];
    intervals_.predict(set, way, RripIntervals::kNear);
  }

  std::uint32_t victim(std::uint32_t set) override { return intervals_.victim(set); }

 private:
  static constexpr std::uint32_t kSignatures = 1U << 14U;
  static constexpr std::uint8_t kMostReuse = 7;

  struct History {
    std::uint16_t signature = 0;
    bool awaits_hit = false;
  };

  // Each kernel counts its pc from 0, and some inputs give none. A prefetch or a victim bears the instruction that set
  // it off, and its kind keeps it apart from that instruction's own lines.
  static std::uint16_t signature_of(const CacheAccess& access) {
    std::uint64_t instruction = 0;
    if (access.site != nullptr) {
      const std::uint64_t place = access.site->pc != 0 ? access.site->pc : ~std::uint64_t{access.site_index};
      instruction = scramble(access.kernel + scramble(place));
    }
    return static_cast<std::uint16_t>(
        pick(scramble(instruction + static_cast<std::uint64_t>(access.kind)), kSignatures));
  }

  std::size_t ways_;
  RripIntervals intervals_;
  std::vector<History> lines_;
  std::vector<std::uint8_t> reuse_;  // by signature
  std::uint16_t signature_ = 0;
};

}  // namespace warpline
