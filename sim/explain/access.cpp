#include "sim/explain/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <set>

#include "sim/explain/lane_map.h"
#include "sim/model/cache_map.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

// A request's addresses, as the rules below look at them.
struct Spread {
  Bytes width = 0;
  unsigned lanes = 0;
  std::size_t addresses = 0;  // distinct
  Address lowest = 0;
  std::size_t runs = 0;    // of bytes with no gap
  Bytes misalignment = 0;  // of the first run that starts past a boundary
  std::int64_t stride = 0;
};

Spread spread_of(const Request& request, const Site& site, const Config& config) {
  Spread spread = {.width =
                       std::max<Bytes>(site.space == Space::Local ? std::min<Bytes>(site.width, 4) : site.width, 1)};
  std::set<Address> distinct;
  std::map<std::int64_t, unsigned> steps;
  unsigned last_lane = 0;
  Address last = 0;
  for_each_lane(request.mask, [&](unsigned lane) {
    const Address address = placed_address(request, site, config, lane);
    const auto distance = static_cast<std::int64_t>(address - last);
    const std::int64_t apart = lane - last_lane;
    const bool is_near = distance == static_cast<std::int32_t>(distance);
    if (spread.lanes++ > 0 && is_near && distance % apart == 0) ++steps[distance / apart];
    distinct.insert(address);
    last_lane = lane;
    last = address;
  });
  for (const auto& [step, count] : steps) {
    if (2 * count >= spread.lanes) spread.stride = step;
  }
  spread.addresses = distinct.size();
  spread.lowest = *distinct.begin();
  for (const Address address : distinct) {
    if (spread.runs == 0 || address - last > spread.width) {
      ++spread.runs;
      if (spread.misalignment == 0) spread.misalignment = address % request.unit;
    }
    last = address;
  }
  return spread;
}

bool names_a_member(const Site& site) {
  return site.text.find("].") != std::string::npos || site.text.find("->") != std::string::npos;
}

void call_it(Access& access, AccessType type, std::string name, const std::string& cause) {
  access.type = type;
  access.name = std::move(name);
  access.sentence = fmt::format("{}: {}.", access.name, cause);
  access.sentence[0] = static_cast<char>(std::toupper(access.sentence[0]));
}

void name_strided(Access& access, const Spread& spread, const Site& site, const AccessContext& context) {
  const Bytes stride = std::abs(spread.stride);
  const Bytes offset = (spread.lowest - context.array_base) % stride;
  const bool is_placed_as_field = context.beside_other_fields || (offset != 0 && stride <= 64);
  const bool is_field = names_a_member(site) || (is_placed_as_field && !context.changes_its_offset);
  if (is_field && stride <= kLargestStructure) {
    access.offset = offset;
    return call_it(access, AccessType::Field, "a field of a structure",
                   fmt::format("each lane uses {} at offset {} of {}, so the lanes are strided",
                               counted(spread.width, "byte"), offset, counted(stride, "byte")));
  }
  const std::string elements = stride % spread.width == 0 ? " (" + counted(stride / spread.width, "element") + ")" : "";
  call_it(access, AccessType::Strided, "strided by " + counted(stride, "byte"),
          fmt::format("neighbouring lanes are that far apart{}, and each uses {}", elements,
                      counted(spread.width, "byte")));
}

void name_by_lines(Access& access, const Spread& spread, const Request& request, const Site& site, const LineMap& map,
                   const AccessContext& context) {
  const char* unit = request.unit == kSectorBytes ? "sector" : "line";
  Bytes touched = 0;
  for (const MappedLine& line : map.lines) touched += count_sectors(line.moved) * kSectorBytes;
  const Bytes stride = std::abs(spread.stride);
  const Bytes run = map.used / spread.runs;

  if (spread.lanes == 1) {
    call_it(access, AccessType::OneLane, "one lane",
            "the warp's other lanes are idle, so there is nothing to coalesce");
  } else if (is_atomic(site.kind) && 2 * spread.addresses <= spread.lanes) {
    call_it(access, AccessType::Contended, "contended",
            fmt::format("{} lanes update {}, and those that share one take turns", spread.lanes,
                        counted(spread.addresses, "address")));
  } else if (spread.addresses == 1) {
    call_it(access, AccessType::Broadcast, "broadcast",
            fmt::format("all {} lanes use the same {}, so one {} serves them", spread.lanes,
                        counted(spread.width, "byte"), unit));
  } else if (touched == round_up(map.used, request.unit)) {
    call_it(access, AccessType::Coalesced, "coalesced",
            fmt::format("the lanes' bytes fill as few {}s as they can{}", unit,
                        spread.runs > 1 ? fmt::format(", in {} separate pieces", spread.runs) : ""));
  } else if (4 * spread.addresses <= spread.lanes && spread.runs == spread.addresses) {
    call_it(access, AccessType::Broadcast, "broadcast in groups",
            fmt::format("{} lanes share {}", spread.lanes, counted(spread.addresses, "address")));
  } else if (spread.misalignment != 0 && (spread.runs == 1 || run % request.unit == 0)) {
    access.offset = spread.misalignment;
    call_it(access, AccessType::Misaligned, "misaligned by " + counted(access.offset, "byte"),
            fmt::format("the lanes are neighbours, but start that far past the start of a {}", unit));
  } else if (stride > spread.width) {
    name_strided(access, spread, site, context);
  } else if (stride == spread.width && 2 * spread.runs > spread.addresses) {
    call_it(access, AccessType::Sparse, "sparse",
            fmt::format("the addresses are in order, but only {} lanes are active", spread.lanes));
  } else if (run >= 2 * spread.width && (run % spread.width == 0 || spread.addresses == spread.lanes)) {
    call_it(access, AccessType::Chunks, "chunks of " + counted(run, "byte"),
            fmt::format("groups of lanes use {} separate pieces, which do not fill their {}s", spread.runs, unit));
  } else {
    call_it(
        access, AccessType::Scattered, "scattered",
        fmt::format("{} lanes fall in {}, at no regular distance", spread.lanes, counted(map.lines.size(), "line")));
  }
}

