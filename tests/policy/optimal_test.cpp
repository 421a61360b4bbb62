#include <gmock/gmock.h>

#include <set>

#include "sim/model/cache_map.h"
#include "sim/policy/replacement.h"
#include "tests/policy/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

// The textbook's algorithm: a miss in a full set searches the rest of the stream for each line. Returns the misses.
Reads belady_misses(const Reads& reads, std::uint32_t sets, std::uint32_t ways) {
  std::vector<std::set<std::uint64_t>> cache(sets);
  Reads misses;
  for (auto now = reads.begin(); now != reads.end(); ++now) {
    std::set<std::uint64_t>& set = cache[now->line % sets];
    if (set.contains(now->line)) continue;
    misses.push_back(*now);
    std::set<std::uint64_t> unseen = set;
    for (auto later = now; later != reads.end() && unseen.size() > 1; ++later) unseen.erase(later->line);
    if (set.size() == ways) set.erase(*unseen.begin());
    set.insert(now->line);
  }
  return misses;
}

std::vector<Event> cut_into_kernels(const Reads& reads, std::ptrdiff_t each) {
  std::vector<Event> events;
  for (auto first = reads.begin(); first != reads.end(); first += each)
    events.emplace_back(kernel_of({first, first + each}));
  return events;
}

TEST(Optimal, MissesAsTheTextbookDoesOnASerialStream) {
  unsigned seed = 0;
  for (const auto& [sets, ways] : {std::pair(1U, 1U), {1U, 3U}, {1U, 40U}, {5U, 4U}, {16U, 16U}}) {
    const Reads reads = mixed_reads(++seed, sets * ways + 2, 4000);
    const std::size_t expected = belady_misses(reads, sets, ways).size();
    for (const char* cache : {"l2", "level.l3"}) {
      const Config config = gpu_with(cache, sets, ways, "optimal");
      EXPECT_EQ(misses_of(reads, config), expected) << cache << " " << sets << "x" << ways;
      EXPECT_EQ(lines_from_dram(run_events({kernel_of(reads, "eager", false)}, {.config = config})), expected);
    }
  }
}

TEST(Optimal, SoDoesTheWarpsOwnPartitionOfASlicedH100) {
  const Config config =
      changed(load_config("h100"), "l1.enabled=false l2.size=256KiB l2.ways=4 l2.replacement=optimal");
  ASSERT_GT(Slicing(config).count(), 1);
  const CacheMap map(config);
  const Reads reads = mixed_reads(6, 1024, 20'000);
  Reads by_set = reads;
  for (Read& read : by_set) read.line = read.line * map.sets() + map.set(read.line, 0);
  const Counters total = run_events({kernel_of(reads)}, {.config = config}).kernels.back().total;
  EXPECT_EQ(total.l2_read_sectors - total.l2_read_hits, 4 * belady_misses(by_set, map.sets(), 4).size());
}

TEST(Optimal, LooksAcrossTheKernelsOfAWarmRunButNotOfAColdOne) {
  const Reads reads = mixed_reads(7, 32, 3000);
  const Config config = gpu_with("l2", 4, 8, "optimal");
  EXPECT_EQ(lines_from_dram(run_events(cut_into_kernels(reads, 50), {.config = config})),
            belady_misses(reads, 4, 8).size());
  const RunResult cold = run_events(cut_into_kernels(reads, 500), {.config = config, .cold = true});
  for (auto first = reads.begin(); const KernelResult& kernel : cold.kernels) {
    EXPECT_EQ(lines_from_dram(kernel), belady_misses({first, first + 500}, 4, 8).size());
    first += 500;
  }
}

TEST(Optimal, ForeseesOnlyTheKernelsThatAreChosen) {
  const Reads reads = mixed_reads(8, 16, 600);
  const RunResult run = run_events({kernel_of(mixed_reads(9, 16, 600), "other"), kernel_of(reads)},
                                   {.config = gpu_with("l2", 2, 8, "optimal"), .kernel = "reads"});
  EXPECT_EQ(lines_from_dram(run), belady_misses(reads, 2, 8).size());
}

TEST(Optimal, ALowerLevelForeseesTheMissesOfAnOptimalOneAbove) {
  const Reads reads = mixed_reads(10, 24, 3000);
  const Config both = changed(gpu_with("level.l3", 2, 12, "optimal"), "l2.size=1KiB l2.ways=8 l2.replacement=optimal");
  EXPECT_EQ(misses_of(reads, both), belady_misses(belady_misses(reads, 1, 8), 2, 12).size());
}

TEST(Optimal, KeepsNothingThatAMemsetWillOverwrite) {
  const Config config = gpu_with("l2", 1, 2, "optimal");
  // Line 1 is next used before line 2, but the memset brings it for free, and then line 3 can go.
  const RunResult run =
      run_events({kernel_of({{1}, {2}, {3}}), MemorySet{kLine, kLine}, kernel_of({{1}, {2}})}, {.config = config});
  EXPECT_EQ(lines_from_dram(run.kernels.back()), 0);
}

TEST(Optimal, KeepsThePartOfACopyThatWillBeRead) {
  const auto misses = [](const char* policy) {
    return lines_from_dram(
        run_events({MemoryCopy{Direction::HostToDevice, 0, 0, 8 * kLine}, kernel_of({{1}, {4}, {6}})},
                   {.config = gpu_with("l2", 1, 4, policy)}));
  };
  EXPECT_EQ(misses("optimal"), 0);
  EXPECT_GT(misses("lru"), 0);
}

// Each access is one lane's, to a sector.
KernelPtr kernel_of_sectors(std::initializer_list<std::pair<Kind, Address>> accesses) {
  auto kernel = std::make_shared<MemoryKernel>(Launch{.name = "sectors", .block = {32}});
  for (const auto& [kind, address] : accesses) {
    const std::uint32_t site = kernel->add_site({.kind = kind, .space = Space::Global, .width = 32});
    kernel->add(0, 0, {.mask = 1, .base = address, .site = site, .wait_memory = 1});
  }
  return kernel;
}

TEST(Optimal, DoesNotKeepALineForSectorsThatItLacks) {
  const KernelPtr kernel =
      kernel_of_sectors({{Kind::Load, 0}, {Kind::Load, 128}, {Kind::Load, 256}, {Kind::Load, 64}, {Kind::Load, 128}});
  EXPECT_EQ(Simulator(gpu_with("l2", 1, 2, "optimal")).run(*kernel).total.l2_read_hits, 1);
}

TEST(Optimal, EarlyCleaningDoesNotSwapItsVictim) {
  const KernelPtr kernel = kernel_of_sectors({{Kind::Load, 0}, {Kind::Store, 128}, {Kind::Load, 256}, {Kind::Load, 0}});
  const Counters total = Simulator(changed(gpu_with("l2", 1, 2, "optimal"), "l2.cleans_early=true")).run(*kernel).total;
  EXPECT_EQ(total.l2_read_hits, 1);
  EXPECT_EQ(total.dram_write_sectors, 1);
}

constexpr const char* kGathers = R"(
  float table[1 << 17]; float in[1 << 16]; float out[1 << 16];
  kernel gather<<<256, 256>>> {
    int t = blockIdx.x * 256 + threadIdx.x;
    out[t] = in[t] + table[hash(t) % (1 << 17)];
  }
  kernel sweep<<<256, 256>>> {
    int t = blockIdx.x * 256 + threadIdx.x;
    in[t] = out[t] + table[t] + table[65536 + t] + table[hash(t / 8) % (1 << 17)];
  })";

