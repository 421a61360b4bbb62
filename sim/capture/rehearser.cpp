#include "sim/capture/rehearser.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/capture/launch_fields.h"
#include "sim/machine/architectures.h"
#include "sim/trace/store/kernel_builder.h"

namespace warpline {
namespace {

// Warp instructions. The first is some seconds of work, and the second stops only what would never end.
constexpr std::uint64_t kWorthForCounts = 200'000'000;
constexpr std::uint64_t kWorthForAccesses = 20'000'000'000;

class Stage : public machine::Surroundings {
 public:
  Stage(const Launch& launch, std::uint64_t most_instructions) : launch_(launch), most_(most_instructions) {}

  KernelPtr finish(machine::Outcome outcome) {
    for (Site& site : outcome.sites) builder_.add_site(std::move(site));
    Launch launch = launch_;
    launch.notes = std::move(outcome.notes);
    return builder_.finish(std::move(launch));
  }

 private:
  void record(std::uint64_t block, std::uint32_t warp, const Chunk& chunk) override {
    builder_.add(warp_key(block, warp), chunk);
  }
  void print(std::string_view /*text*/) override {}
  Address allocate(Bytes /*size*/) override { fail("it calls malloc"); }
  bool release(Address /*address*/) override { fail("it calls free"); }

  void progress(std::uint64_t instructions, std::uint64_t blocks_done) override {
    // Blocks that have only started would make the first estimates too high.
    constexpr std::uint64_t kBlocksToJudge = 1024;
    const double share = static_cast<double>(blocks_done) / static_cast<double>(launch_.grid.count());
    if (static_cast<double>(instructions) > static_cast<double>(most_) * (blocks_done < kBlocksToJudge ? 1 : share))
      fail("it has more than {} warp instructions", format_count(most_));
  }

