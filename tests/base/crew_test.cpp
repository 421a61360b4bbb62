#include "sim/base/crew.h"

#include <gmock/gmock.h>

#include <latch>

#include "sim/base/error.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

TEST(Crew, DoesEveryTaskOnceInEveryBatch) {
  Crew crew(3);
  for (std::size_t batch = 0; batch < 400; ++batch) {
    std::vector<std::atomic<int>> times(batch % 20);
    crew.run(times.size(), true, [&](std::size_t task, unsigned /*member*/) { ++times[task]; });
    ASSERT_THAT(std::vector<int>(times.begin(), times.end()), testing::Each(1)) << batch;
  }
}

TEST(Crew, TakesOverTheTasksOfAMemberThatIsHeldUp) {
  constexpr std::size_t kTasks = 10;
  std::latch others(kTasks - 1);
  std::vector<unsigned> done_by(kTasks);
  Crew(2).run(kTasks, true, [&](std::size_t task, unsigned member) {
    done_by[task] = member;
    task == 0 ? others.wait() : others.count_down();
  });
  EXPECT_NE(done_by[1], done_by[0]);
}

TEST(Crew, ThrowsTheLowestFailureAndThenWorksOn) {
  Crew crew(3);
  const Crew::Work fail_from_four = [](std::size_t task, unsigned /*member*/) {
    if (task >= 4) fail("task {}", task);
  };
  for (const bool is_shared : {true, false}) {
    EXPECT_EQ(error_of([&] { crew.run(12, is_shared, fail_from_four); }), "task 4");
    EXPECT_NO_THROW(crew.run(4, is_shared, fail_from_four));
  }
}

}  // namespace
}  // namespace warpline::test
