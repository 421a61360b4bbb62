// DRRIP and SHiP, against caches written from the papers' steps and the manual's constants.
#include <gmock/gmock.h>

#include <map>

#include "tests/policy/streams.h"

namespace warpline::test {
namespace {

struct NaiveLine {
  std::uint64_t number = 0;
  int prediction = 0;
  std::uint32_t instruction = 0;
  bool was_hit = false;
};

struct NaiveRripSet {
  NaiveLine* hit(std::uint64_t number) {
    for (NaiveLine& line : lines) {
      if (line.number != number) continue;
      line.prediction = 0;
      line.was_hit = true;
      return &line;
    }
    return nullptr;
  }

  NaiveLine& make_room(std::size_t ways) {
    if (lines.size() < ways) return lines.emplace_back(NaiveLine{.was_hit = true});
    for (;;) {
      for (NaiveLine& line : lines) {
        if (line.prediction == 3) return line;
      }
      for (NaiveLine& line : lines) ++line.prediction;
    }
  }

  std::vector<NaiveLine> lines;
};

struct NaiveRripCache {
  // Returns whether it missed.
  bool read(std::uint64_t number, bool is_bimodal) {
    NaiveRripSet& set = sets[number % sets.size()];
    if (set.hit(number) != nullptr) return false;
    if (is_bimodal) ++bimodal_misses;
    set.make_room(ways) = {number, is_bimodal && bimodal_misses % 32 != 0 ? 3 : 2};
    return true;
  }

