// Asynchronous copies. Each lands as it is issued, which no correct program can tell from landing later.
#include "sim/machine/instructions/copies.h"
#include "sim/machine/instructions/barrier_objects.h"
#include "sim/machine/instructions/memory.h"
#include "sim/machine/instructions/update.h"

namespace warpline::machine {
namespace {

constexpr Word kBulkUnit = 16;

unsigned take_copy_width(Decoder& decoder) { return decoder.take_one<unsigned>({{"64", 8}, {"128", 16}}).value_or(4); }

// The low bits of a source address can count bytes at its end that are zeros instead.
Action decode_lane_copy(Decoder& decoder) {
  take_cache_modifiers(decoder);
  const unsigned width = take_copy_width(decoder);
  const Word zeros_mask = decoder.take("ZFILL") ? width - 1 : 0;
  const Locator to(decoder.address(false), {Space::Shared, width, Touch::Write}),
      from(decoder.address(true), {Space::Global, width});
  const Condition has_source = decoder.optional_condition({});
  return [=](Warp& warp, Mask lanes) {
    const Mask reading = lanes & warp.test(has_source);
    const Lanes<Address> marked = addresses_of(warp, from.address());
    const auto addresses = every_lane<Address>([&](unsigned lane) { return marked[lane] & ~Address{zeros_mask}; });
    const auto size = [&](unsigned lane) -> Word {
      return has_lane(reading, lane) ? width - (marked[lane] & zeros_mask) : 0;
    };
    Places sources{};
    if (reading != 0 && zeros_mask == 0) sources = from(warp, reading);
    if (reading != 0 && zeros_mask != 0) {
      for_each_lane(reading, [&](unsigned lane) {
        sources[lane] = bytes_at(warp, lane, addresses[lane], {Space::Global, size(lane)}, 1);
      });
      warp.recorder.add(*warp.current, Space::Global, reading, addresses);
    }
    const Places places = to(warp, lanes);
    for_each_lane(lanes, [&](unsigned lane) {
      std::fill(std::copy_n(sources[lane], size(lane), places[lane]), places[lane] + width, std::byte{0});
    });
    ++warp.grid.changes;
  };
}

Action decode_commit(Decoder&) {
  return [](Warp& warp, Mask lanes) { warp.recorder.commit_copies(*warp.current, lanes); };
}

// The listing's reader has made its operands part of the instruction's waits.
Action decode_counted_wait(Decoder& decoder) {
  decoder.allow("LE");
  while (decoder.operands_left() > 0) decoder.word();
  return [](Warp& warp, Mask lanes) { warp.recorder.await_copies(*warp.current, lanes); };
}

void land(const std::optional<Update>& update, std::byte* to, const std::byte* from, Word bytes) {
  if (update) {
    update->apply(to, from, bytes);
  } else {
    std::memmove(to, from, bytes);
  }
}

// A destination in shared memory is followed by its barrier. The count has a multicast's mask in its upper half.
template <bool Reduces>
Action decode_bulk_copy(Decoder& decoder) {
  const auto take_space = [&] { return decoder.require_one<Space>({{"S", Space::Shared}, {"G", Space::Global}}); };
  const Space to_space = take_space(), from_space = take_space();
  const bool is_multicast = decoder.take("MULTICAST");
  const std::optional<Update> update = Reduces ? std::optional(Update::take(decoder)) : std::nullopt;
  const Source to = decoder.register_list("", 2), from = decoder.register_list("", from_space == Space::Global ? 2 : 1);
  const Source count = decoder.bits();
  const Kind kind = to_space == Space::Global     ? (Reduces ? Kind::BulkReduction : Kind::BulkStore)
                    : from_space == Space::Global ? Kind::BulkLoad
                                                  : Kind::BulkSharedCopy;
  const Space recorded_space = kind == Kind::BulkSharedCopy ? Space::Remote : Space::Global;
  return [=, policy = decoder.cache_policy()](Warp& warp, Mask lanes) {
    const unsigned lane = first_lane(lanes);
    const Word bytes = (warp.read(count)[0] & 0xffff) * kBulkUnit;
    if (bytes == 0) return;
    const Address target = warp.read(to).pair(0);
    const Address origin = from_space == Space::Global ? warp.read(from).pair(0) : warp.read(from)[0];
    const Receivers receivers(target, is_multicast ? std::optional(warp.read(count)[0] >> 16) : std::nullopt);
    if (receivers.empty()) return;
    Record record{.mask = kLaneBit[lane], .base = to_space == Space::Global ? target : origin, .operand = bytes};
    if (to_space == Space::Shared) {
      record.receivers = receivers.seen_from(warp);
      record.set_object(target >> 32 & kOffsetInBlock);
    }
    warp.recorder.add(*warp.current, {kind, recorded_space, priority_of(warp, policy)}, record);
    ++warp.grid.changes;

    const auto land_part = [&](const std::byte* source, Word at, Word size) {
      if (to_space == Space::Global) return land_in_global(warp, lane, update, target + at, source, size, kBulkUnit);
      receivers.for_each([&](auto there) {
        land(update, bytes_at(warp, lane, there(target) + at, {to_space, size, Touch::Write}, kBulkUnit), source, size);
      });
    };
    if (!skips_copies(warp)) for_each_part(warp, lane, origin, {from_space, bytes}, kBulkUnit, land_part);
    if (skips_copies(warp) && to_space == Space::Global) forget_bytes(warp, lane, to_space, target, bytes);
    if (to_space == Space::Global) return;
    receivers.for_each([&](auto there) {
      if (skips_copies(warp)) forget_bytes(warp, lane, to_space, there(target), bytes);
      complete_bytes(warp, lane, there(target >> 32), bytes);
    });
  };
}

Action decode_bulk_prefetch(Decoder& decoder) {
  decoder.require("L2");
  const Source from = decoder.register_list("", 2), count = decoder.bits();
  return [=, policy = decoder.cache_policy()](Warp& warp, Mask lanes) {
    const Word bytes = (warp.read(count)[0] & 0xffff) * kBulkUnit;
    if (bytes == 0) return;
    warp.recorder.add(*warp.current, {Kind::BulkPrefetch, Space::Global, priority_of(warp, policy)},
                      {.mask = lanes & -lanes, .base = warp.read(from).pair(0), .operand = bytes});
  };
}

// To another block's shared memory; the upper half of the address is that of a barrier there.
template <bool Reduces>
Action decode_remote_store(Decoder& decoder) {
  const std::optional<Update> update = Reduces ? std::optional(Update::take(decoder)) : std::nullopt;
  const unsigned width = update ? update->width : take_copy_width(decoder);
  const AddressOperand address = decoder.address(false);
  if (!address.base_is_pair) decoder.refuse();
  const Locator locate(address, {Space::Shared, width, Touch::Write});
  return [=, data = decoder.bits((width + 3) / 4)](Warp& warp, Mask lanes) {
    const Places places = locate(warp, lanes);
    for_each_lane(lanes, [&](unsigned lane) {
      land(update, places[lane], bytes_of_lane(warp.read(data), lane, width).data(), width);
    });
    complete_bytes_of_lanes(warp, lanes, warp.read(address.base).rows[1], width);
  };
}

}  // namespace

void land_in_global(Warp& warp, unsigned lane, const std::optional<Update>& update, Address to, const std::byte* from,
                    Word size, unsigned alignment) {
  for_each_part(warp, lane, to, {Space::Global, size, Touch::Write}, alignment,
                [&](std::byte* part, Word at, Word count) { land(update, part, from + at, count); });
  // The sum's other term may be unknown.
  if (update && warp.unknowns) forget_bytes(warp, lane, Space::Global, to, size);
}

Family copy_family() {
  static constexpr Opcode kOpcodes[] = {{"LDGSTS", decode_lane_copy},         {"LDGDEPBAR UTMACMDFLUSH", decode_commit},
                                        {"DEPBAR", decode_counted_wait},      {"UBLKCP", decode_bulk_copy<false>},
                                        {"UBLKRED", decode_bulk_copy<true>},  {"UBLKPF", decode_bulk_prefetch},
                                        {"STAS", decode_remote_store<false>}, {"REDAS", decode_remote_store<true>}};
  return kOpcodes;
}

}  // namespace warpline::machine
