#include "sim/model/coalescer.h"

#include <algorithm>

#include "sim/base/hash.h"

namespace warpline {
namespace {

constexpr std::uint32_t kRememberedShapes = 512;
constexpr Bytes kDataRowBytes = 128;  // across all banks of the data array

// Regular requests are laid out from here, far enough from zero for any negative stride.
constexpr Address kNeutralBase = Address{1} << 48U;

// Lanes that are wider than a bank go in groups that fill one row of the data array, and groups share no pass.
std::uint32_t passes_of_wide(LaneMask mask, const LaneAddresses& addresses, std::uint32_t width) {
  constexpr unsigned kMostInGroup = kDataRowBytes / 8;
  const unsigned shift = log2_of(std::bit_ceil(std::min<Bytes>(width, kDataRowBytes))), lanes = kDataRowBytes >> shift;
  std::uint32_t passes = 0;
  for (unsigned first = 0; first < kMaxLanes && (mask >> first) != 0; first += lanes) {
    std::array<std::array<Address, kMostInGroup>, kMostInGroup> wanted;
    std::array<std::uint8_t, kMostInGroup> depths{};
    for_each_lane(mask & (first_lanes(lanes) << first), [&](unsigned lane) {
      const Address word = addresses[lane] >> shift;
      Address* const known = wanted[word & (lanes - 1)].data();
      std::uint8_t& depth = depths[word & (lanes - 1)];
      if (std::find(known, known + depth, word) == known + depth) known[depth++] = word;
    });
    passes += std::ranges::max(depths);
  }
  return passes;
}

}  // namespace

Coalescer::Coalescer(const L1Config& l1)
    : line_shift_(log2_of(l1.line_size)),
      group_lanes_(l1.coalesce_lanes),
      group_bytes_(l1.coalesce_bytes),
      remembered_(kRememberedShapes),
      bank_shift_(log2_of(std::max<Bytes>(l1.bank_width, 4))),
      bank_bytes_((std::uint64_t{1} << l1.bank_width) - 1) {}

// Builds one footprint. It holds its own copy of what it needs, so that all of it can stay in registers.
class Coalescer::Gatherer {
 public:
  Gatherer(Coalescer& coalescer, Footprint& footprint, LaneMask mask, std::uint32_t width, std::size_t lines_of_lane)
      : coalescer_(coalescer),
        footprint_(footprint),
        line_shift_(coalescer.line_shift_),
        bank_shift_(coalescer.bank_shift_),
        bank_bytes_(coalescer.bank_bytes_),
        bank_depth_(coalescer.bank_depth_) {
    bank_depth_ = {};
    const std::uint32_t lanes = std::popcount(mask);
    const std::size_t most_lines = lines_of_lane * lanes;
    if (footprint.lines.size() < most_lines) footprint.lines.resize(most_lines);
    if (coalescer.seen_.size() < 8 * most_lines) coalescer.seen_.assign(std::bit_ceil(8 * most_lines), {});
    footprint.bytes_asked = lanes * width;
    lines_ = footprint.lines.data();
    seen_ = coalescer.seen_.data();
    last_place_ = coalescer.seen_.size() - 1;
  }

  void next_group() {
    if (++coalescer_.group_ == 0) {
      std::ranges::fill(coalescer_.seen_, Seen{});
      coalescer_.group_ = 1;
    }
    group_ = coalescer_.group_;
  }

  // The bytes lie in one sector.
  [[gnu::always_inline]] void touch_sector(Address address, std::uint32_t width, bool serialize) {
    const std::uint64_t line = address >> line_shift_;
    const unsigned sector = (address - (line << line_shift_)) >> kSectorShift;
    const SectorMask sector_bit = 1U << sector;
    const std::uint32_t bytes = (kWholeSector >> (kSectorBytes - width)) << (address % kSectorBytes);

    LineAccess* access = nullptr;
    std::uint32_t before = 0;
    for (std::size_t place = (line * kGoldenRatio) >> 40U;; ++place) {
      Seen& seen = seen_[place & last_place_];
      if (seen.group != group_) {
        seen = {group_, count_};
        access = &lines_[count_++];
        access->line = line;
        access->sectors = access->whole = 0;
        before = 0;
        break;
      }
      access = &lines_[seen.index];
      if (access->line != line) continue;
      before = (access->sectors & sector_bit) != 0 ? access->bytes[sector] : 0;
      if (!serialize || (before & bytes) == 0) break;
    }

    // A wide lane is counted at its first bank: its neighbours there are as wide, and as aligned.
    const std::uint32_t bank = (address % kDataRowBytes) >> bank_shift_;
    access->bytes[sector] = before | bytes;
    access->sectors |= sector_bit;
    if ((before | bytes) == kWholeSector) access->whole |= sector_bit;
    if (before == 0) {
      ++bank_depth_[bank];
      ++sectors_;
      bytes_used_ += width;
      return;
    }
    bank_depth_[bank] += (before & (bank_bytes_ << ((bank << bank_shift_) % kSectorBytes))) == 0 ? 1 : 0;
    if ((before & bytes) == 0) {
      bytes_used_ += width;
    } else if ((before & bytes) != bytes) {
      bytes_used_ += std::popcount(bytes & ~before);
    }
  }

