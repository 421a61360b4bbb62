#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "sim/base/hash.h"
#include "sim/model/arena.h"
#include "sim/model/host_prefetch.h"
#include "sim/model/sectors.h"
#include "sim/model/time.h"
#include "sim/model/way_vector.h"
#include "sim/policy/replacement.h"

namespace warpline {

// How often TagArray::settle() must run.
constexpr Ticks kSettleInterval = kCycle << 29U;

// What a hit needs to know of a line. Anything rarer is kept apart by the cache, and flagged by a Mark.
struct Line {
  std::uint64_t number;
  std::uint32_t fill;  // its latest: in L1 the ticket, and else the low bits of the cycle at which it arrives
  SectorMask valid;
  SectorMask recent;  // L1: the sectors of that fill. L2: sectors fetched beside a miss, and not yet asked for

  // Fills take far less than 2^31 cycles, and TagArray::settle() runs more often than that.
  Ticks ready(Ticks now) const {
    const auto ahead = static_cast<std::int32_t>(fill - static_cast<std::uint32_t>(now / kCycle));
    return ahead > 0 ? (now / kCycle + ahead) * kCycle : 0;
  }
  void set_ready(Ticks time) { fill = static_cast<std::uint32_t>(time / kCycle); }
};

using Marks = std::int16_t;
constexpr Marks kDirty = 1;
constexpr Marks kPartial = 2;  // has a partly written sector
constexpr Marks kEvictFirst = 4;
constexpr Marks kEvictLast = 8;
constexpr Marks kPrefetched = 16;
constexpr Marks kGuarded = 32;        // by one of its set's last two hits
constexpr Marks kDemoted = kGuarded;  // no cache has both
constexpr Marks kAllMarks = 63;

// The sets of one cache, or of one slice of it. For each way a set keeps a key (nine bits of the line's hash,
// then its marks) and a rank (0 if empty, else up to `ways` for the latest used), so that one vector operation searches
// or reorders eight ways, and sixteen ways fill one cache line of the host.
class TagArray {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  TagArray(const CacheShape& shape, std::string_view policy, Arena& arena);

  std::uint32_t sets() const { return shape_.sets; }
  std::uint32_t ways() const { return shape_.ways; }
  std::size_t slot(std::uint32_t set, std::uint32_t way) const { return std::size_t{set} * shape_.ways + way; }
  Line& line(std::uint32_t set, std::uint32_t way) { return lines_[slot(set, way)]; }

  // Ask the host for what a lookup will need, in two steps with other work between them. They change nothing.
  void preload_set(std::uint32_t set) const { host_prefetch(keys(set)); }

  struct Guess {
    std::size_t slot;
    bool present;
  };
  [[gnu::always_inline]] Guess preload_line(std::uint32_t set, std::uint64_t number) const {
    const unsigned matching = matching_ways(set, 0, key_of(number));
    const std::size_t likely =
        slot(set, std::countr_zero((matching != 0 ? matching : leaving_ways(set, 0)) | kFirstWayBeyond));
    host_prefetch(lines_.data() + likely);
    return {likely, matching != 0};
  }

  // Both steps at once. It is enough for four ways, which fill one cache line of the host.
  void preload_small_set(std::uint32_t set) const {
    preload_set(set);
    host_prefetch(lines_.data() + slot(set, 0));
  }

  [[gnu::always_inline]] std::uint32_t find(std::uint32_t set, std::uint64_t number) const {
    for (unsigned bits = matching_ways(set, 0, key_of(number)); bits != 0; bits &= bits - 1) {
      const std::uint32_t way = std::countr_zero(bits);
      if (lines_[slot(set, way)].number == number) [[likely]]
        return way;
    }
    return is_wide() ? find_beyond(set, number) : kAbsent;
  }

  bool has_policy() const { return policy_ != nullptr; }

  // Tells the policy what the next changes are for.
  void announce(const CacheAccess& access) {
    if (policy_) policy_->looking_up(access);
  }

  // The caller has checked is_plain_lru().
  [[gnu::always_inline]] void touch_plainly(std::uint32_t set, std::uint32_t way) { make_latest(set, way); }

  void touch(std::uint32_t set, std::uint32_t way) {
    make_latest(set, way);
    if (policy_) policy_->hit(set, way);
  }

