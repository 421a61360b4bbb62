#include "sim/lessons/teach.h"

#include <gmock/gmock.h>

#include <regex>

#include "sim/base/text.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using LessonDefines = std::map<std::string, std::string>;

// Sizes at which a lesson takes moments.
LessonDefines small(const std::string& lesson) {
  const std::map<std::string, LessonDefines> sizes = {{"banks", {{"BLOCKS", "2"}}},
                                                      {"transpose", {{"N", "64"}}},
                                                      {"tiling", {{"N", "48"}}},
                                                      {"l2_size", {{"MIB", "64"}}},
                                                      {"persisting", {{"MIB", "64"}}},
                                                      {"shared_or_l1", {{"N", "135168"}, {"LOOKUPS", "1"}}},
                                                      {"uncached", {{"BLOCKS", "1"}}},
                                                      {"placement", {{"GROUPS", "2"}}},
                                                      {"overfetch", {{"N", "1024"}, {"LOADS", "4"}}},
                                                      {"latency", {{"HOPS", "500"}}},
                                                      {"broadcast", {{"GROUPS", "400"}}},
                                                      {"fetch_size", {{"N", "2048"}, {"RECORDS", "512"}}}};
  return sizes.contains(lesson) ? sizes.at(lesson) : LessonDefines{{"N", "8192"}};
}

std::vector<TaughtPart> parts_of(const Lesson& lesson, const LessonOptions& options) {
  std::vector<TaughtPart> parts;
  teach(lesson, options, [&](const TaughtPart& part) { parts.push_back(part); });
  return parts;
}

std::string prose_of(const std::string& lesson, const std::string& gpu, LessonDefines defines = {}) {
  defines.merge(small(lesson));
  std::string prose;
  for (const TaughtPart& part : parts_of(find_lesson(lesson), {.config = load_config(gpu), .defines = defines})) {
    if (part.kind == LessonPart::Kind::Prose) prose += part.text + "\n";
  }
  return prose;
}

TEST(Teach, TheFirstLessonDefinesEachTermBeforeItUsesIt) {
  const std::string prose = prose_of("stride", "h100");
  for (const std::string term :
       {"kernel", "thread", "block", "warp", "lane", "request", "sector", "L1", "L2", "DRAM", "SM"}) {
    const std::size_t definition = prose.find("**" + term);
    ASSERT_NE(definition, std::string::npos) << term;
    EXPECT_EQ(prose.find(term), definition + 2) << term;
  }
}

TEST(Teach, ALessonMustStartWithItsQuestion) {
  for (const char* text : {"", "x", "float a[4];"}) EXPECT_THROW(parse_lesson({"new.pattern", text}), Error) << text;
}

TEST(Teach, APictureShowsTheFirstRequestOfTheFirstWarp) {
  std::size_t pictures = 0;
  for (const TaughtPart& part : parts_of(find_lesson("stride"), {.defines = {{"N", "65536"}}})) {
    if (part.kind != LessonPart::Kind::Picture) continue;
    ++pictures;
    EXPECT_EQ(part.instruction->array.name, "in");
    EXPECT_EQ(part.instruction->request().addresses[0], part.instruction->array.base);
  }
  EXPECT_EQ(pictures, 2U);
}

TEST(Teach, ShowsPartsAsTheyAreReadyAndSimulatesEachKernelOnce) {
  std::vector<std::string> events;
  LessonOptions options = {.defines = {{"N", "1048576"}}};
  std::uint64_t records = 0;
  options.progress = [&](const Progress& progress) {
    if (events.empty() || events.back() != progress.launch.name || progress.records <= records)
      events.push_back(progress.launch.name);
    records = progress.records;
  };
  teach(find_lesson("stride"), options, [&](const TaughtPart&) {
    if (events.empty() || events.back() != "shown") events.emplace_back("shown");
  });
  EXPECT_THAT(events, testing::ElementsAre("shown", "stride_1", "shown", "stride_2", "shown", "stride_8", "stride_32",
                                           "shown"));
}

