#include "sim/trace/store/frame_cache.h"

#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "sim/base/error.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;

Frame frame_of_a_kibibyte() { return {{}, std::string(kKiB, 'r')}; }

TEST(FrameCache, KeepsTheFramesUsedLastWithinItsBudget) {
  std::vector<Bytes> loaded;
  const auto load = [&](Bytes offset) {
    loaded.push_back(offset);
    return frame_of_a_kibibyte();
  };
  FrameCache cache(load, 2 * frame_of_a_kibibyte().memory());
  for (const Bytes offset : {1, 2, 1, 3, 1, 2}) cache.get(offset);
  EXPECT_THAT(loaded, ElementsAre(1, 2, 3, 2));
}

TEST(FrameCache, AThreadThatWouldWaitLoadsAheadAndKeepsAFaultForLater) {
  std::latch first_is_loading(1);
  std::latch second_is_done(1);
  std::vector<Bytes> loaded;
  const auto load = [&](Bytes offset) {
    loaded.push_back(offset);
    if (offset == 3) fail("frame 3 is damaged");
    if (loaded.size() == 1) {
      first_is_loading.count_down();
      second_is_done.wait();
    }
    return frame_of_a_kibibyte();
  };
  FrameCache cache(load, kMiB);
  const std::vector<FramePlace> following = {{.offset = 2}, {.offset = 3}, {.offset = 4}};
  std::thread first([&] { cache.get(1, following); });
  first_is_loading.wait();
  EXPECT_NO_THROW(cache.get(1, following));
  second_is_done.count_down();
  first.join();

  cache.get(2);
  EXPECT_THAT(loaded, ElementsAre(1, 2, 3, 1));
  EXPECT_EQ(error_of([&] { cache.get(3); }), "frame 3 is damaged");
}

}  // namespace
}  // namespace warpline::test
