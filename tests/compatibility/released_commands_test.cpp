// interface-1/interface.json records what release 1.0.0 accepted and printed. Never write it again.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/config/config.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ContainsRegex;

class ReleasedCommands : public testing::Test {
 protected:
  ReleasedCommands() {
    for (const char* input : {"interface-1/language.pattern", "interface-1/counters.csv", "version-1.wlt"}) {
      copy(source_path("tests/compatibility") / input, work_.path());
    }
  }

  std::string output_of(const std::string& command) const {
    const Outcome outcome = work_.shell(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    return outcome.out;
  }

  const Workspace work_;
  const Json released_ =
      parse_json(read_text_file(source_path("tests/compatibility/interface-1/interface.json")), "interface.json");
};

std::vector<std::string> parts_of(const Json& text, char separator) {
  const std::vector<std::string_view> parts = split(text.get_ref<const std::string&>(), separator);
  return {parts.begin(), parts.end()};
}

// Each field as "/kernels/*/cycles number".
void collect_fields(const Json& value, const std::string& path, std::set<std::string>& fields) {
  fields.insert(path + " " + value.type_name());
  if (!value.is_structured()) return;
  for (const auto& [key, part] : value.items())
    collect_fields(part, path + "/" + (value.is_array() ? "*" : key), fields);
}

TEST_F(ReleasedCommands, KeepTheirOptions) {
  for (const auto& [command, options] : released_["options"].items()) {
    const std::string help = work_.warpline({command, "--help"}).out;
    for (const std::string& option : parts_of(options, ' ')) {
      EXPECT_THAT(help, ContainsRegex("\n  (-., )?" + option + "[ ,\n]")) << command;
    }
  }
}

TEST_F(ReleasedCommands, KeepTheNamesAndNumbersOfLessons) {
  const std::string list = output_of("warpline lesson");
  int number = 0;
  for (const std::string& lesson : parts_of(released_["lessons"], ' ')) {
    EXPECT_THAT("\n" + list, ContainsRegex(fmt::format("\n *{} {} ", ++number, lesson)));
  }
}

TEST_F(ReleasedCommands, KeepEveryKeyAndEachOfItsChoices) {
  Config config = load_config("h100");
  for (const auto& entry : released_["keys"].items()) {
    for (const std::string& value : parts_of(entry.value(), '|')) {
      EXPECT_EQ(error_of([&] { set_key(config, entry.key(), value); }), "no error");
    }
  }
}

TEST_F(ReleasedCommands, KeepTheirJsonFieldsAndTheirTypes) {
  for (const auto& [command, objects] : released_["fields"].items()) {
    std::set<std::string> fields;
    collect_fields(parse_json(output_of(command), command), "", fields);
    for (const auto& [path, types] : objects.items()) {
      for (const auto& [type, names] : types.items()) {
        for (const std::string& name : parts_of(names, ' ')) {
          const std::string field = fmt::format("{}/{} {}", path, name, type);
          EXPECT_TRUE(fields.contains(field)) << command << " has lost " << field;
        }
      }
    }
  }
}

TEST_F(ReleasedCommands, KeepTheirCsvColumns) {
  for (const auto& [command, columns] : released_["columns"].items()) {
    const std::vector<std::string> header = parts_of(parts_of(output_of(command), '\n').at(0), ',');
    for (const std::string& column : parts_of(columns, ',')) EXPECT_THAT(header, testing::Contains(column)) << command;
  }
}

TEST_F(ReleasedCommands, ReadThePatternLanguageAsBefore) {
  const Json run = parse_json(output_of("warpline run language.pattern --json"), "run");
  ASSERT_EQ(run["kernels"].size(), released_["counts"].size());
  for (const Json& kernel : run["kernels"]) {
    for (const auto& [counter, count] : released_["counts"].at(kernel["name"].get<std::string>()).items()) {
      EXPECT_EQ(kernel["counters"][counter], count) << kernel["name"] << " " << counter;
    }
  }
}

}  // namespace
}  // namespace warpline::test
