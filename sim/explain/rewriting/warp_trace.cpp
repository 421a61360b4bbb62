#include "sim/explain/rewriting/warp_trace.h"

namespace warpline {
namespace {

// The pipes and jumps of `instructions` of a record's, as the model takes them from its mix.
Work part_of_mix(const InstructionMix& mix, double instructions) {
  const double share = instructions / (1.0 + mix.before + mix.after);
  Work work = {.jumps = mix.jumps * share, .empty_accesses = mix.empty_accesses * share};
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe) work.uses[pipe] = mix.uses[pipe] * share;
  return work;
}

InstructionMix mix_of(const Record& record, const Site& site) {
  return record.mix > 0 && record.mix <= site.mixes.size() ? site.mixes[record.mix - 1] : InstructionMix{};
}

}  // namespace

WarpTrace::WarpTrace(std::span<const Site> sites, BlockCursor& cursor, std::uint32_t warp, std::size_t most_steps)
    : sites_(sites), loads_before_(1) {
  for (Chunk chunk; cursor.next(warp, chunk);) {
    if (size() + chunk.records.size() > most_steps) throw BlockTooLong();
    for (const Record& record : chunk.records) {
      all_.add_copy(record, chunk);
      LoadCount loads = loads_before_.back();
      const Site& site = sites[record.site];
      if (returns_data(site.kind)) ++(site.space == Space::Shared ? loads.shared : loads.memory);
      loads_before_.push_back(loads);
    }
  }
}

Address WarpTrace::address(std::size_t step, unsigned lane) const {
  const Record& record = all_.records[step];
  if (record.layout != Layout::Listed) return record.affine_address(lane);
  return all_.addresses[record.operand + std::popcount(record.mask & first_lanes(lane))];
}

Work WarpTrace::work_before(std::size_t step) const {
  const Record& record = all_.records[step];
  const InstructionMix mix = mix_of(record, site(step));
  Work work = part_of_mix(mix, record.before + 1.0);
  work.instructions = record.before;
  work.cycles = mix.cycles_before * (record.before + 1.0) / (mix.before + 1.0);
  return work;
}

Work WarpTrace::work_after(std::size_t step) const {
  const Record& record = all_.records[step];
  if (record.after == 0) return {};
  const InstructionMix mix = mix_of(record, site(step));
  Work work = part_of_mix(mix, record.after);
  work.instructions = record.after;
  work.cycles = record.after * (mix.after > 0 ? static_cast<double>(mix.cycles_after) / mix.after
                                              : mix.cycles_before / (mix.before + 1.0));
  return work;
}

LoadCount WarpTrace::awaited_by(std::size_t step) const {
  const auto count = [](std::uint32_t made, std::uint32_t back) {
    return back == 0 || back > made ? 0 : made + 1 - back;
  };
  const Record& record = all_.records[step];
  return {count(loads_before_[step].memory, record.wait_memory), count(loads_before_[step].shared, record.wait_shared)};
}

std::shared_ptr<const BlockTrace> BlockReader::read(std::uint64_t block) const {
  constexpr std::size_t kMostWordsKept = 2'000'000;
  const auto words_of = [](const BlockTrace& trace) {
    constexpr std::size_t kWordsOfAStep = (sizeof(Record) + sizeof(LoadCount)) / sizeof(Address);
    std::size_t words = 0;
    for (const WarpTrace& warp : trace) words += (warp.size() + 4) * kWordsOfAStep + warp.chunk().addresses.size();
    return words;
  };
  const std::scoped_lock lock(mutex_);
  if (const auto found = kept_.find(block); found != kept_.end()) return found->second;
  for (; words_ > kMostWordsKept && oldest_first_.size() > kMaxLanes; oldest_first_.pop_front())
    words_ -= words_of(*kept_.extract(oldest_first_.front()).mapped());
  auto trace = std::make_shared<BlockTrace>();
  cursor_->start(block);
  std::size_t room = kMostSteps;
  for (std::uint32_t warp = 0; warp < kernel_.launch().warps_per_block(); ++warp)
    room -= trace->emplace_back(kernel_.sites(), *cursor_, warp, room).size();
  words_ += words_of(*trace);
  oldest_first_.push_back(block);
  return kept_[block] = std::move(trace);
}

}  // namespace warpline
