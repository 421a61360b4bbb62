#include "sim/explain/rewriting/warp_writer.h"

#include <cmath>
#include <limits>
#include <utility>

namespace warpline {

LoadCount WarpWriter::access(std::uint32_t site, LaneMask mask, const LaneAddresses& addresses) {
  if (mask == 0) return {};
  LaneAddresses active;
  std::size_t count = 0;
  for_each_lane(mask, [&](unsigned lane) { active[count++] = addresses[lane]; });
  all_.add({.mask = mask, .site = site}, std::span(active).first(count));
  return lead_to_last_record();
}

LoadCount WarpWriter::access(std::uint32_t site, LaneMask mask, Address first, std::int64_t stride) {
  if (mask == 0) return {};
  all_.records.push_back({.mask = mask, .base = first, .stride = static_cast<std::int32_t>(stride), .site = site});
  return lead_to_last_record();
}

LoadCount WarpWriter::repeat(const WarpTrace& trace, std::size_t step) {
  all_.add_copy(trace[step], trace.chunk());
  return lead_to_last_record();
}

void WarpWriter::barrier(std::uint32_t site) {
  all_.records.push_back({.mask = first_lanes(kMaxLanes), .site = site});
  lead_to_last_record();
}

Chunk WarpWriter::finish(std::uint32_t exit_site) {
  if (all_.records.empty() || sites_[all_.records.back().site].kind != Kind::Exit) {
    all_.records.push_back({.site = exit_site});
    lead_to_last_record();
  }
  return std::move(all_);
}

LoadCount WarpWriter::lead_to_last_record() {
  const auto back_to = [](std::uint32_t made, std::uint32_t awaited, std::uint32_t settled) -> std::uint8_t {
    return awaited == settled ? 0
                              : std::min<std::uint32_t>(made + 1 - awaited, std::numeric_limits<std::uint8_t>::max());
  };
  const auto whole = [this](double instructions) {
    const double rounded = std::max(std::round(instructions + owed_), 0.0);
    owed_ += instructions - rounded;
    return static_cast<std::uint32_t>(rounded);
  };
  Record& record = all_.records.back();
  record.wait_memory = back_to(loads_.memory, awaited_.memory, settled_.memory);
  record.wait_shared = back_to(loads_.shared, awaited_.shared, settled_.shared);
  record.before = whole(before_.instructions);
  record.after = whole(after_.instructions);
  record.mix = 1;
  if (!by_site_.empty()) {
    SiteWork& work = by_site_[record.site];
    work = {work.records + 1, work.before + before_, work.after + after_};
  }
  before_ = after_ = {};
  settled_ = awaited_;
  const Site& site = sites_[record.site];
  if (!returns_data(site.kind)) return {};
  return site.space == Space::Shared ? LoadCount{.shared = ++loads_.shared} : LoadCount{.memory = ++loads_.memory};
}

Copier::Copier(const WarpTrace& trace, WarpWriter& writer)
    : trace_(&trace),
      writer_(&writer),
      of_memory_load_(trace.loads_before(trace.size()).memory + 1),
      of_shared_load_(trace.loads_before(trace.size()).shared + 1) {}

void Copier::lead_to(std::size_t step) {
  writer_->compute(trace_->work_before(step));
  const LoadCount awaited = trace_->awaited_by(step);
  writer_->await(of_memory_load_[awaited.memory]);
  writer_->await(of_shared_load_[awaited.shared]);
  writer_->compute(trace_->work_after(step));
}

// A wait is for a load and all those before it.
void Copier::replace(std::size_t step, LoadCount loads) {
  const Site& site = trace_->site(step);
  if (!returns_data(site.kind)) return;
  const bool is_shared = site.space == Space::Shared;
  std::vector<LoadCount>& new_loads = is_shared ? of_shared_load_ : of_memory_load_;
  const std::uint32_t earlier = is_shared ? trace_->loads_before(step).shared : trace_->loads_before(step).memory;
  loads.raise_to(new_loads[earlier]);
  new_loads[earlier + 1] = loads;
}

}  // namespace warpline
