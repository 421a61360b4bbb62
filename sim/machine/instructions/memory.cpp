// Loads and stores.
#include "sim/machine/instructions/memory.h"

#include "sim/machine/instructions/lanewise.h"

namespace warpline::machine {
namespace {

struct Width {
  unsigned bytes = 4;
  bool is_signed = false;

  unsigned registers() const { return (bytes + 3) / 4; }
};

Width take_width(Decoder& decoder) {
  return decoder
      .take_one<Width>(
          {{"U8", {1}}, {"S8", {1, true}}, {"U16", {2}}, {"S16", {2, true}}, {"32", {4}}, {"64", {8}}, {"128", {16}}})
      .value_or(Width{});
}

// `place` gives the bytes of a lane.
template <typename Place>
void load_rows(Warp& warp, Result out, Width width, Mask lanes, Place place) {
  if (width.bytes < 4) {
    const Word sign = width.is_signed ? 1U << (8 * width.bytes - 1) : 0;
    return for_each_lane(lanes, [&](unsigned lane) {
      const Word value =
          width.bytes == 1 ? load_from<std::uint8_t>(place(lane)) : load_from<std::uint16_t>(place(lane));
      warp[out][lane] = (value ^ sign) - sign;
    });
  }
  for (unsigned word = 0; word < width.bytes / 4; ++word) {
    warp.write(out + word, every_lane([&](unsigned lane) { return load_from<Word>(place(lane) + 4 * word); }), lanes);
  }
}

void load_near(Warp& warp, Result out, Width width, Mask lanes, const std::byte* first, const Spread& spread) {
  Row* rows = &warp[out];
  if (width.bytes == 4 && spread.has_octets_with(4)) {
    for (unsigned lane = 0; lane < kLanes; lane += kOctet)
      octet_at(&rows[0][lane]) = octet_at(first + spread.step(lane));
  } else if (width.bytes >= 4 && spread.has_octets_with(0)) {
    for (unsigned word = 0; word < width.bytes / 4; ++word) {
      for (unsigned lane = 0; lane < kLanes; lane += kOctet) {
        const Octet value = {load_from<Word>(first + spread.step(lane) + 4 * word)};
        octet_at(&rows[word][lane]) = __builtin_shufflevector(value, value, 0, 0, 0, 0, 0, 0, 0, 0);
      }
    }
  } else {
    load_rows(warp, out, width, lanes, [&](unsigned lane) { return first + spread.step(lane); });
  }
}

template <Space Where>
Action decode_load(Decoder& decoder) {
  const bool polls = take_cache_modifiers(decoder);
  const Width width = take_width(decoder);
  const Result out = decoder.result(width.registers());
  const Locator locator(take_address(decoder, Where), {Where, width.bytes, Touch::Read});
  return Action::vectorised([=](Warp& warp, Mask lanes) {
    warp.is_polling |= polls;
    locator.visit<Where>(
        warp, lanes,
        [&](const std::byte* first, const Spread& spread) { load_near(warp, out, width, lanes, first, spread); },
        [&](const Places& places) { load_rows(warp, out, width, lanes, [&](unsigned lane) { return places[lane]; }); });
  });
}

template <typename Place>
void store_rows(const Row* rows, Width width, Mask lanes, Place place) {
  if (width.bytes == 1)
    return for_each_lane(lanes, [&](unsigned lane) { store_to<std::uint8_t>(place(lane), rows[0][lane]); });
  if (width.bytes == 2)
    return for_each_lane(lanes, [&](unsigned lane) { store_to<std::uint16_t>(place(lane), rows[0][lane]); });
  for (unsigned word = 0; word < width.bytes / 4; ++word) {
    for_each_lane(lanes, [&](unsigned lane) { store_to(place(lane) + 4 * word, rows[word][lane]); });
  }
}

// No other thread can be waiting for such a store. Code built with -G makes them in every loop.
bool is_all_local(const Warp& warp, const AddressOperand& generic, Mask lanes) {
  const Lanes<Address> addresses = addresses_of(warp, generic);
  return (lanes & lanes_where([&](unsigned lane) { return addresses[lane] >> 32 != kLocalWindow >> 32; })) == 0;
}

template <Space Where>
Action decode_store(Decoder& decoder) {
  take_cache_modifiers(decoder);
  const Width width = take_width(decoder);
  const Locator locator(take_address(decoder, Where), {Where, width.bytes, Touch::Write});
  const Source data = decoder.bits(width.registers());
  return Action::vectorised([=](Warp& warp, Mask lanes) {
    if ((Where == Space::Global || Where == Space::None) && warp.steps_aside()) return;
    const Row* rows = warp.read(data).rows;
    if (Where != Space::Local && (Where != Space::None || !is_all_local(warp, locator.address(), lanes)))
      ++warp.grid.changes;
    const auto near = [&](std::byte* first, const Spread& spread) {
      if (width.bytes != 4 || !spread.has_octets_with(4))
        return store_rows(rows, width, lanes, [&](unsigned lane) { return first + spread.step(lane); });
      for (unsigned lane = 0; lane < kLanes; lane += kOctet)
        octet_at(first + spread.step(lane)) = octet_at(&rows[0][lane]);
    };
    locator.visit<Where>(warp, lanes, near, [&](const Places& places) {
      store_rows(rows, width, lanes, [&](unsigned lane) { return places[lane]; });
    });
  });
}

[[noreturn, gnu::noinline]] void refuse_constant_load(const Warp& warp, Mask lanes, const Row& offsets,
                                                      const Region& bank, unsigned width) {
  const unsigned lane = first_lane(lanes & lanes_where([&](unsigned each) {
                                     return !bank.holds(bank.base + offsets[each], width) || offsets[each] % width != 0;
                                   }));
  warp.fault(lane, fmt::format("reads {} bytes {} at offset {} of constant memory ({} bytes); check the index", width,
                               offsets[lane] % width != 0 ? "at a misaligned address," : "out of bounds,",
                               static_cast<std::int32_t>(offsets[lane]), format_count(bank.size)));
}

unsigned distinct_values(const Row& values, Mask lanes) {
  unsigned count = 0;
  for_each_alike(lanes, values, [&](Word, Mask) { ++count; });
  return count;
}

Action decode_constant_load(Decoder& decoder) {
  const Width width = take_width(decoder);
  const Result out = decoder.result(width.registers());
  if (decoder.peek().find('R') == std::string_view::npos) {
    const Source constant = decoder.bits(2);
    if (width.bytes == 8)
      return on_all_lanes<Pair>(
          out, [](unsigned lane, const Values& x) { return x.pair(lane); }, constant);
    if (width.bytes == 4)
      return on_all_lanes(
          out, [](unsigned lane, const Values& x) { return x[lane]; }, constant);
    if (width.bytes > 8) decoder.refuse();
    return on_each_lane(out, 1, {{constant}},
                        [=](const Inputs& in) { return field_of(in[0], 0, 8 * width.bytes, width.is_signed); });
  }
  const std::pair<unsigned, AddressOperand> address = decoder.constant_address();
  return Action::vectorised([=, spread = std::make_shared<Spread>()](Warp& warp, Mask lanes) {
    const Region& bank = warp.grid.banks[address.first];
    // A bank has 64 KiB, and the offset in the instruction has a sign.
    Row offsets = offsets_of(warp, address.second);
    for (Word& offset : offsets) offset += all_ones_if(address.second.offset < 0 && offset >= 0xffff'0000) & 0x1'0000;
    const Word first = offsets[first_lane(lanes)];
    spread->set(offsets, 0, lanes);
    if (!spread->fits(first, bank.size, width.bytes) || !spread->is_aligned(first, width.bytes))
      refuse_constant_load(warp, lanes, offsets, bank, width.bytes);
    // Like capture, the stream counts the others as ordinary instructions.
    constexpr unsigned kBankOfVariables = 3;
    if (!spread->is_one_address() && address.first == kBankOfVariables) {
      warp.recorder.add(*warp.current, Space::Constant, lanes, first, *spread);
    } else if (!spread->is_one_address()) {
      warp.recorder.mix.use(Pipe::Constant, distinct_values(offsets, lanes) - 1);
    }
    load_near(warp, out, width, lanes, bank.bytes + first, *spread);
  });
}

Action decode_space_query(Decoder& decoder) {
  decoder.require("E");
  const auto asked = decoder.require_one<char>({{"G", 'G'}, {"L", 'L'}, {"S", 'S'}, {"D", 'D'}});
  const Flag answer = decoder.flag();
  if (!decoder.result().is_discarded()) decoder.refuse();
  return [=, address = decoder.address(true)](Warp& warp, Mask lanes) {
    const Lanes<Address> addresses = addresses_of(warp, address);
    warp.set(answer, lanes_where([&](unsigned lane) {
               const Space space = space_of(addresses[lane]);
               if (space != Space::Shared) return asked == (space == Space::Global ? 'G' : 'L');
               // 'D' is the shared memory of any block of the cluster.
               return asked == 'D' ||
                      (asked == 'S' && static_cast<Word>(addresses[lane]) >> kRankShift == warp.block.rank);
             }),
             lanes);
  };
}

// A prefetch may name any address.
Action decode_cache_control(Decoder& decoder) {
  decoder.allow("E D");
  const bool prefetches = decoder.take_one<bool>({{"PF1", true}, {"PF2", true}, {"PML2", true}}).has_value();
  if (!prefetches) decoder.allow("IVALL IV WB RML2 DML2");
  const bool has_address = prefetches || decoder.operands_left() > 0;
  const AddressOperand address = has_address ? decoder.address(true) : AddressOperand{};
  return [=](Warp& warp, Mask lanes) {
    if (!prefetches) return warp.recorder.add(*warp.current, Space::None, {.mask = lanes});
    warp.recorder.add(*warp.current, Space::Global, lanes, addresses_of(warp, address));
  };
}

}  // namespace

bool take_cache_modifiers(Decoder& decoder) {
  const bool is_strong = decoder.take("STRONG") || decoder.take("MMIO");
  decoder.allow("E U CONSTANT PRIVATE CTA SM GPU SYS EF EL EU LU NA BYPASS LTC64B LTC128B LTC256B");
  return is_strong;
}

AddressOperand take_address(Decoder& decoder, Space space) {
  return decoder.address(space != Space::Shared && space != Space::Local);
}

LaneBytes bytes_of_lane(const Values& values, unsigned lane, unsigned width) {
  LaneBytes bytes{};
  for (unsigned word = 0; 4 * word < width; ++word) store_to(&bytes[4 * word], values.rows[word][lane]);
  return bytes;
}

Family memory_family() {
  static constexpr Opcode kOpcodes[] = {
      {"LDG", decode_load<Space::Global>}, {"LDS", decode_load<Space::Shared>},  {"LDL", decode_load<Space::Local>},
      {"LD", decode_load<Space::None>},    {"STG", decode_store<Space::Global>}, {"STS", decode_store<Space::Shared>},
      {"STL", decode_store<Space::Local>}, {"ST", decode_store<Space::None>},    {"LDC ^ULDC", decode_constant_load},
      {"QSPC", decode_space_query},        {"CCTL", decode_cache_control}};
  return kOpcodes;
}

}  // namespace warpline::machine
