#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "sim/stream/record.h"

namespace warpline::accelsim {

// Follows one warp's registers, to find which loads each record waits for and where among the other instructions.
class Scoreboard {
 public:
  // The instruction about to run needs these registers.
  void await(std::span<const std::uint8_t> registers) {
    for (const std::uint8_t number : registers) {
      const std::uint32_t ticket = tickets_[number];
      Loads& loads = loads_[ticket % 2];
      if (ticket / 2 <= loads.needed) continue;
      loads.needed = ticket / 2;
      // A record has one place to wait: the slower memory decides it.
      if (&loads == &memory() || memory().needed == memory().arrived) wait_at_ = others_;
    }
  }

  void count_other_instruction() { ++others_; }

  // Takes back the last count, for an instruction that turns out to be a record.
  void uncount_instruction() {
    others_ -= std::min(others_, 1U);
    wait_at_ = std::min(wait_at_, others_);
  }

  // A record that carries the waits and the instructions since the previous one.
  Record next_record() {
    Record record;
    record.wait_memory = memory().take_wait();
    record.wait_shared = loads_[1].take_wait();
    record.before = (record.wait_memory | record.wait_shared) != 0 ? wait_at_ : others_;
    record.after = others_ - record.before;
    others_ = 0;
    return record;
  }

  // A record that returns data will fill `count` registers.
  void issue_load(bool shared, unsigned first, unsigned count) {
    const unsigned queue = shared ? 1 : 0;
    std::fill_n(tickets_.begin() + first, count, ++loads_[queue].issued * 2 + queue);
  }

 private:
  // Loads are numbered from 1.
  struct Loads {
    std::uint32_t issued = 0;
    std::uint32_t needed = 0;
    std::uint32_t arrived = 0;

    std::uint8_t take_wait() {
      if (needed == arrived) return 0;
      arrived = needed;
      return std::min<std::uint32_t>(issued - needed + 1, UINT8_MAX);
    }
  };

  Loads& memory() { return loads_[0]; }

  std::array<std::uint32_t, 256> tickets_{};  // twice the number of the load that fills each, plus 1 if it is shared
  std::array<Loads, 2> loads_;
  std::uint32_t others_ = 0;
  std::uint32_t wait_at_ = 0;
};

}  // namespace warpline::accelsim
