#include <random>
#include <thread>

#include "sim/stream/memory_kernel.h"
#include "sim/trace/sector_census.h"
#include "sim/trace/store/kernel_builder.h"
#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

Record random_record(std::mt19937_64& random, std::vector<Address>& addresses) {
  Record record{.mask = random() % 2 == 0 ? first_lanes(64) : random() | 1,
                .site = static_cast<std::uint32_t>(random() % 2),
                .before = static_cast<std::uint32_t>(random()),
                .after = static_cast<std::uint32_t>(random() % 2),
                .wait_memory = static_cast<std::uint8_t>(random() % 2 * 255),
                .continues = random() % 2 == 0};
  const Address base = random();
  const std::uint64_t shape = random() % 8;
  addresses.clear();
  for_each_lane(record.mask, [&](unsigned lane) {
    addresses.push_back(shape == 0 ? random() : shape == 1 ? base + lane / 8 * 4096 + lane % 8 * 4 : base - lane * 8);
  });
  return record;
}

// Warps of very different lengths, some blocks missing, in random order and through budgets that they far exceed.
std::pair<KernelPtr, KernelPtr> stored_and_plain_kernels() {
  const Launch launch{.grid = {40}, .block = {192}, .warp_size = 64};
  FrameStore store(20 * kKiB);
  KernelBuilder stored(store, 64 * kKiB);
  auto plain = std::make_shared<MemoryKernel>(launch);
  for (const Kind kind : {Kind::Load, Kind::Store}) {
    stored.add_site({.kind = kind, .space = Space::Global, .width = 4});
    plain->add_site({.kind = kind, .space = Space::Global, .width = 4});
  }
  std::mt19937_64 random(1);
  std::vector<Address> addresses;
  for (int i = 0; i < 4000; ++i) {
    const std::uint64_t block = random() % 2 == 0 ? 7 : (random() % 40) | 2;
    const std::uint32_t warp = random() % 3;
    const Record record = random_record(random, addresses);
    stored.add(warp_key(block, warp), record, addresses);
    plain->add(block, warp, record, addresses);
  }
  EXPECT_NE(store.file(), nullptr);
  return {stored.finish(launch), plain};
}

TEST(Store, MixedWarpsComeBackInTheirOwnOrderToEveryThread) {
  const auto kernels = stored_and_plain_kernels();
  EXPECT_EQ(kernels.first->block_count(), 20);
  std::string other;
  std::thread reader([&] { other = describe({kernels.first}); });
  const std::string expected = describe({kernels.second});
  EXPECT_TRUE(describe({kernels.first}) == expected);
  reader.join();
  EXPECT_TRUE(other == expected);
}

TEST(Store, ACursorCanLeaveABlockInTheMiddle) {
  const KernelPtr kernel = stored_and_plain_kernels().first;
  const auto cursor = kernel->cursor();
  Chunk first;
  Chunk again;
  cursor->start(3);
  ASSERT_TRUE(cursor->next(1, first));
  cursor->start(19);
  ASSERT_TRUE(cursor->next(1, again));
  cursor->start(3);
  ASSERT_TRUE(cursor->next(1, again));
  EXPECT_EQ(again.records, first.records);
}

TEST(SectorCensus, IsExactUntilItMustSample) {
  SectorCensus exact;
  SectorCensus sampled(200);
  for (std::uint64_t i = 0; i < 20000; ++i) {
    exact.add(i % 10000 * 1024);
    sampled.add(i % 10000 * 1024);
  }
  EXPECT_EQ(exact.bytes(), 320000);
  EXPECT_TRUE(exact.exact());
  EXPECT_NEAR(sampled.bytes(), 320000, 16000);
  EXPECT_FALSE(sampled.exact());
}

}  // namespace
}  // namespace warpline::test
