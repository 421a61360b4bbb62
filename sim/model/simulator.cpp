#include "sim/model/simulator.h"

#include <algorithm>
#include <deque>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/model/engine.h"
#include "sim/model/occupancy.h"

namespace warpline {
namespace {

// What a launch reads beside its code: its description, its parameters and page tables.
constexpr Bytes kLaunchBytes = 2560;

const Config& validated(const Config& config) {
  validate(config);
  return config;
}

// An array may be allocated after the first kernels, and until then nothing persists.
Allocation persisting_range(const std::string& window, const Ledger& ledger, const Launch& launch) {
  if (window.empty()) return {};
  if (const Allocation* array = ledger.find(window)) return *array;
  return parse_address_range(window).value_or(part_named(ledger.allocations(), launch.pointers, window));
}

std::string unmodelled_opcodes(const KernelResult& result) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> opcodes;
  for (const SiteResult& site : result.sites) {
    if (site.counters.unmodelled_requests == 0) continue;
    std::string opcode = site.site.opcode.empty() ? location_of(site.site) : site.site.opcode;
    if (std::ranges::count(opcodes, opcode) > 0) continue;
    if (opcodes.size() == kMostNamed) return join(opcodes, ", ") + " and others";
    opcodes.push_back(std::move(opcode));
  }
  return join(opcodes, ", ");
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
  const auto is_copy = [](const SiteResult& site) { return uses_copy_engine(site.site.kind); };
  if (config.gpu.compute_capability > 0 && config.gpu.compute_capability < 90 &&
      std::ranges::any_of(result.sites, is_copy)) {
    result.notes.emplace_back(
        "A GPU before compute capability 9.0 has no copy engine. The bulk and tensor copies run as if it had the one "
        "that the copy.* keys describe.");
  }
  if (result.total.unmodelled_requests > 0) {
    result.notes.push_back(fmt::format("Some memory instructions are counted, but not modelled ({} in all): {}.",
                                       format_count(result.total.unmodelled_requests), unmodelled_opcodes(result)));
  }
}

// Tells a kernel from most others that could be run in its place.
std::pair<std::string, std::uint64_t> outline_of(const Kernel& kernel) {
  return {kernel.launch().name, kernel.block_count()};
}

}  // namespace

struct Simulator::State {
  explicit State(const Config& its_config) : config(validated(its_config)), engine(config, ledger, observers) {}

  void place(Address base, Bytes size, Placing placing) {
    is_empty = false;
    engine.memory().forget_producers(base, size);
    engine.memory().place(base, size, placing, clock);
    for (Observer* observer : observers) observer->l2_filled(base, size);
  }

  const Config config;
  Ledger ledger;
  Observers observers;
  Engine engine;
  ProgressCallback progress;
  Ticks clock = 0;
  std::set<Bytes> code_in_l2;  // kernels, told apart by the size of their code
  unsigned jobs = 1;

  // For the optimal policy.
  const std::vector<std::string> optimal_keys = keys_needing_future(config);
  std::unique_ptr<Foresight> foresight;
  std::deque<std::pair<std::string, std::uint64_t>> foreseen;  // kernels to come; in a rehearsal, those that have run
  bool is_rehearsal = false;
  bool is_empty = true;  // the caches beyond the SMs
};

Simulator::Simulator(const Config& config) : state_(std::make_unique<State>(config)) {}
Simulator::~Simulator() = default;

void Simulator::watch(Observer& observer) { state_->observers.push_back(&observer); }
void Simulator::on_progress(ProgressCallback callback) { state_->progress = std::move(callback); }

void Simulator::use_threads(unsigned jobs) {
  state_->jobs = jobs;
  state_->engine.use_threads(jobs);
}

void Simulator::follow_flows() { state_->engine.memory().follow_flows(); }

void Simulator::forget_producers(Address base, Bytes size) { state_->engine.memory().forget_producers(base, size); }

