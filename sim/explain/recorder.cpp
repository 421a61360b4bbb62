#include "sim/explain/recorder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "sim/base/hash.h"
#include "sim/model/kernel_runner.h"
#include "sim/model/sectors.h"

namespace warpline {
namespace {

constexpr std::size_t kSamplesOfAKernel = 2048;
constexpr std::size_t kSamplesOfASite = 8;

Bytes bytes_in(SectorMask sectors) { return count_sectors(sectors) * kSectorBytes; }

}  // namespace

Recorder::Recorder(const Config& config, RunOptions& options, std::size_t most_kernels)
    : most_kernels_(most_kernels),
      dram_cycles_per_byte_(config.gpu.clock_mhz / 1000 / config.dram.channel_bandwidth),
      channel_free_(config.dram.channels),
      pending_(config) {
  options.observers.push_back(this);
  options.run_kernel = [this, run = kernel_runner_of(options), cold = options.cold](Simulator& simulator,
                                                                                    const KernelPtr& kernel) {
    begin(kernel);
    current_.is_cold = cold;
    KernelResult result = run(simulator, kernel);
    end(result);
    current_ = {};
    return result;
  };
}

void Recorder::begin(const KernelPtr& kernel) {
  current_ = {.launch = launches_++, .kernel = kernel};
  sites_ = kernel->sites();
  current_.samples.resize(sites_.size());
  draws_.assign(sites_.size(), {});
  samples_each_ = std::clamp<std::size_t>(kSamplesOfAKernel / (sites_.size() + 1), 1, kSamplesOfASite);
  first_cycle_ = -1;
  std::ranges::fill(channel_free_, 0);
}

void Recorder::serve(double cycle) {
  for (const Activity::Link link : {Activity::IntoL1, Activity::IntoL2}) {
    if (unserved_[link] > 0)
      current_.activity.add_traffic(link, cycle - first_cycle_, std::exchange(unserved_[link], 0));
  }
}

void Recorder::end(const KernelResult& result) {
  // L1 writes back what it still holds, with no transaction.
  serve(last_lookup_);
  if (result.sites.empty()) return;
  const std::uint64_t all_cycles = cycles_by_name_[result.launch.name] += result.cycles;
  const auto all_cycles_of = [&](const Recording& kept) { return cycles_by_name_.at(kept.result.launch.name); };
  auto rival =
      std::ranges::find(kept_, result.launch.name, [](const Recording& kept) { return kept.result.launch.name; });
  if (rival != kept_.end() && rival->result.cycles >= result.cycles) return;
  if (rival == kept_.end() && kept_.size() == most_kernels_) {
    rival = std::ranges::min_element(kept_, {}, all_cycles_of);
    if (all_cycles_of(*rival) >= all_cycles) return;
  }
  if (rival != kept_.end()) kept_.erase(rival);
  current_.result = result;
  for (std::vector<Request>& samples : current_.samples) {
    std::ranges::sort(samples, {},
                      [](const Request& sample) { return std::tuple(sample.block, sample.warp, sample.ready); });
  }
  kept_.push_back(std::move(current_));
}

void Recorder::kernel_started(const Kernel& /*kernel*/, const Occupancy& /*occupancy*/, double cycle) {
  if (first_cycle_ < 0) first_cycle_ = cycle;
}

// Reservoir sampling, with a hash for its dice.
Request* Recorder::place_for_sample(const RequestEvent& event) {
  std::vector<Request>& samples = current_.samples[event.record.site];
  Draw& draw = draws_[event.record.site];
  ++draw.seen;
  const bool has_room = samples.size() < samples_each_;
  if (event.block == 0 && event.warp == 0 && !draw.has_first) {
    draw.has_first = true;
    return has_room ? &*samples.emplace(samples.begin()) : samples.data();
  }
  if (has_room) return &samples.emplace_back();
  const std::uint64_t place = (scramble(draw.seen) >> 16U) % draw.seen;
  return place < samples.size() && (place > 0 || !draw.has_first) ? &samples[place] : nullptr;
}

void Recorder::keep_copy(const RequestEvent& event) {
  const CopySample sample{event.block, event.warp, event.record, event.chunk.box(event.record),
                          event.done - event.ready};
  CopySample& kept = current_.copies.try_emplace(event.record.site, sample).first->second;
  if (sample.block < kept.block) kept = sample;
}

void Recorder::request(const RequestEvent& event) {
  const Site& site = sites_[event.record.site];
  if (uses_copy_engine(site.kind)) return keep_copy(event);
  if (returns_data(site.kind) && pending_.has_transactions()) current_.activity.add_latency(event.done - event.ready);
  if (Request* sample = has_lanes(site.kind) ? place_for_sample(event) : nullptr) *sample = pending_.whole(event);
  pending_.clear();
}

void Recorder::l1_lookup(const LookupEvent& event) {
  if (event.prefetch) return;
  pending_.add(event);
  unserved_[Activity::IntoL1] += bytes_in(event.wanted);
}

void Recorder::l2_lookup(const LookupEvent& event) {
  if (!event.secondary) unserved_[Activity::IntoL2] += bytes_in(event.wanted);
  last_lookup_ = event.cycle;
}

void Recorder::transaction(const TransactionEvent& event) {
  serve(event.done);
  // Those of a copy come between the instructions of warps.
  if (uses_copy_engine(sites_[event.site].kind)) return;
  pending_.add(event);
}

void Recorder::dram(const DramEvent& event) {
  // Copies between kernels may push lines out too.
  if (!current_.kernel) return;
  // The model books writes in batches, so each transfer is given its own turn on the channel here.
  double& free = channel_free_[event.channel];
  const double start = std::max(free, event.channel_free - first_cycle_);
  free = start + static_cast<double>(bytes_in(event.sectors)) * dram_cycles_per_byte_;
  current_.activity.add_traffic(Activity::IntoDram, start, free, bytes_in(event.sectors));
}

}  // namespace warpline
