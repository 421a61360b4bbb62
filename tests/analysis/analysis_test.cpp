#include "sim/analysis/analysis.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "sim/analysis/reuse_stack.h"
#include "sim/base/csv.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/pattern/pattern.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using enum MissClass;
using testing::HasSubstr;

struct Analysed : KernelAnalysis {
  Counters total;

  const MissCounts& l1() const { return levels[0].misses; }
  const MissCounts& l2() const { return levels[1].misses; }
};

// Of the last kernel.
Analysed analyse(Source& source, std::string_view settings = "", bool cold = false) {
  const Config config = plain_gpu(settings);
  RunOptions options = {.cold = cold};
  Analyzer analyzer(config, {true, true, true}, options);
  const RunResult result = simulate(source, config, options);
  return {analyzer.kernels().back(), result.kernels.back().total};
}

Analysed analyse(const std::string& pattern, std::string_view settings = "", bool cold = false) {
  return analyse(*open_pattern(pattern, "test.pattern"), settings, cold);
}

// One thread of each block reads `index`, for k from 0 to `count`. A line holds 32 elements.
std::string reads(int count, const std::string& index, int blocks = 1) {
  return fmt::format(
      "float a[1 << 20]; kernel k<<<{}, 1>>> {{ float s = 0; for (int k = 0; k < {}; k++) s += a[{}]; }}\n", blocks,
      count, index);
}

MissCounts counts(std::initializer_list<std::pair<MissClass, std::uint64_t>> classes) {
  MissCounts all;
  for (const auto& [kind, sectors] : classes) all[kind] = sectors;
  return all;
}

#define EXPECT_CLASSES(actual, ...) EXPECT_EQ((actual).sectors, counts({__VA_ARGS__}).sectors)

TEST(MissCurves, FollowTheEngineThroughEveryKindOfStoreAndFence) {
  for (const char* policy : {"through", "around", "evict", "back"}) {
    for (const char* middle : {"a[t] = 1", "__stcg(&a[t], 1)", "__stwt(&a[t], 1)", "__stcs(&a[t], 1)",
                               "atomicAdd(&a[t], 1)", "__threadfence()", "__threadfence_block()"}) {
      for (const char* first : {"", "b[t] = a[t];"}) {
        const Analysed result = analyse(
            fmt::format("float a[32], b[32]; kernel k<<<1, 32>>> {{ int t = threadIdx.x; {} {}; b[t] = a[t]; }}", first,
                        middle),
            fmt::format("l1.write_policy={}", policy));
        EXPECT_EQ(result.levels[0].curve.points.back().misses, result.total.load_sectors - result.total.load_hits)
            << policy << ' ' << first << middle;
      }
    }
  }
}

TEST(MissClasses, ALoopLargerThanTheCacheMissesForCapacity) {
  const Analysed result = analyse(reads(1024, "k % 512 * 32"));
  EXPECT_CLASSES(result.l1(), {FirstTouch, 512}, {Capacity, 512});
  EXPECT_CLASSES(result.l2(), {FirstTouch, 512});
}

TEST(MissClasses, FiveLinesInOneSetOfFourConflict) {
  EXPECT_CLASSES(analyse(reads(15, "k % 5 * 2048")).l1(), {FirstTouch, 5}, {Conflict, 10});
  EXPECT_CLASSES(analyse(reads(18, "k % 9 * 32768")).l2(), {FirstTouch, 9}, {Conflict, 9});
}

TEST(MissClasses, TheRestOfAPresentLineMissesBySector) {
  EXPECT_CLASSES(analyse(reads(4, "k * 8")).l1(), {FirstTouch, 1}, {Sector, 3});
  EXPECT_CLASSES(analyse(reads(4, "k * 8"), "l1.sector_size=128").l1(), {FirstTouch, 4});
}

TEST(MissClasses, WhatOnlyAnotherSmOrPartitionHeldIsElsewhere) {
  EXPECT_CLASSES(analyse(reads(10, "k * 32", 3), "sm.count=3").l1(), {FirstTouch, 10}, {Elsewhere, 20});
  const Analysed split = analyse(reads(64, "k * 1024", 2), "sm.count=2 l2.partitions=2");
  EXPECT_EQ(split.l2()[FirstTouch], 64);
  EXPECT_GT(split.l2()[Elsewhere], 0);
}

