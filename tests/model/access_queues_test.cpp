#include "sim/model/sm/access_queues.h"

#include <gmock/gmock.h>

#include "tests/model/script.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;

std::vector<std::uint32_t> order_of_accesses(AccessQueues& queues) {
  std::vector<std::uint32_t> warps;
  while (!queues.empty()) {
    const AccessQueues::Turn turn = queues.next_turn();
    warps.push_back(turn.warp);
    queues.end_turn(turn.has_more);
  }
  return warps;
}

TEST(AccessQueues, ThePipelineTakesFromEachInTurn) {
  AccessQueues queues;
  queues.restart(4, 2, 0);
  for (std::uint32_t warp = 0; warp < 3; ++warp) queues.push(warp, warp, 0, 2);
  EXPECT_THAT(order_of_accesses(queues), ElementsAre(1, 0, 1, 0, 2, 2));
}

TEST(AccessQueues, OnlyAFullOnePrefersTheOldestBlock) {
  const auto order_with = [](std::uint32_t room) {
    AccessQueues queues;
    queues.restart(4, 1, room);
    for (std::uint32_t warp = 0; warp < 4; ++warp) queues.push(warp, 0, 9 - warp, 1);
    return order_of_accesses(queues);
  };
  EXPECT_THAT(order_with(4), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(order_with(2), ElementsAre(0, 1, 3, 2));
}

// Eight warps each store twice to a line of their own. The two merge only if no other store comes between them.
std::uint64_t sectors_written(bool is_loop, const std::string& burst, unsigned earlier_records = 0) {
  MemoryKernel kernel({.name = "pairs", .block = {256}});
  const std::uint32_t first = kernel.add_site(kStore), second = is_loop ? first : kernel.add_site(kStore);
  const std::uint32_t nothing = kernel.add_site({.kind = Kind::CommitCopies});
  for (std::uint32_t warp = 0; warp < 8; ++warp) {
    for (unsigned record = 0; record < earlier_records; ++record) kernel.add(0, warp, {.site = nothing});
    for (const std::uint32_t site : {first, second})
      kernel.add(0, warp, {.mask = 1, .base = Address{warp} * 128, .site = site});
  }
  const Config config = plain_gpu("l1.request_interval=50 l1.merge_entries=1 l1.merge_window=1000 sm.burst=" + burst);
  return Simulator(config).run(kernel).total.l2_write_sectors;
}

TEST(AccessQueues, AWarpsIndependentAccessesStandTogether) {
  // The first warp finds the pipeline free, so its second store is the only one to queue behind other warps'.
  EXPECT_EQ(sectors_written(false, "4"), 9);
  EXPECT_EQ(sectors_written(false, "1"), 16);
}

TEST(AccessQueues, TheEndOfAChunkDoesNotEndABurst) {
  for (unsigned earlier = Chunk::kFullRecords - 2; earlier <= Chunk::kFullRecords; ++earlier)
    EXPECT_EQ(sectors_written(false, "4", earlier), 9) << earlier;
}

TEST(AccessQueues, AnInstructionOfALoopIsInTheQueueOnlyOnce) { EXPECT_EQ(sectors_written(true, "4"), 16); }

}  // namespace
}  // namespace warpline::test
