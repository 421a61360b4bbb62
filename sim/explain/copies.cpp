#include "sim/explain/copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/config/config.h"
#include "sim/explain/box_picture.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

std::string_view copy_verb(Kind kind) {
  if (kind == Kind::TensorLoad || kind == Kind::BulkLoad) return "loads";
  if (kind == Kind::TensorStore || kind == Kind::BulkStore) return "stores";
  return kind == Kind::TensorPrefetch || kind == Kind::BulkPrefetch ? "prefetches" : "adds";
}

std::string box_sentence(Kind kind, const TensorShape& shape, const BoxPlace& place, std::span<const BoxRow> rows) {
  const std::string box = shape.pixels != 0 ? fmt::format("{} of {} (im2col)", counted(shape.pixels, "pixel"),
                                                          counted(shape.box[0], "channel"))
                                            : fmt::format("a box of {}", format_extents(shape.box, shape.rank));
  return fmt::format("It {} {} at ({}) of a tensor of {}, innermost dimension first: {} of {}.", copy_verb(kind), box,
                     fmt::join(place.corner.begin(), place.corner.begin() + shape.rank, ", "),
                     format_extents(shape.sizes, shape.rank), counted(rows.size(), "row"),
                     counted(shape.row_bytes(), "byte"));
}

std::string cost_sentence(Kind kind, std::span<const BoxRow> rows, Bytes all) {
  Bytes used = 0, moved = 0;
  bool starts_inside_sectors = false;
  for (const BoxRow& row : rows) {
    if (row.inside == 0) continue;
    used += row.inside;
    moved += round_up(row.first_inside() % kSectorBytes + row.inside, kSectorBytes);
    starts_inside_sectors |= row.first_inside() % kSectorBytes != 0;
  }
  std::string text;
  if (used < all) {
    text = fmt::format(" {} of it lie outside the tensor, and are {}.", format_bytes(all - used),
                       kind == Kind::TensorLoad ? "filled in, which takes sectors too" : "left out");
  }
  if (moved == used) return used == 0 ? text : text + " Every sector inside is used in full.";
  return text + fmt::format(" The {} inside take {} in sectors ({:.3g}x), because its rows {}.", format_bytes(used),
                            format_bytes(moved), static_cast<double>(moved) / static_cast<double>(used),
                            starts_inside_sectors
                                ? "start inside sectors; make the pitch and the corner multiples of 32 bytes"
                                : "end inside sectors; make them multiples of 32 bytes");
}

std::string totals_of(const Counters& counters) {
  const Bytes dram = counters.dram_sectors() * kSectorBytes;
  if (counters.bulk_requests == 0) {
    return fmt::format("In all: {}, and {} from DRAM.", counted(counters.prefetch_requests, "request"),
                       format_bytes(dram));
  }
  return fmt::format("In all: {}, {} used; {} moved by the copy engines, {} at L2, {} at DRAM.",
                     counted(counters.bulk_requests, "request"), format_bytes(counters.bulk_bytes_used),
                     sector_bytes(counters.bulk_sectors), sector_bytes(counters.l2_sectors()), format_bytes(dram));
}

}  // namespace

std::string copy_label(const ExplainedCopy& copy) {
  return location_of(copy.result.site) + " " + site_label(copy.result.site);
}

ExplainedCopy explain_copy(const SiteResult& result, const CopySample& sample) {
  const Site& site = result.site;
  ExplainedCopy copy{result, sample};
  std::vector<BoxRow> rows = {{.start = sample.record.base, .inside = sample.record.operand}};
  if (site.tensor) {
    list_rows(*site.tensor, sample.record.base, sample.box, rows);
    copy.sentence = box_sentence(site.kind, *site.tensor, sample.box, rows);
    copy.picture = box_picture(*site.tensor, rows);
  } else {
    copy.sentence = fmt::format("It {} {} in one range.", copy_verb(site.kind), counted(sample.record.operand, "byte"));
  }
  copy.sentence += cost_sentence(site.kind, rows, site.tensor ? site.tensor->box_bytes() : sample.record.operand);
  if (const int receivers = std::popcount(sample.record.receivers); receivers > 1)
    copy.sentence += fmt::format(" It is read once for {} blocks of the cluster.", receivers);
  copy.sentence += fmt::format(" It takes {}.", counted(std::llround(sample.cycles), "cycle"));
  copy.totals = totals_of(result.counters);
  return copy;
}

}  // namespace warpline
