#include "sim/model/tag_array.h"

#include <algorithm>
#include <limits>

namespace warpline {

TagArray::TagArray(const CacheShape& shape, std::string_view policy, Arena& arena)
    : shape_(shape),
      vectors_(divide_rounding_up(shape.ways, kWaysInVector)),
      second_vector_(vectors_ > 1 ? 1 : 0),
      head_size_(std::size_t{2} * vectors_),
      first_ways_(first_lanes(std::min(shape.ways, 2 * kWaysInVector))),
      last_ways_(0xffffU >> (round_up(shape.ways, 2 * kWaysInVector) - shape.ways)),
      heads_(arena.take<WayVector>(shape.sets * head_size_)),
      ranks_(heads_.data() + vectors_),
      lines_(arena.take<Line>(std::size_t{shape.sets} * shape.ways)),
      policy_name_(policy),
      policy_(make_replacement_policy(policy, shape)),
      plain_lru_(policy_ == nullptr) {}

std::uint32_t TagArray::find_beyond(std::uint32_t set, std::uint64_t number) const {
  for (std::uint32_t vector = 2; vector < vectors_; vector += 2) {
    for (unsigned bits = matching_ways(set, vector, key_of(number)); bits != 0; bits &= bits - 1) {
      const std::uint32_t way = vector * kWaysInVector + std::countr_zero(bits);
      if (lines_[slot(set, way)].number == number) return way;
    }
  }
  return kAbsent;
}

std::uint32_t TagArray::first_ranked(std::uint32_t set, int least, int most) const {
  const auto within = [least = static_cast<std::int16_t>(least), most = static_cast<std::int16_t>(most)](
                          WayVector held) { return (held >= least) & (held <= most); };
  for (std::uint32_t vector = 0;; vector += 2) {
    const unsigned bits = ways_where(ranks(set), vector, within);
    if (bits != 0) return vector * kWaysInVector + std::countr_zero(bits);
  }
}

void TagArray::drop(std::uint32_t set, std::uint32_t way) {
  WayVector* set_ranks = ranks(set);
  const std::int16_t old = rank(set, way);
  for (std::uint32_t vector = 0; vector < vectors_; ++vector) {
    set_ranks[vector] -= (set_ranks[vector] < old) & (set_ranks[vector] != 0);
  }
  rank(set, way) = 0;
  key(set, way) = 0;
}

void TagArray::demote(std::uint32_t set, std::uint32_t way) {
  const std::int16_t lowest = rank(set, oldest(set, 0, kDemoted));
  WayVector* set_ranks = ranks(set);
  for (std::uint32_t vector = 0; vector < vectors_; ++vector) set_ranks[vector] -= set_ranks[vector] >= lowest;
  rank(set, way) = lowest;
  mark(set, way, kDemoted);
}

std::uint32_t TagArray::oldest(std::uint32_t set, Marks with, Marks without) {
  constexpr std::int16_t kNoRank = std::numeric_limits<std::int16_t>::max();
  const WayVector* set_ranks = ranks(set);
  const auto both = static_cast<Marks>(with | without);
  WayVector lowest = WayVector{} + kNoRank;
  for (std::uint32_t vector = 0; vector < vectors_; ++vector) {
    const WayVector chosen = ((keys(set)[vector] & both) == with) & (set_ranks[vector] != 0);
    const WayVector candidates = set_ranks[vector] | (~chosen & kNoRank);
    lowest = candidates < lowest ? candidates : lowest;
  }
  std::int16_t least = kNoRank;
  for (unsigned lane = 0; lane < kWaysInVector; ++lane) least = std::min<std::int16_t>(least, +lowest[lane]);
  return least == kNoRank ? kAbsent : first_ranked(set, least, least);
}

std::uint32_t TagArray::choose_victim(std::uint32_t set, std::uint32_t least_recent) {
  if (const std::uint32_t streaming = oldest(set, kEvictFirst); streaming != kAbsent) return streaming;
  const std::uint32_t chosen =
      policy_ && rank(set, least_recent) == 1 ? policy_->victim(set) % shape_.ways : least_recent;
  if ((marks(set, chosen) & kEvictLast) == 0) return chosen;
  const std::uint32_t ordinary = oldest(set, 0, kEvictLast);
  return ordinary != kAbsent ? ordinary : chosen;
}

void TagArray::for_each(const std::function<void(std::uint32_t, std::uint32_t)>& visit) {
  if (!used_) return;
  for (std::uint32_t set = 0; set < shape_.sets; ++set) {
    for_each_in(set, [&](std::uint32_t way) { visit(set, way); });
  }
}

void TagArray::settle(Ticks now) {
  for_each([&](std::uint32_t set, std::uint32_t way) {
    if (line(set, way).ready(now) == 0) line(set, way).set_ready(now);
  });
}

void TagArray::clear() {
  if (!used_) return;
  std::ranges::fill(heads_, WayVector{});
  policy_ = make_replacement_policy(policy_name_, shape_);
  plain_lru_ = policy_ == nullptr;
  used_ = false;
}

}  // namespace warpline
