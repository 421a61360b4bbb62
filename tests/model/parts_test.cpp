// Each part of the memory side, between fake neighbours.
#include <gmock/gmock.h>

#include "sim/model/slice/memory_side.h"
#include "tests/model/script.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Takes 500 cycles, and remembers what it was asked.
struct FakeLevel : MemoryLevel {
  Ticks serve(const LineRequest& request, Trip& trip) override {
    asked.emplace_back(request.kind, request.line, request.sectors);
    return trip.at + 500 * kCycle;
  }
  void restart() override {}

  std::vector<std::tuple<AccessKind, std::uint64_t, SectorMask>> asked;
};

class Parts : public testing::Test {
 protected:
  Parts() {
    ledger_.open(sites_);
    books_.tally.open(ledger_);
    account_ = books_.tally.account(0, 0).id;
  }

  // Returns the cycle of the reply.
  double ask(MemoryLevel& level, double cycle, LineRequest request) {
    request.from.account = account_;
    return cycles(level.serve(request, trip_from(cycle)));
  }
  Trip& trip_from(double cycle) {
    waits_ = {};
    return trip_ = {ticks(cycle), ticks(cycle), &waits_};
  }
  double read(MemoryLevel& level, double cycle, std::uint64_t line) {
    return ask(level, cycle, {.line = line, .sectors = 1});
  }
  double write(MemoryLevel& level, double cycle, std::uint64_t line) {
    return ask(level, cycle, {.line = line, .sectors = 15, .whole = 15, .kind = AccessKind::Write});
  }
  double queued(Limit limit) const { return cycles(waits_[static_cast<std::size_t>(limit)]); }

  // A sector takes the bus one cycle.
  Dram dram(const std::string& settings) {
    Dram made(plain_gpu("gpu.clock_mhz=1000 dram.channel_bandwidth=32 " + settings), 0, books_);
    made.restart();
    return made;
  }

  Cache& cache(const std::string& settings) {
    const Config config = plain_gpu(settings);
    plan_ = l2_plan(config);
    cache_ = std::make_unique<Cache>(Cache::Setting{plan_, CacheMap(config), 0, 0, 1, books_, arena_}, Route{&below_});
    return *cache_;
  }

  std::array<Site, 1> sites_ = {kLoad};
  Ledger ledger_;
  Books books_;
  Arena arena_;
  FakeLevel below_;
  Waits waits_{};
  Trip trip_;
  std::uint32_t account_ = 0;
  CachePlan plan_;
  std::unique_ptr<Cache> cache_;
};

TEST_F(Parts, DramPausesForRefreshAsOftenAsItsEfficiencySays) {
  Dram channel = dram("dram.efficiency=0.9 dram.refresh_ns=100");
  EXPECT_NEAR(read(channel, 1030, 0), 1100 + 500, 0.1);
  EXPECT_NEAR(read(channel, 1500, 0), 1500 + 500, 0.1);
  EXPECT_NEAR(read(channel, 2090, 0), 2100 + 500, 0.1);
}

TEST_F(Parts, DramDrainsWritesInBatchesThatHoldUpReads) {
  Dram channel = dram("dram.write_batch=256 dram.turnaround_ns=20");
  write(channel, 0, 0);
  EXPECT_EQ(read(channel, 0, 1), 500);
  write(channel, 100, 2);
  EXPECT_EQ(read(channel, 100, 1), 100 + 8 + 20 + 500);
}

TEST_F(Parts, AWriteWaitsOnlyPastTheWriteBufferWhateverTheLatencies) {
  for (const char* latencies : {"dram.latency=500", "dram.latency=900 l2.latency=20"}) {
    Dram channel = dram(std::string("dram.write_buffer=256 ") + latencies);
    std::vector<double> waits;
    for (std::uint64_t line = 0; line < 4; ++line) {
      write(channel, 1000, line);
      waits.push_back(queued(Limit::Dram));
    }
    EXPECT_THAT(waits, ElementsAre(0, 0, 4, 8));
  }
}