TEST(Teach, TheTerminalHasProseCodePicturesAndTheMeaningOfColumns) {
  const std::string text = lesson_text(find_lesson("1"), {.defines = {{"N", "1024"}}});
  for (const char* part : {"What does a gap", "copies 1,024 numbers", "    kernel stride_2<<<", "in+0 |##..##..",
                           "over-fetch  bytes that", "your changes"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(lesson_text(find_lesson("1"), {.defines = {{"N", "1024"}}, .colour = true}),
              HasSubstr("\x1b[1mwarp\x1b[0m"));
}

TEST(Teach, TheWordsFollowTheGpu) {
  EXPECT_THAT(prose_of("stride", "h100"), AllOf(HasSubstr("L2 fetches 64 bytes"), Not(HasSubstr("worse still"))));
  EXPECT_THAT(prose_of("stride", "fermi"), AllOf(HasSubstr("grows to 32x"), Not(HasSubstr("cannot add sectors"))));
  EXPECT_THAT(prose_of("stride", "kepler"), AllOf(HasSubstr("does not use L1"), HasSubstr("about as many bytes")));
  EXPECT_THAT(prose_of("stride", "hd6970"), AllOf(HasSubstr("from 0 to 63"), HasSubstr("a line has 2 sectors")));
  EXPECT_THAT(prose_of("banks", "mi300x"), HasSubstr("takes 64 passes"));
  EXPECT_THAT(prose_of("uncached", "h100"), HasSubstr("rises from 0.0% to 25.0%"));
  EXPECT_THAT(prose_of("uncached", "t4"), HasSubstr("too little for the table"));
}

TEST(Teach, TheWordsAgreeWithTheTablesOfOlderGpus) {
  EXPECT_THAT(prose_of("offset", "fermi"), HasSubstr("one more piece of 128 bytes"));
  EXPECT_THAT(prose_of("offset", "h100"), HasSubstr("one more sector, most"));
  EXPECT_THAT(prose_of("uncached", "t4", {{"ENTRIES", "1024"}, {"BLOCKS", "66"}}),
              HasSubstr("a block can hit by itself"));
  EXPECT_THAT(prose_of("fetch_size", "fermi"), AllOf(HasSubstr("are the same"), Not(HasSubstr("So a small fetch"))));
}

TEST(Teach, AChosenGpuIsNamedOnceAtTheEndAndKeptForExperiments) {
  EXPECT_THAT(lesson_text(find_lesson("fetch_size"),
                          {.config = load_config("t4"), .defines = small("fetch_size"), .config_argument = "t4"}),
              AllOf(HasSubstr("hardware counters: t4.\n"), HasSubstr("explain fetch_size.pattern --config t4\n")));
}

TEST(Teach, TheWordsFollowTheConstants) {
  EXPECT_THAT(prose_of("l2_size", "fermi"), HasSubstr("Both arrays fit"));
  EXPECT_THAT(prose_of("l2_size", "h100", {{"MIB", "65536"}}), HasSubstr("the larger one does not"));
  EXPECT_THAT(prose_of("l2_size", "fermi", {{"MIB", "1536"}}), HasSubstr("Only that part has to fit"));
  EXPECT_THAT(prose_of("l2_size", "fermi", {{"MIB", "32768"}}), HasSubstr("Neither array fits"));
  EXPECT_THAT(prose_of("uncached", "t4", {{"ENTRIES", "2048"}}), HasSubstr("the hit rate rises"));
}

TEST(Teach, ASettingThatTheCardWasMeasuredWithHasItsMeasuredRow) {
  const std::string text = lesson_text(find_lesson("fetch_size"), {.tables_only = true});
  const std::string whole_lines = text.substr(text.find("h100 with l2.fetch_size=128B"));
  EXPECT_THAT(whole_lines, testing::ContainsRegex("sparse +0.0% +32.0 MiB.*\n +measured +0.0% +32.0 MiB"));
  // That GPU's own size is one sector, so it is not run again under another name.
  EXPECT_THAT(lesson_text(find_lesson("16"), {.config = load_config("kepler"), .defines = small("fetch_size")}),
              AllOf(HasSubstr("kepler with l2.fetch_size=128B"), Not(HasSubstr("l2.fetch_size=32B"))));
}

TEST(Teach, AWindowKeepsTheTableOnlyWhereItFitsAndIsNeeded) {
  EXPECT_THAT(prose_of("persisting", "fermi", {{"MIB", "65536"}}),
              AllOf(HasSubstr("has no such window"), HasSubstr("too large for the L2")));
  EXPECT_THAT(prose_of("persisting", "h100"), HasSubstr("stays in L2 by itself"));
  EXPECT_THAT(prose_of("persisting", "h100", {{"MIB", "65536"}}),
              HasSubstr("and the table stays. DRAM reads 76.0 MiB"));
}

TEST(Teach, WarnsThatItsWordsNeedAnL2) {
  Config config = load_config("t4");
  EXPECT_THAT(lesson_text(find_lesson("1"), {.config = config, .defines = small("stride")}), Not(HasSubstr("assumes")));
  config.l2.enabled = false;
  EXPECT_THAT(lesson_text(find_lesson("1"), {.config = config, .defines = small("stride")}),
              HasSubstr("assumes a GPU with an L2"));
}

TEST(Teach, LessTrafficThatGainsNoTimeIsExplainedByTheLimit) {
  EXPECT_THAT(prose_of("placement", "t4", {{"GROUPS", "132"}}),
              AllOf(HasSubstr("falls 4 times, and yet"), HasSubstr("the rate at which DRAM moves bytes")));
}

// No one GPU takes every branch, so each condition becomes a figure in the text.
TEST(Teach, EveryFormulaOfEveryBranchCanBeWorkedOut) {
  for (const Lesson& lesson : all_lessons()) {
    std::string source = std::regex_replace(std::string(lesson.source), std::regex("//: (else )?if (.*)"), "// {$2}");
    source = std::regex_replace(source, std::regex("//: (else|end|each gpu)"), "//");
    const std::string file = lesson.file_name();
    EXPECT_NO_THROW(parts_of(parse_lesson({file, source}), {.defines = small(lesson.name)})) << file;
  }
}

class TeachOn : public testing::TestWithParam<std::string> {};

TEST_P(TeachOn, EveryLessonRunsFitsATerminalAndNamesNoOtherGpu) {
  for (const Lesson& lesson : all_lessons()) {
    const std::string text = lesson_text(lesson, {.config = load_config(GetParam()), .defines = small(lesson.name)});
    for (const std::string_view line : split(text, '\n')) EXPECT_LE(display_width(line), 80U) << line;
    EXPECT_THAT(text, Not(HasSubstr("**")));
    for (const std::string& other : preset_names()) {
      if (other == GetParam()) continue;
      EXPECT_THAT(text, Not(HasSubstr("`" + other + "`")));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Presets, TeachOn, testing::ValuesIn(preset_names()),
                         [](const auto& preset) { return preset.param; });

}  // namespace
}  // namespace warpline::test
