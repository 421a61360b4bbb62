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
constexpr Marks kAllMarks = 31;

// The sets of one cache, or of one slice of it. For each way a set keeps a key (eleven bits of the line's hash,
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
    // Two vectors cover the usual way counts with no branch.
    const WayVector* set_keys = keys(set);
    const std::uint32_t second = vectors_ > 1 ? 1 : 0;
    const std::int16_t key = key_of(number);
    const unsigned matching = way_bits((set_keys[0] | kAllMarks) == key, (set_keys[second] | kAllMarks) == key);
    const unsigned leaving = way_bits(set_keys[vectors_] < 2, set_keys[vectors_ + second] < 2);
    const std::size_t likely = slot(set, std::countr_zero(matching != 0 ? matching : leaving | 0x10000U));
    host_prefetch(lines_.data() + likely);
    return {likely, matching != 0};
  }

  [[gnu::always_inline]] std::uint32_t find(std::uint32_t set, std::uint64_t number) const {
    const WayVector* set_keys = keys(set);
    const std::int16_t key = key_of(number);
    for (std::uint32_t vector = 0; vector < vectors_; vector += 2) {
      unsigned bits = way_bits((set_keys[vector] | kAllMarks) == key, (set_keys[vector + 1] | kAllMarks) == key);
      for (bits &= real_ways(vector); bits != 0; bits &= bits - 1) {
        const std::uint32_t way = vector * kWaysInVector + std::countr_zero(bits);
        if (lines_[slot(set, way)].number == number) return way;
      }
    }
    return kAbsent;
  }

  // Tells the policy what the next changes are for. `describe` returns a CacheAccess.
  template <typename Describe>
  void announce(Describe describe) {
    if (policy_) policy_->looking_up(describe());
  }

  void touch(std::uint32_t set, std::uint32_t way) {
    make_latest(set, way);
    if (policy_) policy_->hit(set, way);
  }

  // An empty way, else the line that should leave. The caller writes it back, then calls fill().
  std::uint32_t victim(std::uint32_t set) {
    // Ranks fill from the top, so a rank of 1 exists only in a full set.
    const std::uint32_t way = first_ranked(set, 0, 1);
    return plain_lru_ || rank(set, way) == 0 ? way : choose_victim(set, way);
  }

  [[gnu::always_inline]] Line& fill(std::uint32_t set, std::uint32_t way, std::uint64_t number, Ticks now) {
    key(set, way) = static_cast<std::int16_t>(key_of(number) & ~kAllMarks);
    make_latest(set, way);
    if (policy_) policy_->filled(set, way);
    used_ = true;
    return line(set, way) = {number, static_cast<std::uint32_t>(now / kCycle), 0, 0};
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

  Marks marks(std::uint32_t set, std::uint32_t way) { return static_cast<Marks>(key(set, way) & kAllMarks); }
  void unmark(std::uint32_t set, std::uint32_t way, Marks marks) {
    key(set, way) = static_cast<std::int16_t>(key(set, way) & ~marks);
  }
  void mark(std::uint32_t set, std::uint32_t way, Marks marks) {
    key(set, way) = static_cast<std::int16_t>(key(set, way) | marks);
    if ((marks & (kEvictFirst | kEvictLast)) != 0) plain_lru_ = false;
  }

  std::uint32_t count_marked(std::uint32_t set, Marks mark) const {
    std::uint32_t count = 0;
    for (std::uint32_t vector = 0; vector < vectors_; vector += 2) {
      count += count_bits(marked_ways(set, vector, mark));
    }
    return count;
  }

  // The least recently used line with the mark, or without it; kAbsent if there is none.
  std::uint32_t oldest(std::uint32_t set, Marks mark, bool marked = true);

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
  // With its marks all set. Never that of an empty way, which is 0.
  static std::int16_t key_of(std::uint64_t number) {
    const auto hash = static_cast<std::uint16_t>((number * kGoldenRatio) >> 48U) | kAllMarks;
    return static_cast<std::int16_t>(hash == kAllMarks ? -1 : hash);
  }

  const WayVector* keys(std::uint32_t set) const { return heads_.data() + std::size_t{set} * 2 * vectors_; }
  WayVector* ranks(std::uint32_t set) { return &heads_[(std::size_t{set} * 2 + 1) * vectors_]; }
  std::int16_t& key(std::uint32_t set, std::uint32_t way) {
    return reinterpret_cast<std::int16_t*>(ranks(set) - vectors_)[way];
  }
  std::int16_t& rank(std::uint32_t set, std::uint32_t way) { return reinterpret_cast<std::int16_t*>(ranks(set))[way]; }

  // Searches take two vectors at a time, and mask off what lies past the last way.
  unsigned real_ways(std::uint32_t vector) const { return vector + 2 < vectors_ ? 0xffffU : last_ways_; }
  unsigned marked_ways(std::uint32_t set, std::uint32_t vector, Marks mark) const {
    return way_bits((keys(set)[vector] & mark) != 0, (keys(set)[vector + 1] & mark) != 0) & real_ways(vector);
  }

  // There must be a way with a rank in the range.
  std::uint32_t first_ranked(std::uint32_t set, int least, int most) {
    const auto within = [least = static_cast<std::int16_t>(least), most = static_cast<std::int16_t>(most)](
                            WayVector ranks) { return (ranks >= least) & (ranks <= most); };
    const WayVector* set_ranks = ranks(set);
    for (std::uint32_t vector = 0;; vector += 2) {
      const unsigned bits = way_bits(within(set_ranks[vector]), within(set_ranks[vector + 1])) & real_ways(vector);
      if (bits != 0) return vector * kWaysInVector + std::countr_zero(bits);
    }
  }

  void make_latest(std::uint32_t set, std::uint32_t way) {
    WayVector* set_ranks = ranks(set);
    const std::int16_t old = rank(set, way);
    // A true comparison is -1.
    for (std::uint32_t vector = 0; vector < vectors_; ++vector) set_ranks[vector] += set_ranks[vector] > old;
    rank(set, way) = static_cast<std::int16_t>(shape_.ways);
  }

  std::uint32_t choose_victim(std::uint32_t set, std::uint32_t least_recent);

  CacheShape shape_;
  std::uint32_t vectors_;
  unsigned last_ways_;
  std::span<WayVector> heads_;
  std::span<Line> lines_;
  std::string policy_name_;
  std::unique_ptr<ReplacementPolicy> policy_;
  bool plain_lru_;
  bool used_ = false;
};

}  // namespace warpline
