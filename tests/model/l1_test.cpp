#include <gtest/gtest.h>

#include "sim/report/profiler_metrics.h"
#include "tests/model/script.h"

namespace warpline::test {
namespace {

constexpr const char* kTwoLines = "l1.size=256 l1.ways=2 ";

TEST(L1, AMissFillsOneSectorOrTheWholeLine) {
  Script script;
  script.loads({0, 32, 64, 96});
  EXPECT_EQ(script.total("l1.sector_size=32").load_hits, 0);
  EXPECT_EQ(script.total("l1.sector_size=64").l1_fill_sectors, 4);
  EXPECT_EQ(script.total("l1.sector_size=64").load_hits, 4);
  EXPECT_EQ(script.total("l1.sector_size=128").load_hits, 12);
}

TEST(L1, AHitOnAPendingMissSendsNoReadButWaitsForIt) {
  const Counters total = Script().add(kLoad, {.mask = 1}).add(kLoad, {.mask = 1, .base = 4}).total();
  EXPECT_EQ(total.load_hits, 1);
  EXPECT_EQ(total.l2_read_sectors, 1);
  EXPECT_NEAR(total.latency_cycles, 2 * 500, 10);
}

TEST(L1, TheLimitOnMissesInFlightMakesThemTakeTurns) {
  Script script;
  script.add(kLoad, {.mask = first_lanes(8), .stride = 128});
  EXPECT_NEAR(script.run("l1.outstanding=8").cycles, 500, 50);
  EXPECT_NEAR(script.run("l1.outstanding=2").cycles, 4 * 500, 50);
}

TEST(L1, OnlyThroughAndBackAllocateOnAStore) {
  Script script;
  script.then(kSectorStore, 0).then(kLoad, 0);
  EXPECT_EQ(script.total("l1.write_policy=through").load_hits, 1);
  EXPECT_EQ(script.total("l1.write_policy=back").load_hits, 1);
  EXPECT_EQ(script.total("l1.write_policy=around").load_hits, 0);
}

TEST(L1, ANoAllocateStoreBringsNoLineIn) {
  Script script;
  script.then(with(kSectorStore, Priority::NoAllocate), 0).then(kLoad, 0);
  EXPECT_EQ(script.total("l1.write_policy=through").load_hits, 0);
  EXPECT_EQ(script.total("l1.write_policy=back").load_hits, 0);
}

TEST(L1, InvalidatingDropsGlobalLinesWritesThemBackAndKeepsLocalOnes) {
  const Site local = {.kind = Kind::Load, .space = Space::Local, .width = 4};
  Script script;
  script.then(kLoad, 0).then(kSectorStore, 128).then(local, 0).add({.kind = Kind::InvalidateL1}, {.mask = 1});
  script.then(kLoad, 0).then(kLoad, 128).then(local, 0);
  const Counters total = script.total("l1.write_policy=back");
  EXPECT_EQ(total.load_hits, 0);
  EXPECT_EQ(total.local_load_hits, 1);
  EXPECT_EQ(total.l2_write_sectors, 1);
  EXPECT_EQ(total.unmodelled_requests, 0);
}

TEST(L1, SaysThatAPoolOverridesTheReplacementPolicy) {
  Script script;
  script.loads({0});
  EXPECT_EQ(script.run("l1.pooled_data=true l1.replacement=fifo").notes.size(), 1);
  EXPECT_EQ(script.run("l1.pooled_data=false l1.replacement=fifo").notes.size(), 0);
  EXPECT_EQ(script.run("l1.pooled_data=true").notes.size(), 0);
}

TEST(L1, OnlyEvictDropsTheLineOfAStore) {
  Script script;
  script.then(kLoad, 0).then(kStore, 0).then(kLoad, 0);
  EXPECT_EQ(script.total("l1.write_policy=around").load_hits, 1);
  EXPECT_EQ(script.total("l1.write_policy=evict").load_hits, 0);
}

TEST(L1, WriteBackSendsRepeatedStoresOnceAtTheKernelsEnd) {
  Script script;
  script.then(kSectorStore, 0).then(kSectorStore, 0).then(kSectorStore, 0);
  EXPECT_EQ(script.total("l1.write_policy=through").l2_write_sectors, 3);
  EXPECT_EQ(script.total("l1.write_policy=back").l2_write_sectors, 1);
}

TEST(L1, AStoreToPartOfASectorDoesNotMakeItValid) {
  EXPECT_EQ(Script().then(kStore, 0).then(kLoad, 4).total("l1.write_policy=through").load_hits, 0);
}

TEST(L1, ALoadOfJustTheBytesThatWereStoredHits) {
  EXPECT_EQ(Script().then(kStore, 0).then(kLoad, 0).total("l1.write_policy=through").load_hits, 1);
}

TEST(L1, PooledDataHoldsNoMoreThanTheCarveOutLeaves) {
  const auto hits_of_second_round = [](Address lines) {
    Script script;
    for (Address step = 0; step < 2 * lines; ++step) script.loads({step % lines * 128});
    return script.total("shared.in_l1=true l1.size=4KiB l1.carveout=3KiB l1.pooled_data=true").load_hits;
  };
  EXPECT_EQ(hits_of_second_round(8), 8);
  EXPECT_LE(hits_of_second_round(32), 8);
}

TEST(L1, EachBankHasItsOwnShareOfThePool) {
  const auto hits_of_second_round = [](Address apart) {
    Script script;
    for (Address step = 0; step < 8; ++step) script.loads({step % 4 * apart * 128});
    return script.total("shared.in_l1=true l1.size=4KiB l1.carveout=3KiB l1.pooled_data=true l1.banks=4").load_hits;
  };
  EXPECT_EQ(hits_of_second_round(1), 4);
  EXPECT_LE(hits_of_second_round(4), 2);
}

TEST(L1, StoresInQuickSuccessionLeaveAsOne) {
  Script script;
  script.then(kStore, 0).then(kStore, 4);
  EXPECT_EQ(script.total("l1.merge_entries=0").l2_write_sectors, 2);
  EXPECT_EQ(script.total("l1.merge_entries=4 l1.merge_window=100").l2_write_sectors, 1);
}

TEST(L1, ALoadOfTheLineKeepsTwoStoresApart) {
  const auto sectors_written = [](Address loaded) {
    Script script;
    script.add(kStore, {.mask = 1}).add(kLoad, {.mask = 1, .base = loaded}).add(kStore, {.mask = 1, .base = 4});
    return script.total("l1.merge_entries=4 l1.merge_window=100").l2_write_sectors;
  };
  EXPECT_EQ(sectors_written(128), 1);
  EXPECT_EQ(sectors_written(0), 2);
}

TEST(L1, AStoreToALineThatIsLeavingDropsTheRestOfIt) {
  Script script;
  script.then(kSectorStore, 0).then(kSectorStore, 128).then(kSectorStore, 32).loads({0, 32});
  EXPECT_EQ(script.total("l1.merge_entries=1 l1.merge_window=100 l1.leaving_entries=0").load_hits, 2);
  const Counters busy = script.total("l1.merge_entries=1 l1.merge_window=100 l1.leaving_entries=1");
  EXPECT_EQ(busy.store_hits, 0);
  EXPECT_EQ(busy.load_hits, 1);
}

TEST(L1, EachReadInFlightNeedsALineOfThePool) {
  Script script;
  for (Address line = 0; line < 64; ++line)
    script.add(with(kLoad, CacheLevel::L2Only), {.mask = 1, .base = line * 128});
  const auto cycles_with = [&](const std::string& carveout) {
    return script.run("shared.in_l1=true l1.size=16KiB l1.pooled_data=true l1.outstanding=64 l1.carveout=" + carveout)
        .cycles;
  };
  EXPECT_GT(cycles_with("15KiB"), 4 * cycles_with("0"));
}

TEST(L1, AWarpsLocalWordsLieTogetherUpToTheFrame) {
  // The two sets hold both words only if no other warp's word lies between them.
  const auto hits = [](const std::string& frame) {
    const Site local = {.kind = Kind::Load, .space = Space::Local, .width = 4};
    Script script(2);
    for (const Address offset : {0, 4, 0, 4}) script.then(local, offset);
    return script.total("l1.size=256 l1.ways=1 l1.set_index=modulo l1.local_frame=" + frame).local_load_hits;
  };
  EXPECT_EQ(hits("4"), 0);
  EXPECT_EQ(hits("8"), 2);
}

TEST(L1, TheProfilerSeesFirstLocalStoresHitAsOftenAsTheLoadsDo) {
  Site local = {.kind = Kind::Store, .space = Space::Local, .width = 4};
  Script script;
  script.then(local, 0).then(local, 4);
  local.kind = Kind::Load;
  const KernelResult result = script.then(local, 0).then(local, 8).run("l1.local_write_policy=through");
  EXPECT_EQ(result.total.local_store_hits, 0);
  EXPECT_EQ(ncu_metrics(result).at("l1tex__t_sectors_pipe_lsu_mem_local_op_st_lookup_hit.sum"), 1);
}

TEST(L1, CacheOperatorsOverruleTheDefault) {
  const auto hits = [](CacheLevel level, const char* settings) {
    return Script().then(with(kLoad, level), 0).then(with(kLoad, level), 0).total(settings).load_hits;
  };
  EXPECT_EQ(hits(CacheLevel::Default, "l1.caches_loads=true"), 1);
  EXPECT_EQ(hits(CacheLevel::L2Only, "l1.caches_loads=true"), 0);
  EXPECT_EQ(hits(CacheLevel::Volatile, "l1.caches_loads=true"), 0);
  EXPECT_EQ(hits(CacheLevel::Default, "l1.caches_loads=false"), 0);
  EXPECT_EQ(hits(CacheLevel::AllLevels, "l1.caches_loads=false"), 1);
  EXPECT_EQ(hits(CacheLevel::ReadOnly, "l1.caches_loads=false"), 1);
}

TEST(L1, ASeparateReadOnlyCacheSharesNothingWithIt) {
  Script script;
  script.then(kLoad, 0).then(with(kLoad, CacheLevel::ReadOnly), 0).then(with(kLoad, CacheLevel::ReadOnly), 0);
  EXPECT_EQ(script.total("readonly.size=0").load_hits, 2);
  EXPECT_EQ(script.total("readonly.size=4KiB").load_hits, 1);
}

TEST(L1, AnAtomicMakesItsCopyStale) {
  const Site atomic = {.kind = Kind::Atomic, .space = Space::Global, .width = 4};
  EXPECT_EQ(Script().then(kLoad, 0).then(atomic, 0).then(kLoad, 0).total().load_hits, 0);
}

TEST(L1, APrefetchTurnsALaterMissIntoAHit) {
  const Site prefetch = {.kind = Kind::Prefetch, .space = Space::Global, .width = 4};
  const Counters near = Script().then(prefetch, 0).then(kLoad, 64).total();
  EXPECT_EQ(near.load_hits, 1);
  EXPECT_EQ(near.l1_prefetch_sectors, 4);
  EXPECT_EQ(near.l1_prefetch_useful, 1);

  const Counters far = Script().then(with(prefetch, CacheLevel::L2Only), 0).then(kLoad, 64).total();
  EXPECT_EQ(far.load_hits, 0);
  EXPECT_EQ(far.l2_read_hits, 1);
  EXPECT_EQ(far.l2_prefetch_useful, 1);
  EXPECT_EQ(Script().then(prefetch, 0).then(kLoad, 64).total("l1.takes_prefetches=false"), far);
}

TEST(L1, OnlyTheStridePrefetcherFollowsLongSteps) {
  const char* walk = R"(float a[65536];
    kernel walk<<<1, 1>>> { float sum = 0; for (int k = 0; k < 20; k++) sum += a[k * 160]; })";
  EXPECT_EQ(run_plain(walk, "l1.prefetcher=next_line").total.load_hits, 0);
  EXPECT_EQ(run_plain(walk, "l1.prefetcher=stride").total.load_hits, 17);
  EXPECT_EQ(Script().loads({0, 128, 256, 384}).total("l1.prefetcher=next_line").load_hits, 3);
}

TEST(L1, IsEmptiedBetweenKernelsButL2IsNot) {
  const char* twice = R"(float a[32];
    kernel first<<<1, 32>>> { float x = a[threadIdx.x]; }
    kernel second<<<1, 32>>> { float x = a[threadIdx.x]; })";
  const Counters warm = run_plain(twice).total;
  EXPECT_EQ(warm.load_hits, 0);
  EXPECT_EQ(warm.l2_read_hits, 4);
  EXPECT_EQ(run_pattern(twice, plain_gpu(), {}, {.cold = true}).kernels[1].total.l2_read_hits, 0);
}

