// An SM's constant cache and its translations.
#include <gtest/gtest.h>

#include "tests/model/script.h"

namespace warpline::test {
namespace {

const Site kConstantLoad = {.kind = Kind::Load, .space = Space::Constant, .width = 4};

// Ten rounds through a table, each load with 32 lanes that lie `stride` apart.
KernelResult read_constants(Bytes table, std::int32_t stride) {
  Script script;
  for (Address at = 0; at < 10 * table; at += 32 * Address{64})
    script.add(kConstantLoad, {.mask = 0xffffffff, .base = at % table, .stride = stride});
  return script.run();
}

TEST(ConstantCache, ServesEachDistinctAddressInTurn) {
  EXPECT_EQ(read_constants(2 * kKiB, 0).total.constant_addresses, 10);
  const Counters apart = read_constants(2 * kKiB, 4).total;
  EXPECT_EQ(apart.constant_addresses, 320);
  EXPECT_EQ(apart.constant_misses, 2);
  const auto alone = [](LaneMask lanes) {
    return Script().add(kConstantLoad, {.mask = lanes, .stride = 4}).run().cycles;
  };
  EXPECT_EQ(alone(0xff) - alone(1), 7 * 11);
}

TEST(ConstantCache, ALargerTableMissesAndIsSlower) {
  EXPECT_EQ(read_constants(2 * kKiB, 64).total.constant_misses, 32);
  const KernelResult large = read_constants(16 * kKiB, 64);
  EXPECT_EQ(large.total.constant_misses, large.total.constant_addresses);
  EXPECT_NEAR(large.cycles, 80 * 32 * (2 + 7), 200);
  EXPECT_EQ(describe_limit(large), "loads from constant memory");
  EXPECT_EQ(large.total.l2_sectors(), 0);
}

TEST(Translations, CostTimeOnlyOnceThePagesOutnumberThem) {
  const auto cycles_over = [](Address pages, const char* settings) {
    Script script;
    for (Address load = 0; load < 1000; ++load)
      script.add(with(kLoad, CacheLevel::L2Only), {.mask = 1, .base = load % pages * (16 * kMiB + 128)});
    return script.run(settings).cycles;
  };
  EXPECT_EQ(cycles_over(4, "tlb.entries=4 tlb.miss_interval=20"), cycles_over(4, "tlb.entries=0"));
  EXPECT_NEAR(cycles_over(5, "tlb.entries=4 tlb.miss_interval=20"), 1000 * 21, 500);
}

}  // namespace
}  // namespace warpline::test
