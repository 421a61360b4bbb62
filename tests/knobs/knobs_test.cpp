#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "sim/base/files.h"
#include "tests/knobs/most_recent.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

// One warp reads the whole of line `line`, for k from 0 to `count`.
KernelResult read_lines(int count, const std::string& line, const std::string& settings) {
  return run_plain(fmt::format("float a[1 << 24]; kernel k<<<1, 32>>> {{ float s = 0; for (int k = 0; k < {}; k++) "
                               "s += a[({}) * 32 + threadIdx.x]; }}",
                               count, line),
                   settings);
}

// Each digit is a line, and all fall into one set of four ways. Counts hits in lines.
std::uint64_t hits_in_one_set(const std::string& digits, const std::string& policy, const char* level = "l1") {
  const std::string line = fmt::format("(0x{}ull >> ({} - k) * 4) & 15", digits, digits.size() - 1);
  const Counters total = read_lines(static_cast<int>(digits.size()), line,
                                    fmt::format("l1.size=0 {0}.size=512 {0}.ways=4 {0}.replacement={1}", level, policy))
                             .total;
  return (level == std::string("l1") ? total.load_hits : total.l2_read_hits) / 4;
}

TEST(Policies, TheTreeEvictsFromTheHalfNotUsedLastWhereLruEvictsTheOldest) {
  for (const char* level : {"l1", "l2"}) {
    // After 1 2 3 4 1, the oldest line is 2, but the tree points away from 1's half and at 3.
    EXPECT_EQ(hits_in_one_set("1234152", "lru", level), 1);
    EXPECT_EQ(hits_in_one_set("1234152", "plru", level), 2);
    EXPECT_EQ(hits_in_one_set("1234153", "plru", level), 1);
  }
}

TEST(Policies, SrripOutlastsAShortScanButNotALongOne) {
  for (const char* level : {"l1", "l2"}) {
    EXPECT_EQ(hits_in_one_set("11234561", "lru", level), 1);
    EXPECT_EQ(hits_in_one_set("11234561", "srrip", level), 2);
    EXPECT_EQ(hits_in_one_set("1123456789abcde1", "srrip", level), 1);
  }
}

TEST(Policies, TheOneInTheManualWorks) {
  add_replacement_policy("mru", [](const CacheShape& shape) { return std::make_unique<MostRecentlyUsed>(shape); });
  EXPECT_EQ(hits_in_one_set("1234512345", "lru"), 0);
  EXPECT_EQ(hits_in_one_set("1234512345", "mru"), 4);
  EXPECT_THAT(read_text_file(source_path("docs/policies.md")),
              testing::HasSubstr(read_text_file(source_path("tests/knobs/most_recent.h"))));
}

TEST(IndexFunctions, AllButModuloSpreadAPowerOfTwoStrideOverTheSets) {
  const auto l1_hits = [](const std::string& index) {
    return read_lines(32, "k % 16 * 64", "l1.set_index=" + index).total.load_hits / 4;
  };
  const auto l2_hits = [](const std::string& index) {
    return read_lines(32, "k % 16 * 64", "l1.size=0 l2.size=64KiB l2.set_index=" + index).total.l2_read_hits / 4;
  };
  EXPECT_EQ(l1_hits("modulo") + l2_hits("modulo"), 0);
  for (const char* index : {"xor", "polynomial", "rotate", "hash"})
    EXPECT_EQ(l1_hits(index) + l2_hits(index), 32) << index;
}

TEST(IndexFunctions, AndOverTheBanks) {
  const auto busiest = [](const std::string& index) {
    return std::ranges::max(read_lines(256, "k * 64", "l2.banks=8 l2.bank_index=" + index).bank_sectors) / 4;
  };
  EXPECT_EQ(busiest("modulo"), 256);
  for (const char* index : {"xor", "polynomial", "rotate", "hash"}) EXPECT_LT(busiest(index), 64) << index;
}