TEST(MissClasses, BypassesAndInvalidationsAreNotBlamedOnTheCache) {
  EXPECT_CLASSES(analyse(reads(3, "0"), "l1.caches_loads=false").l1(), {Bypassed, 3});
  const std::string update = "float a[32]; kernel k<<<1, 1>>> { for (int k = 0; k < 3; k++) a[0] += 1; }";
  EXPECT_CLASSES(analyse(update, "l1.write_policy=evict").l1(), {FirstTouch, 1}, {Invalidated, 2});
}

TEST(MissClasses, L2RemembersEarlierKernelsUnlessEmptied) {
  const std::string twice = reads(64, "k * 32") + "kernel again<<<1, 1>>> { float s = a[0]; }";
  EXPECT_CLASSES(analyse(twice, "l2.size=4KiB").l2(), {Capacity, 1});
  EXPECT_CLASSES(analyse(twice, "l2.size=4KiB", true).l2(), {FirstTouch, 1});
  EXPECT_CLASSES(analyse(twice).l1(), {FirstTouch, 1});
}

TEST(MissClasses, WhatACopyLeftInL2IsNoFirstTouch) {
  const auto kernel = std::make_shared<MemoryKernel>(Launch{.name = "read"});
  kernel->add(0, 0, {.mask = 1, .site = kernel->add_site({.space = Space::Global, .width = 4})});
  MemorySource source({MemorySet{0, 64 * kKiB}, kernel});
  const Analysed result = analyse(source, "l2.size=4KiB");
  EXPECT_CLASSES(result.l2(), {Capacity, 1});
  EXPECT_EQ(result.levels[1].curve.knee, 64 * kKiB);
}

constexpr const char* kMixed = R"(
float table[32768];
float stream[65536];
float4 out[2048];
int bins[64];
kernel mixed<<<16, 128>>> {
  int t = blockIdx.x * 128 + threadIdx.x;
  float4 sum = 0;
  for (int k = 0; k < 8; k++) {
    sum += table[hash(t * 8 + k) % (512 << k % 7)];
    sum += __ldg(&stream[k * 2048 + t]) + __ldcg(&stream[t]);
  }
  atomicAdd(&bins[t % 64], 1);
  out[t] = sum;
})";

TEST(MissClasses, AddUpToTheCountersOnAnyGpu) {
  for (const char* settings : {"", "l1.enabled=false", "l2.enabled=false", "l1.perfect=true", "readonly.size=4KiB",
                               "l1.line_size=512 l2.line_size=32", "l1.prefetcher=next_line l2.prefetcher=next_line",
                               "l2.partitions=2 l2.size=32KiB l2.fetch_size=64 l1.merge_entries=8"}) {
    const Analysed result = analyse(kMixed, std::string("sm.count=4 ") + settings);
    EXPECT_EQ(result.l1().total(), result.total.load_sectors - result.total.load_hits) << settings;
    EXPECT_EQ(result.l2().total(), result.total.l2_read_sectors - result.total.l2_read_hits) << settings;
  }
}

TEST(ReuseStack, AgreesWithAListInOrderOfUse) {
  const std::vector<std::uint64_t> sizes = {1, 2, 7, 50, 120};
  ReuseStack stack(sizes);
  std::vector<Address> latest_first;
  std::mt19937 random(1);
  for (int step = 0; step < 5000; ++step) {
    const Address line = random() % (step % 2 == 0 ? 300 : 10);
    const auto place = std::ranges::find(latest_first, line);
    const auto distance = static_cast<std::uint64_t>(place == latest_first.end() ? 999 : place - latest_first.begin());
    ASSERT_EQ(std::exchange(stack.use(line).lacks[0], 0),
              std::ranges::count_if(sizes, [&](std::uint64_t size) { return size <= distance; }));
    std::erase(latest_first, line);
    latest_first.insert(latest_first.begin(), line);
  }
}

