// What explain says must be true of the code, and tell things apart.
#include <gmock/gmock.h>

#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/explain/rewriting/rewrite.h"
#include "sim/stream/memory_kernel.h"
#include "tests/explain/advised.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// As machine code gives them, the sites know their whole line and no shared array.
Explanation explain_as_machine_code(const std::string& pattern, std::string_view settings = "") {
  const Workspace folder;
  const std::string file = folder.write("k.pattern", pattern);
  const std::vector<std::string_view> lines = split(pattern, '\n');
  const auto source = open_pattern(pattern, file);
  std::vector<Event> events;
  while (std::optional<Event> event = source->next()) {
    if (auto* kernel = std::get_if<KernelPtr>(&*event)) {
      const auto compiled = std::make_shared<RewrittenKernel>(*kernel);
      for (std::uint32_t index = 0; index < compiled->sites().size(); ++index) {
        Site& site = compiled->change_site(index);
        if (site.line > 0) site.text = trim(lines.at(site.line - 1));
        site.array.clear();
      }
      *kernel = compiled;
    }
    events.push_back(std::move(*event));
  }
  return explain({.input = file, .config = plain_gpu(settings)}, std::make_unique<MemorySource>(events));
}

// The macro stands for unrolling: several instructions with one text.
constexpr const char* kPieces = R"(int in[65536]; int out[16384];
#define TURN(j) h = h * 31 + in[t * 4 + j];
kernel k<<<64, 256>>> {
  int t = blockIdx.x * 256 + threadIdx.x, h = 1;
  TURN(0) TURN(1) TURN(2) TURN(3)
  out[t] = h;
})";

TEST(Wording, APieceThatAThreadWalksIsNoFieldEvenIfItsLoopIsUnrolled) {
  const std::string loop =
      kernel_of("int h = 1;\nfor (int j = 0; j < 16; j++)\nh = h * 31 + in[t * 16 + j];\nout[t] = h;");
  EXPECT_THAT(explanation_text(explain_as_machine_code(loop)),
              testing::AllOf(HasSubstr("Strided by 64 bytes"), HasSubstr("Interleave the threads' pieces of in[]"),
                             Not(HasSubstr("field"))));
  const Explanation unrolled = explain_as_machine_code(kPieces);
  EXPECT_EQ(costliest(unrolled).access.name, "strided by 16 bytes");
  EXPECT_THAT(explanation_text(unrolled), testing::ContainsRegex("one[ \n]+of[ \n]+4[ \n]+instructions"));
}

TEST(Wording, AWiderAccessIsOfTheArraysOwnType) {
  const Advice advice = advice_for_file(kPieces, "sm.count=4 l2.banks=32 dram.channels=32");
  const auto wider = std::ranges::find(advice.fixes, "widen", &Fix::kind);
  ASSERT_NE(wider, advice.fixes.end());
  EXPECT_THAT(wider->how, HasSubstr("int4"));
}

TEST(Wording, ACopyOfAStructureHasFieldsThoughAnEarlierKernelGaveItsNameToInts) {
  const Explanation explanation = explain_as_machine_code(R"(struct P { int x, y, z; };
__global__ void earlier(int* all) { all[0] = 1; }
__global__ void k(P* all, int* out) {
  P p = all[threadIdx.x];
  out[threadIdx.x] = p.x + p.y + p.z;
}
P all[256]; int out[256];
k<<<1, 256>>>(all, out);)");
  EXPECT_EQ(costliest(explanation).access.type, AccessType::Field);
}

TEST(Wording, ATreeOverTwoArraysNamesThem) {
  const Explanation explanation = explain_as_machine_code(kernel_of(R"(
    __shared__ float sums[256], squares[256];
    sums[x] = in[t]; squares[x] = in[t];
    __syncthreads();
    for (int d = 1; d < 256; d *= 2) {
      if (x % (2 * d) == 0) { sums[x] += sums[x + d]; squares[x] += squares[x + d]; }
      __syncthreads();
    }
    if (x == 0) out[blockIdx.x] = sums[0] + squares[0];
  )"),
                                                          "sm.count=4 l2.banks=8 dram.channels=8");
  const Fix fix = explanation.kernels.at(0).advice.value_or(Advice{}).fixes.at(0);
  EXPECT_THAT(fix.title, HasSubstr("sums[] and squares[]"));
  EXPECT_THAT(fix.how, HasSubstr("Do the same for squares[]."));
  EXPECT_THAT(fix.sketch, testing::Contains(HasSubstr("sums[t] += sums[t + half]")));
}

TEST(Wording, NoChangeIsListedTwice) {
  // Private bins are tried with two numbers of blocks, and here only one is worth it.
  const Workspace work;
  work.write("k.pattern", "int bins[4096];" + kernel_of("atomicAdd(&bins[hash(t) % 4096], 1);"));
  const std::string text = work.shell("warpline explain k.pattern --set sm.count=2").out;
  ASSERT_THAT(text, HasSubstr("its own bins"));
  EXPECT_EQ(text.find("its own bins"), text.rfind("its own bins"));
}

TEST(Wording, LongNamesAreNotCutToTheSameHeading) {
  Explanation explanation = explain_pattern(kernel_of("out[t] = in[t];"));
  explanation.kernels.push_back(explanation.kernels.front());
  const std::string start = "void a_namespace_with_a_long_name::and_another_one_inside_it::elementwise_kernel<128, 4, ";
  explanation.kernels[0].result.launch.name = start + "Sum>(float*)";
  explanation.kernels[1].result.launch.name = start + "Product>(float*)";
  EXPECT_THAT(explanation_text(explanation), testing::ContainsRegex("Kernel: [^\n]*Sum.*Kernel: [^\n]*Product"));
}

TEST(Wording, StoresThatReachNoDramSaySo) {
  EXPECT_THAT(instruction_totals(costliest(explain_expression("a[i] = 1"))),
              HasSubstr("0 B at DRAM. What it writes is still in L2."));
}

}  // namespace
}  // namespace warpline::test
