#include "sim/trace/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/config/config.h"
#include "sim/trace/sector_census.h"

namespace warpline {
namespace {

class Summarizer {
 public:
  explicit Summarizer(const Kernel& kernel)
      : sites_(kernel.sites()), counts_(sites_.size()), summary_{kernel.launch(), kernel.block_count()} {}

  void add(std::uint64_t block, std::uint32_t warp, const Chunk& chunk) {
    if (summary_.warps == 0 || std::pair(block, warp) != warp_) {
      warp_ = {block, warp};
      exited_ = false;
      ++summary_.warps;
    }
    for (const Record& record : chunk.records) add(record, chunk);
  }

  KernelSummary finish() {
    summary_.instructions += summary_.other_instructions;
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      if (counts_[i].count == 0) continue;
      OperationCounts& total = summary_.operations[{sites_[i].kind, sites_[i].space}];
      total.count += counts_[i].count;
      total.sectors += counts_[i].sectors;
      total.bytes += counts_[i].bytes;
      if (sites_[i].kind == Kind::Unmodelled) summary_.unmodelled[sites_[i].opcode] += counts_[i].count;
    }
    summary_.footprint = footprint_.bytes();
    summary_.footprint_exact = footprint_.exact();
    if (after_exit_ > 0) summary_.oddities.push_back(fmt::format("records after their warp's exit: {}", after_exit_));
    if (misaligned_ > 0) {
      summary_.oddities.push_back(fmt::format("accesses that are not aligned to their width: {}", misaligned_));
    }
    return std::move(summary_);
  }

 private:
  void add(const Record& record, const Chunk& chunk) {
    const Site& site = sites_[record.site];
    OperationCounts& counts = counts_[record.site];
    summary_.other_instructions += std::uint64_t{record.before} + record.after;
    summary_.instructions += record.continues ? 0 : 1;
    counts.count += record.continues && record.site == previous_site_ ? 0 : 1;
    previous_site_ = record.site;
    after_exit_ += exited_ ? 1 : 0;
    exited_ |= site.kind == Kind::Exit;

    sectors_.clear();
    if (is_bulk(site.kind)) {
      counts.bytes += record.operand;
      add_range(record.base, record.operand);
    } else if (site.tensor) {
      list_rows(*site.tensor, record.base, chunk.box(record), rows_);
      for (const BoxRow& row : rows_) {
        counts.bytes += row.inside;
        add_range(row.first_inside(), row.inside);
      }
    } else if (site.kind == Kind::BulkSharedCopy) {
      counts.bytes += record.operand;
    } else if (has_lanes(site.kind)) {
      counts.bytes += Bytes{site.width} * std::popcount(record.mask);
      const LaneAddresses addresses = chunk.lane_addresses(record);
      Address low_bits = 0;
      for_each_lane(record.mask, [&](unsigned lane) {
        low_bits |= addresses[lane];
        if (site.space == Space::Global) add_range(addresses[lane], site.width);
      });
      if (std::has_single_bit(site.width) && low_bits % site.width != 0) ++misaligned_;
    }
    if (!std::ranges::is_sorted(sectors_)) std::ranges::sort(sectors_);
    sectors_.erase(std::unique(sectors_.begin(), sectors_.end()), sectors_.end());
    counts.sectors += sectors_.size();
    for (const std::uint64_t sector : sectors_) footprint_.add(sector);
  }

  void add_range(Address first, Bytes size) {
    const std::uint64_t end =
        size == 0 ? 0 : first / kSectorBytes + divide_rounding_up(first % kSectorBytes + size, kSectorBytes);
    for (std::uint64_t sector = first / kSectorBytes; sector < end; ++sector) {
      if (sectors_.empty() || sectors_.back() != sector) sectors_.push_back(sector);
    }
  }

  std::span<const Site> sites_;
  std::vector<OperationCounts> counts_;  // by site
  KernelSummary summary_;
  SectorCensus footprint_;
  std::vector<std::uint64_t> sectors_;
  std::vector<BoxRow> rows_;
  std::pair<std::uint64_t, std::uint32_t> warp_;
  std::uint32_t previous_site_ = UINT32_MAX;
  bool exited_ = false;
  std::uint64_t after_exit_ = 0;
  std::uint64_t misaligned_ = 0;
};

}  // namespace

KernelSummary summarize(const Kernel& kernel) {
  Summarizer summarizer(kernel);
  for_each_chunk(
      kernel, [&](std::uint64_t block, std::uint32_t warp, const Chunk& chunk) { summarizer.add(block, warp, chunk); });
  return summarizer.finish();
}

}  // namespace warpline