TEST(IndexFunctions, OnlyAFullHashLosesPartOfAnArrayThatJustFits) {
  const auto hits = [](const std::string& index) {
    return read_lines(512, "k % 256", "l1.set_index=" + index).total.load_hits / 4;
  };
  for (const char* index : {"modulo", "xor", "polynomial", "rotate"}) EXPECT_EQ(hits(index), 256) << index;
  EXPECT_LT(hits("hash"), 200);
}

// Sectors prefetched and useful, in lines.
std::pair<int, int> prefetches(const std::string& level, const std::string& line, const std::string& settings) {
  const Counters total = read_lines(100, line, level + ".prefetcher=" + settings).total;
  return {(total.l1_prefetch_sectors + total.l2_prefetch_sectors) / 4,
          (total.l1_prefetch_useful + total.l2_prefetch_useful) / 4};
}

TEST(Prefetchers, CountUsefulAndWastedLines) {
  for (const std::string level : {"l1", "l2"}) {
    EXPECT_EQ(prefetches(level, "k", "none"), std::pair(0, 0));
    EXPECT_EQ(prefetches(level, "k", "next_line"), std::pair(100, 99));
    EXPECT_EQ(prefetches(level, "k * 5", "next_line"), std::pair(100, 0));
    // It takes two equal steps to learn one.
    EXPECT_EQ(prefetches(level, "k * 5", "stride"), std::pair(98, 97));
    EXPECT_EQ(prefetches(level, "999 - k * 5", "stride"), std::pair(98, 97));
    EXPECT_EQ(prefetches(level, "k * k", "stride"), std::pair(0, 0));
    EXPECT_EQ(prefetches(level, "k", "next_line " + level + ".prefetch_degree=4"), std::pair(103, 99));
  }
}

TEST(Prefetchers, RunningFurtherAheadHidesMoreLatency) {
  const auto cycles = [](const char* settings) { return read_lines(100, "k", settings).cycles; };
  EXPECT_LT(cycles("l1.prefetcher=next_line"), cycles("") * 0.6);
  EXPECT_LT(cycles("l1.prefetcher=next_line l1.prefetch_degree=8"), cycles("") * 0.2);
}

TEST(BlockPlacement, NeighboursShareRowsAndTilesShareRowsAndColumns) {
  // As in a matrix product, each block reads the line of its row and that of its column.
  const auto lines_fetched = [](const std::string& placement) {
    return run_plain(
               "float row[128]; float column[128]; kernel k<<<dim3(4, 4), 1>>> {"
               "  float s = row[blockIdx.y * 32] + column[blockIdx.x * 32]; }",
               "sm.count=4 sm.placement=" + placement)
        .total.l1_fill_sectors;
  };
  EXPECT_GE(lines_fetched("round_robin"), 4 * (1 + 4));
  EXPECT_EQ(lines_fetched("neighbours"), 4 * (1 + 4));
  EXPECT_EQ(lines_fetched("tiled"), 4 * (2 + 2));
  const auto rows_fetched = [](const std::string& placement) {
    return run_plain("float row[128]; kernel k<<<16, 1>>> { float s = row[blockIdx.x / 4 * 32]; }",
                     "sm.count=4 sm.placement=" + placement)
        .total.l1_fill_sectors;
  };
  EXPECT_GT(rows_fetched("round_robin"), 8);
  EXPECT_EQ(rows_fetched("neighbours"), 4);
}

TEST(PerfectCaches, BoundWhatAnySizeCouldGain) {
  const auto run = [](const char* settings) { return read_lines(2048, "k % 1024", settings); };
  EXPECT_LT(run("l1.perfect=true").cycles, run("l1.size=1MiB").cycles);
  EXPECT_LT(run("l1.size=1MiB").cycles, run("").cycles);
  EXPECT_EQ(run("l1.perfect=true").total.l2_read_sectors, 0);
  EXPECT_LT(run("l2.perfect=true").cycles, run("l2.size=64MiB").cycles);
  EXPECT_EQ(run("l2.perfect=true").total.dram_sectors(), 0);
}

}  // namespace
}  // namespace warpline::test
