#include "sim/model/announcer.h"

#include <algorithm>

namespace warpline {

void Announcer::add(std::uint32_t sm, const Pipeline& pipeline) {
  std::size_t first_sent = 0;
  for (const EventLog::Entry& entry : pipeline.log().entries)
    due_.push_back({&entry, &pipeline, sm, std::exchange(first_sent, entry.sent_before)});
}

void Announcer::announce_added() {
  std::ranges::stable_sort(due_, {}, [](const Due& due) { return due.entry->now; });
  for (const Due& due : due_) {
    for (const Port::Sent& sent :
         due.pipeline->port().sent().subspan(due.first_sent, due.entry->sent_before - due.first_sent)) {
      const Witnessed& seen = due.pipeline->port().witnessed(sent);
      announce(memory_.events(sent.queue).subspan(seen.first_event, seen.last_event - seen.first_event));
    }
    std::visit([&](const auto& what) { announce(due, what); }, due.entry->what);
  }
  due_.clear();
}

void Announcer::announce(std::span<const SliceEvent> events) const {
  for (const SliceEvent& event : events) {
    const auto* lookup = std::get_if<LevelLookup>(&event);
    for (Observer* observer : observers_) {
      if (lookup == nullptr) {
        observer->dram(std::get<DramEvent>(event));
      } else if (lookup->level < 0) {
        observer->l2_lookup(lookup->event);
      } else {
        observer->level_lookup(lookup->level, lookup->event);
      }
    }
  }
}

void Announcer::announce(const Due& /*due*/, const LookupEvent& lookup) const {
  for (Observer* observer : observers_) observer->l1_lookup(lookup);
}

void Announcer::announce(const Due& due, const EventLog::Transaction& transaction) const {
  const Port& port = due.pipeline->port();
  const Ticket ticket = transaction.arrival.ticket;
  TransactionEvent event = transaction.event;
  event.done = cycles(std::max(transaction.arrival.time, ticket != kNoTicket ? port.done_of(ticket) : 0));
  // Of the parts of a line that L2 takes in several, the last speaks for all.
  const Port::Sent* own = nullptr;
  for (const Port::Sent& sent :
       port.sent().subspan(transaction.sent.first, transaction.sent.last - transaction.sent.first)) {
    if (ticket != kNoTicket && sent.ticket == static_cast<std::uint32_t>(ticket)) own = &sent;
  }
  if (own != nullptr) {
    const Witnessed& seen = due.pipeline->port().witnessed(*own);
    event.served_by = seen.outcome.served_by;
    event.added_level = seen.outcome.added_level;
    event.crossed_fabric = seen.outcome.crossed_fabric;
    event.bank = seen.outcome.bank;
    for (std::size_t resource = 0; resource < kResources; ++resource)
      event.waits[resource] += cycles(seen.waits[resource]);
  }
  for (Observer* observer : observers_) observer->transaction(event);
}

void Announcer::announce(const Due& due, const EventLog::Instruction& instruction) const {
  Ticks done = instruction.done;
  for (std::size_t index = instruction.awaited.first; index < instruction.awaited.last; ++index) {
    done = std::max(done, due.pipeline->port().done_of(due.pipeline->awaited()[index]));
  }
  const Chunk& chunk = due.pipeline->log().chunk;
  for (Observer* observer : observers_) {
    observer->request({due.sm, instruction.block, instruction.warp, chunk.records[instruction.record], chunk,
                       cycles(instruction.ready), cycles(instruction.start), cycles(done)});
  }
}

void Announcer::announce(const Due& /*due*/, const EvictionEvent& eviction) const {
  for (Observer* observer : observers_) observer->l1_evicted(eviction);
}

void Announcer::announce(const Due& due, EventLog::Invalidation /*invalidation*/) const {
  for (Observer* observer : observers_) observer->l1_invalidated(due.sm);
}

}  // namespace warpline
