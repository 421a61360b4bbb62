#include "sim/analysis/reuse_stack.h"

#include <algorithm>

#include "sim/stream/record.h"

namespace warpline {

StackedLine& ReuseStack::use(Address line) {
  if (!by_turn_.empty() && by_turn_.back()->first == line) return by_turn_.back()->second;
  if (by_turn_.size() == tree_.size()) renumber();
  const auto [entry, is_new] = lines_.try_emplace(line);
  StackedLine& stacked = entry->second;
  auto evicted = static_cast<Lack>(sizes_.size());
  if (!is_new) {
    const std::uint64_t distance = lines_.size() - lines_up_to(stacked.turn);
    evicted = static_cast<Lack>(std::ranges::upper_bound(sizes_, distance) - sizes_.begin());
    count(stacked.turn, -1);
    by_turn_[stacked.turn] = nullptr;
  }
  for (Lack& lack : stacked.lacks) lack = std::max(lack, evicted);
  stacked.turn = static_cast<std::uint32_t>(by_turn_.size());
  by_turn_.push_back(&*entry);
  count(stacked.turn, 1);
  return stacked;
}

void ReuseStack::invalidate(Address line, SectorMask sectors) {
  const auto entry = lines_.find(line);
  if (entry == lines_.end()) return;
  for_each_lane(sectors, [&](unsigned sector) { entry->second.lacks[sector] = static_cast<Lack>(sizes_.size()); });
}

std::vector<Address> ReuseStack::take_used_lines() {
  std::vector<Address> used;
  for (std::size_t turn = first_untaken_; turn < by_turn_.size(); ++turn) {
    if (by_turn_[turn] != nullptr) used.push_back(by_turn_[turn]->first);
    first_untaken_ = turn;  // the latest line can be used again without a new turn
  }
  return used;
}

void ReuseStack::count(std::uint32_t turn, int change) {
  for (; turn < tree_.size(); turn |= turn + 1) tree_[turn] += change;
}

std::uint32_t ReuseStack::lines_up_to(std::uint32_t turn) const {
  std::uint32_t lines = 0;
  for (std::uint32_t end = turn + 1; end > 0; end &= end - 1) lines += tree_[end - 1];
  return lines;
}

// Closes the gaps between turns, and forgets the lines that even the largest cache has evicted.
void ReuseStack::renumber() {
  constexpr std::size_t kLeastSpareTurns = 64;
  std::erase(by_turn_, nullptr);
  first_untaken_ = 0;
  const std::size_t forgotten = by_turn_.size() - std::min<std::size_t>(by_turn_.size(), sizes_.back());
  for (std::size_t turn = 0; turn < forgotten; ++turn) lines_.erase(Address{by_turn_[turn]->first});
  by_turn_.erase(by_turn_.begin(), by_turn_.begin() + static_cast<std::ptrdiff_t>(forgotten));

  const std::size_t lines = by_turn_.size();
  tree_.resize(lines + lines / 2 + kLeastSpareTurns);
  for (std::size_t turn = 0; turn < tree_.size(); ++turn) {
    if (turn < lines) by_turn_[turn]->second.turn = static_cast<std::uint32_t>(turn);
    tree_[turn] = static_cast<std::uint32_t>(std::min(turn + 1, lines) - std::min(turn & (turn + 1), lines));
  }
}

}  // namespace warpline
