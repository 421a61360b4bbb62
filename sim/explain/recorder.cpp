#include "sim/explain/recorder.h"

#include <algorithm>
#include <tuple>

#include "sim/base/hash.h"
#include "sim/model/sectors.h"

namespace warpline {
namespace {

constexpr std::size_t kSamplesOfAKernel = 2048;
constexpr std::size_t kSamplesOfASite = 8;
constexpr std::size_t kMostTransactions = 4 * kMaxLanes;

Bytes bytes_in(SectorMask sectors) { return count_sectors(sectors) * kSectorBytes; }

}  // namespace

Recorder::Recorder(const Config& config, RunOptions& options)
    : l1_unit_(std::min(config.l1.sector_size, config.l1.line_size)) {
  options.observers.push_back(this);
  options.run_kernel = [this, run = options.run_kernel](Simulator& simulator, const KernelPtr& kernel) {
    begin(kernel);
    KernelResult result = run ? run(simulator, kernel) : simulator.run(*kernel);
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
}

void Recorder::end(const KernelResult& result) {
  if (result.sites.empty()) return;
  const auto cycles = [](const Recording& recording) { return recording.result.cycles; };
  auto rival =
      std::ranges::find(kept_, result.launch.name, [](const Recording& kept) { return kept.result.launch.name; });
  if (rival == kept_.end() && kept_.size() == kMostKernels) rival = std::ranges::min_element(kept_, {}, cycles);
  if (rival != kept_.end()) {
    if (cycles(*rival) >= result.cycles) return;
    kept_.erase(rival);
  }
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

void Recorder::request(const RequestEvent& event) {
  const Site& site = sites_[event.record.site];
  if (returns_data(site.kind) && !pending_.transactions.empty())
    current_.activity.add_latency(event.done - event.ready);
  if (Request* sample = has_lanes(site.kind) ? place_for_sample(event) : nullptr) {
    *sample = pending_;
    sample->block = event.block;
    sample->warp = event.warp;
    sample->mask = event.record.mask;
    sample->addresses = event.chunk.lane_addresses(event.record);
    sample->ready = event.ready;
    sample->done = event.done;
  }
  pending_.moved = 0;
  pending_.transactions.clear();
}

void Recorder::l1_lookup(const LookupEvent& event) {
  if (event.prefetch) return;
  pending_.moved += bytes_in(event.wanted);
  pending_.cached = event.allocates && !event.write;
  pending_.in_read_only_cache = event.secondary;
  pending_.unit = pending_.cached && !event.secondary ? l1_unit_ : kSectorBytes;
  current_.activity.add_traffic(Activity::IntoL1, event.cycle - first_cycle_, bytes_in(event.wanted));
}

void Recorder::l2_lookup(const LookupEvent& event) {
  if (!event.secondary)
    current_.activity.add_traffic(Activity::IntoL2, event.cycle - first_cycle_, bytes_in(event.wanted));
}

void Recorder::transaction(const TransactionEvent& event) {
  if (pending_.transactions.size() < kMostTransactions) pending_.transactions.push_back(event);
}

void Recorder::dram(const DramEvent& event) {
  // Copies between kernels may push lines out too.
  if (current_.kernel)
    current_.activity.add_traffic(Activity::IntoDram, event.cycle - first_cycle_, bytes_in(event.sectors));
}

}  // namespace warpline
