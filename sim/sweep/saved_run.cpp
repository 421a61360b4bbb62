#include "sim/sweep/saved_run.h"

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr Bytes kLargestSavedRun = 2 * kGiB;

std::uint64_t saved_count(const Json& object, const std::string& name) {
  const Json& value = object.at(name);
  if (!value.is_number_unsigned()) fail("\"{}\" is not a count", name);
  return value.get<std::uint64_t>();
}

Counters saved_counters(const Json& owner) {
  const Json& saved = owner.at("counters");
  Counters counters;
  for (const CounterInfo& counter : kCounters) {
    // An earlier release had fewer.
    const std::string name(counter.name);
    if (saved.contains(name)) counters.*counter.field = saved_count(saved, name);
  }
  return counters;
}

std::map<std::string, LevelCounters> saved_levels(const Json& owner) {
  std::map<std::string, LevelCounters> levels;
  if (!owner.contains("levels")) return levels;
  for (const auto& level : owner["levels"].items()) {
    for (const LevelCounterInfo& counter : kLevelCounters)
      levels[level.key()].*counter.field = saved_count(level.value(), std::string(counter.name));
  }
  return levels;
}

SavedPart saved_instruction(const Json& json) {
  const auto kind = json.at("kind").get<std::string>();
  const auto text = json.at("text").get<std::string>();
  return {std::string(trim(kind + " " + std::string(trim(text)))),
          json.at("location"),
          kind + " " + json.at("space").get<std::string>(),
          join(json.at("arrays").get<std::vector<std::string>>(), " "),
          {.counters = saved_counters(json), .levels = saved_levels(json)}};
}

SavedKernel saved_kernel(const Json& json, bool in_full) {
  SavedKernel kernel = {
      .name = json.at("name"),
      .limited_by = json.at("limited_by"),
      .l1_size = saved_count(json, "l1_size"),
      .l2_size = saved_count(json, "l2_size"),
      .totals = {saved_count(json, "cycles"), json.at("seconds"), saved_counters(json), saved_levels(json)},
      .notes = json.at("notes")};
  if (!in_full) return kernel;
  for (const Json& site : json.at("instructions")) kernel.instructions.push_back(saved_instruction(site));
  for (const Json& array : json.at("arrays")) {
    kernel.arrays.push_back({array.at("name"),
                             "",
                             array.at("space"),
                             array.at("size").dump(),
                             {.counters = saved_counters(array), .levels = saved_levels(array)}});
  }
  return kernel;
}

void add_settings(SavedRun& run, const std::string& section, const Json& object) {
  for (const auto& member : object.items()) {
    const Json& value = member.value();
    if (section == "level" && value.is_object()) {
      add_settings(run, section + "." + member.key(), value);
      continue;
    }
    run.settings[section + "." + member.key()] = value.is_string() ? value.get<std::string>() : value.dump();
  }
}

Conditions saved_conditions(const Json& json) {
  Conditions conditions = {json.at("cold"), json.at("define")};
  if (!json.at("kernel").is_null()) conditions.kernel = json["kernel"].get<std::string>();
  if (json.contains("range")) conditions.range = json["range"].get<std::string>();
  if (json.contains("data")) conditions.data = json["data"];
  return conditions;
}

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  cycles += other.cycles;
  seconds += other.seconds;
  counters += other.counters;
  for (const auto& [name, level] : other.levels) {
    for (const LevelCounterInfo& counter : kLevelCounters) levels[name].*counter.field += level.*counter.field;
  }
  return *this;
}

SavedRun read_saved_run(const Json& json, const std::string& file, bool in_full) {
  std::string fault;
  try {
    SavedRun run = {.version = json.at("warpline"), .config_name = json.at("config_name"), .notes = json.at("notes")};
    for (const Json& kernel : json.at("kernels")) run.kernels.push_back(saved_kernel(kernel, in_full));
    if (run.kernels.empty()) fail("it has no kernel");
    if (json.contains("point")) run.point = json["point"].at("id");
    run.config_changes = json.value("config_changes", run.config_changes);
    if (const char* place = json.contains("point") ? "point" : "conditions"; json.contains(place)) {
      run.conditions = saved_conditions(json[place]);
    }
    if (!in_full) return run;
    for (const auto& section : json.at("config").items()) add_settings(run, section.key(), section.value());
    if (run.conditions) add_settings(run, "define", run.conditions->defines);
    if (json.contains("point")) add_settings(run, "mark", json["point"].at("mark"));
    return run;
  } catch (const Json::exception& error) {
    fault = error.what();
    fault.erase(0, fault.find("] ") + 2);
  } catch (const Error& error) {
    fault = error.what();
  }
  fail("{}: not a saved result ({}); save one with 'warpline run INPUT --json > FILE'", file, shorten(fault, 80));
}

SavedRun load_saved_run(const std::filesystem::path& path, bool in_full) {
  if (std::error_code ignored; is_directory(path, ignored)) {
    fail("{}: this is a folder; of a saved sweep, name a file in its points/ (the 'point' column of --csv says which)",
         path.string());
  }
  const std::string text = read_text_file(path, kLargestSavedRun);
  if (!trim(text).starts_with('{')) {
    fail("{}: not a saved result; save one with 'warpline run INPUT --json > FILE'", path.string());
  }
  return read_saved_run(parse_json(text, path.string()), path.string(), in_full);
}

}  // namespace warpline
