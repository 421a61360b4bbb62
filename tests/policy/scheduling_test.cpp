#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "sim/config/config_json.h"
#include "sim/model/sm/warp_limit.h"
#include "sim/model/sm/warp_picker.h"
#include "tests/policy/streams.h"
#include "tests/support/tables.h"

namespace warpline::test {
namespace {

// Walks over all its warps for each choice, as the hardware's logic is drawn.
struct NaiveScheduler {
  std::optional<std::uint32_t> choose(const std::vector<bool>& ready, const std::vector<std::uint64_t>& births) {
    std::optional<std::uint32_t> chosen;
    for (std::size_t step = 0; step < ready.size(); ++step) {
      const std::uint32_t warp = ((last ? *last + 1 : 0) + step) % ready.size();
      if (warp % count != number || !ready[warp]) continue;
      if (!chosen || (is_greedy && births[warp] < births[*chosen])) chosen = warp;
    }
    if (is_greedy && last && ready[*last]) chosen = last;
    if (chosen) last = chosen;
    return chosen;
  }

  bool is_greedy;
  std::uint32_t number;
  std::uint32_t count;
  std::optional<std::uint32_t> last;
};

TEST(WarpPicker, ChoosesAsNaiveSchedulersDo) {
  constexpr std::uint32_t kWarps = 22;
  std::mt19937 random(1);
  std::vector<std::uint64_t> births(kWarps);
  std::iota(births.begin(), births.end(), 0);
  std::shuffle(births.begin(), births.end(), random);
  for (const WarpScheduling rule : {WarpScheduling::LooseRoundRobin, WarpScheduling::GreedyThenOldest}) {
    for (const std::uint32_t count : {1U, 4U}) {
      WarpPicker picker(rule, count);
      std::vector<NaiveScheduler> naive;
      for (std::uint32_t number = 0; number < count; ++number)
        naive.push_back({rule == WarpScheduling::GreedyThenOldest, number, count, std::nullopt});
      std::vector<bool> ready(kWarps);
      for (std::uint32_t step = 0, turn = 0; step < 5000; ++step) {
        if (const std::uint32_t warp = random() % kWarps; !ready[warp]) {
          ready[warp] = true;
          picker.push(warp, warp % count, births[warp]);
        }
        ASSERT_EQ(picker.empty(), std::ranges::count(ready, true) == 0);
        if (random() % 2 == 0) continue;
        std::optional<std::uint32_t> expected;
        while (!expected) expected = naive[turn++ % count].choose(ready, births);
        ASSERT_EQ(picker.pop(), *expected) << step;
        ready[*expected] = false;
      }
    }
  }
}

TEST(WarpLimit, HoldsBackAWarpWhileEnoughOlderOnesCanRun) {
  constexpr std::uint32_t kMost = 3;
  std::mt19937 random(2);
  WarpLimit limit(kMost);
  std::set<std::uint32_t> runnable;
  std::set<std::uint32_t> held;
  const auto has_turn = [&](std::uint32_t warp) {
    return std::distance(runnable.begin(), runnable.find(warp)) < kMost;
  };
  for (int step = 0; step < 5000; ++step) {
    const std::uint32_t warp = random() % 10;
    if (held.contains(warp)) continue;
    if (runnable.insert(warp).second) {
      limit.enter(warp, warp);
    } else if (random() % 2 == 0) {
      ASSERT_EQ(limit.holds_back(warp), !has_turn(warp));
      if (!has_turn(warp)) held.insert(warp);
    } else {
      runnable.erase(warp);
      const auto due = std::ranges::find_if(held, has_turn);
      ASSERT_EQ(limit.leave(warp), due == held.end() ? std::nullopt : std::optional(*due));
      if (due != held.end()) held.erase(due);
    }
  }
}

struct OrderWatcher : Observer {
  void request(const RequestEvent& event) override { order += static_cast<char>('0' + event.warp); }

