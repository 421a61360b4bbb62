// Pasted CUDA means what it means to nvcc, or is refused.
#include <gmock/gmock.h>

#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string with_launch(const std::string& before, const std::string& body) {
  return before + "\n__global__ void k(char* a) { int t = threadIdx.x; " + body + " }\nk<<<1, 2>>>(a);";
}

std::int64_t second_offset(const std::string& text, const PatternOptions& options = {}) {
  return run_pattern(text, options).accesses.at(0).offsets.at(1);
}

TEST(Meaning, EachDeclarationsLoadHasItsOwnLine) {
  const std::string body =
      "{ int t = threadIdx.x;\nfloat near = in[t];\nfloat far = in[t * 32];\nout[t] = near + far; }";
  for (const std::string& text : {"__global__ void k(const float* in, float* out) " + body + " k<<<1, 32>>>(in, out);",
                                  "float in[1024], out[32]; kernel k<<<1, 32>>> " + body}) {
    const Streams run = run_pattern(text);
    EXPECT_THAT(run.texts(), ElementsAre("in[t]", "in[t * 32]", "out[t]"));
    EXPECT_EQ(run.accesses[1].site.line, 3);
  }
}

TEST(Meaning, AttributesAndUnderlyingTypesDecideLayouts) {
  EXPECT_EQ(
      second_offset(with_launch("struct __attribute__((aligned(16))) S { float x, y, z; };", "((S*)a)[t].x = 1;")), 16);
  EXPECT_EQ(second_offset(with_launch("enum class E : uint8_t { X, Y };", "((E*)a)[t] = E::X;")), 1);
  EXPECT_EQ(second_offset(with_launch("", "a[t * sizeof('a')] = 1;")), 1);
  EXPECT_EQ(second_offset(with_launch("", "((double4_32a*)a)[t].x = 1;")), 32);
}

TEST(Meaning, BlackwellMoves32BytesALane) {
  const std::string text = with_launch("", "((double4_32a*)a)[t] = ((double4_32a*)a)[t + 2];");
  EXPECT_EQ(run_pattern(text).accesses.at(0).site.width, 16);
  EXPECT_EQ(run_pattern(text, {.compute_capability = 100}).accesses.at(0).site.width, 32);
}

TEST(Meaning, NamesResolveAsInCpp) {
  EXPECT_EQ(second_offset("template <int N> __global__ void k(char* a) { a[threadIdx.x * N] = 1; }"
                          "template <> __global__ void k<2>(char* a) { a[threadIdx.x * 8] = 1; } k<2><<<1, 2>>>(a);"),
            8);
  EXPECT_EQ(second_offset(with_launch("const int N = 8;", "int N = 2; a[t * N + ::N] = 1;")), 10);
  EXPECT_THAT(pattern_error(with_launch("__global__ void k(char* a) {}", "")),
              HasSubstr(":2:17: 'k' is already defined at line 1"));
}

TEST(Meaning, AValueThatWasNeverSetIsAnError) {
  EXPECT_THAT(pattern_error(with_launch("", "int x; a[t * x] = 1;")), HasSubstr("'x' is used before it has a value"));
  EXPECT_THAT(pattern_error(with_launch("", "int x; if (t == 0) x = 1; a[x] = 1;")), HasSubstr("in thread 1"));
  EXPECT_THAT(pattern_error(with_launch("__device__ int f(int t) { if (t == 0) return 1; }", "a[f(t)] = 1;")),
              AllOf(HasSubstr("'f' is used before"), HasSubstr("`return`")));
  EXPECT_EQ(second_offset(with_launch("", "int x; if (t == 0) x = 1; else x = 5; a[x] = 1;")), 5);
}

TEST(Meaning, AnUnsetValueThatDecidesNothingIsNoError) {
  for (const char* use : {"int j = i * 2; if (t < 16) a[j] = 1;", "float* p = a + i; if (t < 16) *p = 1;",
                          "int j = i; a[t < 16 ? j : 0] = 1;", "bool small = i < 8; if (t < 16 && small) a[t] = 1;"}) {
    EXPECT_EQ(body_error(std::string("int i; if (t < 16) i = t; ") + use), "no error") << use;
  }
  EXPECT_THAT(body_error("int i; if (t < 16) i = t; int j = 0; if (t > 8) j = i * 2; a[j] = 1;"),
              HasSubstr("'i' is used before it has a value in thread 16"));
}