TEST(L1, SwitchedOffItPassesEverythingOnAndPerfectNothing) {
  Script script;
  script.loads({0, 0, 0});
  EXPECT_EQ(script.total("l1.enabled=false").l2_read_sectors, 3);
  EXPECT_EQ(script.total("l1.size=0").l2_read_sectors, 3);
  EXPECT_EQ(script.total("l1.perfect=true").l2_read_sectors, 0);
}

TEST(L1, LocalWordsOfAWarpLieSideBySideAndAreReadBackFromIt) {
  const Site store = {.kind = Kind::Store, .space = Space::Local, .width = 4};
  const Site load = {.kind = Kind::Load, .space = Space::Local, .width = 4};
  const Record same_word = {.mask = first_lanes(32), .base = 40};
  const Counters total = Script().add(store, same_word).add(load, same_word).total("l1.local_write_policy=back");
  EXPECT_EQ(total.local_load_sectors, 4);
  EXPECT_EQ(total.local_load_hits, 4);
  EXPECT_EQ(total.l2_read_sectors, 0);
  EXPECT_EQ(Script().add(load, {.mask = first_lanes(32), .stride = 4}).total().local_load_sectors, 32);
}

TEST(Replacement, AHitSavesALineUnderLruButNotUnderFifo) {
  Script script;
  script.loads({0, 128, 0, 256, 0});
  for (const char* policy : {"lru", "plru", "srrip"}) {
    EXPECT_EQ(script.total(kTwoLines + std::string("l1.replacement=") + policy).load_hits, 2) << policy;
  }
  EXPECT_EQ(script.total(kTwoLines + std::string("l1.replacement=fifo")).load_hits, 1);
}

