#include "sim/exercises/work/races.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/pattern/interpreter/coordinates.h"

namespace warpline::exercises {
namespace {

const char* verb_of(Use use) { return use == Use::Read ? "reads" : use == Use::Write ? "writes" : "updates"; }

}  // namespace

void Races::begin_kernel(const Launch& launch, std::vector<std::uint32_t> barriers_in_branches) {
  barriers_in_branches_ = std::move(barriers_in_branches);
  launch_ = &launch;
  block_starts_.clear();
  warp_syncs_.assign(launch.block.count(), 0);
}

void Races::begin_block() {
  pass_barrier();
  block_starts_.push_back(now_);
}

void Races::sync_lanes(std::uint32_t first_thread, LaneMask lanes) {
  ++now_;
  for_each_lane(lanes, [&](unsigned lane) { warp_syncs_[first_thread + lane] = now_; });
}

Stamp Races::stamp(std::uint32_t thread, std::uint32_t line) const {
  return {now_, static_cast<std::uint16_t>(thread), static_cast<std::uint16_t>(std::min(line, 0xffffU))};
}

bool Races::is_before(Stamp earlier, Stamp later) const {
  if (earlier.time < block_starts_.back()) return earlier.time < block_starts_.front();
  if (earlier.time < barrier_ || earlier.thread == later.thread) return true;
  return earlier.time < std::min(warp_syncs_[earlier.thread], warp_syncs_[later.thread]) &&
         earlier.thread / launch_->warp_size == later.thread / launch_->warp_size;
}

std::optional<Race> Races::record(History& history, Use use, Stamp stamp, bool commutes) const {
  for (const Use other : {Use::Write, Use::Atomic, Use::Read}) {
    if (other == use && commutes) continue;
    for (const Stamp earlier : history[static_cast<std::size_t>(other)]) {
      if (!is_before(earlier, stamp)) return Race{other, earlier};
    }
  }
  auto& [oldest, latest] = history[static_cast<std::size_t>(use)];
  (is_before(oldest, stamp) ? oldest : latest) = stamp;
  return std::nullopt;
}

std::string Races::who(Stamp stamp) const {
  const auto block = std::ranges::upper_bound(block_starts_, stamp.time) - block_starts_.begin() - 1;
  return pattern::thread_name(*launch_, stamp.thread, pattern::coordinates_of(block, launch_->grid));
}

std::string Races::explain(const Race& earlier, const Race& later, const std::string& element) const {
  const std::string both =
      fmt::format("On line {}, {} {} {}, which {} {} on line {}", later.stamp.line, who(later.stamp),
                  verb_of(later.use), element, who(earlier.stamp), verb_of(earlier.use), earlier.stamp.line);
  if (earlier.use == Use::Atomic && later.use == Use::Atomic)
    return both +
           " with another operation, so the result depends on their order. Use one kind of atomic on an element.";
  if (std::min(earlier.stamp.time, later.stamp.time) < block_starts_.back()) {
    return both +
           ". Blocks run in any order and no barrier joins them, so leave each element to one block, or use atomics or "
           "a second kernel.";
  }
  const bool is_one_line = earlier.stamp.line == later.stamp.line;
  const std::string_view atomic = dialect_ == pattern::Dialect::OpenCl ? "atomic_add" : "atomicAdd";
  if (is_one_line && earlier.use == later.use) {
    return fmt::format("{} too, with no barrier between them. Leave each element to one thread, or add to it with {}.",
                       both, atomic);
  }
  const auto [first_line, last_line] = std::minmax(earlier.stamp.line, later.stamp.line);
  for (const std::uint32_t line : barriers_in_branches_) {
    if (line < first_line || line > last_line) continue;
    return fmt::format(
        "{}, with no barrier between them that both pass. The one on line {} is in a branch, so move it to where every "
        "thread of the block reaches it.",
        both, line);
  }
  // No barrier mends `total[0] += x`.
  const bool may_accumulate = is_one_line && earlier.use == Use::Read && later.use == Use::Write;
  return fmt::format(
      "{}, with no barrier between them. Either could come first, so put {} between the two, and in a loop also before "
      "the next trip.{}",
      both, barrier_call(),
      may_accumulate ? fmt::format(" If several threads add to this element, use {} instead.", atomic) : "");
}

std::string_view Races::barrier_call() const {
  return dialect_ == pattern::Dialect::OpenCl ? "barrier(CLK_LOCAL_MEM_FENCE)" : "__syncthreads()";
}

}  // namespace warpline::exercises