TEST_F(Parts, DramOpensRowsAtALimitedRateAndMovesWholeBursts) {
  Dram channel = dram("dram.activate_ns=30 dram.burst=64");
  EXPECT_EQ(read(channel, 0, 0), 500);
  EXPECT_EQ(read(channel, 0, 1), 502);
  EXPECT_EQ(read(channel, 0, 4), 530);
}

TEST_F(Parts, DramsLatencyVariesWithinItsSpreadAndWithReordering) {
  for (const auto& [settings, backlog, reach] : {std::tuple("dram.latency_spread=50", 0, 50),
                                                 std::tuple("dram.reordering=0.5 dram.activate_ns=200", 200, 100)}) {
    Dram channel = dram(settings);
    std::vector<double> latencies;
    for (std::uint64_t turn = 0; turn < 200; ++turn) {
      const auto now = static_cast<double>(turn * 1000);
      if (backlog > 0) read(channel, now, turn * 8);
      latencies.push_back(read(channel, now, turn * 8 + 4) - now - backlog);
    }
    EXPECT_NEAR(std::ranges::min(latencies), 500 - reach, 5);
    EXPECT_NEAR(std::ranges::max(latencies), 500 + reach, 5);
  }
}

TEST_F(Parts, TheMergerSharesAReadUpToItsLimitAndWindow) {
  ReadMerger merger({.merge_entries = 8, .merge_limit = 2, .merge_window = 50}, 1, 1, 500 * kCycle, arena_);
  const auto read_from = [&](std::uint16_t sm, double cycle) {
    const LineRequest request = {.from = {.sm = sm}, .line = 7, .sectors = 1};
    merger.read(request, trip_from(cycle), [&] { return below_.serve(request, trip_); });
  };
  read_from(0, 0);
  read_from(1, 1);
  EXPECT_EQ(below_.asked.size(), 1);
  read_from(2, 2);  // past the limit
  read_from(2, 3);  // an SM can join its own read
  EXPECT_EQ(below_.asked.size(), 2);
  read_from(3, 60);
  read_from(4, 111);  // too late
  EXPECT_EQ(below_.asked.size(), 4);
}

TEST_F(Parts, AReadOfOtherSectorsByAnyClusterEndsTheSharingOfALine) {
  ReadMerger merger({.merge_entries = 8, .merge_limit = 4, .merge_window = 50}, 2, 1, 500 * kCycle, arena_);
  const auto reaches_l2 = [&](std::uint16_t sm, std::uint16_t cluster, SectorMask sectors) {
    const LineRequest request = {.from = {.sm = sm, .cluster = cluster}, .line = 7, .sectors = sectors};
    const std::size_t before = below_.asked.size();
    merger.read(request, trip_from(0), [&] { return below_.serve(request, trip_); });
    return below_.asked.size() > before;
  };
  EXPECT_TRUE(reaches_l2(0, 0, 0b01));
  EXPECT_TRUE(reaches_l2(10, 1, 0b01));
  EXPECT_FALSE(reaches_l2(1, 0, 0b01));
  EXPECT_FALSE(reaches_l2(11, 1, 0b01));
  EXPECT_TRUE(reaches_l2(12, 1, 0b10));
  EXPECT_TRUE(reaches_l2(13, 1, 0b10)) << "the read that closed the entry opened none";
  EXPECT_FALSE(reaches_l2(14, 1, 0b10));
  EXPECT_TRUE(reaches_l2(2, 0, 0b01));
}

TEST_F(Parts, TheFabricAddsItsLatencyAndCarriesEachDirectionApart) {
  Fabric fabric(plain_gpu("l2.far_latency=100 l2.fabric_bytes_per_cycle=32").l2, 2);
  const auto crossing_from = [&](std::uint32_t side) {
    const Ticks latency = fabric.carry(side, 4, trip_from(0));
    return cycles(latency + trip_.at);
  };
  EXPECT_THAT((std::vector{crossing_from(0), crossing_from(1), crossing_from(0)}), ElementsAre(100, 100, 108));
}

