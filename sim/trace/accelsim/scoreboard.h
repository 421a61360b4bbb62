#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "sim/machine/waits.h"

namespace warpline::accelsim {

// Follows one warp's registers, to find which loads each record waits for and where among the other instructions.
class Scoreboard {
 public:
  // The instruction about to run needs these registers.
  void await(std::span<const std::uint8_t> registers) {
    for (const std::uint8_t number : registers) {
      const std::uint32_t ticket = tickets_[number];
      ticket % 2 == 0 ? waits_.await_memory(ticket / 2, others_) : waits_.await_shared(ticket / 2, others_);
    }
  }

  void count_other_instruction() { ++others_; }

  // Takes back the last count, for an instruction that turns out to be a record.
  void uncount_instruction() { others_ -= std::min(others_, 1U); }

  // A record that carries the waits and the instructions since the previous one.
  Record next_record() {
    Record record;
    waits_.encode(record, std::exchange(others_, 0));
    return record;
  }

  // A record that returns data will fill `count` registers.
  void issue_load(bool shared, unsigned first, unsigned count) {
    std::fill_n(tickets_.begin() + first, count, waits_.issue(shared) * 2 + (shared ? 1 : 0));
  }

 private:
  std::array<std::uint32_t, 256> tickets_{};  // twice the number of the load that fills each, plus 1 if it is shared
  Waits<WaitPlace::LastForMemory> waits_;
  std::uint32_t others_ = 0;
};

}  // namespace warpline::accelsim
