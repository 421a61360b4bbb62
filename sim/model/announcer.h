#pragma once

#include <vector>

#include "sim/model/slice/memory_side.h"
#include "sim/model/sm/pipeline.h"

namespace warpline {

using Observers = std::vector<Observer*>;

// Tells the observers what happened in a window, in order of issue.
class Announcer {
 public:
  Announcer(const Observers& observers, const MemorySide& memory) : observers_(observers), memory_(memory) {}

  // In order of SM, once each has collected its replies.
  void add(std::uint32_t sm, const Pipeline& pipeline);
  void announce_added();

  void announce(std::span<const SliceEvent> events) const;

 private:
  struct Due {
    const EventLog::Entry* entry = nullptr;
    const Pipeline* pipeline = nullptr;
    std::uint32_t sm = 0;
    std::size_t first_sent = 0;
  };

  void announce(const Due& due, const LookupEvent& lookup) const;
  void announce(const Due& due, const EventLog::Transaction& transaction) const;
  void announce(const Due& due, const EventLog::Instruction& instruction) const;
  void announce(const Due& due, EventLog::Invalidation invalidation) const;
  void announce(const Due& due, const EvictionEvent& eviction) const;
  void announce(const Due& /*due*/, std::monostate /*nothing*/) const {}

  const Observers& observers_;
  const MemorySide& memory_;
  std::vector<Due> due_;
};

}  // namespace warpline
