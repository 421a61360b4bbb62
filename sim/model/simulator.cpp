#include "sim/model/simulator.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/model/occupancy.h"
#include "sim/model/scheduler.h"

namespace warpline {
namespace {

const Config& validated(const Config& config) {
  validate(config);
  return config;
}

// "0x7f0000+4MiB". Any other window is an array's name.
std::optional<Allocation> window_range(const std::string& window) {
  const auto parts = split(window, '+');
  const auto base = parts.size() == 2 ? parse_size(trim(parts[0])) : std::nullopt;
  const auto size = parts.size() == 2 ? parse_size(trim(parts[1])) : std::nullopt;
  return base && size ? std::optional(Allocation{window, *base, *size}) : std::nullopt;
}

// An array may be allocated after the first kernels, and until then nothing persists.
Allocation persisting_range(const std::string& window, const Ledger& ledger) {
  const Allocation* array = window.empty() ? nullptr : ledger.find(window);
  return array != nullptr ? *array : window_range(window).value_or(Allocation{});
}

void find_limit(KernelResult& result, const std::array<Ticks, kResources>& busiest, Ticks active, Ticks launch) {
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    result.utilization[resource] = std::min(1.0, cycles(busiest[resource]) / std::max(1.0, cycles(active)));
  }
  result.limit = launch > active ? Limit::Launch : busiest_limit(result.utilization);
}

void note_what_is_not_modelled(KernelResult& result, const Config& config) {
  if (config.l1.pooled_data && config.l1.replacement != "lru" && result.occupancy.l1_size > 0) {
    result.notes.push_back(fmt::format(
        "l1.replacement={} chooses only within a full set. Most lines leave this L1 because its pool of data is full, "
        "and then the least recently used goes. With l1.pooled_data=false the policy decides every eviction.",
        config.l1.replacement));
  }
  if (result.blocks < result.launch.grid.count()) {
    result.notes.push_back(fmt::format("The input holds {} of the grid's {} blocks.", format_count(result.blocks),
                                       format_count(result.launch.grid.count())));
  }
  if (result.total.constant_requests > 0) {
    result.notes.push_back(fmt::format("{} loads from constant memory are counted, but its caches are not modelled.",
                                       format_count(result.total.constant_requests)));
  }
  std::vector<std::string> opcodes;
  for (const SiteResult& site : result.sites) {
    const std::string opcode = site.site.opcode.empty() ? location_of(site.site) : site.site.opcode;
    if (site.counters.unmodelled_requests > 0 && opcodes.size() < 8 && std::ranges::count(opcodes, opcode) == 0) {
      opcodes.push_back(opcode);
    }
  }
  if (!opcodes.empty()) {
    result.notes.push_back(fmt::format("{} memory instructions are counted, but not modelled: {}.",
                                       format_count(result.total.unmodelled_requests), join(opcodes, ", ")));
  }
}

}  // namespace

struct Simulator::State {
  explicit State(const Config& its_config) : config(validated(its_config)), memory(config, ledger, observers) {}

  const Config config;
  Ledger ledger;
  Observers observers;
  MemorySystem memory;
  ProgressCallback progress;
  Ticks clock = 0;
};

Simulator::Simulator(const Config& config) : state_(std::make_unique<State>(config)) {}
Simulator::~Simulator() = default;

void Simulator::watch(Observer& observer) { state_->observers.push_back(&observer); }
void Simulator::on_progress(ProgressCallback callback) { state_->progress = std::move(callback); }

KernelResult Simulator::run(const Kernel& kernel) {
  State& state = *state_;
  const Config& config = state.config;
  KernelResult result = {kernel.launch(), kernel.block_count(), occupancy_of(kernel.launch(), config)};
  result.notes = result.launch.notes;
  const Allocation window = persisting_range(config.l2.persist_window, state.ledger);
  state.memory.l2().persist(window.base, window.size);
  state.ledger.open(kernel.sites());
  state.memory.start_kernel(result.occupancy);
  for (Observer* observer : state.observers) observer->kernel_started(kernel, result.occupancy, cycles(state.clock));

  Scheduler scheduler(kernel, config, result.occupancy, state.memory, state.ledger, state.observers, state.progress,
                      state.clock);
  const Ticks launch = ticks(config.gpu.launch_latency);
  const Ticks active =
      state.memory.drain(scheduler.run()) - state.clock - std::min(launch, ticks(config.gpu.code_latency));
  result.cycles = divide_rounding_up(active + launch, kCycle);
  result.seconds = static_cast<double>(result.cycles) / (config.gpu.clock_mhz * 1e6);
  const Ticks next_start = state.clock + result.cycles * kCycle;
  if (next_start / kSettleInterval != (state.clock + active) / kSettleInterval) state.memory.settle(next_start);
  state.clock = next_start;

  std::array<Ticks, kResources> busiest{};
  scheduler.summarize(result, busiest);
  state.memory.summarize(result, busiest);
  find_limit(result, busiest, active, launch);
  state.ledger.close(result);
  note_what_is_not_modelled(result, config);
  for (Observer* observer : state.observers) observer->kernel_finished(result);
  return result;
}

void Simulator::apply(const Allocation& allocation) {
  state_->ledger.allocate(allocation);
  for (Observer* observer : state_->observers) observer->allocated(allocation);
}

void Simulator::apply(const Free& free) {
  state_->ledger.release(free.base);
  for (Observer* observer : state_->observers) observer->freed(free.base);
}

void Simulator::apply(const MemoryCopy& copy) {
  if (copy.direction != Direction::DeviceToHost) apply(MemorySet{copy.destination, copy.size});
}

void Simulator::apply(const MemorySet& set) {
  state_->memory.l2().place(set.base, set.size, state_->clock);
  for (Observer* observer : state_->observers) observer->l2_filled(set.base, set.size);
}

void Simulator::empty_l2() {
  state_->memory.l2().clear();
  for (Observer* observer : state_->observers) observer->l2_emptied();
}

void Simulator::for_each_l2_line(const std::function<void(Address, SectorMask)>& visit) const {
  state_->memory.l2().for_each_line(visit);
}

void Simulator::for_each_l2_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) const {
  state_->memory.l2().for_each_line_in(set, visit);
}

RunResult simulate(Source& source, const Config& config, const RunOptions& options) {
  Simulator simulator(config);
  for (Observer* observer : options.observers) simulator.watch(*observer);
  simulator.on_progress(options.progress);
  RunResult result = {.config = config, .conditions = {.cold = options.cold}};
  const std::string& window = config.l2.persist_window;
  bool window_exists = window.empty() || window_range(window);
  while (const std::optional<Event> event = source.next()) {
    if (const auto* array = std::get_if<Allocation>(&*event)) window_exists |= name_of(*array) == window;
    std::visit(
        [&]<typename Type>(const Type& happening) {
          if constexpr (std::is_same_v<Type, KernelPtr>) {
            if (options.select && !options.select(happening->launch())) return;
            if (options.cold) simulator.empty_l2();
            result.kernels.push_back(options.run_kernel ? options.run_kernel(simulator, happening)
                                                        : simulator.run(*happening));
          } else if (!options.cold || std::is_same_v<Type, Allocation> || std::is_same_v<Type, Free>) {
            simulator.apply(happening);
          }
        },
        *event);
  }
  if (!window_exists) {
    fail("l2.persist_window: no array is named '{}'; give the name that the report shows, or a range as 0x7f0000+4MiB",
         shorten(window, 60));
  }
  result.source = source.info();
  return result;
}

}  // namespace warpline
