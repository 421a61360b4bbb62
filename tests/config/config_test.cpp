#include "sim/config/config.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/config/config_json.h"
#include "sim/config/keys.h"
#include "sim/report/config_report.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Config from_text(std::string_view text) { return load_config(Workspace().write("mine.json", text).string()); }

std::string refusal_of_file(std::string_view text) {
  return error_of([&] { from_text(text); });
}

std::string refusal_of(std::string_view settings) {
  return error_of([&] { validate(changed(plain_gpu(), settings)); });
}

TEST(Presets, EachFileIsListedIsValidAndNamesItsSources) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("configs"))) {
    files.push_back(entry.path().stem().string());
  }
  EXPECT_THAT(preset_names(), testing::UnorderedElementsAreArray(files));
  for (const std::string& name : preset_names()) {
    const Config config = load_config(name);
    EXPECT_EQ(error_of([&] { validate(config); }), "no error") << name;
    EXPECT_NE(config.gpu.sources, "") << name;
  }
}

TEST(Presets, PrintedTheyReadBackTheSame) {
  for (const std::string& name : preset_names()) {
    const Config config = load_config(name);
    EXPECT_EQ(config_json(from_text(config_text(config))), config_json(config)) << name;
  }
}

TEST(Presets, PrintedTheyNameThePresetThatSuppliesLaterKeys) {
  const Config mine = from_text(R"({"extends": "fermi", "gpu.name": "mine", "sm.count": 132})");
  for (const std::string& printed : {config_text(mine), json_text(config_file_json(mine))}) {
    EXPECT_EQ(parse_json(printed, "printed")["extends"], "fermi");
  }
}

TEST(Presets, AShortFileExtendsH100AndAPrintedOneSaysWhatItTakesFromAnother) {
  const Config written = from_text(R"({"gpu": {"name": "Fermi", "compute_capability": 20}, "sm.count": 14})");
  EXPECT_EQ(written.preset, "h100");
  EXPECT_EQ(written.l2.size, 50 * kMiB);

  Json printed = config_json(load_config("fermi"));
  EXPECT_THAT(from_text(json_text(printed)).notes, testing::IsEmpty());
  printed["l2"].erase("partitions");
  EXPECT_THAT(from_text(json_text(printed)).notes,
              testing::ElementsAre(HasSubstr("fermi, which supplies l2.partitions")));
}

TEST(Presets, AnUnknownNameGetsTheListAndNoAdviceOnHardware) {
  EXPECT_EQ(load_config("A100").name, "a100");
  EXPECT_THAT(error_of([] { load_config("p100"); }), AllOf(HasSubstr("the presets are fermi, kepler"),
                                                           HasSubstr("--detect"), testing::Not(HasSubstr("nearest"))));
}

TEST(Presets, AChangedCopyIsNotCalledValidated) {
  const Config h100 = load_config("h100");
  EXPECT_NE(from_text(config_text(h100)).gpu.validation, "");
  EXPECT_EQ(from_text(config_text(changed(h100, "l2.size=1MiB"))).gpu.validation, "");
  EXPECT_EQ(from_text(R"({"l2.size": "1MiB"})").gpu.validation, "");
  EXPECT_EQ(from_text(R"({"gpu.validation": "my counters"})").gpu.validation, "my counters");
}

TEST(ConfigFiles, ExtendOthersBesideThem) {
  const Workspace work;
  work.write("mes études/base.json", R"({"extends": "t4", "l1": {"ways": 2}, "l2": {"ways": 3}})");
  const Config config = load_config(work.write("mes études/top.json", R"({"extends": "base.json", "l2.ways": 5})"));
  EXPECT_EQ(std::tuple(config.name, config.sm.count, config.l1.ways, config.l2.ways), std::tuple("top", 40, 2, 5));
}

TEST(ConfigFiles, SavedOnWindowsReadAsCleanOnes) {
  const Config clean =
      from_text(R"({"extends": "v100", "l2": {"size": "3MiB", "ways": 8, "write_policy": "through"}})");
  const Config saved = from_text(
      "\xEF\xBB\xBF// mine\r\n\r\n{\r\n\t\"Extends\": \"V100\", /* half */\r\n"
      "\t\"L2\": {\"Size\": \"3 mb\", \"WAYS\": \"8.0\", \"write_policy\": \"Through\"}\r\n}\r\n");
  EXPECT_EQ(config_json(saved), config_json(clean));
}

