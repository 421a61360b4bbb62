#include "sim/machine/code_paths.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sim/machine/mix_counter.h"
#include "sim/machine/sass_opcode.h"

namespace warpline {
namespace {

bool is_always_seen(const SassInstruction& instruction) {
  const auto site = decode_sass_opcode(instruction.opcode);
  if (!site || instruction.predicated || instruction.frame_offset || site->space == Space::Constant) return false;
  // A copy has a predicate among its operands too.
  return (has_lanes(site->kind) && site->kind != Kind::AsyncCopy) || site->kind == Kind::Barrier;
}

}  // namespace

bool has_longer_ways(const SassCode& code, std::uint32_t slack) {
  // Most turns of a loop make its predicated accesses too, so those count as seen.
  std::vector<bool> is_seen;
  for (const SassInstruction& instruction : code) {
    const std::optional<Site> site = decode_sass_opcode(instruction.opcode);
    is_seen.push_back(site && site->space != Space::Constant && (has_lanes(site->kind) || site->kind == Kind::Barrier));
  }
  // A search by length from each access: it meets an instruction again by every way that is longer than the shortest.
  for (std::uint32_t from = 0; from < code.size(); ++from) {
    if (from != 0 && !is_seen[from]) continue;
    std::map<std::uint32_t, std::uint32_t> shortest;
    std::set<std::uint32_t> reached = {from};
    for (std::uint32_t length = 0; !reached.empty(); ++length) {
      for (const std::uint32_t here : std::exchange(reached, {})) {
        if (length > 0 && length > shortest.try_emplace(here, length).first->second + slack) return true;
        if (length == 0 || !is_seen[here]) reached.insert(code[here].successors.begin(), code[here].successors.end());
      }
    }
  }
  return false;
}

InstructionMix CodePath::mix_of(const Record& record) const {
  const auto wait = std::ranges::find(waits, record.before, &Wait::position);
  const std::uint32_t cycles_before = record.after > 0 && wait != waits.end() ? wait->cycles : mix.cycles_before;
  return {record.before, record.after, cycles_before,     mix.cycles_before - cycles_before,
          mix.uses,      mix.jumps,    mix.empty_accesses};
}

CodePaths::CodePaths(SassCode code) : code_(std::move(code)), paths_to_(code_.size()) {
  for (const SassInstruction& instruction : code_) always_seen_.push_back(is_always_seen(instruction));
}

std::uint32_t CodePaths::index_at(std::uint64_t offset) const {
  const auto found = std::ranges::lower_bound(code_, offset, {}, &SassInstruction::offset);
  return found != code_.end() && found->offset == offset ? found - code_.begin() : kOutside;
}

const CodePath& CodePaths::between(std::uint32_t from, std::uint32_t to) {
  if (to == kOutside) return unknown_;
  for (const auto& [start, path] : paths_to_[to]) {
    if (start == from) return path;
  }
  const std::vector<std::uint32_t> way = from == kOutside ? run_up(to) : shortest_way(from, to);
  CodePath path{.length = static_cast<std::uint32_t>(way.size() - 1)};
  MixCounter counter;
  if (from < code_.size()) counter.issue({.stall = timing_of(code_[from]).stall});
  for (std::uint32_t position = 0; position < way.size(); ++position) {
    const SassInstruction& instruction = code_[way[position]];
    if (position > 0 && way[position] != way[position - 1] + 1) counter.jump();
    if (instruction.waits_for != 0)
      path.waits.push_back({position, instruction.waits_for, instruction.may_stay_pending,
                            static_cast<std::uint32_t>(counter.next_cycle())});
    const InstructionTiming timing = timing_of(instruction);
    counter.issue(timing);
    // The hooks would have seen it if it had had a lane.
    if (instruction.predicated && !instruction.frame_offset && position < path.length)
      counter.pass_over(timing, instruction.raises);
    const bool unhooked = (instruction.is_fence() || instruction.frame_offset) && !instruction.predicated;
    if (unhooked && !path.unhooked && position < path.length) path.unhooked = way[position];
  }
  path.mix = counter.take({.before = path.length});
  return paths_to_[to].emplace_back(from, std::move(path)).second;
}

// Ends with `to`.
std::vector<std::uint32_t> CodePaths::shortest_way(std::uint32_t from, std::uint32_t to) const {
  std::vector<std::uint32_t> came_from(code_.size(), kOutside);
  std::vector<std::uint32_t> queue = from == kEntry ? std::vector<std::uint32_t>{0} : code_[from].successors;
  for (const std::uint32_t first : queue) came_from[first] = kEntry;
  for (std::size_t next = 0; next < queue.size() && came_from[to] == kOutside; ++next) {
    const std::uint32_t here = queue[next];
    if (always_seen_[here]) continue;
    for (const std::uint32_t successor : code_[here].successors) {
      if (came_from[successor] != kOutside) continue;
      came_from[successor] = here;
      queue.push_back(successor);
    }
  }
  if (came_from[to] == kOutside) return run_up(to);
  std::vector<std::uint32_t> way;
  for (std::uint32_t here = to; here != kEntry; here = came_from[here]) way.push_back(here);
  std::ranges::reverse(way);
  return way;
}

// There is no way when a diverged warp turns to its other branch. The straight code before `to` must still have run.
std::vector<std::uint32_t> CodePaths::run_up(std::uint32_t to) const {
  std::vector<std::uint32_t> way = {to};
  for (std::uint32_t here = to; here > 0 && !always_seen_[here - 1]; --here) {
    if (code_[here - 1].successors != std::vector{here}) break;
    way.push_back(here - 1);
  }
  std::ranges::reverse(way);
  return way;
}

}  // namespace warpline
