#pragma once

#include <variant>
#include <vector>

#include "sim/model/sm/port.h"

namespace warpline {

// One SM's events of one window. They wait here until the replies that complete them have come.
struct EventLog {
  // A run of Port::sent(), or of the tickets that instructions await.
  struct Run {
    std::size_t first = 0;
    std::size_t last = 0;
  };
  struct Transaction {
    TransactionEvent event;
    Arrival arrival;
    Run sent;
  };
  struct Instruction {
    std::uint64_t block = 0;
    std::uint32_t warp = 0;
    std::size_t record = 0;  // in `chunk`
    Ticks ready = 0;
    Ticks start = 0;
    Ticks done = 0;
    Run awaited;
  };
  struct Invalidation {};
  using What = std::variant<std::monostate, LookupEvent, Transaction, Instruction, Invalidation, EvictionEvent>;

  struct Entry {
    Ticks now = 0;
    std::size_t sent_before = 0;  // what the memory side made of those requests comes first
    What what;
  };

  explicit EventLog(const Port& its_port) : port(its_port) {}

  void add(Ticks now, What what = {}) { entries.push_back({now, port.sent().size(), what}); }

  const Port& port;
  bool is_on = false;
  std::vector<Entry> entries;
  Chunk chunk;
};

}  // namespace warpline