TEST_F(Parts, ACacheFetchesOnceAndAHitWaitsForThatFill) {
  Cache& l2 = cache("l2.fetch_size=64");
  EXPECT_EQ(read(l2, 0, 3), 500);
  EXPECT_EQ(read(l2, 10, 3), 500);
  EXPECT_EQ(read(l2, 1000, 3), 1200);
  EXPECT_THAT(below_.asked, ElementsAre(std::tuple(AccessKind::Read, 3, 0b11)));
}

TEST_F(Parts, ACacheCleansTheOldestLinePastItsDirtyShare) {
  Cache& l2 = cache("l2.size=1KiB l2.dirty_share=0.25");
  write(l2, 0, 5);
  write(l2, 0, 6);
  EXPECT_THAT(below_.asked, IsEmpty());
  write(l2, 0, 7);
  EXPECT_THAT(below_.asked, ElementsAre(std::tuple(AccessKind::Write, 5, 15)));
}

TEST_F(Parts, ACacheThatCleansEarlyDoesSoOnAReadToo) {
  Cache& l2 = cache("l2.size=1KiB l2.dirty_share=0.25 l2.cleans_early=true");
  write(l2, 0, 5);
  write(l2, 0, 6);
  EXPECT_THAT(below_.asked, IsEmpty());
  read(l2, 0, 6);
  EXPECT_THAT(below_.asked, ElementsAre(std::tuple(AccessKind::Write, 5, 15)));
}

TEST_F(Parts, StreamingStoresPushOutNoOtherLineOfACacheThatCleansEarly) {
  Cache& l2 = cache("l2.size=1KiB l2.cleans_early=true");
  read(l2, 0, 99);
  for (std::uint64_t line = 0; line < 32; ++line)
    ask(l2, 0,
        {.from = {.priority = Priority::EvictFirst},
         .line = line,
         .sectors = 15,
         .whole = 15,
         .kind = AccessKind::Write});
  below_.asked.clear();
  read(l2, 1000, 99);
  EXPECT_THAT(below_.asked, IsEmpty());
}

TEST_F(Parts, APartlyWrittenSectorWaitsItsTurnAndIsThenCompleted) {
  Cache& l2 = cache("l2.size=1KiB l2.partial_share=0.25");
  const ByteMasks bytes = {0xf};
  for (std::uint64_t line = 0; line < 3; ++line)
    ask(l2, 0, {.line = line, .bytes = bytes.data(), .sectors = 1, .kind = AccessKind::Write});
  EXPECT_THAT(below_.asked, ElementsAre(std::tuple(AccessKind::Read, 0, 1), std::tuple(AccessKind::Write, 0, 1)));
}

TEST_F(Parts, ALineThatIsCompletedAndThenPartlyWrittenAgainWaitsAWholeTurn) {
  Cache& l2 = cache("l2.size=1KiB l2.partial_share=0.25");
  const auto store = [&](std::uint64_t line, SectorMask sector, std::uint32_t written) {
    const ByteMasks bytes = {written, written};
    ask(l2, 0, {.line = line, .bytes = bytes.data(), .sectors = sector, .kind = AccessKind::Write});
  };
  store(0, 1, 0xffff);
  store(0, 1, 0xffff0000);
  store(0, 2, 0xf);
  store(1, 1, 0xf);
  EXPECT_THAT(below_.asked, IsEmpty());
  store(2, 1, 0xf);
  EXPECT_THAT(below_.asked, ElementsAre(std::tuple(AccessKind::Read, 0, 2), std::tuple(AccessKind::Write, 0, 3)));
}

TEST_F(Parts, AtomicsOnOneSectorWaitForEachOthersResults) {
  Cache& l2 = cache("l2.perfect=true l2.atomic_interval=5 l2.atomic_latency=40");
  const auto update = [&](SectorMask sectors) {
    return ask(l2, 0, {.sectors = sectors, .kind = AccessKind::Atomic}) - 200;
  };
  EXPECT_THAT((std::vector{update(1), update(2), update(2), update(2)}), ElementsAre(0, 5, 40, 80));
}

