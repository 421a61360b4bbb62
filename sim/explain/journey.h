#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sim/explain/request.h"

namespace warpline {

// A part of a transaction's time.
struct Stage {
  std::string_view name;
  std::string_view label;
  char letter;  // draws it in a terminal; all queues have the same
};

constexpr char kQueueLetter = '.';

// In the order of the trip.
inline constexpr auto kStages = std::to_array<Stage>({
    {"l1_queue", "waiting for L1", kQueueLetter},
    {"l1", "L1", 'L'},
    {"crossbar_queue", "queued at the crossbar", kQueueLetter},
    {"l2_bank_queue", "queued at the L2 bank", kQueueLetter},
    {"crossbar_and_l2", "crossbar and L2, there and back", 'x'},
    {"fabric_queue", "queued for the far partition", kQueueLetter},
    {"far_partition", "the far partition of L2", 'f'},
    {"dram_queue", "queued at DRAM", kQueueLetter},
    {"dram", "DRAM", 'D'},
    {"earlier_miss", "waiting for an earlier miss of the line", 'w'},
});

// One transaction: what a request wants of one line.
struct Leg {
  Address line = 0;
  Level served_by = Level::L1;
  std::array<double, kStages.size()> cycles{};
  double total = 0;  // from the cycle in which the warp wanted to issue
};

// A request through time.
struct Journey {
  std::vector<Leg> legs;  // in the order in which they leave L1; none for shared memory
  std::size_t slowest = 0;
  double cycles = 0;
  double one_by_one = 0;  // if each transaction started when the one before was back
  std::size_t most_in_flight = 0;
  std::string sentence;
};

Journey follow(const Request& request, const Site& site, const Config& config);

std::string_view name_of(Level level);   // "far_l2"
std::string_view describe(Level level);  // "far L2"

}  // namespace warpline
