#include <gmock/gmock.h>

#include "tests/support/events.h"
#include "tests/support/workspace.h"

// The files beside this one stand for those that users keep. Release 1.0.0 wrote version-1.*, and version-1-hopper.*
// have every field that was appended after it. Never write them again: a release that changes a format adds files of
// its own.
namespace warpline::test {
namespace {

TEST(StoredTraces, AWltOfVersion1OpensWhole) {
  const Contents stored = read_input(source_path("tests/compatibility/version-1.wlt"));
  EXPECT_EQ(stored.info.device, (Device{"Example GPU", 86, 82, 6 * kMiB, 1695, 9751, 384}));
  EXPECT_THAT(stored.info.notes, testing::ElementsAre("a note on the trace"));
  ASSERT_EQ(stored.events.size(), 9);
  ASSERT_EQ(stored.kernels.size(), 3);
  EXPECT_EQ(stored.kernels[0]->launch().mangled_name, "_Z5mixedPf");
  EXPECT_THAT(accesses_of(*stored.kernels[0]), testing::Contains("3.0 load global 1 @0x600000 0x600046 0x600043"));
  EXPECT_EQ(accesses_of(*stored.kernels[1]).back(), "5.1 exit");
  EXPECT_EQ(stored.kernels[1]->launch().carveout_percent, 25);
}

TEST(StoredTraces, TheWltAndTheTableOfVersion1HoldTheSameEvents) {
  EXPECT_EQ(describe(read_input(source_path("tests/compatibility/version-1.wlt")).events),
            describe(read_input(source_path("tests/compatibility/version-1.csv")).events));
}

class StoredHopperTrace : public testing::TestWithParam<const char*> {};

TEST_P(StoredHopperTrace, KeepsEveryAppendedField) {
  const Contents stored = read_input(source_path("tests/compatibility") / GetParam());
  const Kernel& kernel = *stored.kernels.at(0);
  EXPECT_EQ(kernel.launch().cluster, Dim3{2});
  EXPECT_EQ(kernel.launch().code_size, 1536);
  EXPECT_THAT(kernel.launch().ranges, testing::ElementsAre("layer", "product"));
  EXPECT_THAT(kernel.launch().pointers, testing::ElementsAre(Pointer{"weights", 0x100100}));
  EXPECT_EQ(kernel.sites()[0].tensor, (TensorShape{.rank = 2,
                                                   .element_bytes = 4,
                                                   .sizes = {128, 128, 1, 1, 1},
                                                   .strides = {0, 512},
                                                   .box = {32, 8, 1, 1, 1},
                                                   .is_rounded = true,
                                                   .swizzle = 128}));
  EXPECT_THAT(kernel.sites()[1].mixes,
              testing::ElementsAre(InstructionMix{20, 3, 90, 12, {1, 2, 3, 4, 5, 6, 7, 8, 9}, 2, 1}));
  std::vector<BoxPlace> boxes;
  for_each_chunk(kernel, [&](std::uint64_t, std::uint32_t, const Chunk& chunk) {
    boxes.push_back(chunk.box(chunk.records.at(0)));
    EXPECT_EQ(chunk.records.at(0).receivers, 0b11);
    EXPECT_EQ(chunk.records.at(1).mix, 1);
  });
  EXPECT_THAT(boxes, testing::ElementsAre(BoxPlace{{32, 0}}, BoxPlace{{32, 8}}));
  EXPECT_THAT(accesses_of(kernel), testing::Contains("0.0 load remote 4 @0x1000040 0x1000044"));
}

INSTANTIATE_TEST_SUITE_P(WltAndTable, StoredHopperTrace,
                         testing::Values("version-1-hopper.wlt", "version-1-hopper.csv"));

TEST(StoredTraces, AWltKeepsTheLimitsOfItsGpu) {
  EXPECT_EQ(read_input(source_path("tests/compatibility/version-1-hopper.wlt")).info.device,
            (Device{"Example GPU", 90, 132, 50 * kMiB, 1980, 2619, 5120, 64, 32, 65536, 228 * kKiB, true}));
}

}  // namespace
}  // namespace warpline::test
