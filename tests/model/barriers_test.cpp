#include "sim/model/sm/barriers.h"

#include <gmock/gmock.h>

namespace warpline {
namespace {

TEST(Barriers, AWarpThatArrivesAndThenEndsCountsOnce) {
  Barriers barriers;
  std::vector<std::uint32_t> released;
  barriers.start(3);
  barriers.arrive(0, 1, 0, false, released);
  barriers.leave(0, released);
  barriers.arrive(1, 1, 0, true, released);
  EXPECT_THAT(released, testing::IsEmpty());
  barriers.arrive(2, 1, 0, true, released);
  EXPECT_THAT(released, testing::ElementsAre(1, 2));
}

}  // namespace
}  // namespace warpline