  [[gnu::always_inline]] void touch(Address address, std::uint32_t width, bool serialize) {
    if (address % kSectorBytes + width <= kSectorBytes) [[likely]]
      return touch_sector(address, width, serialize);
    while (width > 0) {
      const std::uint32_t part = std::min<std::uint32_t>(width, kSectorBytes - address % kSectorBytes);
      touch_sector(address, part, serialize);
      address += part;
      width -= part;
    }
  }

  [[gnu::always_inline]] void finish() {
    std::uint64_t lowest = ~std::uint64_t{0};
    std::uint64_t highest = 0;
    for (const LineAccess& access : std::span(lines_, count_)) {
      lowest = std::min(lowest, access.line);
      highest = std::max(highest, access.line);
    }
    footprint_.lowest = lowest;
    footprint_.highest = highest;
    footprint_.count = count_;
    footprint_.sectors = sectors_;
    footprint_.bytes_used = bytes_used_;
    footprint_.bank_passes = bank_bytes_ == 0 ? 0 : std::ranges::max(bank_depth_);
  }

 private:
  Coalescer& coalescer_;
  Footprint& footprint_;
  const unsigned line_shift_;
  const unsigned bank_shift_;
  const std::uint32_t bank_bytes_;
  std::array<std::int16_t, 32>& bank_depth_;
  LineAccess* lines_;
  Seen* seen_;
  std::size_t last_place_;
  std::uint32_t group_ = 0;
  std::uint32_t count_ = 0;
  std::uint32_t sectors_ = 0;
  std::uint32_t bytes_used_ = 0;
};

template <typename AddressOf>
void Coalescer::gather(Footprint& footprint, LaneMask mask, std::uint32_t width, bool serialize, AddressOf address_of) {
  Gatherer gatherer(*this, footprint, mask, width, width / kSectorBytes + 2);
  LaneAddresses addresses;
  const unsigned lanes = group_bytes_ == 0 ? group_lanes_ : std::clamp<Bytes>(group_bytes_ / width, 1, group_lanes_);
  for (unsigned first = 0; first < kMaxLanes && (mask >> first) != 0; first += lanes) {
    gatherer.next_group();
    for (LaneMask left = mask & (first_lanes(lanes) << first); left != 0; left &= left - 1)
      gatherer.touch(addresses[std::countr_zero(left)] = address_of(std::countr_zero(left)), width, serialize);
  }
  gatherer.finish();
  if (bank_bytes_ != 0 && width > (1U << bank_shift_)) footprint.bank_passes = passes_of_wide(mask, addresses, width);
}

[[gnu::noinline]] Coalesced Coalescer::listed(const Record& record, const Chunk& chunk, std::uint32_t width,
                                              bool serialize) {
  gather(scratch_, record.mask, width, serialize,
         [next = &chunk.addresses[record.operand]](unsigned /*lane*/) mutable { return *next++; });
  return {scratch_, 0};
}

[[gnu::noinline]] void Coalescer::remember(Remembered& remembered, const Record& record, Address offset,
                                           std::uint32_t width, bool serialize) {
  Record neutral = record;
  neutral.base = kNeutralBase + offset;
  gather(remembered.footprint, record.mask, width, serialize,
         [&neutral](unsigned lane) { return neutral.affine_address(lane); });
}

Coalesced Coalescer::global(const Record& record, const Chunk& chunk, std::uint32_t width, bool serialize) {
  if (record.layout == Layout::Listed) return listed(record, chunk, width, serialize);
  const Address offset = record.base & (std::max(Address{1} << line_shift_, kDataRowBytes) - 1);
  const Shape shape = {record.mask, record.stride, record.row_stride,
                       offset | Address{width} << 16U | Address{record.row_shift} << 32U | Address{serialize} << 40U};
  const std::uint64_t hash = scramble(shape.mask * 31 + shape.rest + (static_cast<std::uint64_t>(shape.stride) << 10U) +
                                      (static_cast<std::uint64_t>(shape.row_stride) << 24U));
  Remembered& remembered = remembered_[pick(hash, kRememberedShapes)];
  if (!(remembered.shape == shape)) [[unlikely]] {
    remember(remembered, record, offset, width, serialize);
    remembered.shape = shape;
  }
  return {remembered.footprint, ((record.base - offset) >> line_shift_) - (kNeutralBase >> line_shift_)};
}

Coalesced Coalescer::local(const Record& record, const Chunk& chunk, std::uint32_t width, const LocalFrames& frames) {
  const LaneAddresses offsets = chunk.lane_addresses(record);
  Gatherer gatherer(*this, scratch_, record.mask, width, width / kLocalWord + 2);
  gatherer.next_group();
  for_each_lane(record.mask, [&](unsigned lane) {
    // Offsets past any real frame wrap, so that they cannot reach another SM's memory.
    Address offset = offsets[lane] % (Address{1} << 24U);
    for (std::uint32_t left = width; left > 0;) {
      const std::uint32_t part = std::min<std::uint32_t>(left, kLocalWord - offset % kLocalWord);
      gatherer.touch_sector(frames.row(offset / kLocalWord) + lane * kLocalWord + offset % kLocalWord, part, false);
      offset += part;
      left -= part;
    }
  });
  gatherer.finish();
  return {scratch_, 0};
}

}  // namespace warpline
