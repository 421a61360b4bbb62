#include <gmock/gmock.h>

#include "sim/base/error.h"
#include "sim/filter/read_ahead.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/events.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

class BreakingSource : public Source {
 public:
  const SourceInfo& info() const override { return info_; }

  std::optional<Event> next() override {
    info_.notes.emplace_back("read");
    if (info_.notes.size() > 6) fail("broken");
    if (info_.notes.size() % 2 == 0) return Free{info_.notes.size()};
    return std::make_shared<MemoryKernel>(Launch{.name = std::to_string(info_.notes.size())});
  }

 private:
  SourceInfo info_;
};

TEST(ReadAhead, GivesEveryEventBeforeAFaultAndThenTheNotes) {
  const auto read = [](Source& source) {
    std::vector<Event> events;
    EXPECT_EQ(error_of([&] {
                while (true) events.push_back(source.next().value());
              }),
              "broken");
    EXPECT_EQ(source.info().notes.size(), 7U);
    return describe(events);
  };
  BreakingSource plain;
  EXPECT_EQ(read(*read_ahead(std::make_unique<BreakingSource>())), read(plain));
}

TEST(ReadAhead, CanBeLeftUnfinished) {
  const auto source = read_ahead(std::make_unique<BreakingSource>());
  EXPECT_EQ(std::get<KernelPtr>(source->next().value())->launch().name, "1");
}

TEST(Jobs, ATraceGivesTheSameReportOnAnyNumberOfThreads) {
  const Workspace workspace;
  const auto report = [&](const char* jobs) {
    return workspace.warpline({"run", source_path("traces/captured/reduce.wlt"), "--json", "--jobs", jobs}).out;
  };
  const std::string alone = report("1");
  EXPECT_THAT(alone, testing::HasSubstr("load_requests"));
  EXPECT_TRUE(report("4") == alone);
}

}  // namespace
}  // namespace warpline::test
