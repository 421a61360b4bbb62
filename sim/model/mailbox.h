#pragma once

#include <variant>
#include <vector>

#include "sim/model/batch.h"
#include "sim/model/request.h"

namespace warpline {

struct alignas(64) Posted {
  LineRequest request;
  Ticks at = 0;
  std::uint16_t cycle = 0;    // from the start of the window
  std::uint16_t arrival = 0;  // the same, plus the way to its line's home partition
  bool is_awaited = false;    // by an instruction; only then do its waits count
};

struct Reply {
  Ticks done = 0;  // at the SM
  Ticks at = 0;    // when its queueing ended
};

struct LevelLookup {
  std::int32_t level = -1;  // into Config::levels; -1 is L2
  LookupEvent event;
};
using SliceEvent = std::variant<LevelLookup, DramEvent>;

// What observers will be told of one request.
struct Witnessed {
  Outcome outcome;
  Waits waits{};
  std::size_t first_event = 0;
  std::size_t last_event = 0;
};

// One window's traffic between a group of SMs and one queue of the memory side. The three lists have one order.
struct Mailbox {
  alignas(64) Batch<Posted> requests;
  alignas(64) Batch<Reply> replies;
  std::vector<Witnessed> witnessed;  // only while there are observers
};

// No reply is due in the window of its request. Both are cycles.
struct Window {
  static constexpr std::uint32_t kLongest = 256;

  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

constexpr std::uint64_t kNever = ~std::uint64_t{0};

}  // namespace warpline
