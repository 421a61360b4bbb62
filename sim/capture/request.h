#pragma once

#include <cstdint>

#include "sim/capture/wire.h"

namespace warpline {

// A view of the words that a hook wrote for one warp's instruction.
class HookedRequest {
 public:
  explicit HookedRequest(const std::uint64_t* words) : words_(words) {}

  std::uint32_t mask() const { return static_cast<std::uint32_t>(words_[0]); }
  wire::Hook hook() const { return static_cast<wire::Hook>(words_[0] >> wire::kHookShift & 15); }
  bool listed() const { return (words_[0] >> wire::kListedShift & 1) != 0; }
  unsigned size() const { return words_[0] >> wire::kSizeShift & 255; }
  bool reads() const { return (words_[0] >> wire::kAccessShift & 1) != 0; }
  bool writes() const { return (words_[0] >> wire::kAccessShift & 2) != 0; }
  std::uint64_t launch_key() const {
    return wire::launch_key(words_[0] >> wire::kTagShift, words_[2] >> wire::kGridShift);
  }
  std::uint64_t pc() const { return words_[1] % (std::uint64_t{1} << wire::kWarpShift); }
  std::uint32_t warp() const { return words_[1] >> wire::kWarpShift; }
  std::uint64_t block() const { return words_[2] % (std::uint64_t{1} << wire::kGridShift); }

  // The two values of a hook that has no lanes.
  std::uint64_t first() const { return words_[wire::kLeadingWords]; }
  std::uint64_t second() const { return words_[wire::kLeadingWords + 1]; }

  // From one active lane to the next, unless they are listed.
  std::int64_t step() const { return static_cast<std::int64_t>(second() << 1) >> 1; }

  // The value of the n-th active lane. A word has lost its top bit, so steps wrap at 63 bits.
  std::uint64_t value(unsigned rank) const {
    return listed() ? words_[wire::kLeadingWords + rank] : (first() + rank * second()) % wire::kLapBit;
  }

 private:
  const std::uint64_t* words_;
};

}  // namespace warpline
