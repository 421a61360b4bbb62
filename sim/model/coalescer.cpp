#include "sim/model/coalescer.h"

#include <algorithm>

#include "sim/base/hash.h"

namespace warpline {
namespace {

constexpr std::uint32_t kRememberedShapes = 512;
constexpr std::uint32_t kLocalWord = 4;
constexpr Bytes kDataRowBytes = 128;  // across all banks of the data array

// Regular requests are laid out from here, far enough from zero for any negative stride.
constexpr Address kNeutralBase = Address{1} << 48U;

}  // namespace

Coalescer::Coalescer(const L1Config& l1)
    : line_shift_(log2_of(l1.line_size)),
      group_lanes_(l1.coalesce_lanes),
      group_bytes_(l1.coalesce_bytes),
      remembered_(kRememberedShapes),
      bank_shift_(log2_of(std::max<Bytes>(l1.bank_width, 4))),
      bank_bytes_((std::uint64_t{1} << l1.bank_width) - 1) {}

void Coalescer::begin(Footprint& footprint, LaneMask mask, std::uint32_t width, std::size_t most_lines) {
  const std::uint32_t lanes = std::popcount(mask);
  most_lines *= lanes;
  if (footprint.lines.size() < most_lines) {
    footprint.lines.resize(most_lines);
    footprint.bytes.resize(most_lines);
  }
  if (seen_.size() < 8 * most_lines) seen_.assign(std::bit_ceil(8 * most_lines), {});
  footprint.count = 0;
  footprint.bytes_asked = lanes * width;
  footprint.bytes_used = 0;
  footprint.bank_passes = 0;
  bank_depth_ = {};
}

void Coalescer::next_group() {
  if (++group_ != 0) return;
  std::ranges::fill(seen_, Seen{});
  group_ = 1;
}

inline void Coalescer::touch_sector(Footprint& footprint, Address address, std::uint32_t width, bool serialize) {
  const std::uint64_t line = address >> line_shift_;
  const unsigned sector = (address - (line << line_shift_)) >> kSectorShift;
  const SectorMask sector_bit = 1U << sector;
  const std::uint32_t bytes = (kWholeSector >> (kSectorBytes - width)) << (address % kSectorBytes);

  std::uint32_t index = 0;
  std::uint32_t before = 0;
  const std::size_t last_place = seen_.size() - 1;
  for (std::size_t place = (line * kGoldenRatio) >> 40U;; ++place) {
    Seen& seen = seen_[place & last_place];
    if (seen.group != group_) {
      index = footprint.count++;
      seen = {group_, index};
      footprint.lines[index] = {line, 0, 0};
      before = 0;
      break;
    }
    index = seen.index;
    if (footprint.lines[index].line != line) continue;
    before = (footprint.lines[index].sectors & sector_bit) != 0 ? footprint.bytes[index][sector] : 0;
    if (!serialize || (before & bytes) == 0) break;
  }

  // A wide lane is counted at its first bank: its neighbours there are as wide, and as aligned.
  const std::uint32_t bank = (address % kDataRowBytes) >> bank_shift_;
  const std::uint32_t word = bank_bytes_ << ((bank << bank_shift_) % kSectorBytes);
  bank_depth_[bank] += word != 0 && (before & word) == 0 ? 1 : 0;
  footprint.bank_passes = std::max<std::uint32_t>(footprint.bank_passes, bank_depth_[bank]);

  LineAccess& access = footprint.lines[index];
  footprint.bytes[index][sector] = before | bytes;
  access.sectors |= sector_bit;
  if ((before | bytes) == kWholeSector) access.whole |= sector_bit;
  if ((before & bytes) == 0) {
    footprint.bytes_used += width;
  } else if ((before & bytes) != bytes) {
    footprint.bytes_used += std::popcount(bytes & ~before);
  }
}

inline void Coalescer::touch(Footprint& footprint, Address address, std::uint32_t width, bool serialize) {
  while (width > 0) {
    const std::uint32_t part = std::min<std::uint32_t>(width, kSectorBytes - address % kSectorBytes);
    touch_sector(footprint, address, part, serialize);
    address += part;
    width -= part;
  }
}

template <typename AddressOf>
void Coalescer::gather(Footprint& footprint, LaneMask mask, std::uint32_t width, bool serialize, AddressOf address_of) {
  begin(footprint, mask, width, width / kSectorBytes + 2);
  const unsigned lanes = group_bytes_ == 0 ? group_lanes_ : std::clamp<Bytes>(group_bytes_ / width, 1, group_lanes_);
  for (unsigned first = 0; first < kMaxLanes && (mask >> first) != 0; first += lanes) {
    next_group();
    for_each_lane(mask & (first_lanes(lanes) << first),
                  [&](unsigned lane) { touch(footprint, address_of(lane), width, serialize); });
  }
}

Coalesced Coalescer::global(const Record& record, const Chunk& chunk, std::uint32_t width, bool serialize) {
  if (record.layout == Layout::Listed) {
    const Address* next = &chunk.addresses[record.operand];
    gather(scratch_, record.mask, width, serialize, [&next](unsigned /*lane*/) { return *next++; });
    return {scratch_, 0};
  }

  const Address offset = record.base & (std::max(Address{1} << line_shift_, kDataRowBytes) - 1);
  const Shape shape = {record.mask, record.stride, record.row_stride,
                       offset | Address{width} << 16U | Address{record.row_shift} << 32U | Address{serialize} << 40U};
  const std::uint64_t hash = scramble(shape.mask * 31 + shape.rest + (static_cast<std::uint64_t>(shape.stride) << 10U) +
                                      (static_cast<std::uint64_t>(shape.row_stride) << 24U));
  Remembered& remembered = remembered_[pick(hash, kRememberedShapes)];
  if (!(remembered.shape == shape)) {
    Record neutral = record;
    neutral.base = kNeutralBase + offset;
    gather(remembered.footprint, record.mask, width, serialize,
           [&neutral](unsigned lane) { return neutral.affine_address(lane); });
    remembered.shape = shape;
  }
  return {remembered.footprint, ((record.base - offset) >> line_shift_) - (kNeutralBase >> line_shift_)};
}

Coalesced Coalescer::local(const Record& record, const Chunk& chunk, std::uint32_t width, Address origin,
                           Bytes row_bytes) {
  const LaneAddresses offsets = chunk.lane_addresses(record);
  begin(scratch_, record.mask, width, width / kLocalWord + 2);
  next_group();
  for_each_lane(record.mask, [&](unsigned lane) {
    // Offsets past any real frame wrap, so that they cannot reach another SM's memory.
    Address offset = offsets[lane] % (Address{1} << 24U);
    for (std::uint32_t left = width; left > 0;) {
      const std::uint32_t part = std::min<std::uint32_t>(left, kLocalWord - offset % kLocalWord);
      touch_sector(scratch_, origin + offset / kLocalWord * row_bytes + lane * kLocalWord + offset % kLocalWord, part,
                   false);
      offset += part;
      left -= part;
    }
  });
  return {scratch_, 0};
}

}  // namespace warpline
