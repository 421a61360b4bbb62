// Replays a whole Source on a Simulator.
#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/model/simulator.h"
#include "sim/stream/allocations.h"
#include "sim/stream/memory_kernel.h"

namespace warpline {
namespace {

bool has_array_named(const Event& event, const std::string& name) {
  if (const auto* array = std::get_if<Allocation>(&event)) return name_of(*array) == name;
  const auto* kernel = std::get_if<KernelPtr>(&event);
  // Pointers that are equal share a name, as "in/out".
  return kernel != nullptr &&
         std::ranges::count((*kernel)->launch().pointers, name.substr(0, name.find('/')), &Pointer::name) > 0;
}

// A cold run empties L2 before each kernel, so there a copy or a memset only ends the flows through its range.
struct EventPlayer {
  void operator()(const KernelPtr& kernel) {
    if (options.select && !options.select(kernel->launch())) return;
    if (options.cold) simulator.empty_l2();
    results.push_back(options.run_kernel ? options.run_kernel(simulator, kernel) : simulator.run(*kernel));
  }
  void operator()(const Allocation& allocation) const { simulator.apply(allocation); }
  void operator()(const Free& free) const { simulator.apply(free); }
  void operator()(const MemorySet& set) const {
    if (!options.cold) return simulator.apply(set);
    simulator.forget_producers(set.base, set.size);
  }
  void operator()(const MemoryCopy& copy) const {
    if (!options.cold) return simulator.apply(copy);
    if (copy.direction != Direction::DeviceToHost) simulator.forget_producers(copy.destination, copy.size);
  }

  Simulator& simulator;
  const RunOptions& options;
  std::vector<KernelResult> results;
};

std::vector<KernelResult> replay_events(Source& source, Simulator& simulator, const Config& config,
                                        const RunOptions& options) {
  EventPlayer player{simulator, options};
  const std::string& window = config.l2.persist_window;
  bool window_exists = window.empty() || parse_address_range(window);
  while (const std::optional<Event> event = source.next()) {
    window_exists = window_exists || has_array_named(*event, window);
    std::visit(player, *event);
  }
  if (!window_exists) {
    fail("l2.persist_window: no array is named '{}'; give the name that the report shows, or a range as 0x7f0000+4MiB",
         shorten(window, 60));
  }
  return std::move(player.results);
}

}  // namespace

RunResult simulate(Source& source, const Config& config, const RunOptions& options) {
  Simulator simulator(config);
  for (Observer* observer : options.observers) simulator.watch(*observer);
  simulator.on_progress(options.progress);
  simulator.use_threads(options.jobs);
  if (options.follows_flows) simulator.follow_flows();
  RunResult result = {.config = config, .conditions = {.cold = options.cold}};
  if (options.cold || keys_needing_future(config).empty()) {
    result.kernels = replay_events(source, simulator, config, options);
  } else {
    // A source can be read only once.
    std::vector<Event> events;
    while (std::optional<Event> event = source.next()) events.push_back(std::move(*event));
    simulator.look_ahead([&](Simulator& rehearsal) {
      MemorySource again(events);
      replay_events(again, rehearsal, config, {.select = options.select});
    });
    MemorySource again(std::move(events));
    result.kernels = replay_events(again, simulator, config, options);
  }
  result.source = source.info();
  return result;
}

}  // namespace warpline
