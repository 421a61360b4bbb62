#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/base/hash.h"
#include "sim/report/json_report.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

// Blocks and warps of different lengths, with listed addresses, barriers, atomics, local memory and two kernels.
constexpr const char* kUneven = R"(
const int LAST = 65535;
float table[65536], out[300 * 128 * 3];
int bins[512];
kernel uneven<<<300, 128>>> {
  int t = blockIdx.x * 128 + threadIdx.x;
  float own[4];
  own[t % 4] = table[hash(t / 8) % 65536];
  for (int r = 0; r < (blockIdx.x % 16 == 0 ? 30 + threadIdx.x / 32 : 1); r++) own[0] += table[(t + r * 1640) % LAST];
  __syncthreads();
  out[t * 3] = own[t / 32 % 4];
  if (t % 16 == 0) atomicAdd(&bins[hash(t) % 512], 1);
}
kernel again<<<100, 128>>> { table[blockIdx.x * 128 + threadIdx.x] = out[blockIdx.x * 128 + threadIdx.x]; })";

// Depends on every event, and on their order.
struct Digest : Observer {
  template <typename... Numbers>
  void add(Numbers... numbers) {
    ((value = scramble(value + std::hash<Numbers>()(numbers)) + 1), ...);
  }
  void add(const LookupEvent& event) { add(event.line, event.missing, event.cache, event.bank, event.cycle); }
  void request(const RequestEvent& event) override { add(event.done, event.sm, event.block, event.record.site); }
  void l1_lookup(const LookupEvent& event) override { add(event); }
  void l2_lookup(const LookupEvent& event) override { add(event); }
  void level_lookup(std::uint32_t /*level*/, const LookupEvent& event) override { add(event); }
  void transaction(const TransactionEvent& event) override { add(event.done, event.waits[3], event.served_by); }
  void dram(const DramEvent& event) override { add(event.cycle, event.channel); }

  std::uint64_t value = 0;
};

TEST(Threads, GiveTheSameResultsAndEventsInAnyNumber) {
  for (const Config& config :
       {changed(load_config("h100"), "sm.count=12 l2.size=1MiB"),
        changed(load_config("mi300x"), "sm.count=16 l2.size=4MiB level.l3.size=1MiB"),
        changed(load_config("v100"),
                "sm.count=5 sm.placement=neighbours l1.outstanding=4 l2.prefetcher=next_line l1.replacement=random")}) {
    Digest alone;
    const Json expected = run_json(run_pattern(kUneven, config, {}, {.observers = {&alone}}));
    Digest shared;
    EXPECT_EQ(run_json(run_pattern(kUneven, config, {}, {.observers = {&shared}, .jobs = 3})), expected) << config.name;
    EXPECT_EQ(shared.value, alone.value) << config.name;
    EXPECT_NE(alone.value, 0);
    EXPECT_EQ(run_json(run_pattern(kUneven, config, {}, {.jobs = 2})), expected) << config.name;
  }
}

TEST(Threads, MeetTheSameFaultFirst) {
  const auto fault = [](unsigned jobs) {
    return error_of([&] { run_pattern(kUneven, plain_gpu("sm.count=8"), {{"LAST", "90000"}}, {.jobs = jobs}); });
  };
  EXPECT_THAT(fault(1), testing::HasSubstr("out of bounds"));
  EXPECT_EQ(fault(3), fault(1));
}

}  // namespace
}  // namespace warpline::test
