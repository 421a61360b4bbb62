// Random declarations, and constants that depend on their layouts and on how their names resolve. nvcc checks the value
// that warpline gives each constant.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

class RandomDeclarations : public testing::Test {
 protected:
  void SetUp() override {
    if (workspace_.shell("command -v nvcc").status != 0) GTEST_SKIP() << "Needs nvcc";
  }

  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string one_of(const std::vector<std::string>& choices) { return choices[pick(choices.size())]; }

  // `expression` has the same value in all threads.
  void ask(const std::string& declarations, const std::string& expression) {
    assertions_ +=
        fmt::format("static_assert(({}) == {});\n", expression, values_of(expression, "", declarations + "\n").at(0));
  }

  void expect_nvcc_agrees(const std::string& declarations) {
    workspace_.write("oracle.cu", "#include <cstdint>\n#include <cuda_fp16.h>\n" + declarations + assertions_);
    const Outcome outcome = workspace_.shell("nvcc -std=c++17 -w -ptx oracle.cu");
    EXPECT_EQ(outcome.status, 0) << outcome.err << declarations;
  }

 private:
  Workspace workspace_;
  std::mt19937 random_{1};
  std::string assertions_;
};

TEST_F(RandomDeclarations, HaveNvccsLayouts) {
  std::string all;
  for (int round = 0; round < 25; ++round) {
    std::vector<std::string> types = {"char", "bool",    "short",     "unsigned", "long",   "float",  "double",
                                      "half", "half2",   "uchar3",    "char4",    "short2", "float2", "float3",
                                      "int4", "double2", "longlong3", "uint16_t", "size_t"};
    std::string text;
    for (int n = round * 10; n < round * 10 + 5; ++n) {
      const std::string name = fmt::format("T{}", n);
      const std::size_t form = pick(8);
      const std::string before = text;
      std::string members;
      for (std::size_t m = 1 + pick(4); m > 0; --m) {
        const std::string prefix = form > 3 ? one_of({"", "", "", "alignas(64) "}) : "";
        const std::string type = form == 2 || form == 3 ? types[pick(7)] : one_of(types);
        members += fmt::format("{}{} m{}{}; ", prefix, type, m, one_of({"", "", "[3]", "[2][5]"}));
      }
      if (form == 0)
        text += fmt::format("enum class {} : {} {{ kOne }};\n", name, one_of({"uint8_t", "short", "long long"}));
      if (form == 1) text += fmt::format("typedef union {{ {}}} {};\n", members, name);
      if (form == 2) text += fmt::format("struct __attribute__((packed)) {} {{ {}}};\n", name, members);
      if (form == 3)
        text += fmt::format("#pragma pack(push, {})\nstruct {} {{ {}}};\n#pragma pack(pop)\n", one_of({"1", "2", "4"}),
                            name, members);
      if (form > 3)
        text += fmt::format("struct {} {} {{ {}}};\n",
                            one_of({"", "", "__align__(16)", "alignas(64)", "__attribute__((aligned(32)))"}), name,
                            members);
      const std::string layout = fmt::format("sizeof({0}) * 1000 + alignof({0})", name);
      const bool may_be_refused = form >= 1 && form <= 3;
      if (may_be_refused &&
          error_of([&] { values_of(layout, "", text); }).find("a pattern cannot take") != std::string::npos) {
        text = before;
        continue;
      }
      types.push_back(name);
      ask(text, layout);
    }
    all += text;
  }
  expect_nvcc_agrees(all);
}

TEST_F(RandomDeclarations, ResolveAsNvccResolvesThem) {
  const std::vector<std::string> types = {"char", "short", "int", "unsigned", "long", "float", "double"};
  std::string all;
  for (int round = 0; round < 60; ++round) {
    int value = 0;
    const auto maybe = [&](const std::string& declaration) {
      return pick(2) == 0 ? fmt::format(fmt::runtime(declaration), ++value) : "";
    };
    // An overload of each type, or a template, is always an exact match.
    const auto functions = [&] {
      std::string text =
          fmt::format("template <typename T> constexpr int f(T) {{ return {} + 100 * sizeof(T); }}\n", ++value);
      for (const std::string& type : types) {
        text += maybe(one_of({"constexpr int f(", fmt::format("template <> constexpr int f<{}>(", type)})
                          .append(type)
                          .append(") {{ return {}; }}\n"));
      }
      return text + maybe("constexpr int g(int) {{ return {}; }} constexpr int g(double) {{ return 77; }}\n");
    };
    const std::string space = fmt::format("n{}", round);
    std::string text = "namespace " + space +
                       " { constexpr int N = 90; constexpr int g(long) { return 88; }\nnamespace side { constexpr int "
                       "N = 91, M = 92; }\n";
    text += "namespace outer {\n" + functions();
    text += maybe("constexpr int N = {};\n");
    text += "namespace inner {\n" + (pick(2) == 0 ? functions() : "");
    text += maybe("enum {{ N = {} }};\n");
    text += one_of({"using side::M;\n", "constexpr int M = 93;\n"});
    const std::string local = maybe("int N = {}; ");
    const std::string name = one_of({"N", "N", "M", "side::N", space + "::N", "::" + space + "::side::M"});
    const std::string call =
        one_of({"f", "outer::f"}) + "(" + one_of({"'a'", "(short)1", "1", "1u", "1L", "1.0f", "1.0", "'a' + 1"}) + ")";
    const std::string converted = "g(" + one_of({"'a'", "(short)1", "1", "1.0f", "true"}) + ")";
    text += fmt::format("constexpr long value() {{ {}return {} * 1000000L + {} * 100 + {}; }}\n", local, name, call,
                        converted);
    text += maybe("constexpr int g(char) {{ return {}; }}\n") + "} } }\n";
    ask(text, space + "::outer::inner::value()");
    all += text;
  }
  expect_nvcc_agrees(all);
}

}  // namespace
}  // namespace warpline::test