  const Launch& launch_;
  std::uint64_t most_;
  FrameStore store_{4 * kMiB};
  KernelBuilder builder_{store_};
};

std::uint32_t blocks_on_an_sm(const Launch& launch, const Device& device) {
  const std::uint64_t threads = std::uint64_t{launch.warps_per_block()} * launch.warp_size;
  return std::max<std::uint64_t>(
      1, std::min({std::uint64_t{device.max_blocks}, std::uint64_t{device.max_warps} / launch.warps_per_block(),
                   device.registers / (threads * round_up(std::max(launch.registers, 1U), 8)),
                   device.shared_size / (launch.static_shared + launch.dynamic_shared + machine::kReservedShared)}));
}

}  // namespace

std::optional<Address> Rehearser::variable(std::string_view name) const {
  const auto range = ask_(wire::Question::About::Variable, 0, name).fields<wire::Range>();
  return range.size > 0 ? std::optional(range.base) : std::nullopt;
}

Rehearser::LoadedModule& Rehearser::load(std::uint64_t id, bool may_ask) {
  LoadedModule& loaded = modules_[id];
  if (loaded.module && (loaded.knows_variables || !may_ask)) return loaded;
  loaded.module = std::make_unique<machine::Module>(
      library_.cubin_of(id), device_.compute_capability, memory_,
      [this, id](std::string_view /*cubin*/, std::string_view function) {
        return library_.code_of(id, std::string(function)).get()->section();
      },
      [&](std::string_view name) { return may_ask ? variable(name) : std::nullopt; });
  loaded.knows_variables = may_ask;
  for (const auto& [name, facts] : loaded.module->variables()) {
    if (const auto address = may_ask && facts.is_constant ? variable(name) : std::nullopt)
      loaded.constants[name] = *address;
  }
  return loaded;
}

machine::Job Rehearser::job_for(const wire::Offer& offer, Launch launch, std::string_view parameters,
                                LoadedModule& loaded) const {
  machine::Job job{.launch = std::move(launch),
                   .parameters = std::string(parameters),
                   .skips = machine::Skipping::ProductsAndCopies,
                   .is_cooperative = offer.is_cooperative != 0,
                   .sms = std::max(device_.sms, 1U)};
  job.program = loaded.module->program_of(job.launch.mangled_name);
  job.facts = loaded.module->cubin().facts_of(job.launch.mangled_name);
  if (parameters.size() < job.facts.parameter_bytes()) fail("the driver did not hand over its parameters");
  job.launch.cluster = job.facts.cluster.value_or(job.launch.cluster);
  job.names_cluster = offer.launch.cluster[0] != 0 || job.facts.cluster;
  job.launch.dynamic_shared = offer.dynamic_shared;
  job.blocks_per_sm = blocks_on_an_sm(job.launch, device_);
  check_launch_shape(job.launch);
  return job;
}

void Rehearser::run(const wire::Offer& offer, const machine::Job& job, const LoadedModule& loaded,
                    Rehearsal& rehearsal) {
  // A graph's earlier nodes have not run yet, and its memory cannot be read while it is being launched.
  const auto pages = std::make_shared<ProgramMemory>(offer.is_in_graph != 0 ? Ask() : ask_);
  for (const auto& [name, address] : loaded.constants) {
    const machine::Module::Variable& own = loaded.module->variables().at(name);
    const machine::Region* bank = memory_.find(own.address);
    if (bank != nullptr && bank->holds(own.address, own.size)) pages->read(address, {bank->at(own.address), own.size});
  }
  memory_.fetch_from([pages](Address address) { return pages->page_at(address); });
  Stage stage(job.launch, rehearsal.missed == Missed::Accesses ? kWorthForAccesses : kWorthForCounts);
  machine::Outcome outcome = machine::execute(job, memory_, sources_, stage);
  rehearsal.requests = outcome.requests;
  rehearsal.kernel = stage.finish(std::move(outcome));
}

std::shared_ptr<const Rehearsal> Rehearser::rehearse(const CaptureMessage& message) {
  if (!options_.rehearses) return nullptr;
  const auto offer = message.fields<wire::Offer>();
  const std::string_view parameters = message.bytes_after<wire::Offer>().substr(0, offer.parameter_bytes);
  const Launch launch = launch_from(offer.launch, message.bytes_after<wire::Offer>().substr(parameters.size()));
  const std::uint64_t module = offer.launch.module;
  Rehearsal rehearsal{library_.code_of(module, launch.mangled_name).get()->missed()};
  if (launch.cluster.count() > 1) rehearsal.missed = Missed::Accesses;
  if (rehearsal.missed == Missed::Nothing || !machine::knows_architecture(device_.compute_capability)) return nullptr;

  const std::tuple key(module, launch.mangled_name, launch.grid.count());
  try {
    if (given_up_.contains(key)) throw Error(given_up_[key]);
    if (offer.has_parameters == 0) fail("the driver did not hand over its parameters");
    LoadedModule& loaded = load(module, offer.is_in_graph == 0);
    machine::Job job = job_for(offer, launch, parameters, loaded);
    try {
      run(offer, job, loaded, rehearsal);
    } catch (const machine::UnknownNeeded&) {
      // What it copies is seldom needed, and is most of the memory that it touches.
      if (rehearsal.missed != Missed::Accesses) throw;
      job.skips = machine::Skipping::Products;
      run(offer, job, loaded, rehearsal);
    }
  } catch (const machine::UnknownNeeded& error) {
    rehearsal.problem = fmt::format("{} depends on {}", error.what(),
                                    offer.is_in_graph != 0 ? "memory, which cannot be read inside a graph"
                                                           : "a tensor core's result, or on memory past the first GiB");
  } catch (const machine::Refusal& refusal) {
    rehearsal.problem = "it needs " + refusal.needed;
  } catch (const Error& error) {
    // The remedies are for programs that run with no GPU.
    rehearsal.problem = split(error.what(), ';').front();
  }
  memory_.fetch_from({});
  if (!rehearsal.kernel && rehearsal.missed == Missed::Instructions) given_up_[key] = rehearsal.problem;
  return std::make_shared<Rehearsal>(std::move(rehearsal));
}

}  // namespace warpline
