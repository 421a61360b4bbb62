#include "sim/explain/journey.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/report/words.h"

namespace warpline {
namespace {

// The model gives latencies as totals, so a level's own share is what it adds to the level above.
Leg leg_of(const TransactionEvent& event, const Request& request, const Config& config) {
  const auto queued = [&](Limit limit) { return event.waits[static_cast<std::size_t>(limit)]; };
  double left = event.done - event.start;
  for (const double wait : event.waits) left -= wait;
  const auto spend = [&left](double cycles) {
    const double spent = std::max(0.0, std::min(cycles, left));
    left -= spent;
    return spent;
  };
  const double l1 = spend(request.in_read_only_cache ? config.readonly.latency : config.l1.latency);
  const double l2 = spend(event.served_by == Level::Added ? config.levels[event.added_level].latency - l1
                          : event.served_by != Level::L1 && config.l2.on() ? config.l2.latency - l1
                                                                           : 0);
  const double far = spend(event.crossed_fabric ? config.l2.far_latency : 0);
  const double dram = spend(event.served_by == Level::Dram ? left : 0);
  return {event.line,
          event.served_by,
          {event.start - request.ready + queued(Limit::L1), l1, queued(Limit::Crossbar), queued(Limit::L2Bank), l2,
           queued(Limit::Fabric), far, queued(Limit::Dram), dram, spend(left)},
          event.done - request.ready};
}

std::string whole_cycles(double cycles) { return counted(std::llround(cycles), "cycle"); }

}  // namespace

Journey follow(const Request& request, const Site& site, const Config& config) {
  Journey journey = {.cycles = request.done - request.ready};
  for (const TransactionEvent& event : request.transactions) {
    journey.legs.push_back(leg_of(event, request, config));
    if (journey.legs.back().total > journey.legs[journey.slowest].total) journey.slowest = journey.legs.size() - 1;
    journey.one_by_one += event.done - (journey.legs.size() == 1 ? request.ready : event.start);
    const auto overlaps = [&](const TransactionEvent& other) {
      return other.start <= event.start && event.start < other.done;
    };
    journey.most_in_flight =
        std::max<std::size_t>(journey.most_in_flight, std::ranges::count_if(request.transactions, overlaps));
  }
  journey.sentence = fmt::format("It takes {}{}.", whole_cycles(journey.cycles),
                                 returns_data(site.kind) ? "" : ", for which the warp does not wait here");
  if (journey.legs.size() > 1) {
    journey.sentence += fmt::format(
        " Of its {} transactions, one for each line, {} are under way at once; one by one they would take {}.",
        journey.legs.size(),
        journey.most_in_flight == journey.legs.size() ? "all" : std::to_string(journey.most_in_flight),
        whole_cycles(journey.one_by_one));
    const double shared_wait = request.transactions.front().start - request.ready;
    if (4 * shared_wait > journey.cycles)
      journey.sentence +=
          fmt::format(" That counts only once the {} for which they all wait for L1.", whole_cycles(shared_wait));
  }
  if (!journey.legs.empty() && journey.cycles >= journey.legs[journey.slowest].total + 1) {
    journey.sentence += fmt::format(" Its slowest line is there after {}, but L1 needs longer to pass all the data.",
                                    whole_cycles(journey.legs[journey.slowest].total));
  }
  return journey;
}

std::string_view name_of(Level level) {
  constexpr std::array kNames = {"l1", "l2", "far_l2", "dram", "added_level"};
  return kNames.at(static_cast<std::size_t>(level));
}

std::string_view describe(Level level) {
  constexpr std::array kDescriptions = {"L1", "L2", "far L2", "DRAM", "an added level"};
  return kDescriptions.at(static_cast<std::size_t>(level));
}

}  // namespace warpline