Counters gathers_on_h100(const std::string& policy, unsigned jobs = 1) {
  Counters total;
  const Config config = changed(load_config("h100"), "sm.count=16 l2.size=512KiB l2.replacement=" + policy);
  for (const KernelResult& kernel : run_pattern(kGathers, config, {}, {.jobs = jobs}).kernels) total += kernel.total;
  return total;
}

TEST(Optimal, BeatsEveryOtherPolicyOnTwoPartitionsWithAnyNumberOfThreads) {
  const Counters best = gathers_on_h100("optimal");
  EXPECT_EQ(gathers_on_h100("optimal", 3), best);
  for (const std::string& policy : online_policy_names()) {
    const Counters other = gathers_on_h100(policy);
    EXPECT_LT(best.dram_read_sectors, other.dram_read_sectors) << policy;
    EXPECT_LT(best.l2_read_sectors - best.l2_read_hits, other.l2_read_sectors - other.l2_read_hits) << policy;
  }
}

TEST(Optimal, ABareSimulatorLooksThroughOneKernelAndRefusesAWarmSecond) {
  const Reads reads = mixed_reads(11, 8, 400);
  const KernelPtr kernel = kernel_of(reads);
  Simulator simulator(gpu_with("l2", 1, 8, "optimal"));
  EXPECT_EQ(lines_from_dram(simulator.run(*kernel)), belady_misses(reads, 1, 8).size());
  EXPECT_THAT(error_of([&] { simulator.run(*kernel); }), HasSubstr("l2.replacement=optimal did not foresee"));
  simulator.empty_l2();
  simulator.look_ahead([&](Simulator& rehearsal) { rehearsal.run(*kernel); });
  EXPECT_THAT(error_of([&] { simulator.run(*kernel_of(reads, "another")); }), HasSubstr("launch of 'another'"));
}

TEST(Optimal, IsRefusedWhereTheFutureCannotBeKnown) {
  EXPECT_THAT(error_of([] { plain_gpu("l1.replacement=optimal"); }), HasSubstr("l1.perfect=true"));
  EXPECT_THAT(error_of([] { validate(plain_gpu("l2.replacement=optimal l2.scope=cluster")); }),
              HasSubstr("set l2.scope=gpu"));
  EXPECT_THAT(error_of([] { validate(changed(gpu_with("level.l3", 1, 4, "optimal"), "level.l3.scope=cluster")); }),
              HasSubstr("set level.l3.scope=gpu"));
  EXPECT_THAT(error_of([] { run_events({}, {.config = gpu_with("l2", 1, 4, "optimal"), .sampling = Sampling{}}); }),
              HasSubstr("run without sampling"));
  EXPECT_THAT(error_of([] { make_replacement_policy("optimal", {}); }), HasSubstr("needs a first pass"));
}

TEST(Optimal, RunsFromStandardInputAndInExplainAndSaysWhatItBounds) {
  const Workspace work;
  work.write("gathers.pattern", kGathers);
  const std::string settings = " --set sm.count=16 --set l2.size=512KiB --set l2.replacement=optimal";
  for (const char* command : {"warpline run - < gathers.pattern", "warpline explain gathers.pattern --kernel sweep"}) {
    const Outcome outcome = work.shell(command + settings);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("l2.replacement=optimal evicts"));
  }
}

}  // namespace
}  // namespace warpline::test