TEST(MissCurves, AreExactForOneWarpOnFullyAssociativeCaches) {
  const std::string pattern = reads(4000, "hash(k) % (256 << k % 7)");
  const Analysed curves = analyse(pattern, "l1.size=1KiB l2.fetch_size=64");
  for (const Bytes lines : {8, 20, 64, 224}) {
    const std::string settings =
        fmt::format("l2.fetch_size=64 l1.size=1KiB l{{0}}.size={} l{{0}}.ways={}", lines * 128, lines);
    const Analysed l1 = analyse(pattern, fmt::format(fmt::runtime(settings), 1));
    EXPECT_EQ(curves.levels[0].curve.at(lines * 128).misses, l1.total.load_sectors - l1.total.load_hits);
    EXPECT_EQ(l1.l1()[Conflict], 0);
    const Analysed l2 = analyse(pattern, fmt::format(fmt::runtime(settings), 2));
    EXPECT_EQ(curves.levels[1].curve.at(lines * 128).misses, l2.total.l2_read_sectors - l2.total.l2_read_hits);
    EXPECT_EQ(curves.levels[1].curve.at(lines * 128).fetched, l2.total.dram_read_sectors);
  }
}

TEST(MissCurves, FollowRealRunsOfManyWarpsOnSetAssociativeCaches) {
  const std::string gpu = "sm.count=4 l1.size=8KiB l1.set_index=rotate l2.set_index=rotate l2.partitions=2 l2.banks=8 ";
  const Analysed curves = analyse(kMixed, gpu);
  for (std::size_t level = 0; level < 2; ++level) {
    const MissCurve& curve = curves.levels[level].curve;
    for (Bytes size = 16 * kKiB; size <= 512 * kKiB; size *= 2) {
      const MissCurve real = analyse(kMixed, gpu + fmt::format("l{}.size={}", level + 1, size)).levels[level].curve;
      EXPECT_NEAR(100.0 * curve.at(size).misses / curve.reads, 100.0 * real.simulated.misses / real.reads, 4)
          << "L" << level + 1 << " of " << size;
    }
  }
}

TEST(MissCurves, TheKneeIsWhereALoopFitsAndAStreamHasNone) {
  const Analysed loop = analyse(reads(3 * 640, "k % 640 * 32"));
  EXPECT_EQ(loop.levels[0].curve.knee, 80 * kKiB);
  EXPECT_EQ(loop.levels[1].curve.knee, 80 * kKiB);
  EXPECT_EQ(analyse(reads(640, "k * 32")).levels[0].curve.knee, std::nullopt);
}

TEST(WorkingSets, CountDistinctSectorsAndWhatL2StillHolds) {
  const std::string pattern = R"(float early[64]; float big[65536]; float out[1024];
    kernel first<<<1, 32>>> { early[threadIdx.x] = 0; }
    kernel second<<<1, 32>>> {
      for (int k = threadIdx.x; k < 4096; k += 32) out[threadIdx.x] = big[k % 2048 * 32];
    })";
  const auto sizes = [&](const char* settings) {
    std::vector<std::string> rows;
    for (const ArrayFootprint& array : analyse(pattern, settings).arrays) {
      rows.push_back(fmt::format("{} {} {} {}", array.name, array.working_set, array.written, array.in_l2));
    }
    return rows;
  };
  EXPECT_THAT(sizes(""), testing::ElementsAre("big 65536 0 65536", "out 128 128 128", "early 0 0 128"));
  // 256 lines: one of `out`, and one sector of `big` in each of the rest.
  EXPECT_THAT(sizes("l2.size=32KiB"), testing::ElementsAre("big 65536 0 8160", "out 128 128 128"));
}

TEST(WorkingSets, ACopyInTheOtherPartitionCountsOnce) {
  const ArrayFootprint array = analyse(reads(64, "k * 1024"), "l2.partitions=2 l2.set_index=hash").arrays.at(0);
  EXPECT_EQ(array.in_l2, 64 * 32);
  EXPECT_EQ(array.in_l2_twice, 32 * 32);
}

// Arrays of 1000 bytes lie end to end, so they share sectors and lines.
std::vector<Event> random_program(Address arrays, int launches) {
  std::mt19937 random(1);
  std::vector<Event> events;
  for (Address array = 0; array < arrays; ++array) events.emplace_back(Allocation{"", array * 1000, 1000});
  while (launches-- > 0) {
    auto kernel = std::make_shared<MemoryKernel>(Launch{.name = "k", .grid = {2}, .block = {32}});
    for (const Kind kind : {Kind::Load, Kind::Store, Kind::Atomic}) {
      const std::uint32_t site = kernel->add_site({.kind = kind, .space = Space::Global, .width = 4});
      const Address base = random() % (arrays * 250 - 1000) * 4;
      kernel->add(kind == Kind::Load ? 0 : 1, 0, {.mask = first_lanes(32), .base = base, .stride = 100, .site = site});
    }
    if (random() % 8 == 0) events.emplace_back(MemorySet{random() % arrays * 500, random() % arrays * 100});
    events.emplace_back(kernel);
  }
  return events;
}