void check_l2_banks(Access& access, const LineMap& map, const Config& config) {
  constexpr std::size_t kCrowd = 8;
  if (!config.l2.on() || config.l2.banks < 4 * config.l2.partitions) return;
  const CacheMap l2(config);
  std::map<std::uint32_t, std::size_t> lines_of_bank;
  std::size_t most = 0;
  for (const MappedLine& line : map.lines) {
    most = std::max(most, ++lines_of_bank[l2.bank(line.address / config.l2.line_size, 0)]);
  }
  if (most < kCrowd || 4 * most < 3 * map.lines.size()) return;
  access.crowds_l2_bank = true;
  access.name += ", crowding one L2 bank";
  access.sentence += fmt::format(" It crowds one L2 bank: {} of its {} lines queue at the same one of {} banks.", most,
                                 map.lines.size(), config.l2.banks);
}

void name_by_banks(Access& access, const Spread& spread, const Request& request, const Site& site,
                   const Config& config) {
  SharedBanks banks(config.shared);
  const Kind kind = banks.kind_of(site);
  const BankCost cost = banks.cost(request.mask, request.addresses, spread.width, kind);
  const std::uint32_t least = cost.passes - cost.conflicts;
  access.passes = cost.passes;
  access.ways = divide_rounding_up(cost.passes, least);
  access.cost = fmt::format("It takes {} over the banks{}.", counted(cost.passes, "pass"),
                            cost.conflicts > 0 ? fmt::format(", where {} would do", least) : ", the least that it can");
  if (cost.conflicts == 0 && spread.addresses == 1 && spread.lanes > 1) {
    call_it(access, AccessType::Broadcast, "broadcast", fmt::format("all {} lanes share one address", spread.lanes));
  } else if (cost.conflicts == 0) {
    call_it(access, AccessType::ConflictFree, "free of conflicts", "no bank is asked for two words at once");
  } else if (is_atomic(kind) && 2 * spread.addresses <= spread.lanes) {
    call_it(access, AccessType::Contended, "contended",
            fmt::format("{} lanes update {}, and take turns", spread.lanes, counted(spread.addresses, "address")));
  } else {
    const Bytes stride = std::abs(spread.stride);
    call_it(access, AccessType::BankConflict, fmt::format("{}-way bank conflict", access.ways),
            fmt::format("{}{} different words are wanted of one bank, which gives one in a pass",
                        stride > spread.width ? fmt::format("lanes are {} apart, so ", counted(stride, "byte")) : "",
                        access.ways));
  }
}

}  // namespace

std::string_view name_of(AccessType type) {
  constexpr std::array kNames = {"coalesced", "misaligned", "strided",  "field",     "broadcast",     "chunks",
                                 "sparse",    "scattered",  "one_lane", "contended", "conflict_free", "bank_conflict"};
  return kNames.at(static_cast<std::size_t>(type));
}

Access name_access(const Request& request, const Site& site, const Config& config, const AccessContext& context) {
  const Spread spread = spread_of(request, site, config);
  Access access = {.stride = spread.stride};
  if (site.space == Space::Shared) {
    name_by_banks(access, spread, request, site, config);
    return access;
  }
  const LineMap map = map_lines(request, site, config);
  access.used = map.used;
  access.moved = request.moved;
  name_by_lines(access, spread, request, site, map, context);
  if (site.space == Space::Global) check_l2_banks(access, map, config);
  access.cost =
      fmt::format("It moves {} ({} in {}) to use {}: {}.", counted(access.moved, "byte"),
                  counted(access.moved / kSectorBytes, "sector"), counted(map.lines.size(), "line"), access.used,
                  access.moved == access.used            ? "no over-fetch"
                  : access.type == AccessType::Broadcast ? "the least that can be moved for the lanes, and so no waste"
                                                         : fmt::format("{:.3g}x over-fetch", access.overfetch()));
  return access;
}

}  // namespace warpline
