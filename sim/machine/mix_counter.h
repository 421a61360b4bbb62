#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include "sim/machine/instruction_timing.h"
#include "sim/stream/record.h"

namespace warpline {

// Follows one warp's instructions from record to record: the pipes that they use, and the cycles that they would take
// with the SM to themselves and no wait for memory.
class MixCounter {
 public:
  void issue(const InstructionTiming& timing) {
    clock_ += stall_;
    if ((timing.waits_for & raised_) != 0) await(timing.waits_for);
    if (timing.latency != 0) raise(timing.raises, timing.latency);
    stall_ = timing.stall;
    uses_[timing.pipe] += timing.uses;
    ++uses_[timing.second_pipe];
  }

  // For the latest instruction, which will be issued again.
  void take_back(const InstructionTiming& timing) {
    stall_ = 0;
    uses_[timing.pipe] -= timing.uses;
    --uses_[timing.second_pipe];
  }

  // For the latest instruction, whose predicate was false in every lane.
  void pass_over(const InstructionTiming& timing, std::uint8_t its_scoreboard) {
    if (!timing.passes_l1) return;
    ++empty_accesses_;
    if (its_scoreboard < kScoreboards) raise(its_scoreboard, kLatencyBeyondPipes);
  }

  void jump() { ++jumps_; }

  void use(Pipe pipe, std::uint32_t times) { uses_[static_cast<std::size_t>(pipe)] += times; }

  std::uint64_t next_cycle() const { return clock_ + stall_; }

  // The next instruction is where the record waits. Loads take longer than the results that are still due.
  void mark_wait() {
    wait_ = next_cycle();
    raised_ = 0;
  }

  // The mix of `record`, which belongs to the latest instruction and has its counts. Starts the next.
  InstructionMix take(const Record& record) {
    const auto narrow = [](std::uint64_t value) {
      return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, std::numeric_limits<std::uint32_t>::max()));
    };
    const std::uint64_t wait = record.after > 0 ? std::clamp(wait_, start_, clock_) : clock_;
    InstructionMix mix{record.before, record.after, narrow(wait - start_), narrow(clock_ - wait)};
    for (std::size_t pipe = 0; pipe < kPipes; ++pipe) mix.uses[pipe] = narrow(uses_[pipe]);
    mix.jumps = narrow(std::exchange(jumps_, 0));
    mix.empty_accesses = narrow(std::exchange(empty_accesses_, 0));
    uses_ = {};
    start_ = clock_;
    return mix;
  }

  // The same as its number among its site's mixes.
  std::uint8_t take(const Record& record, std::vector<InstructionMix>& mixes) {
    const InstructionMix mix = take(record);
    // Most sites are reached in one way, or in a loop on their second.
    return !mixes.empty() && mixes.back() == mix ? mixes.size() : number_among(mixes, mix);
  }

 private:
  void raise(std::uint8_t scoreboard, std::uint8_t latency) {
    ready_[scoreboard] = clock_ + latency;
    raised_ |= 1U << scoreboard;
  }

  void await(std::uint8_t scoreboards) {
    for_each_lane(scoreboards & raised_, [&](unsigned scoreboard) { clock_ = std::max(clock_, ready_[scoreboard]); });
    raised_ &= ~scoreboards;
  }

  std::uint64_t clock_ = 0;  // when the latest instruction issued
  std::uint32_t stall_ = 0;  // that it asks for
  std::uint8_t raised_ = 0;
  std::array<std::uint64_t, kPipes + 1> uses_{};
  std::uint64_t jumps_ = 0;
  std::uint64_t empty_accesses_ = 0;
  std::uint64_t start_ = 0;
  std::uint64_t wait_ = 0;
  std::array<std::uint64_t, kScoreboards> ready_{};
};

}  // namespace warpline
