#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/hash.h"
#include "sim/config/config.h"

namespace warpline {

// Guesses the lines that a cache will be asked for next.
class Prefetcher {
 public:
  explicit Prefetcher(const CacheConfig& cache)
      : kind_(cache.on() && !cache.perfect ? cache.prefetcher : Prefetching::None), degree_(cache.prefetch_degree) {
    if (kind_ == Prefetching::Stride) streams_.resize(kStreams);
  }

  bool on() const { return kind_ != Prefetching::None; }
  void restart() { streams_.assign(streams_.size(), {}); }

  // `stream` stands for one warp's executions of one instruction, and a line's place among the request's lines.
  // `triggers` is a miss, or the first use of a prefetched line.
  template <typename Fetch>
  void observe(std::uint64_t stream, std::uint64_t line, bool triggers, Fetch fetch) {
    std::uint64_t step = triggers ? 1 : 0;
    if (kind_ == Prefetching::Stride) {
      Stream& known = streams_[pick(scramble(stream), kStreams)];
      if (known.id == stream && known.line == line) return;
      const std::uint64_t latest_step = known.id == stream ? line - known.line : 0;
      step = latest_step == known.step ? latest_step : 0;
      known = {stream, line, latest_step};
    }
    for (std::uint32_t ahead = 1; step != 0 && ahead <= degree_; ++ahead) fetch(line + ahead * step);
  }

 private:
  struct Stream {
    std::uint64_t id = ~std::uint64_t{0};
    std::uint64_t line = 0;
    std::uint64_t step = 0;
  };
  static constexpr std::uint32_t kStreams = 1U << 18U;

  Prefetching kind_;
  std::uint32_t degree_;
  std::vector<Stream> streams_;
};

}  // namespace warpline