TEST(Replacement, SrripKeepsALineInUseThroughAScan) {
  Script script;
  script.loads({0, 0, 128, 256, 384, 0});
  EXPECT_EQ(script.total(kTwoLines + std::string("l1.replacement=lru")).load_hits, 1);
  EXPECT_EQ(script.total(kTwoLines + std::string("l1.replacement=srrip")).load_hits, 2);
}

TEST(Replacement, RandomSavesPartOfALoopThatThrashesLru) {
  Script script;
  for (int round = 0; round < 100; ++round) script.loads({0, 128, 256});
  const std::string random = kTwoLines + std::string("l1.replacement=random");
  EXPECT_EQ(script.total(kTwoLines).load_hits, 0);
  EXPECT_NEAR(script.total(random).load_hits, 100, 30);
  EXPECT_EQ(script.total(random), script.total(random));
}

TEST(Replacement, HintsChooseTheVictim) {
  const auto hits = [](Priority first, Priority second) {
    return Script()
        .then(with(kLoad, first), 0)
        .then(with(kLoad, second), 128)
        .loads({256, 0})
        .total(kTwoLines)
        .load_hits;
  };
  EXPECT_EQ(hits(Priority::Normal, Priority::Normal), 0);
  EXPECT_EQ(hits(Priority::Normal, Priority::EvictFirst), 1);
  EXPECT_EQ(hits(Priority::EvictLast, Priority::Normal), 1);
  EXPECT_EQ(hits(Priority::Normal, Priority::NoAllocate), 1);
}

}  // namespace
}  // namespace warpline::test