void Simulator::look_ahead(const std::function<void(Simulator&)>& rehearse) {
  State& state = *state_;
  state.engine.memory().use_foresight(nullptr);
  state.foreseen.clear();
  state.foresight = std::make_unique<Foresight>();
  decltype(state.foreseen) rehearsed;
  const std::vector<CachePlan> plans = cache_plans(state.config);
  for (std::size_t level = 0; level < plans.size(); ++level) {
    if (!plans[level].keys.needs_future()) continue;
    Simulator rehearsal(state.config);
    rehearsal.state_->is_rehearsal = true;
    rehearsal.state_->clock = state.clock;
    rehearsal.on_progress(state.progress);
    rehearsal.use_threads(state.jobs);
    for (const auto& [base, allocation] : state.ledger.allocations()) rehearsal.apply(allocation);
    state.foresight->record_level(level, Slicing(state.config).count());
    rehearsal.state_->engine.memory().use_foresight(state.foresight.get());
    rehearse(rehearsal);
    state.foresight->end_pass();
    rehearsed = std::move(rehearsal.state_->foreseen);
  }
  state.foreseen = std::move(rehearsed);
  state.engine.memory().use_foresight(state.foresight.get());
}

void Simulator::prepare_future_for(const Kernel& kernel) {
  State& state = *state_;
  if (state.is_rehearsal) return state.foreseen.push_back(outline_of(kernel));
  if (state.foreseen.empty() && state.is_empty) look_ahead([&](Simulator& rehearsal) { rehearsal.run(kernel); });
  if (state.foreseen.empty() || state.foreseen.front() != outline_of(kernel)) {
    fail(
        "{}=optimal did not foresee this launch of '{}'; give all the launches to simulate() or "
        "Simulator::look_ahead(), or empty L2 before each",
        state.optimal_keys.front(), shorten(kernel.launch().name, 60));
  }
  state.foreseen.pop_front();
}

KernelResult Simulator::run(const Kernel& kernel) {
  State& state = *state_;
  if (!state.optimal_keys.empty()) prepare_future_for(kernel);
  state.is_empty = false;
  const Config& config = state.config;
  KernelResult result = {kernel.launch(), kernel.block_count(), occupancy_of(kernel.launch(), config)};
  result.notes = result.launch.notes;
  const Allocation window = persisting_range(config.l2.persist_window, state.ledger, result.launch);
  state.ledger.open(kernel.sites(), result.launch);
  for (Observer* observer : state.observers) observer->kernel_started(kernel, result.occupancy, cycles(state.clock));

  const Bytes code_ahead = std::min(result.launch.code_size, config.gpu.code_prefetch);
  const Ticks launch = ticks(launch_cycles(result.launch, config));
  const Ticks active = state.engine.run(kernel, state.clock, window, state.progress, result);
  const bool is_code_cold = code_ahead > 0 && state.code_in_l2.insert(result.launch.code_size).second;
  result.code_sectors = is_code_cold ? result.code_sectors + (code_ahead + kLaunchBytes) / kSectorBytes : 0;
  result.cycles = divide_rounding_up(active + launch, kCycle);
  result.seconds = static_cast<double>(result.cycles) / (config.gpu.clock_mhz * 1e6);
  const Ticks next_start = state.clock + result.cycles * kCycle;
  if (next_start / kSettleInterval != state.clock / kSettleInterval) state.engine.memory().settle(next_start);
  state.clock = next_start;

  find_busiest(result);
  if (launch > active) result.limit = Limit::Launch;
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
  if (const Allocation* freed = allocation_holding(state_->ledger.allocations(), free.base))
    state_->engine.memory().forget_producers(freed->base, freed->size);
  state_->ledger.release(free.base);
  for (Observer* observer : state_->observers) observer->freed(free.base);
}

void Simulator::apply(const MemoryCopy& copy) {
  if (copy.direction == Direction::DeviceToHost) return;
  state_->place(copy.destination, copy.size,
                copy.direction == Direction::HostToDevice ? Placing::FromHost : Placing::FromDevice);
}

void Simulator::apply(const MemorySet& set) { state_->place(set.base, set.size, Placing::FromDevice); }

void Simulator::empty_l2() {
  state_->engine.memory().clear();
  state_->code_in_l2.clear();
  state_->is_empty = true;
  for (Observer* observer : state_->observers) observer->l2_emptied();
}

void Simulator::for_each_l2_line(const std::function<void(Address, SectorMask)>& visit) const {
  for (std::uint32_t set = 0; set < state_->engine.memory().l2_sets(); ++set) for_each_l2_line_in(set, visit);
}

void Simulator::for_each_l2_line_in(std::uint32_t set, const std::function<void(Address, SectorMask)>& visit) const {
  state_->engine.memory().for_each_l2_line_in(set, visit);
}

}  // namespace warpline
