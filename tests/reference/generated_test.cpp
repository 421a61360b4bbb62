// The reference pages and schemas that follow from the declarations of keys and counters.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <utility>

#include "sim/base/files.h"
#include "sim/config/keys.h"
#include "sim/output/output_file.h"
#include "sim/report/json_report.h"
#include "sim/report/summary.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

void expect_current(const char* file, const std::string& text) {
  if (std::getenv("WARPLINE_REGENERATE") != nullptr) write_file(source_path(file), text);
  EXPECT_TRUE(read_text_file(source_path(file)) == text)
      << file << " is out of date; run WARPLINE_REGENERATE=1 tools/test -R reference";
}

Json closed_object(Json properties) {
  return {{"type", "object"}, {"additionalProperties", false}, {"properties", std::move(properties)}};
}

std::string schema_text(const char* title, const Json& body) {
  Json schema = {{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", title}};
  schema.update(body);
  return json_text(schema);
}

Json schema_of(const ConfigKey& key) {
  Json schema = {{"description", key.meaning + (key.unit.empty() ? "" : " (" + key.unit + ")")}};
  switch (key.type) {
    case KeyType::Switch:
      schema["type"] = "boolean";
      break;
    case KeyType::Choice:
      schema["enum"] = key.choices();
      break;
    case KeyType::Text:
      schema["type"] = key.unit.empty() ? Json("string") : Json::array({"string", "array"});
      break;
    case KeyType::Size:
      schema.update({{"type", {"integer", "string"}}, {"minimum", 0}, {"maximum", number_json(key.most)}});
      break;
    case KeyType::Whole:
    case KeyType::Number:
      schema.update({{"type", key.type == KeyType::Whole ? "integer" : "number"},
                     {"minimum", number_json(key.least)},
                     {"maximum", number_json(key.most)}});
  }
  return schema;
}

std::string section_of(const ConfigKey& key) { return key.name.substr(0, key.name.find('.')); }

TEST(Generated, TheConfigSchemaHasEveryKey) {
  Json members = {{"$schema", {{"type", "string"}}},
                  {"extends",
                   {{"description",
                     "The preset or file that supplies the keys not set here. The default is h100, or for a printed "
                     "config the preset that it is most like"},
                    {"type", "string"}}}};
  for (const ConfigKey& key : config_keys()) {
    const std::string section = section_of(key);
    if (!members.contains(section)) members[section] = closed_object(Json::object());
    members[section]["properties"][key.name.substr(section.size() + 1)] = schema_of(key);
  }
  Json level;
  for (const ConfigKey& key : level_keys("name")) level[key.name.substr(key.name.rfind('.') + 1)] = schema_of(key);
  members["level"] = {{"description", "Caches added to L1 and L2, by name"},
                      {"type", "object"},
                      {"additionalProperties", closed_object(level)}};
  expect_current("docs/schemas/config.schema.json", schema_text("A warpline config", closed_object(members)));
}

TEST(Generated, TheCountersSchemaHasEveryCounterAndFigure) {
  Json summary;
  for (const Figure& figure : summary_figures()) {
    summary[std::string(figure.name)] = {{"description", figure.meaning}, {"type", {"number", "null"}}};
  }
  Json counters;
  for (const CounterInfo& counter : kCounters) {
    counters[std::string(counter.name)] = {{"description", counter.meaning}, {"type", "integer"}};
  }
  Json level = {
      {"read_hit_rate", {{"type", {"number", "null"}}}},
      {"write_hit_rate", {{"type", {"number", "null"}}}},
      {"count", {{"description", "The number of caches at this level; given only for a kernel"}, {"type", "integer"}}},
      {"size",
       {{"description", "The bytes of each cache at this level; given only for a kernel"}, {"type", "integer"}}},
      {"utilization",
       {{"description", "The share of the time that the busiest bank works; given only for a kernel"},
        {"type", "number"}}}};
  for (const LevelCounterInfo& counter : kLevelCounters)
    level[std::string(counter.name)] = {{"description", counter.meaning}, {"type", "integer"}};
  const Json levels = {{"description", "The levels that the config adds, by name"},
                       {"type", "object"},
                       {"additionalProperties", closed_object(level)}};
  expect_current(
      "docs/schemas/counters.schema.json",
      schema_text(
          "What warpline counts for a kernel, an instruction or an array",
          {{"$defs",
            {{"summary", closed_object(summary)}, {"counters", closed_object(counters)}, {"levels", levels}}}}));
}

TEST(Generated, ThePageOfKeysHasEveryKey) {
  std::string page =
      "# Config keys\n\n"
      "This page lists every key of a config. `warpline config NAME` prints a preset's values, and\n"
      "[Configs](configs.md) says how to change them. [The model](model.md) explains the mechanisms behind the\n"
      "keys, and the [glossary](glossary.md) has the terms. The page is generated from `sim/config/keys.cpp`.\n";
  std::string section;
  Config with_level;
  with_level.levels.emplace_back().name = "NAME";
  for (const ConfigKey& key : keys_of(with_level)) {
    if (std::exchange(section, section_of(key)) != section_of(key)) {
      page += fmt::format("\n## {}\n\n| Key | Meaning | Values |\n|---|---|---|\n", section);
    }
    const bool has_unit = key.type == KeyType::Number && !key.unit.empty();
    page += fmt::format("| `{}` | {} | {}{} |\n", key.name, key.meaning, key.range(), has_unit ? " " + key.unit : "");
  }
  expect_current("docs/config-keys.md", page);
}

TEST(Generated, ThePageOfCountersHasEveryCounterAndFigure) {
  const auto table = [](const auto& rows) {
    std::string text = "| Name | Meaning |\n|---|---|\n";
    for (const auto& row : rows) text += fmt::format("| `{}` | {} |\n", row.name, row.meaning);
    return text;
  };
  expect_current(
      "docs/counters.md",
      "# Counters\n\n"
      "[`run --json` and `--csv`](reports.md) give these figures for each kernel, instruction and array. Those under\n"
      "`summary` are worked out from the raw counts under `counters`. A sector is 32 bytes, and the\n"
      "[glossary](glossary.md) has the other terms. The page is generated from `sim/report/summary.cpp` and\n"
      "`sim/model/counters.h`.\n\n"
      "## summary\n\n" +
          table(summary_figures()) + "\n## counters\n\n" + table(kCounters) +
          "\n## levels\n\nEach [added level](levels.md) has these counts, a `read_hit_rate` and a "
          "`write_hit_rate`.\n\n" +
          table(kLevelCounters));
}

}  // namespace
}  // namespace warpline::test
