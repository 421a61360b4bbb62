#include <gmock/gmock.h>

#include <random>

#include "sim/base/error.h"
#include "sim/filter/block_feed.h"
#include "sim/filter/generate_ahead.h"
#include "sim/filter/read_ahead.h"
#include "sim/pattern/pattern.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/events.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

// Blocks and warps of different lengths, with listed addresses and barriers.
constexpr const char* kUneven = R"(
const int BLOCKS = 600;
const int LAST = 65535;
float table[65536];
float out[BLOCKS * 128];
kernel uneven<<<BLOCKS, 128>>> {
  int t = blockIdx.x * 128 + threadIdx.x;
  float sum = table[hash(t) % 65536];
  for (int r = 0; r < (blockIdx.x % 16 == 0 ? 70 + threadIdx.x / 32 : 1); r++) sum += table[(t + r * 640) % LAST];
  __syncthreads();
  out[t] = sum;
})";

constexpr const char* kSkippedBarrier = R"(
float data[4096];
kernel skips<<<1, 128>>> {
  float sum = 0;
  for (int r = 0; r < 100; r++) sum += data[r * 32 + threadIdx.x];
  if (threadIdx.x >= 64) __syncthreads();
  data[threadIdx.x] = sum;
})";

KernelPtr first_kernel(Source& source) {
  while (true) {
    const Event event = source.next().value();
    if (const auto* kernel = std::get_if<KernelPtr>(&event)) return *kernel;
  }
}

KernelResult run_on_threads(const Config& config, unsigned threads,
                            const std::map<std::string, std::string>& defines = {}) {
  RunOptions options;
  if (threads > 0) generate_ahead(options, threads);
  return run_pattern(kUneven, config, defines, options).kernels.at(0);
}

TEST(GenerateAhead, ResultsAreTheSameOnAnyNumberOfThreads) {
  for (const char* placement : {"sm.count=4", "sm.count=4 sm.placement=neighbours"}) {
    const KernelResult alone = run_on_threads(plain_gpu(placement), 0);
    for (const unsigned threads : {1, 5}) {
      const KernelResult result = run_on_threads(plain_gpu(placement), threads);
      EXPECT_EQ(result.cycles, alone.cycles);
      EXPECT_TRUE(result.total == alone.total);
    }
  }
}

TEST(GenerateAhead, TheFirstFaultIsTheOneThatTheModelMeetsFirst) {
  const auto fault = [](unsigned threads) {
    return error_of([&] { run_on_threads(plain_gpu("sm.count=4"), threads, {{"LAST", "90000"}}); });
  };
  EXPECT_THAT(fault(0), testing::HasSubstr("out of bounds"));
  EXPECT_EQ(fault(3), fault(0));
}

// Every step's outcome, as the warps are read in a seeded order.
template <typename Reader, typename Between>
std::vector<std::string> read_at_random(Reader& reader, unsigned seed, Between between) {
  std::mt19937 random(seed);
  std::vector<std::string> steps;
  Chunk chunk;
  reader.start(0);
  steps.push_back(error_of([&] {
    while (steps.size() < 80) {
      between();
      const bool more = reader.next(random() % 4, chunk);
      steps.push_back(fmt::format("{} {} {}", more, chunk.records.size(), more ? chunk.records[0].base : 0));
    }
  }));
  return steps;
}

TEST(BlockFeed, GivesTheChunksAndFaultsOfAPlainCursorWheneverItIsFilled) {
  for (const char* pattern : {kUneven, kSkippedBarrier}) {
    const KernelPtr kernel = first_kernel(*open_pattern(pattern, "test.pattern"));
    BlockFeed feed(*kernel);
    for (unsigned seed = 0; seed < 40; ++seed) {
      const auto plain = read_at_random(*kernel->cursor(), seed, [] {});
      EXPECT_EQ(plain.back() == "no error", pattern == kUneven);
      std::mt19937 random(seed + 100);
      EXPECT_EQ(read_at_random(feed, seed,
                               [&] {
                                 if (random() % 4 <= seed % 4) feed.fill();
                               }),
                plain);
    }
  }
}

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
  EXPECT_EQ(first_kernel(*source)->launch().name, "1");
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
