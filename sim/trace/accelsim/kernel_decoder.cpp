#include "sim/trace/accelsim/kernel_decoder.h"

#include <algorithm>

#include "sim/base/parse_error.h"

namespace warpline::accelsim {
namespace {

constexpr Bytes kWindowSize = 16 * kMiB;
constexpr Bytes kLargestSharedMemory = 256 * kKiB;
// After its block and warp, an ungrouped line may have its cluster, and its place and rank in that.
constexpr unsigned kClusterColumns = 7;

enum AddressMode { kEveryAddress, kBaseAndStride, kBaseAndDifferences, kEveryElement, kElementDifferences };

bool is_hex_word(std::string_view word) { return word.find_first_not_of("0123456789abcdefABCDEF") == word.npos; }

bool lanes_are_adjacent(LaneMask mask) { return std::has_single_bit((mask >> std::countr_zero(mask)) + 1); }

template <typename Keep>
Lanes select_lanes(const Lanes& lanes, Keep keep) {
  Lanes kept;
  std::size_t from = 0;
  std::size_t to = 0;
  for_each_lane(lanes.mask, [&](unsigned lane) {
    const Address address = lanes.addresses[from++];
    if (!keep(lane, address)) return;
    kept.mask |= LaneMask{1} << lane;
    kept.addresses[to++] = address;
  });
  return kept;
}

// Older tracers write no immediates, and some only the last, so each is known by its size.
void read_barrier(Words& tail, Record& record) {
  for (int i = 0; i < 2 && !tail.done() && is_hex_word(tail.peek()); ++i) {
    const std::uint64_t value = tail.difference("an immediate");
    if (value < 16) record.base = std::max(record.base, value);
    if (value >= 32 && value <= 1024 && value % 32 == 0) record.operand = value;
  }
  if (record.operand != 0 && record.base == 0) record.base = 1;
}

}  // namespace

unsigned count_leading_columns(std::string_view line) {
  constexpr unsigned kMostColumns = 32;
  Words words(line);
  std::string_view pc = words.next();
  for (unsigned columns = 0; columns <= kMostColumns && is_hex_word(pc); ++columns) {
    const std::string_view mask = words.next();
    if (pc.size() >= 4 && mask.size() == 8 && is_hex_word(mask)) return columns;
    pc = mask;
  }
  Words(line).expected("an instruction, with its program counter and mask");
}

KernelDecoder::KernelDecoder(KernelHeader header, FrameStore& store)
    : header_(std::move(header)), instructions_(header_.has_line_numbers), builder_(store) {}

WarpState KernelDecoder::start_warp(std::uint64_t block, std::uint64_t warp) const {
  if (warp >= launch().warps_per_block()) {
    reject("warp {} lies outside a block of {} threads", warp, launch().block.count());
  }
  return {.key = warp_key(block, warp),
          .running = first_lanes(std::min<std::uint64_t>(32, launch().block.count() - 32 * warp))};
}

void KernelDecoder::note_place_in_cluster(const Dim3& place) {
  if (std::max({place.x, place.y, place.z}) >= kLargestCluster)
    reject("a cluster has at most {} blocks", kLargestCluster);
  Dim3& cluster = header_.launch.cluster;
  cluster = {std::max(cluster.x, place.x + 1), std::max(cluster.y, place.y + 1), std::max(cluster.z, place.z + 1)};
}

void KernelDecoder::decode(WarpState& warp, std::string_view line, unsigned columns_read) {
  if (!unused_columns_) {
    if (is_replay_marker(line)) return;
    const unsigned columns = count_leading_columns(line) + columns_read;
    unused_columns_ = std::max(columns_read, columns - std::min(columns, header_.has_line_numbers ? 1U : 0U));
  }
  if (*unused_columns_ > columns_read) {
    if (is_replay_marker(line)) return;
    Words words(line);
    unsigned column = columns_read;
    if (column == kPlaceColumns && *unused_columns_ >= kPlaceColumns + kClusterColumns) {
      const auto next = [&] { return static_cast<std::uint32_t>(words.decimal("a place in a cluster")); };
      for (int axis = 0; axis < 3; ++axis) words.next();
      note_place_in_cluster({next(), next(), next()});
      column += kClusterColumns - 1;
    }
    for (; column < *unused_columns_; ++column) words.next();
    line = words.rest();
  }
  Instruction* const instruction = instructions_.find(line, warp.previous);
  if (instruction == nullptr) return;
  warp.previous = instruction;
  warp.scoreboard.await(instruction->awaited);
  if (instruction->site && instruction->mask != 0) {
    add_record(warp, *instruction, Words(line.substr(instruction->head.size())));
  } else {
    warp.scoreboard.count_other_instruction();
  }
}

void KernelDecoder::add_record(WarpState& warp, Instruction& instruction, Words tail) {
  const Kind kind = instruction.site->kind;
  if (has_lanes(kind)) return add_access(warp, instruction, tail);
  if (is_bulk(kind)) return add_bulk_copy(warp, instruction, tail);
  if (kind == Kind::Exit) {
    // Lanes may leave one by one: only the warp's end shows which EXIT was the last.
    warp.running &= ~instruction.mask;
    warp.exit = &instruction;
    return warp.scoreboard.count_other_instruction();
  }
  Record record = start_record(warp, instruction, instruction.site->space);
  if (kind == Kind::Barrier || kind == Kind::BarrierArrive) read_barrier(tail, record);
  if (kind == Kind::GroupProduct) {
    record.base = instruction.product.base;
    record.operand = instruction.product.operand;
    record.stride = instruction.product.stride;
  }
  if ((kind == Kind::WaitCopies || kind == Kind::WaitProducts) && !tail.done())
    record.operand = std::min<std::uint64_t>(tail.difference("a count"), 255);
  builder_.add(warp.key, record);
}

void KernelDecoder::add_access(WarpState& warp, Instruction& instruction, Words& tail) {
  const std::uint64_t mode = tail.decimal("an address mode from 0 to 2", kBaseAndDifferences);
  const Address first = tail.hex("an address");
  const Address stride = mode == kBaseAndStride ? tail.difference("a stride") : 0;
  const Site& site = *instruction.site;
  const LaneMask mask = instruction.mask;

  // The common case needs no address for each lane.
  if (mode == kBaseAndStride && site.space != Space::None && site.kind != Kind::AsyncCopy && first != 0 &&
      (mask & ~instruction.address_lanes) == 0 && lanes_are_adjacent(mask) &&
      static_cast<Address>(static_cast<std::int32_t>(stride)) == stride) {
    Record record = start_record(warp, instruction, site.space);
    record.stride = static_cast<std::int32_t>(stride);
    record.base = offset_in(site.space, first) - stride * std::countr_zero(mask);
    builder_.add(warp.key, record);
  } else {
    Lanes lanes;
    lanes.mask = mask;
    lanes.addresses[0] = first;
    for (int i = 1, count = std::popcount(mask); i < count; ++i) {
      lanes.addresses[i] = mode == kEveryAddress    ? tail.hex("an address for each active lane")
                           : mode == kBaseAndStride ? lanes.addresses[i - 1] + stride
                                                    : lanes.addresses[i - 1] + tail.difference("a step for each lane");
    }
    add_lanes(warp, instruction, lanes);
  }
  if (header_.tracer_version < 4 && !tail.done()) ++overlong_lines_;
}

void KernelDecoder::add_lanes(WarpState& warp, Instruction& instruction, Lanes& lanes) {
  const Site& site = *instruction.site;
  if ((lanes.mask & ~instruction.address_lanes) != 0) {
    lanes = select_lanes(lanes, [&](unsigned lane, Address) { return (instruction.address_lanes >> lane & 1) != 0; });
    if (lanes.mask == 0) return warp.scoreboard.count_other_instruction();
  }
  if (site.kind == Kind::AsyncCopy && offset_in(Space::Shared, lanes.addresses[0]) < kLargestSharedMemory) {
    add_copy_destination(warp, false);
    warp.copy = &instruction;
    warp.copy_destination = lanes;
  } else if (site.space != Space::None) {
    add_in_space(warp, instruction, site.space, lanes, false);
    if (warp.copy == &instruction) add_copy_destination(warp, true);
  } else {
    bool continues = false;
    for (const Space space : {Space::Shared, Space::Local, Space::Global}) {
      const Lanes part = select_lanes(lanes, [&](unsigned, Address address) { return window_of(address) == space; });
      if (part.mask != 0) add_in_space(warp, instruction, space, part, std::exchange(continues, true));
    }
  }
}

void KernelDecoder::add_in_space(WarpState& warp, Instruction& instruction, Space space, const Lanes& lanes,
                                 bool continues) {
  Record record = start_record(warp, instruction, space, continues);
  record.mask = lanes.mask;
  if (space == Space::Global) {
    if (lanes.addresses[0] == 0) ++null_accesses_;
    return builder_.add(warp.key, record, lanes.active());
  }
  Lanes offsets;
  offsets.mask = lanes.mask;
  std::ranges::transform(lanes.active(), offsets.addresses.begin(), [&](Address at) { return offset_in(space, at); });
  builder_.add(warp.key, record, offsets.active());
}

void KernelDecoder::add_copy_destination(WarpState& warp, bool continues) {
  if (warp.copy == nullptr) return;
  add_in_space(warp, *std::exchange(warp.copy, nullptr), Space::Shared, warp.copy_destination, continues);
}

void KernelDecoder::add_bulk_copy(WarpState& warp, Instruction& instruction, Words& tail) {
  // Tracers that do not know these instructions give them no addresses.
  if (!tail.peek().starts_with("0x")) return builder_.add(warp.key, start_record(warp, instruction, Space::None));
  tail.hex("a barrier's address");
  const bool is_multicast = tail.decimal("a multicast flag", 1) == 1;
  const auto receivers = static_cast<std::uint16_t>(is_multicast ? tail.hex("a mask of blocks", UINT16_MAX) : 0);
  tail.decimal("a count of bytes");
  tail.decimal("a count of bytes");
  const std::uint64_t mode = tail.decimal("address mode 3 or 4");
  if (mode != kEveryElement && mode != kElementDifferences) reject("expected address mode 3 or 4, but found {}", mode);
  Address address = mode == kElementDifferences ? tail.hex("an address") : 0;
  const std::uint64_t count = tail.decimal("a count of elements", 1U << 20);
  if (count == 0 || instruction.element == 0) return warp.scoreboard.count_other_instruction();

  Record range = start_record(warp, instruction, Space::Global);
  for (std::uint64_t i = 0; i < count; ++i) {
    if (mode == kEveryElement) address = tail.hex("an address for each element");
    if (mode == kElementDifferences && i > 0) address += tail.difference("a step for each element");
    if (i > 0 && (address != range.base + range.operand || range.operand >= kMiB)) {
      builder_.add(warp.key, range);
      range = start_record(warp, instruction, Space::Global, true);
    }
    if (range.operand == 0) range.base = address;
    range.receivers = receivers;
    range.operand += instruction.element;
  }
  if (range.base == 0) ++null_accesses_;
  builder_.add(warp.key, range);
}

// Space::None for an instruction that should have addresses makes it Unmodelled.
Record KernelDecoder::start_record(WarpState& warp, Instruction& instruction, Space space, bool continues) {
  Kind kind = instruction.site->kind;
  if (kind == Kind::AsyncCopy && space == Space::Shared) kind = Kind::Store;
  if (is_bulk(kind) && space == Space::None) kind = Kind::Unmodelled;
  std::optional<std::uint32_t>& index = kind == Kind::Unmodelled
                                            ? instruction.unmodelled_site
                                            : instruction.sites_by_space[static_cast<std::size_t>(space)];
  if (!index) {
    Site site = *instruction.site;
    site.kind = kind;
    site.space = space;
    index = builder_.add_site(std::move(site));
  }
  Record record = continues ? Record{.continues = true} : warp.scoreboard.next_record();
  record.mask = instruction.mask;
  record.site = *index;
  if (returns_data(kind))
    warp.scoreboard.issue_load(space == Space::Shared, instruction.first_result, instruction.results);
  warp.exit = nullptr;
  return record;
}

Space KernelDecoder::window_of(Address address) const {
  if (header_.shared_base != 0 && address - header_.shared_base < kWindowSize) return Space::Shared;
  if (header_.local_base != 0 && address - header_.local_base < kWindowSize) return Space::Local;
  return Space::Global;
}

Address KernelDecoder::offset_in(Space space, Address address) const {
  if (space == Space::Global || window_of(address) != space) return address;
  return address - (space == Space::Shared ? header_.shared_base : header_.local_base);
}

void KernelDecoder::finish_warp(WarpState& warp) {
  Instruction* const exit = warp.exit;
  add_copy_destination(warp, false);
  if (exit == nullptr) {
    if (warp.previous != nullptr) ++unfinished_warps_;
    return;
  }
  warp.scoreboard.uncount_instruction();
  Record record = start_record(warp, *exit, Space::None);
  record.mask = first_lanes(32);
  builder_.add(warp.key, record);
}

KernelPtr KernelDecoder::finish() {
  const auto note = [&](std::uint64_t count, std::string_view text) {
    if (count > 0) header_.launch.notes.push_back(fmt::format(fmt::runtime(text), format_count(count)));
  };
  note(null_accesses_, "global accesses at address 0: {}; some tracers write 0 in place of the real address");
  note(overlong_lines_,
       "lines with more addresses than active lanes: {}; tracers from before November 2020 can give "
       "a predicated access the wrong lanes' addresses");
  note(unfinished_warps_, "warps that end without an EXIT: {}; the trace may be cut short or filtered");
  // The code reaches at least to its last access.
  Bytes& code_size = header_.launch.code_size;
  for (std::uint32_t site = 0; site < builder_.site_count(); ++site) {
    if (has_lanes(builder_.site(site).kind))
      code_size = std::clamp<Bytes>(builder_.site(site).pc + 1, code_size, UINT32_MAX);
  }
  return builder_.finish(std::move(header_.launch));
}

}  // namespace warpline::accelsim