  // These two keep the guarded lines at the top of the ranks. They follow a touch and a fill. A line that loses its
  // guard is thus the latest used of the rest.
  [[gnu::always_inline]] void guard(std::uint32_t set, std::uint32_t way, bool had_last_hit) {
    const auto lowest = static_cast<std::int16_t>(shape_.ways - (had_last_hit ? 0 : 1));
    WayVector* const set_keys = heads_.data() + set * head_size_;
    for (std::uint32_t vector = 0; vector < vectors_; ++vector)
      set_keys[vector] &= ~((ranks(set)[vector] < lowest) & kGuarded);
    key(set, way) = static_cast<std::int16_t>(key(set, way) | kGuarded);
  }
  [[gnu::always_inline]] void rank_below_guarded(std::uint32_t set, std::uint32_t way) {
    const std::uint32_t guarded = count_marked(set, kGuarded);
    if (guarded == 0) return;
    for (std::uint32_t vector = 0; vector < vectors_; ++vector)
      ranks(set)[vector] -= (keys(set)[vector] & kGuarded) != 0;
    rank(set, way) = static_cast<std::int16_t>(shape_.ways - guarded);
  }
  bool is_latest(std::uint32_t set, std::uint32_t way) {
    return static_cast<std::uint32_t>(rank(set, way)) == shape_.ways;
  }

  // No policy needs to be told of a change, and no line has had a priority.
  bool is_plain_lru() const { return plain_lru_; }

  // An empty way, else the least recently used.
  [[gnu::always_inline]] std::uint32_t plain_victim(std::uint32_t set) const {
    const unsigned bits = leaving_ways(set, 0);
    return bits != 0 ? std::countr_zero(bits) : first_ranked(set, 0, 1);
  }

  // An empty way, else the line that should leave. The caller writes it back, then calls fill().
  std::uint32_t victim(std::uint32_t set) {
    const std::uint32_t way = plain_victim(set);
    return plain_lru_ || rank(set, way) == 0 ? way : choose_victim(set, way);
  }

  [[gnu::always_inline]] Line& fill_plainly(std::uint32_t set, std::uint32_t way, std::uint64_t number, Ticks now) {
    make_latest(set, way);
    key(set, way) = static_cast<std::int16_t>(key_of(number) & ~kAllMarks);
    used_ = true;
    return line(set, way) = {number, static_cast<std::uint32_t>(now / kCycle), 0, 0};
  }

  Line& fill(std::uint32_t set, std::uint32_t way, std::uint64_t number, Ticks now) {
    if (policy_) policy_->filled(set, way);
    return fill_plainly(set, way, number, now);
  }

  bool is_empty(std::uint32_t set, std::uint32_t way) { return key(set, way) == 0; }

  // As victim(), but always a line: kAbsent if the set has none. A policy is asked only about a full set.
  std::uint32_t first_to_leave(std::uint32_t set) {
    const std::uint32_t lines = count_marked(set, ~Marks{0});
    if (lines == 0) return kAbsent;
    const std::uint32_t least_recent = first_ranked(set, shape_.ways - lines + 1, shape_.ways - lines + 1);
    return plain_lru_ ? least_recent : choose_victim(set, least_recent);
  }

  void drop(std::uint32_t set, std::uint32_t way);

  // Moves the latest used line below all others, but for those that were so moved and have not been used since.
  void demote(std::uint32_t set, std::uint32_t way);

  // Of a set of at most sixteen ways. Returns false if it has no line.
  [[gnu::always_inline]] bool drop_least_recent(std::uint32_t set) {
    // Ranks fill from the top, so the lowest is one more than the number of empty ways.
    const WayVector* set_ranks = ranks(set);
    const WayVector& more = set_ranks[second_vector_];
    const auto lowest = static_cast<std::int16_t>(count_bits(way_bits(*set_ranks == 0, more == 0) & first_ways_) + 1);
    const unsigned bits = way_bits(*set_ranks == lowest, more == lowest) & first_ways_;
    if (bits == 0) return false;
    const std::uint32_t way = std::countr_zero(bits);
    rank(set, way) = key(set, way) = 0;
    return true;
  }

  // It has more ways than one search takes.
  bool is_wide() const { return vectors_ > 2; }

  Marks marks(std::uint32_t set, std::uint32_t way) { return static_cast<Marks>(key(set, way) & kAllMarks); }
  void unmark(std::uint32_t set, std::uint32_t way, Marks marks) {
    key(set, way) = static_cast<std::int16_t>(key(set, way) & ~marks);
  }
  void mark(std::uint32_t set, std::uint32_t way, Marks marks) {
    key(set, way) = static_cast<std::int16_t>(key(set, way) | marks);
    if ((marks & (kEvictFirst | kEvictLast)) != 0) plain_lru_ = false;
  }

  std::uint32_t count_marked(std::uint32_t set, Marks mark) const {
    std::uint32_t count = count_bits(marked_ways(set, 0, mark));
    for (std::uint32_t vector = 2; vector < vectors_; vector += 2) count += count_bits(marked_ways(set, vector, mark));
    return count;
  }

