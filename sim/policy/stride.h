#pragma once

#include <algorithm>

#include "sim/base/hash.h"
#include "sim/policy/prefetcher.h"

namespace warpline {

// Follows each warp's executions of each instruction, and runs ahead of one that has moved twice by the same step.
class StridePrefetcher : public Prefetcher {
 public:
  StridePrefetcher(const CacheShape& shape, std::uint32_t degree)
      : degree_(degree),
        streams_(std::clamp<std::size_t>(std::size_t{shape.sets} * shape.ways, kFewestStreams, kMostStreams)) {}

  void observe(const CacheAccess& read, bool /*missed*/, std::vector<Address>& lines) override {
    const std::uint64_t id = ((std::uint64_t{read.site_index} << 10U | read.sm) << 8U | read.warp) << 8U | read.part;
    Stream& known = streams_[pick(scramble(id), streams_.size())];
    const bool is_known = known.id == id;
    if (is_known && known.line == read.line) return;
    const Address step = is_known ? read.line - known.line : 0;
    for (std::uint32_t ahead = 1; step != 0 && step == known.step && ahead <= degree_; ++ahead)
      lines.push_back(read.line + ahead * step);
    known = {id, read.line, step};
  }

 private:
  struct Stream {
    std::uint64_t id = ~std::uint64_t{0};
    Address line = 0;
    Address step = 0;
  };
  static constexpr std::size_t kFewestStreams = 1U << 11U;
  static constexpr std::size_t kMostStreams = 1U << 18U;

  std::uint32_t degree_;
  std::vector<Stream> streams_;
};

}  // namespace warpline
