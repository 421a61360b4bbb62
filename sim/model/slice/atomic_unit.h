#pragma once

#include <algorithm>
#include <array>

#include "sim/model/request.h"

namespace warpline {

// A bank's pipeline for atomics. One that needs the result of another waits for it, while the rest go on.
class AtomicUnit {
 public:
  // `turn` is its time in the pipeline, and `latency` the time until the next on one of its sectors can start.
  void work_out(const LineRequest& request, Ticks turn, Ticks latency, Trip& trip) {
    trip.pass(pipeline_, turn, Limit::L2Bank);
    auto chain = std::ranges::find_if(chains_, [&](const Chain& known) {
      return known.line == request.line && (known.sectors & request.sectors) != 0;
    });
    if (chain == chains_.end()) {
      chain = std::ranges::min_element(chains_, {}, [](const Chain& known) { return known.results.free_at; });
      *chain = {request.line};
    }
    chain->sectors = request.sectors;
    trip.pass(chain->results, latency, Limit::L2Bank);
    longest_chain_ = std::max(longest_chain_, chain->results.busy);
  }

  Ticks busy() const { return std::max(pipeline_.busy, longest_chain_); }

 private:
  // Atomics that each need the one before. Only those that end last can hold anything up, so a few are enough.
  struct Chain {
    std::uint64_t line = 0;
    SectorMask sectors = 0;
    Resource results;
  };

  Resource pipeline_;
  std::array<Chain, 4> chains_{};
  Ticks longest_chain_ = 0;
};

}  // namespace warpline
