#include <gmock/gmock.h>

#include "tests/support/events.h"
#include "tests/support/workspace.h"

// The files beside this one were written by release 1.0.0, and stand for those that users keep. Never write them again:
// a release that changes a format adds files of its own.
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

}  // namespace
}  // namespace warpline::test