TEST_F(Parts, AtomicsOnOtherLinesPassThoseThatWaitAndDoNotShortenTheirWait) {
  Cache& l2 = cache("l2.perfect=true l2.atomic_interval=5 l2.atomic_latency=40");
  const auto update = [&](std::uint64_t line) {
    return ask(l2, 0, {.line = line, .sectors = 1, .kind = AccessKind::Atomic}) - 200;
  };
  EXPECT_THAT((std::vector{update(0), update(0), update(0)}), ElementsAre(0, 40, 80));
  for (std::uint64_t line = 1; line <= 10; ++line) EXPECT_EQ(update(line), 10 + 5 * line);
  EXPECT_EQ(update(0), 120);
}

// The few requests of one size are compared, and the many of the other are counted.
TEST(Turns, GoByArrivalThenMailboxThenPostingInTheCyclesOfPosting) {
  for (const std::uint16_t each : {4, 40}) {
    std::array<Mailbox, 2> mailboxes;
    std::vector<std::tuple<int, std::uint32_t, std::uint32_t>> expected;
    for (std::uint32_t mailbox = 0; mailbox < mailboxes.size(); ++mailbox) {
      for (std::uint16_t cycle = 0; cycle < each; ++cycle) {
        const auto arrival = static_cast<std::uint16_t>(cycle + (cycle % 3 == 0 ? 2 : 0));
        mailboxes[mailbox].requests.add() = {.cycle = cycle, .arrival = arrival};
        expected.emplace_back(arrival, mailbox, cycle);
      }
    }
    std::ranges::sort(expected);
    Turns turns;
    turns.sort(std::array{&mailboxes.front(), &mailboxes.back()});
    ASSERT_EQ(turns.size(), expected.size());
    for (std::size_t turn = 0; turn < turns.size(); ++turn) {
      EXPECT_EQ(turns.mailbox(turn), std::get<1>(expected[turn]));
      EXPECT_EQ(turns.request(turn), std::get<2>(expected[turn]));
      EXPECT_EQ(turns.cycle(turn), turn / 2);
    }
  }
}

TEST_F(Parts, AQueuesStoreBacklogIsTheMeanWaitOfItsLastStores) {
  const Config config = plain_gpu("l2.banks=1 l2.request_interval=2 l2.write_bytes_per_cycle=64");
  MemorySide memory(config);
  ASSERT_EQ(memory.queue_count(), 1);
  memory.start_kernel(ledger_, false, {});
  const auto backlog_after = [&](std::uint64_t cycle, AccessKind kind, std::uint64_t lines) {
    Mailbox mailbox;
    for (std::uint64_t line = 0; line < lines; ++line) {
      LineRequest request{.line = line, .sectors = 15, .whole = 15, .kind = kind};
      request.from.account = account_;
      mailbox.requests.add() = {.request = request, .at = cycle * kCycle};
    }
    memory.serve(0, std::array{&mailbox}, {cycle, cycle + 100});
    return cycles(memory.store_backlogs()[0]);
  };
  // A line takes the bank four cycles, so eleven wait from 0 to 40.
  EXPECT_NEAR(backlog_after(1000, AccessKind::Write, 11), 20, 0.1);
  EXPECT_NEAR(backlog_after(2000, AccessKind::Read, 30), 20, 0.1);
  EXPECT_EQ(backlog_after(3000, AccessKind::Write, 1), 0);
}

TEST(Slicing, GivesEachSliceEveryOneOfItsSetsInTurn) {
  const Config config = changed(load_config("h100"), "l2.page_size=0");
  const CacheMap map(config);
  EXPECT_EQ(Slicing(config).count(), 8);
  std::vector<int> lines(map.sets());
  for (std::uint64_t line = 0; line < 2 * lines.size(); ++line) ++lines[map.set(line, map.home(line))];
  EXPECT_THAT(lines, testing::Each(2));
}

TEST(Port, HoldsARequestUntilOneInFlightIsBack) {
  const Record three_lines = {.mask = 7, .stride = 128};
  EXPECT_NEAR(Script().add(kLoad, three_lines).total("l1.outstanding=1").latency_cycles, 3 * 500, 3);
  EXPECT_NEAR(Script().add(kLoad, three_lines).total("l1.outstanding=2").latency_cycles, 2 * 500, 3);
}

}  // namespace
}  // namespace warpline::test
