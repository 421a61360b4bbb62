#pragma once

#include "sim/model/tag_array.h"
#include "sim/model/trip.h"

namespace warpline {

// The bytes of sectors that stores have only partly written, for the lines of a TagArray that are marked kPartial.
// Such a sector becomes valid when more stores complete it, or a read fills it.
class WrittenBytes {
 public:
  WrittenBytes(TagArray& tags, Bytes line_size)
      : tags_(tags),
        shift_(log2_of(line_size / kSectorBytes)),
        sectors_(tags.slot(tags.sets(), 0)),
        bytes_(tags.slot(tags.sets(), 0) << shift_) {}

  SectorMask partial(std::uint32_t set, std::uint32_t way) {
    return (tags_.marks(set, way) & kPartial) != 0 ? sectors_[tags_.slot(set, way)] & ~tags_.line(set, way).valid : 0;
  }

  void add(std::uint32_t set, std::uint32_t way, const Written& written) {
    Line& line = tags_.line(set, way);
    line.valid |= written.whole;
    if ((written.sectors & ~line.valid) == 0 && (tags_.marks(set, way) & kPartial) == 0) return;
    std::uint32_t* known = &bytes_[tags_.slot(set, way) << shift_];
    const SectorMask before = partial(set, way);
    for_each_lane(written.sectors & ~line.valid, [&](unsigned sector) {
      known[sector] = written.bytes[sector] | (((before >> sector) & 1U) != 0 ? known[sector] : 0);
      if (known[sector] == kWholeSector) line.valid |= 1U << sector;
    });
    const SectorMask after = (before | written.sectors) & ~line.valid;
    sectors_[tags_.slot(set, way)] = after;
    after != 0 ? tags_.mark(set, way, kPartial) : tags_.unmark(set, way, kPartial);
  }

  // Those of `sectors` that are partly written, and hold all the wanted bytes.
  SectorMask covering(std::uint32_t set, std::uint32_t way, SectorMask sectors, const std::uint32_t* wanted) {
    SectorMask covered = 0;
    for_each_lane(sectors & partial(set, way), [&](unsigned sector) {
      if ((wanted[sector] & ~bytes_[(tags_.slot(set, way) << shift_) + sector]) == 0) covered |= 1U << sector;
    });
    return covered;
  }

 private:
  TagArray& tags_;
  unsigned shift_;
  ZeroedArray<SectorMask> sectors_;
  ZeroedArray<std::uint32_t> bytes_;
};

}  // namespace warpline
