#include "sim/lessons/prose.h"

#include <gmock/gmock.h>

#include <map>

#include "sim/base/error.h"
#include "tests/support/repeated.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

FactFinder gpu_with(double lanes) {
  return [lanes](std::string_view name) {
    const std::map<std::string_view, Fact> facts = {
        {"lanes", plain_fact(lanes)}, {"copy.time", {4110, "4.11 us"}}, {"copy[2].limit", {5, "dram"}}};
    if (!facts.contains(name)) fail("no fact is named '{}'", name);
    return facts.at(name);
  };
}

std::string value_of(std::string_view formula) { return evaluate_formula(formula, gpu_with(32)).text; }

std::vector<std::string> written(std::string_view prose) {
  return paragraphs_of(prose, std::vector{gpu_with(32), gpu_with(64)});
}

TEST(Formula, ANameKeepsItsTextAndArithmeticGivesAPlainNumber) {
  EXPECT_EQ(value_of("copy.time"), "4.11 us");
  EXPECT_EQ(value_of("copy.time + 0"), "4,110");
  EXPECT_EQ(value_of("1 + lanes * 2 - (4 - 1)"), "62");
  EXPECT_EQ(value_of("lanes / 9"), "3.6");
  EXPECT_EQ(value_of("lanes / 0"), "0");
}

TEST(Formula, FunctionsRoundAndWriteUnits) {
  EXPECT_EQ(value_of("ceil(lanes/5)"), "7");
  EXPECT_EQ(value_of("bytes(lanes * 4)"), "128 bytes");
  EXPECT_EQ(value_of("bytes(lanes * 65536)"), "2 MiB");
  EXPECT_EQ(value_of("percent(1 - 8 / lanes)"), "75%");
}

TEST(Formula, ComparesNumbersAndWords) {
  for (const char* holds : {"lanes <= 32", "lanes != 64", "not lanes > 32", "lanes < 1 and lanes > 1 or lanes >= 32",
                            "copy[2].limit == \"dram\""})
    EXPECT_EQ(value_of(holds), "true") << holds;
  for (const char* fails : {"lanes < 32", "lanes == 32 and lanes == 64", "copy[2].limit == \"launch\""})
    EXPECT_EQ(value_of(fails), "false") << fails;
}

TEST(Formula, RefusesWhatItCannotRead) {
  for (const auto& [formula, reason] : std::map<std::string, std::string>{{"lanes +", "a name or a number"},
                                                                          {"(lanes", "')'"},
                                                                          {"lanes lanes", "an operator"},
                                                                          {"root(2)", "the functions are"},
                                                                          {"1 or lames", "no fact is named 'lames'"}}) {
    EXPECT_THAT([text = formula] { value_of(text); }, ThrowsMessage<Error>(HasSubstr(reason)));
  }
}

TEST(Formula, LimitsNestingButNotLength) {
  EXPECT_EQ(value_of(repeated("(", 32) + "lanes" + repeated(")", 32) + repeated(" + (1)", 100)), "132");
  EXPECT_EQ(value_of(repeated("not ", 100'000) + "lanes"), "true");
  EXPECT_EQ(value_of(repeated("not ", 100'001) + "lanes"), "false");
  for (const char* opening : {"(", "ceil(", "not ("})
    EXPECT_THAT([&] { value_of(repeated(opening, 100'000)); }, ThrowsMessage<Error>(HasSubstr("more than 32")));
}

TEST(Prose, JoinsLinesIntoParagraphsAndFillsThemIn) {
  EXPECT_THAT(written("\nA warp has\n{lanes} lanes.\n\n\nIt takes {copy.time}.\n"),
              ElementsAre("A warp has 32 lanes.", "It takes 4.11 us."));
}

TEST(Prose, TakesTheFirstBranchThatHolds) {
  EXPECT_THAT(
      written("It is\n: if lanes > 32\nwide\n: if 1\nand more\n: end\n: else if lanes > 16\nusual\n: else if 1\n"
              "small\n: else\ntiny\n: end\nhere."),
      ElementsAre("It is usual here."));
}

TEST(Prose, RepeatsForEachGpu) {
  EXPECT_THAT(written(": each gpu\n\n{lanes} lanes\n: if lanes == 64\non AMD\n: end\n: end\n\nBack to {lanes}."),
              ElementsAre("32 lanes", "64 lanes on AMD", "Back to 32."));
}

TEST(Prose, LimitsNestingButNotLength) {
  EXPECT_THAT(written(repeated(repeated(": if 1\n", 32) + "deep\n" + repeated(": end\n", 32), 2)),
              ElementsAre("deep deep"));
  EXPECT_THAT(written(": if 0\n" + repeated(": else if 0\n", 100'000) + ": else\nlast\n: end"), ElementsAre("last"));
  EXPECT_THAT(written(repeated(": each gpu\n{lanes}\n: end\n", 2)), ElementsAre("32 64 32 64"));
  EXPECT_THAT([] { written(repeated(": if 1\n", 100'000)); }, ThrowsMessage<Error>(HasSubstr("inside 32 others")));
  EXPECT_THAT([] { written(repeated(": each gpu\n", 64) + repeated(": end\n", 64)); },
              ThrowsMessage<Error>(HasSubstr("inside another")));
}

TEST(Prose, RefusesBrokenDirectives) {
  for (const auto& [prose, reason] : std::map<std::string, std::string>{{": if 1\nopen", "needs a '//: end'"},
                                                                        {"text\n: else", "follows no '//: if'"},
                                                                        {": tabel", "is none of table"},
                                                                        {"{lanes", "needs its '}'"}}) {
    EXPECT_THAT([text = prose] { written(text); }, ThrowsMessage<Error>(HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace warpline::test