  // The least recently used line that has all of some marks and none of others; kAbsent if there is none.
  std::uint32_t oldest(std::uint32_t set, Marks with, Marks without = 0);

  // Calls visit(way) for each line of a set.
  template <typename Visit>
  void for_each_in(std::uint32_t set, Visit visit) {
    for (std::uint32_t vector = 0; vector < vectors_; vector += 2) {
      for (unsigned bits = marked_ways(set, vector, ~Marks{0}); bits != 0; bits &= bits - 1) {
        visit(vector * kWaysInVector + std::countr_zero(bits));
      }
    }
  }

  void for_each(const std::function<void(std::uint32_t set, std::uint32_t way)>& visit);

  // Brings the time of every past fill up to `now`, before its 32 bits come round again.
  void settle(Ticks now);

  void clear();

 private:
  static constexpr unsigned kFirstWayBeyond = 1U << (2 * kWaysInVector);

  // With its marks all set. Never that of an empty way, which is 0.
  static std::int16_t key_of(std::uint64_t number) {
    constexpr unsigned kNeverEmpty = kAllMarks + 1;
    return static_cast<std::int16_t>((number * kGoldenRatio) >> 48U | kNeverEmpty | kAllMarks);
  }

  const WayVector* keys(std::uint32_t set) const { return heads_.data() + set * head_size_; }
  WayVector* ranks(std::uint32_t set) const { return ranks_ + set * head_size_; }
  std::int16_t& key(std::uint32_t set, std::uint32_t way) {
    return reinterpret_cast<std::int16_t*>(heads_.data() + set * head_size_)[way];
  }
  std::int16_t& rank(std::uint32_t set, std::uint32_t way) { return reinterpret_cast<std::int16_t*>(ranks(set))[way]; }

  // Searches take two vectors at a time, and mask off what lies past the last way.
  unsigned real_ways(std::uint32_t vector) const {
    return vector == 0 ? first_ways_ : vector + 2 < vectors_ ? 0xffffU : last_ways_;
  }
  template <typename Test>
  [[gnu::always_inline]] unsigned ways_where(const WayVector* of_set, std::uint32_t vector, Test test) const {
    return way_bits(test(of_set[vector]), test(of_set[vector + second_vector_])) & real_ways(vector);
  }
  [[gnu::always_inline]] unsigned matching_ways(std::uint32_t set, std::uint32_t vector, std::int16_t key) const {
    return ways_where(keys(set), vector, [key](WayVector held) { return (held | kAllMarks) == key; });
  }
  unsigned marked_ways(std::uint32_t set, std::uint32_t vector, Marks mark) const {
    return ways_where(keys(set), vector, [mark](WayVector held) { return (held & mark) == 0; }) ^ real_ways(vector);
  }
  // Ranks fill from the top, so a rank of 1 exists only in a full set.
  [[gnu::always_inline]] unsigned leaving_ways(std::uint32_t set, std::uint32_t vector) const {
    return ways_where(ranks(set), vector, [](WayVector held) { return held > 1; }) ^ real_ways(vector);
  }

  std::uint32_t find_beyond(std::uint32_t set, std::uint64_t number) const;

  // There must be a way with a rank in the range.
  std::uint32_t first_ranked(std::uint32_t set, int least, int most) const;

  [[gnu::always_inline]] void make_latest(std::uint32_t set, std::uint32_t way) {
    WayVector* set_ranks = ranks(set);
    const std::int16_t old = rank(set, way);
    // A true comparison is -1. With one vector, the second is the first again.
    const WayVector second = set_ranks[second_vector_];
    set_ranks[0] += set_ranks[0] > old;
    set_ranks[second_vector_] = second + (second > old);
    for (std::uint32_t vector = 2; vector < vectors_; ++vector)
      [[unlikely]] set_ranks[vector] += set_ranks[vector] > old;
    rank(set, way) = static_cast<std::int16_t>(shape_.ways);
  }

  std::uint32_t choose_victim(std::uint32_t set, std::uint32_t least_recent);

  CacheShape shape_;
  std::uint32_t vectors_;
  std::size_t second_vector_;  // 0 if a set has only one
  std::size_t head_size_;      // a set's keys and ranks, in vectors
  unsigned first_ways_;
  unsigned last_ways_;
  std::span<WayVector> heads_;
  WayVector* ranks_;
  std::span<Line> lines_;
  std::string policy_name_;
  std::unique_ptr<ReplacementPolicy> policy_;
  bool plain_lru_;
  bool used_ = false;
};

}  // namespace warpline