TEST(Meaning, QuotedHeadersAreReadFromBesideTheFile) {
  const Workspace workspace;
  workspace.write("sizes.h", "#pragma once\n#define STRIDE 8\n");
  const auto run = [&](const std::string& header) {
    const std::string text =
        with_launch("#include \"" + header + "\"\n#ifndef STRIDE\n#define STRIDE 1\n#endif", "a[t * STRIDE] = 1;");
    return streams_of(*open_pattern(text, workspace.path("k.cu").string()));
  };
  EXPECT_THAT(run("sizes.h").accesses.at(0).offsets, ElementsAre(0, 8));
  EXPECT_THAT(run("sizes.h").launches.at(0).notes, Not(Contains(HasSubstr("not found"))));
  EXPECT_THAT(run("lost.h").launches.at(0).notes, Contains(HasSubstr("\"lost.h\" was not found")));
  EXPECT_THAT(pattern_error(with_launch("#include \"lost.h\"", "a[SIZE] = 1;")), HasSubstr("\"lost.h\" was not found"));
}

TEST(Meaning, TheArchitectureIsTheConfigs) {
  const Workspace workspace;
  workspace.write("k.cu",
                  "__global__ void k(float* a) {\n#if __CUDA_ARCH__ >= 350\na[0] = 1;\n#else\na[1] = "
                  "1;\n#endif\n}\nk<<<1, 1>>>(a);");
  EXPECT_THAT(workspace.warpline({"run", "k.cu"}).out, HasSubstr("store a[0]"));
  EXPECT_THAT(workspace.warpline({"run", "k.cu", "--config", "fermi"}).out, HasSubstr("store a[1]"));
}

TEST(Meaning, AMacroMayNameAnother) { EXPECT_EQ(values_of("G(7)", "", "#define F(x) x\n#define G F\n")[0], 7); }

TEST(Meaning, HostCodeIsSkippedWhateverItHolds) {
  const std::string host = R"(#include <torch/extension.h>
    void on_host(torch::Tensor v) { k<<<1, 32>>>(v.data_ptr<float>()); }
    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("k", &on_host); })";
  EXPECT_EQ(second_offset(with_launch(host, "a[t * 3] = 1;")), 3);
}

TEST(Meaning, RegistersAreSaidAndSettable) {
  const Launch assumed = run_pattern(with_launch("", "a[t] = 1;")).launches.at(0);
  EXPECT_THAT(assumed.notes, Contains(HasSubstr("32 registers")));
  const Launch given = run_pattern(with_launch("#pragma warpline registers 96", "a[t] = 1;")).launches.at(0);
  EXPECT_EQ(given.registers, 96);
  EXPECT_THAT(given.notes, Not(Contains(HasSubstr("registers"))));
}

TEST(Meaning, RefusalsGiveARemedy) {
  EXPECT_THAT(pattern_error(with_launch("#if __has_include(<foo.h>)\n#endif", "")), HasSubstr("write 1 or 0"));
  EXPECT_THAT(pattern_error(with_launch("", "int o[1] = {0}; for (int x : o) a[x] = 1;")),
              HasSubstr("a `for` over a range"));
  EXPECT_THAT(pattern_error(with_launch("", "if (int s = t; s < 4) a[s] = 1;")), HasSubstr("move it before the `if`"));
  EXPECT_THAT(pattern_error(with_launch("template <int N> struct V { char v[N]; };", "V<4> v;")),
              HasSubstr("class template"));
  EXPECT_THAT(
      pattern_error(with_launch("", R"(int x; asm volatile("ld.global.cs.b32 %0, [%1];" : "=r"(x) : "l"(a));)")),
      HasSubstr("__ldcs("));
  EXPECT_THAT(pattern_error(with_launch("struct Span { int first, count; }; Span spans[2] = {i * 2, 2};",
                                        "a[spans[t].first] = 1;")),
              HasSubstr("as in `int first[32] = i * 2;`"));
}

}  // namespace
}  // namespace warpline::test
