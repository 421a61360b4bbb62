#pragma once

#include <algorithm>

#include "sim/model/request.h"
#include "sim/model/tag_array.h"

namespace warpline {

// The bytes of sectors that stores have only partly written, for the lines of a TagArray that are marked kPartial.
// Such a sector becomes valid when more stores complete it, or a read fills it.
class WrittenBytes {
 public:
  WrittenBytes(TagArray& tags, Bytes line_size, Arena& arena)
      : tags_(tags),
        shift_(log2_of(line_size / kSectorBytes)),
        bytes_(arena.take<std::uint32_t>(tags.slot(tags.sets(), 0) << shift_, Arena::Use::Sometimes)) {}

  void preload(std::size_t slot) const { host_prefetch(bytes_.data() + (slot << shift_)); }

  SectorMask partial(std::uint32_t set, std::uint32_t way) {
    if ((tags_.marks(set, way) & kPartial) == 0) return 0;
    const std::uint32_t* known = &bytes_[tags_.slot(set, way) << shift_];
    unsigned touched = 0;
    for (unsigned sector = 0; sector < 1U << shift_; ++sector) touched |= (known[sector] != 0 ? 1U : 0U) << sector;
    return touched & ~tags_.line(set, way).valid;
  }

  void add(std::uint32_t set, std::uint32_t way, const LineRequest& written) {
    Line& line = tags_.line(set, way);
    line.valid |= written.whole;
    const bool had_partial = (tags_.marks(set, way) & kPartial) != 0;
    if ((written.sectors & ~line.valid) == 0 && !had_partial) return;
    std::uint32_t* known = &bytes_[tags_.slot(set, way) << shift_];
    // A constant count needs no call.
    constexpr unsigned kUsualShift = 2;
    if (!had_partial)
      shift_ == kUsualShift ? std::fill_n(known, 1U << kUsualShift, 0) : std::fill_n(known, 1U << shift_, 0);
    for_each_lane(written.sectors & ~line.valid, [&](unsigned sector) {
      known[sector] |= written.bytes[sector];
      if (known[sector] == kWholeSector) line.valid |= 1U << sector;
    });
    tags_.mark(set, way, kPartial);
    if ((written.sectors & ~line.valid) == 0 && partial(set, way) == 0) tags_.unmark(set, way, kPartial);
  }

  // Those of `sectors` that are partly written, and hold all the wanted bytes.
  [[gnu::noinline]] SectorMask covering(std::uint32_t set, std::uint32_t way, SectorMask sectors,
                                        const std::uint32_t* wanted) {
    SectorMask covered = 0;
    for_each_lane(sectors & partial(set, way), [&](unsigned sector) {
      if ((wanted[sector] & ~bytes_[(tags_.slot(set, way) << shift_) + sector]) == 0) covered |= 1U << sector;
    });
    return covered;
  }

 private:
  TagArray& tags_;
  unsigned shift_;
  std::span<std::uint32_t> bytes_;
};

}  // namespace warpline
