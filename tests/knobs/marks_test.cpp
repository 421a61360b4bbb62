#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/filter/marks.h"
#include "sim/pattern/pattern.h"
#include "sim/stream/memory_kernel.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

// A table of 128 lines is read four times, beside a stream that pushes it out of a cache of 256.
constexpr const char* kTableAndStream = R"(float table[128 * 32];
float stream[1024 * 32];
kernel k<<<1, 1>>> {
  float sum = 0;
  for (int k = 0; k < 512; k++) {
    sum += table[k % 128 * 32];
    sum += stream[k * 64] + stream[k * 64 + 32];
  }
})";

RunResult run_marked(const std::vector<Mark>& marks, std::string_view settings = "") {
  return simulate(*with_marks(open_pattern(kTableAndStream, "dir/k.pattern"), marks), plain_gpu(settings));
}

Counters marked(const std::vector<Mark>& marks, std::string_view settings = "") {
  return run_marked(marks, settings).kernels.at(0).total;
}

TEST(Marks, AStreamThatIsUncachedOrStreamingLeavesTheTableInL1) {
  EXPECT_EQ(marked({}).load_hits, 0);
  EXPECT_EQ(marked({{"stream", Treatment::Uncached}}).load_hits, 384);
  EXPECT_EQ(marked({{"stream", Treatment::Streaming}}).load_hits, 384);
}

TEST(Marks, AndInL2) {
  const char* small_l2 = "l1.enabled=false l2.size=32KiB";
  EXPECT_EQ(marked({}, small_l2).l2_read_hits, 0);
  EXPECT_EQ(marked({{"stream", Treatment::Uncached}}, small_l2).l2_read_hits, 384);
  EXPECT_EQ(marked({{"stream", Treatment::Streaming}}, small_l2).l2_read_hits, 384);
}

TEST(Marks, StreamingDataCanHitInL1AndUncachedDataCannot) {
  EXPECT_EQ(marked({{"table", Treatment::Streaming}}, "l1.size=1MiB").load_hits, 384);
  EXPECT_EQ(marked({{"table", Treatment::Uncached}}, "l1.size=1MiB").load_hits, 0);
}

TEST(Marks, ReadOnlyLoadsAreCachedWherePlainOnesAreNot) {
  EXPECT_EQ(marked({{"table", Treatment::ReadOnly}}, "l1.caches_loads=false").load_hits, 384);
  EXPECT_EQ(marked({{"table", Treatment::ReadOnly}}, "readonly.size=16KiB").load_hits, 384);
}

TEST(Marks, NameALineAnInstructionOrARange) {
  const KernelResult plain = run_marked({}).kernels[0];
  const ArrayResult& table = *std::ranges::find(plain.arrays, "table", &ArrayResult::name);
  const SiteResult& load = *std::ranges::find(plain.sites, 6U, [](const SiteResult& site) { return site.site.line; });
  for (const std::string& target :
       {std::string("6"), std::string("k.pattern:6"), fmt::format("pc:{:#x}", load.site.pc)}) {
    EXPECT_EQ(marked({{target, Treatment::Uncached}}, "l1.size=1MiB").load_hits, 0) << target;
  }
  EXPECT_EQ(marked({{fmt::format("{:#x}+8KiB", table.base), Treatment::Uncached}}, "l1.size=1MiB").load_hits, 192);
}

TEST(Marks, TheLaterWinsAndTheReportSaysSo) {
  EXPECT_EQ(marked({{"stream", Treatment::Uncached}, {"stream", Treatment::None}}), marked({}));
  EXPECT_THAT(run_marked({{"stream", Treatment::Uncached}}).source.notes,
              testing::Contains("Accesses of stream are marked uncached."));
}

TEST(Marks, OneThatFitsNothingIsRefused) {
  EXPECT_THAT(error_of([] { marked({{"tabel", Treatment::Uncached}}); }), HasSubstr("the nearest is 'table'"));
  EXPECT_THAT(error_of([] { marked({{"99", Treatment::Uncached}}); }), HasSubstr("fits no"));
}

TEST(Marks, RunTakesThem) {
  const Workspace work;
  work.write("k.pattern", kTableAndStream);
  EXPECT_THAT(work.warpline({"run", "k.pattern", "--mark", "table=Read-Only"}).out, HasSubstr("marked read_only"));
  EXPECT_THAT(work.warpline({"run", "k.pattern", "--mark", "table=fast"}).err, HasSubstr("uncached, streaming"));
}

TEST(Persistence, TheWindowKeepsAsMuchAsItsSizeAndRatioAllow) {
  const auto hits = [](const std::string& settings) {
    return marked({}, "l1.enabled=false l2.size=32KiB l2.persist_window=table " + settings).l2_read_hits;
  };
  EXPECT_EQ(hits(""), 384);
  EXPECT_NEAR(hits("l2.persist_ratio=0.5"), 192, 40);
  // A window larger than what is set aside for it evicts its own lines, and a smaller ratio is the cure.
  EXPECT_LT(hits("l2.persist_size=4KiB"), hits("l2.persist_size=4KiB l2.persist_ratio=0.25"));
}

TEST(Persistence, TheWindowMayNameAnUnnamedArrayThatIsAllocatedLate) {
  const auto kernel = std::make_shared<MemoryKernel>(Launch{.name = "scan"});
  const std::uint32_t load = kernel->add_site({.space = Space::Global, .width = 4});
  for (Address line = 0; line <= 64; ++line)
    kernel->add(0, 0, {.mask = 1, .base = 0x1000 + line % 64 * 128, .site = load});
  const auto hits = [&](const std::string& window) {
    MemorySource source({kernel, Allocation{"", 0x1000, 128}, kernel});
    const RunResult result =
        simulate(source, plain_gpu("l1.enabled=false l2.size=1KiB l2.persist_window=" + window), {.cold = true});
    return std::pair<int, int>(result.kernels[0].total.l2_read_hits, result.kernels[1].total.l2_read_hits);
  };
  EXPECT_EQ(hits("0x1000"), std::pair(0, 1));
  EXPECT_THAT(error_of([&] { hits("other"); }), HasSubstr("no array is named 'other'"));
}

}  // namespace
}  // namespace warpline::test
