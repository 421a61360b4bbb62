// The engine's side of the playground. playground/tests has the page's.
#include "sim/playground/playground.h"

#include <gmock/gmock.h>

#include "sim/input/open_input.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kScaled =
    "const int N = 64;\nconst int ALL = N * 2;\nfloat a[ALL];\nkernel k<<<1, 64>>> {\n  a[threadIdx.x * 2] = 0;\n}";

class Page : public testing::Test {
 protected:
  Json ask(const char* topic, const Json& program, Json more = Json::object()) {
    more.update({{"ask", topic}, {"program", program}, {"width", 600}, {"kernel", 0}});
    return playground_.answer(more);
  }
  std::string error_in(const Json& program) { return ask("run", program).at("error").at("message"); }

  Json latest_news;

 private:
  playground::Playground playground_{[](const std::string& path) { return open_input(path); },
                                     [this](const Json& told) { latest_news = told.value("news", latest_news); }};
};

TEST_F(Page, GivesEachAccessItsLineAndCost) {
  const Json access = ask("run", {{"code", kScaled}})["answer"]["kernels"][0]["instructions"][0];
  EXPECT_EQ(access["line"], 5);
  EXPECT_EQ(access["cost"], "8 sectors, 50% used");
  EXPECT_EQ(access["grade"], "fair");
}

TEST_F(Page, ConstantsFollowASliderAndStayWhenItGoesTooFar) {
  EXPECT_TRUE(ask("run", {{"code", kScaled}, {"defines", {{"N", 128}, {"GONE", 1}}}}).contains("answer"));
  EXPECT_EQ(latest_news["constants"][1], Json({{"name", "ALL"}, {"written", 128}, {"value", 256}}));
  EXPECT_EQ(ask("run", {{"code", kScaled}, {"defines", {{"N", 8}}}})["error"]["line"], 5);
  EXPECT_EQ(latest_news["constants"][0]["value"], 8);
}

TEST_F(Page, OnlyFreeNamesInCapitalsAreAnExpressionsConstants) {
  EXPECT_TRUE(ask("run", {{"code", "int K = 2; A[min(i * STEP + K, INT_MAX)]"}}).contains("answer"));
  EXPECT_EQ(latest_news["form"], "expression");
  EXPECT_EQ(latest_news["constants"], Json::parse(R"([{"name": "STEP", "written": 1, "value": 1}])"));
}

TEST_F(Page, AnErrorHasItsPlaceAndDoesNotRepeatTheLine) {
  const Json error = ask("run", {{"code", "float a[4];\nkernel k<<<1, 1>>> { a[x] = 0; }"}})["error"];
  EXPECT_EQ(error["line"], 2);
  EXPECT_EQ(error["column"], 24);
  EXPECT_THAT(error["message"].get<std::string>(), testing::AllOf(HasSubstr("'x'"), Not(HasSubstr("^"))));
}

TEST_F(Page, RefusesWhatItCannotRun) {
  EXPECT_THAT(error_in({{"code", "a[i]"}, {"block", "many"}}), HasSubstr("the block 'many' is not a size"));
  EXPECT_THAT(error_in({{"code", "a[i]"}, {"settings", "l2.size"}}), HasSubstr("needs a key and a value"));
  EXPECT_THAT(error_in({{"code", "a[i]"}, {"settings", "l2.sise=1"}}), HasSubstr("l2.size"));
  EXPECT_THAT(error_in({{"code", "kernel k<<<1, 1>>> {}"}}), HasSubstr("nothing to draw"));
  EXPECT_THAT(error_in({{"code", "int a[4]; __global__ void k() { a[0] = mystery(); }\nk<<<1, 1>>>();"}}),
              HasSubstr("need the installed program"));
}

TEST_F(Page, DrawsAProgramThatItHasNotJustRun) {
  ask("run", {{"code", "a[i]"}});
  const Json request = ask("draw", {{"code", "a[i * 8]"}}, {{"instruction", 9}})["answer"]["request"];
  EXPECT_THAT(request["sentence"].get<std::string>(), HasSubstr("Strided by 32 bytes"));
  EXPECT_THAT(request["lanes_html"].get<std::string>(), HasSubstr(R"(data-lanes="31")"));
}

TEST_F(Page, ATraceRunsOnItsOwnGpuUnlessAnotherIsChosen) {
  const std::string trace = source_path("traces/captured/particles.wlt");
  EXPECT_THAT(ask("run", {{"trace", trace}})["answer"]["gpu"].get<std::string>(), HasSubstr("h100"));
  EXPECT_EQ(ask("run", {{"trace", trace}, {"gpu", "t4"}})["answer"]["gpu"], "t4");
}

TEST_F(Page, EveryPresetCanHaveATinyL1) {
  for (const std::string& gpu : preset_names()) {
    const Json step = ask("step", {{"code", "__ldca(&a[i * 32])"}, {"block", "32"}, {"gpu", gpu}, {"tiny", true}});
    EXPECT_THAT(step.dump(), HasSubstr("Lane 0 (thread 0) reads")) << gpu;
    EXPECT_THAT(step.dump(), testing::ContainsRegex("now holds [0-8] lines?,")) << gpu;
  }
}

TEST(Settings, AreReadAsPeopleTypeThem) {
  for (const char* typed : {"l2.size=25MiB l2.ways=8", " L2.Size = 25 MiB, l2.ways = 8; ", "l2.size=25m,l2.ways=8"}) {
    const Config config = playground::with_settings(load_config("h100"), typed);
    EXPECT_THAT((std::vector<Bytes>{config.l2.size, config.l2.ways}), ElementsAre(25 * kMiB, 8)) << typed;
  }
}

}  // namespace
}  // namespace warpline::test