TEST(WorkingSets, StayShortAndAddUpToWhatL2HoldsAfterEveryLaunch) {
  for (const bool cold : {false, true}) {
    const Config config = plain_gpu("sm.count=2 l2.partitions=2 l2.banks=2 l2.size=128KiB l2.prefetcher=next_line");
    constexpr Address kArrays = 400;
    std::vector<std::pair<Bytes, Bytes>> held;
    RunOptions options = {.cold = cold, .run_kernel = [&](Simulator& simulator, const KernelPtr& kernel) {
                            KernelResult result = simulator.run(*kernel);
                            std::map<Address, int> copies;
                            auto& bytes = held.emplace_back();
                            simulator.for_each_l2_line([&](Address line, SectorMask valid) {
                              for_each_lane(valid, [&](unsigned sector) {
                                const Address address = line + sector * 32;
                                if (address < kArrays * 1000)
                                  (++copies[address] == 1 ? bytes.first : bytes.second) += 32;
                              });
                            });
                            return result;
                          }};
    Analyzer analyzer(config, {.working_sets = true}, options);
    MemorySource source(random_program(kArrays, 100));
    simulate(source, config, options);
    std::vector<std::pair<Bytes, Bytes>> listed;
    for (const KernelAnalysis& kernel : analyzer.kernels()) {
      EXPECT_LE(kernel.arrays.size(), 50U);
      auto& bytes = listed.emplace_back();
      for (const ArrayFootprint& array : kernel.arrays)
        bytes = {bytes.first + array.in_l2, bytes.second + array.in_l2_twice};
    }
    EXPECT_EQ(listed, held);
    EXPECT_EQ(analyzer.kernels().back().arrays.back().count > 1, !cold);
  }
}

TEST(WorkingSets, LocalArraysHaveOne) {
  const Analysed result = analyse("kernel k<<<1, 32>>> { float own[8]; for (int k = 0; k < 8; k++) own[k] = 0; }");
  EXPECT_EQ(result.arrays.at(0).working_set, 8 * 128);
}

TEST(Analyses, AppearInEveryFormatOnlyWhenAskedFor) {
  const Workspace work;
  work.write("loop.pattern", reads(1024, "k % 512 * 32"));
  const std::string run = "warpline run loop.pattern --config v100 --set l1.size=32KiB ";
  const std::string all = run + "--miss-classes --working-sets --miss-curves ";
  const std::string text = work.shell(all).out;
  EXPECT_THAT(text,
              testing::AllOf(testing::ContainsRegex("capacity +512"), HasSubstr("in L2 at end"), HasSubstr("knee")));
  for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 80) << line;

  const Json kernel = Json::parse(work.shell(all + "--json").out)["kernels"][0];
  EXPECT_EQ(kernel["instructions"][0]["miss_classes"]["l1"]["capacity"], 512);
  EXPECT_EQ(kernel["working_sets"][0]["working_set"], 512 * 32);
  EXPECT_EQ(kernel["miss_curves"]["l1"]["knee"], 64 * kKiB);
  EXPECT_FALSE(Json::parse(work.shell(run + "--json").out)["kernels"][0].contains("miss_classes"));

  const std::string csv = work.shell(all + "--csv").out;
  const auto cell = [lines = split(csv, '\n')](std::size_t row, const char* name) {
    const std::vector<std::string> header = split_csv_row(lines[0], ',');
    return split_csv_row(lines.at(row), ',').at(std::ranges::find(header, name) - header.begin());
  };
  EXPECT_EQ(cell(1, "l1_knee"), "65536");
  EXPECT_EQ(cell(2, "l1_miss_capacity"), "512");
  EXPECT_EQ(cell(3, "working_set"), "16384");
  EXPECT_EQ(cell(4, "scope") + " " + cell(4, "curve_size") + " " + cell(4, "curve_miss_rate"), "curve 1024 100.0");
}

}  // namespace
}  // namespace warpline::test
