#include "sim/explain/lane_map.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace warpline {
namespace {

constexpr Bytes kWordBytes = 4;

std::vector<LaneMask> lane_groups(LaneMask mask, unsigned lanes) {
  std::vector<LaneMask> groups;
  for (unsigned first = 0; first < kMaxLanes; first += lanes) {
    if (const LaneMask group = mask & (first_lanes(lanes) << first)) groups.push_back(group);
  }
  return groups;
}

// Wide accesses are served a group of lanes at a time. The model's cost tells how many groups there are.
std::vector<LaneMask> served_together(LaneMask mask, const BankCost& cost) {
  unsigned lanes = kMaxLanes;
  while (lanes > 1 && lane_groups(mask, lanes).size() < cost.passes - cost.conflicts) lanes /= 2;
  return lane_groups(mask, lanes);
}

}  // namespace

Address placed_address(const Request& request, const Site& site, const Config& config, unsigned lane, Bytes byte) {
  const Address address = request.addresses[lane] + byte;
  if (site.space != Space::Local) return address;
  return (address / kWordBytes * config.sm.warp_size + lane) * kWordBytes + address % kWordBytes;
}

LineMap map_lines(const Request& request, const Site& site, const Config& config) {
  LineMap map = {.line_size = config.l1.line_size};
  std::map<Address, MappedLine> lines;
  for_each_lane(request.mask, [&](unsigned lane) {
    for (Bytes byte = 0; byte < std::max<Bytes>(site.width, 1); ++byte) {
      const Address address = placed_address(request, site, config, lane, byte);
      const Bytes offset = address % map.line_size;
      MappedLine& line = lines[address - offset];
      line.address = address - offset;
      map.used += line.uses(offset) ? 0 : 1;
      line.used[offset / kSectorBytes] |= 1U << (offset % kSectorBytes);
      line.moved |= widen(1U << (offset / kSectorBytes), log2_of(request.unit / kSectorBytes));
      if (byte > 0) continue;
      auto place = std::ranges::lower_bound(line.lanes, offset, {}, &LanesAt::offset);
      if (place == line.lanes.end() || place->offset != offset) place = line.lanes.insert(place, {offset, 0});
      place->lanes |= LaneMask{1} << lane;
    }
  });
  for (auto& entry : lines) map.lines.push_back(std::move(entry.second));
  return map;
}

BankMap map_banks(const Request& request, const Site& site, const Config& config) {
  const SharedConfig& shared = config.shared;
  const Bytes width = std::max<Bytes>(site.width, 1);
  SharedBanks banks(shared);
  const Kind kind = banks.kind_of(site);
  const bool takes_turns = is_atomic(kind);
  BankMap map = {banks.cost(request.mask, request.addresses, width, kind)};
  for (const LaneMask group : served_together(request.mask, map.cost)) {
    const std::size_t first_pass = map.passes.size();
    std::vector<std::vector<std::uint32_t>> rows_of_bank(shared.banks);
    for_each_lane(group, [&](unsigned lane) {
      const Address address = static_cast<std::uint32_t>(request.addresses[lane]);
      for (Address word = address / kWordBytes; word * kWordBytes < address + width; ++word) {
        const BankPlace place = banks.place_of(word * kWordBytes);
        std::vector<std::uint32_t>& rows = rows_of_bank[place.bank];
        const auto same = takes_turns ? rows.end() : std::ranges::find(rows, place.row);
        const std::size_t pass = first_pass + (same - rows.begin());
        if (same == rows.end()) rows.push_back(place.row);
        if (pass == map.passes.size()) map.passes.emplace_back(shared.banks);
        map.passes[pass][place.bank] |= LaneMask{1} << lane;
      }
    });
  }
  return map;
}

std::string lanes_label(LaneMask lanes) {
  return std::to_string(std::countr_zero(lanes)) + (std::has_single_bit(lanes) ? "" : "+");
}

std::vector<LanesAt> lanes_to_number(const MappedLine& line, double room) {
  std::vector<LanesAt> lanes = line.lanes;
  const auto breaks_the_run = [](const LanesAt& left, const LanesAt& right) { return right.lanes != left.lanes << 1; };
  constexpr std::size_t kShortestRun = 4;
  if (lanes.size() < kShortestRun || std::ranges::adjacent_find(lanes, breaks_the_run) != lanes.end()) return lanes;
  const auto apart = static_cast<double>(lanes[1].offset - lanes[0].offset);
  const auto step = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(room / apart))));
  const auto is_between = [&](const LanesAt& at) { return std::countr_zero(at.lanes) % step != 0; };
  if (!std::ranges::all_of(lanes, is_between)) std::erase_if(lanes, is_between);
  return lanes;
}

}  // namespace warpline