TEST(ConfigFiles, MayBeUtf16AsPowerShellRedirectsThem) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : config_text(load_config("t4"))) utf16 += {letter, '\0'};
  EXPECT_EQ(config_json(from_text(utf16)), config_json(load_config("t4")));
}

TEST(ConfigFiles, FaultsNameTheFileAndTheCause) {
  const std::pair<std::string, const char*> faults[] = {{"{\n\"l2\": {\"ways\": 4,}\n}", "line 2"},
                                                        {"", "end of input"},
                                                        {"[1]", "one object"},
                                                        {R"({"l2": {"szie": 1}})", "nearest is 'l2.size'"},
                                                        {R"({"l3": {}})", "unknown key 'l3'"},
                                                        {R"({"l2": {"ways": 4, "ways": 8}})", "twice"},
                                                        {R"({"l2": {"ways": 4}, "l2.ways": 8})", "twice"},
                                                        {R"({"l2.ways": -1})", "from 1 to"},
                                                        {R"({"l2.ways": 2.5})", "whole number"},
                                                        {R"({"l2.ways": 4294967300})", "from 1 to"},
                                                        {R"({"l2.persist_window": null})", "null"},
                                                        {R"({"dram.efficiency": "0,9"})", "decimals take a point"},
                                                        {R"({"extends": 7})", "extends"},
                                                        {R"({"extends": "mine.json"})", "circle"},
                                                        {R"({"extends": "a30"})", "a30' is neither"},
                                                        {std::string("{\0}\0", 4), "UTF-16"},
                                                        {std::string(100000, '['), "nested deeper"},
                                                        {std::string(2 * kMiB, ' '), "limit of 1MiB"}};
  for (const auto& [text, cause] : faults)
    EXPECT_THAT(refusal_of_file(text), AllOf(HasSubstr("mine.json"), HasSubstr(cause)));
}

TEST(Keys, EachSetsItsOwnFieldAndNoOther) {
  for (const ConfigKey& key : config_keys()) {
    EXPECT_NE(key.meaning, "") << key.name;
    if (key.most == 0) continue;
    Config low;
    Config high;
    assign(low, key, fmt::format("{}", key.least));
    assign(high, key, fmt::format("{}", key.most));
    for (const ConfigKey& other : config_keys()) {
      EXPECT_EQ(other.get(low) != other.get(high), other.name == key.name) << key.name << " and " << other.name;
    }
    EXPECT_THAT(error_of([&] { assign(high, key, fmt::format("{}", 2 * key.most)); }),
                AllOf(HasSubstr(key.name), HasSubstr(key.range())));
  }
}

TEST(Keys, AWrongValueGetsTheRange) {
  EXPECT_THAT(refusal_of("l1.line_size=96"), HasSubstr("a power of two from 32B to 512B"));
  EXPECT_THAT(refusal_of("l1.replacement=best"), HasSubstr("one of drrip, fifo, lru"));
  EXPECT_THAT(refusal_of("l1.enabled=maybe"), HasSubstr("true or false"));
  EXPECT_THAT(refusal_of("l1.latency=nan"), HasSubstr("a number from"));
}

TEST(Keys, ImpossibleCombinationsAreRefused) {
  EXPECT_THAT(refusal_of("l2.size=512"), HasSubstr("less than one set"));
  EXPECT_THAT(refusal_of("shared.in_l1=true l1.carveout=1MiB"), HasSubstr("larger than l1.size"));
  EXPECT_THAT(refusal_of("l2.persist_size=2MiB"), HasSubstr("larger than l2.size"));
  EXPECT_THAT(refusal_of("l1.size=64MiB sm.count=1024"), HasSubstr("past the limit"));
}

TEST(Keys, FieldsSetFromCodeAreCheckedToo) {
  Config config = plain_gpu();
  config.l2.banks = 0;
  EXPECT_THAT(error_of([&] { Simulator{config}; }), HasSubstr("l2.banks"));
}

}  // namespace
}  // namespace warpline::test
