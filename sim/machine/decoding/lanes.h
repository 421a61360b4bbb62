#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "sim/stream/record.h"

// The state of a warp as rows of lanes. Loops over a whole row compile to vector instructions.
namespace warpline::machine {

constexpr unsigned kLanes = 32;

using Word = std::uint32_t;
using Pair = std::uint64_t;  // two registers
using Mask = std::uint32_t;  // a bit for each lane

constexpr Mask kAllLanes = ~Mask{0};

template <typename Value>
struct alignas(64) Lanes : std::array<Value, kLanes> {};

using Row = Lanes<Word>;

// Eight lanes, which wide vectors move at once. A row that is copied in narrower pieces is slow to read back.
constexpr unsigned kOctet = 8;
using Octet [[gnu::vector_size(kOctet * sizeof(Word)), gnu::may_alias, gnu::aligned(4)]] = Word;

inline Octet& octet_at(void* words) { return *static_cast<Octet*>(words); }
inline const Octet& octet_at(const void* words) { return *static_cast<const Octet*>(words); }

inline constexpr Row kLaneBit = [] {
  Row bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = Mask{1} << lane;
  return bits;
}();

constexpr bool has_lane(Mask mask, unsigned lane) { return (mask & kLaneBit[lane]) != 0; }
// The last lane, for an empty mask.
constexpr unsigned first_lane(Mask mask) { return std::countr_zero(mask | kLaneBit.back()); }
constexpr Word all_ones_if(bool condition) { return -static_cast<Word>(condition); }
constexpr Word select_bits(Word choice, Word if_set, Word if_clear) { return (choice & if_set) | (~choice & if_clear); }

// Calls `value` for every lane, active or not.
template <typename Value = Word, typename Function>
Lanes<Value> every_lane(Function value) {
  Lanes<Value> row;
  for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] = value(lane);
  return row;
}

template <typename Test>
Mask lanes_where(Test test) {
  Mask mask = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) mask |= all_ones_if(test(lane)) & kLaneBit[lane];
  return mask;
}

// Parts `lanes` into groups that have one value, and calls visit(value, group) for each, lowest lane first.
template <typename Value, typename Visit>
void for_each_alike(Mask lanes, const Lanes<Value>& values, Visit visit) {
  while (lanes != 0) {
    const Value value = values[first_lane(lanes)];
    const Mask alike = lanes & lanes_where([&](unsigned lane) { return values[lane] == value; });
    visit(value, alike);
    lanes &= ~alike;
  }
}

// The bits of a field, with its sign spread if it has one.
constexpr std::int64_t field_of(Pair bits, unsigned start, unsigned width, bool is_signed) {
  const Pair top = bits << (64 - start - width);
  return is_signed ? static_cast<std::int64_t>(top) >> (64 - width) : static_cast<std::int64_t>(top >> (64 - width));
}

}  // namespace warpline::machine