  std::vector<NaiveRripSet> sets;
  std::size_t ways;
  int bimodal_misses = 0;
};

std::uint64_t naive_drrip_misses(const Reads& reads, std::uint32_t sets, std::uint32_t ways) {
  std::map<std::uint64_t, bool> leaders;  // whether each is bimodal
  const std::uint32_t group = std::max(sets / 32, 16U);
  for (std::uint32_t index = 0; (index + 1) * group <= sets; ++index) {
    leaders[index * group + index % group] = false;
    leaders[index * group + (index + group / 2) % group] = true;
  }
  NaiveRripCache cache{std::vector<NaiveRripSet>(sets), ways};
  NaiveRripCache always_static = cache;
  NaiveRripCache always_bimodal = cache;
  int selector = 511;
  const auto blame = [&](bool bimodal) {
    selector = bimodal ? std::max(selector - 1, 0) : std::min(selector + 1, 1023);
  };
  std::uint64_t misses = 0;
  for (const Read& read : reads) {
    if (leaders.empty() && always_static.read(read.line, false)) blame(false);
    if (leaders.empty() && always_bimodal.read(read.line, true)) blame(true);
    const auto leader = leaders.find(read.line % sets);
    if (!cache.read(read.line, leader != leaders.end() ? leader->second : selector >= 512)) continue;
    ++misses;
    if (leader != leaders.end()) blame(leader->second);
  }
  return misses;
}

std::uint64_t naive_ship_misses(const Reads& reads, std::uint32_t sets, std::uint32_t ways) {
  std::vector<NaiveRripSet> cache(sets);
  std::vector<int> counters(kInstructions, 1);
  std::uint64_t misses = 0;
  for (const Read& read : reads) {
    NaiveRripSet& set = cache[read.line % sets];
    if (const NaiveLine* line = set.hit(read.line)) {
      counters[line->instruction] = std::min(counters[line->instruction] + 1, 7);
      continue;
    }
    ++misses;
    NaiveLine& room = set.make_room(ways);
    if (!room.was_hit) counters[room.instruction] = std::max(counters[room.instruction] - 1, 0);
    room = {read.line, counters[read.instruction] == 0 ? 3 : 2, read.instruction};
  }
  return misses;
}

void expect_as_reference(const std::string& policy,
                         std::uint64_t (*reference)(const Reads&, std::uint32_t, std::uint32_t)) {
  unsigned seed = 0;
  for (const auto& [sets, ways] : {std::pair(1U, 8U), {2U, 16U}, {15U, 3U}, {16U, 4U}, {70U, 4U}, {640U, 2U}}) {
    const Reads reads = mixed_reads(++seed, sets * ways, 20'000);
    const std::uint64_t expected = reference(reads, sets, ways);
    EXPECT_NE(expected, misses_of(reads, gpu_with("l2", sets, ways, "srrip"))) << "the stream tells them apart";
    for (const char* cache : {"l1", "l2", "level.l3"})
      EXPECT_EQ(misses_of(reads, gpu_with(cache, sets, ways, policy)), expected) << cache << " " << sets << "x" << ways;
  }
}

Reads loop_over(std::uint64_t first, std::uint64_t lines, int turns) {
  Reads reads;
  for (std::uint64_t step = 0; step < lines * turns; ++step) reads.push_back({first + step % lines});
  return reads;
}

TEST(Drrip, MissesAsANaiveCacheDoes) { expect_as_reference("drrip", naive_drrip_misses); }

TEST(Drrip, KeepsPartOfALoopThatIsTooLargeEvenInOneSet) {
  for (const std::uint32_t sets : {1U, 64U}) {
    const Reads reads = loop_over(0, 12 * sets, 50);
    EXPECT_EQ(misses_of(reads, gpu_with("l2", sets, 8, "srrip")), reads.size());
    EXPECT_LT(misses_of(reads, gpu_with("l2", sets, 8, "drrip")), reads.size() * 6 / 10) << sets;
  }
}

TEST(Drrip, FollowsSrripWhereNewLinesAreSoonUsedAgain) {
  for (const std::uint32_t sets : {1U, 64U}) {
    Reads reads;
    for (std::uint64_t phase = 0; phase < 100; ++phase)
      std::ranges::copy(loop_over(phase * 4 * sets, 4 * sets, 3), std::back_inserter(reads));
    EXPECT_LT(misses_of(reads, gpu_with("l2", sets, 8, "drrip")), reads.size() * 45 / 100) << sets;
  }
}

TEST(Ship, MissesAsANaiveCacheDoes) { expect_as_reference("ship", naive_ship_misses); }

// A table is read twice, then something else passes through the cache, and so on. Returns the last reading's misses.
std::uint64_t misses_of_table(const std::string& policy, const std::function<Event(std::uint64_t first)>& passer) {
  std::vector<Event> events;
  for (std::uint64_t round = 1; round <= 6; ++round) {
    events.push_back(passer(round * 1000));
    events.emplace_back(kernel_of(loop_over(0, 4, 2), "table"));
  }
  return lines_from_dram(run_events(events, {.config = gpu_with("l2", 1, 16, policy)}).kernels.back());
}

TEST(Ship, TellsOneKernelsInstructionFromAnothersAtTheSamePc) {
  const auto scan = [](std::uint64_t first) { return kernel_of(loop_over(first, 200, 1), "scan"); };
  EXPECT_EQ(misses_of_table("srrip", scan), 4);
  EXPECT_EQ(misses_of_table("ship", scan), 0);

  // With one name, the scan teaches it that the lines of a new table are useless too.
  const auto misses_after = [](const std::string& scanner) {
    const RunResult run =
        run_events({kernel_of(loop_over(1000, 200, 1), scanner), kernel_of(loop_over(0, 4, 5), "table")},
                   {.config = gpu_with("l2", 1, 16, "ship")});
    return lines_from_dram(run.kernels.back());
  };
  EXPECT_EQ(misses_after("scan"), 4);
  EXPECT_GT(misses_after("table"), 4);
}

TEST(Ship, LearnsAboutMemsetsWhichHaveNoInstruction) {
  const auto memset = [](std::uint64_t first) { return MemorySet{first * kLine, 200 * kLine}; };
  EXPECT_EQ(misses_of_table("lru", memset), 4);
  EXPECT_EQ(misses_of_table("ship", memset), 0);
}

}  // namespace
}  // namespace warpline::test