  std::string order;
};

// Four warps of one scheduler each store to 32 lines four times, so that all are ready long before L1 is.
std::string order_of_stores(const std::string& settings) {
  MemoryKernel kernel({.name = "stores", .block = {128}});
  const std::uint32_t site = kernel.add_site({.kind = Kind::Store, .space = Space::Global, .width = 4});
  for (std::uint32_t store = 0; store < 16; ++store)
    kernel.add(0, store / 4, {.mask = 0xffffffff, .base = store * 32 * kLine, .stride = kLine, .site = site});
  OrderWatcher watcher;
  Simulator simulator(plain_gpu("sm.schedulers=1 sm.warp_interval=0 l1.lines_per_cycle=1 " + settings));
  simulator.watch(watcher);
  simulator.run(kernel);
  return watcher.order;
}

TEST(WarpScheduling, DecidesTheOrderOfAccesses) {
  EXPECT_EQ(order_of_stores("sm.scheduler=lrr"), "0123012301230123");
  EXPECT_EQ(order_of_stores("sm.scheduler=gto"), "0000111122223333");
  EXPECT_EQ(order_of_stores("sm.scheduler=lrr sm.active_warps=2"), "0101010123232323");
  EXPECT_EQ(order_of_stores("sm.active_warps=1"), "0000111122223333");
}

// Each warp loops over its own 32 lines, and L1 holds those of eight.
constexpr const char* kThrashing = R"(
  float a[1 << 20];
  kernel k<<<4, 256>>> {
    float sum = 0;
    for (int k = 0; k < 32; k++) sum += a[(blockIdx.x * 256 + threadIdx.x) * 32 + k % 8];
  })";

TEST(WarpScheduling, FewerWarpsAtATimeKeepTheirLinesInL1) {
  const auto hit_rate = [](const char* settings) {
    const Counters total = run_plain(kThrashing, settings).total;
    return static_cast<double>(total.load_hits) / static_cast<double>(total.load_sectors);
  };
  EXPECT_LT(hit_rate("sm.scheduler=lrr"), 0.3);
  EXPECT_GT(hit_rate("sm.scheduler=gto"), hit_rate("sm.scheduler=lrr") + 0.2);
  EXPECT_GT(hit_rate("sm.scheduler=lrr sm.active_warps=4"), 0.95);
}

TEST(WarpScheduling, GreedyThenOldestEndsALongRunOfArithmeticWarpByWarp) {
  const auto spread_of_ends = [](const std::string& scheduler) {
    struct : Observer {
      void request(const RequestEvent& event) override { starts.push_back(event.start); }
      std::vector<double> starts;
    } watcher;
    MemoryKernel kernel({.name = "sums", .block = {128}});
    const std::uint32_t site = kernel.add_site(
        {.kind = Kind::Store, .space = Space::Global, .width = 4, .mixes = {{.before = 9999, .cycles_before = 10000}}});
    for (std::uint32_t warp = 0; warp < 4; ++warp)
      kernel.add(0, warp, {.mask = 1, .site = site, .before = 9999, .mix = 1});
    Simulator simulator(plain_gpu("sm.schedulers=1 sm.scheduler=" + scheduler));
    simulator.watch(watcher);
    simulator.run(kernel);
    return watcher.starts.back() / watcher.starts.front();
  };
  EXPECT_LT(spread_of_ends("lrr"), 1.05);
  EXPECT_GT(spread_of_ends("gto"), 3);
}

TEST(WarpScheduling, EveryWarpGetsThroughItsBarriersUnderAnyLimit) {
  constexpr const char* kBarriers = R"(
    float a[1 << 16];
    kernel k<<<12, 192>>> {
      __shared__ float tile[192];
      for (int k = 0; k < 3; k++) {
        tile[threadIdx.x] = a[blockIdx.x * 1024 + k * 192 + threadIdx.x];
        __syncthreads();
        a[32768 + blockIdx.x * 192 + threadIdx.x] = tile[191 - threadIdx.x];
        __syncthreads();
      }
    })";
  const KernelPtr pipeline = kernel_of_rows(pipeline_rows(3, 5, 2));
  const auto work_done = [&](const std::string& settings) {
    const std::string gpu = "sm.count=2 sm.max_blocks=4 " + settings;
    const KernelResult barriers = run_plain(kBarriers, gpu);
    const KernelResult clusters = Simulator(plain_gpu(gpu)).run(*pipeline);
    return std::tuple(barriers.total.instructions, barriers.notes, clusters.total.instructions, clusters.notes);
  };
  const auto expected = work_done("");
  for (const char* scheduler : {"first_come", "lrr", "gto"}) {
    for (const int limit : {0, 1, 2, 7})
      EXPECT_EQ(work_done(fmt::format("sm.scheduler={} sm.active_warps={}", scheduler, limit)), expected);
  }
}

TEST(WarpScheduling, ALimitThatIsNeverReachedChangesNothing) {
  EXPECT_EQ(run_plain(kThrashing, "sm.active_warps=32").total, run_plain(kThrashing).total);
}

TEST(WarpScheduling, ItsKeysEnterTheIdOfAResultOnlyWhenTheyAreSet) {
  const Json plain = config_identity_json(plain_gpu())["sm"];
  EXPECT_FALSE(plain.contains("scheduler") || plain.contains("active_warps"));
  EXPECT_EQ(config_identity_json(plain_gpu("sm.scheduler=gto sm.active_warps=4")),
            config_json(plain_gpu("sm.scheduler=gto sm.active_warps=4")));
}

}  // namespace
}  // namespace warpline::test
