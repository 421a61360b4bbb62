#include "sim/model/sm/split_copies.h"

#include <algorithm>
#include <array>

namespace warpline {
namespace {

// One sector's way, by the numbers of the sectors.
struct Move {
  std::uint64_t source;
  std::uint64_t target;
  std::uint32_t request;
};

}  // namespace

bool can_split_copy(const Record& from, const Record& to, const Chunk& chunk) {
  const LaneAddresses sources = chunk.lane_addresses(from);
  Address bits = 0;
  for_each_lane(from.mask, [&](unsigned lane) { bits |= sources[lane]; });
  return bits % (kSectorBytes / 2) == 0 && (from.mask & ~to.mask) == 0;
}

std::uint32_t split_copy(const Record& from, const Record& to, const Chunk& chunk, unsigned line_shift,
                         Bytes shared_line, std::uint64_t first_line, Footprint& footprint) {
  const LaneAddresses sources = chunk.lane_addresses(from), targets = chunk.lane_addresses(to);
  const unsigned sector_bits = line_shift - kSectorShift;
  const std::uint64_t shared_sectors = std::max<Bytes>(shared_line / kSectorBytes, 1);
  std::array<Move, kMaxLanes> moves;
  std::uint32_t moved = 0;
  footprint.lines.clear();
  footprint.count = footprint.sectors = 0;
  for_each_lane(from.mask, [&](unsigned lane) {
    const std::uint64_t source = sources[lane] >> kSectorShift, target = targets[lane] >> kSectorShift;
    const std::uint64_t line = source >> sector_bits, first_target = target - target % shared_sectors;
    LaneMask fitting = 0, taken = 0;  // a bit for each request
    bool is_target_counted = false;
    for (std::uint32_t index = moved; index-- > 0;) {
      const Move& move = moves[index];
      if (move.source >> sector_bits != line || move.target - first_target >= shared_sectors) continue;
      if (move.source == source && move.target == target) return;
      fitting |= LaneMask{1} << move.request;
      if (move.source == source || move.target == target) taken |= LaneMask{1} << move.request;
      is_target_counted |= move.target == target;
    }
    fitting &= ~taken;
    const std::uint32_t request = fitting != 0 ? std::countr_zero(fitting) : footprint.count++;
    if (fitting == 0) footprint.lines.push_back({line - first_line});
    footprint.lines[request].sectors |= 1U << (source - (line << sector_bits));
    footprint.sectors += is_target_counted ? 0 : 1;
    moves[moved++] = {source, target, request};
  });
  return moved;
}

}  // namespace warpline
