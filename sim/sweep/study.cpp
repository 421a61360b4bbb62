#include "sim/sweep/study.h"

#include <algorithm>
#include <functional>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/config/config.h"
#include "sim/sweep/suite_folder.h"

namespace warpline {
namespace {

using Words = std::vector<std::string>;

std::string single_value(const Json& value) {
  if (value.is_structured() || value.is_null()) fail("give one text or number, not {}", value.type_name());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Words value_list(const Json& value) {
  Words words;
  for (const Json& element : value.is_array() ? value : Json::array({value})) words.push_back(single_value(element));
  return words;
}

bool switch_value(const Json& value) {
  if (!value.is_boolean()) fail("give true or false, with no quotes");
  return value.get<bool>();
}

// {"l2": {"size": 1}} and {"l2.size": 1} are the same.
void for_each_leaf(const Json& object, const std::function<void(const std::string&, const Json&)>& visit,
                   const std::string& prefix = "") {
  if (!object.is_object()) fail(R"(give an object, as {{"NAME": VALUE}})");
  for (const auto& member : object.items()) {
    if (member.value().is_object()) {
      for_each_leaf(member.value(), visit, prefix + member.key() + ".");
    } else {
      visit(prefix + member.key(), member.value());
    }
  }
}

std::string config_from(const std::filesystem::path& folder, const std::string& name) {
  return std::ranges::count(preset_names(), to_lower(name)) > 0 ? name : (folder / name).lexically_normal().string();
}

void read_study_field(Study& study, const std::string& field, const Json& value, const std::filesystem::path& folder) {
  using Name = const std::string&;
  if (field == "title") {
    study.title = single_value(value);
  } else if (field == "inputs") {
    for (const std::string& input : value_list(value)) study.inputs.push_back((folder / input).lexically_normal());
  } else if (field == "suite") {
    for (const std::string& suite : value_list(value)) {
      for (const std::string& workload : workloads_in(folder / suite)) study.inputs.push_back(workload);
    }
  } else if (field == "config") {
    study.config = config_from(folder, single_value(value));
  } else if (field == "set") {
    for_each_leaf(value,
                  [&](Name key, const Json& to) { study.settings.emplace_back(key, join(value_list(to), ",")); });
  } else if (field == "define") {
    for_each_leaf(value, [&](Name name, const Json& to) { study.defines[name] = single_value(to); });
  } else if (field == "data") {
    for_each_leaf(value, [&](Name name, const Json& file) {
      study.data[name] = (folder / single_value(file)).lexically_normal();
    });
  } else if (field == "mark") {
    for_each_leaf(value, [&](Name name, const Json& to) {
      study.marks.push_back({name, parse_treatment(single_value(to))});
    });
  } else if (field == "vary") {
    for_each_leaf(value, [&](Name name, const Json& over) {
      Variation variation =
          over.is_array() ? Variation{name, value_list(over)} : parse_variation(name, single_value(over));
      if (to_lower(name) == "config") {
        for (std::string& item : variation.items) item = config_from(folder, item);
      }
      if (to_lower(name).starts_with("data.")) {
        for (std::string& item : variation.items) item = (folder / item).lexically_normal();
      }
      study.variations.push_back(std::move(variation));
    });
  } else if (field == "baseline") {
    for_each_leaf(value, [&](Name name, const Json& at) {
      study.baseline.emplace_back(
          name, to_lower(name) == "config" ? config_from(folder, single_value(at)) : single_value(at));
    });
  } else if (field == "kernel" || field == "range") {
    (field == "kernel" ? study.kernel : study.range) = single_value(value);
  } else if (field == "cold" || field == "salvage") {
    (field == "cold" ? study.cold : study.salvage) = switch_value(value);
  } else if (field == "sample") {
    study.sample = switch_value(value);
  } else if (field == "metrics") {
    study.metrics = value_list(value);
  } else {
    const Words fields = {"title",  "inputs", "config",  "set",    "define",  "mark",  "vary",  "baseline",
                          "kernel", "cold",   "salvage", "sample", "metrics", "range", "suite", "data"};
    fail("a study has no such field; the nearest is \"{}\" (see docs/sweeps.md)",
         nearest_name(field.substr(0, 60), fields));
  }
}

}  // namespace

Variation parse_variation(const std::string& name, const std::string& values) {
  Variation variation = {name, split_csv_row(values, ',')};
  std::erase(variation.items, "");
  for (const std::string& item : variation.items) {
    if (item.size() == 3 && item[0] == '0' && item.find_first_not_of("0123456789") == std::string::npos) {
      fail("{}={}: commas part the values, so '{}' would be one; write numbers with no commas, as 1000000",
           shorten(name, 60), shorten(values, 60), item);
    }
  }
  return variation;
}

void Study::blame(const std::string& field, const std::string& name, const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& error) {
    if (!filed.contains({field, name})) throw;
    fail("{}: \"{}\": {}", file, field, error.what());
  }
}

Study load_study(const std::filesystem::path& path) {
  const Json json = parse_json(read_text_file(path, 16 * kMiB), path.string());
  if (!json.is_object()) {
    fail(R"({}: a study is one object, as {{"inputs": ["app.wlt"], "vary": {{"l2.size": "8MiB..64MiB"}}}})",
         path.string());
  }
  Study study = {.file = path.string()};
  for (const auto& member : json.items()) {
    try {
      read_study_field(study, to_lower(member.key()), member.value(), path.parent_path());
      study.filed.emplace(to_lower(member.key()), "");
    } catch (const Error& error) {
      fail("{}: \"{}\": {}", path.string(), shorten(member.key(), 60), error.what());
    }
  }
  for (const auto& setting : study.settings) study.filed.emplace("set", setting.first + "=" + setting.second);
  for (const auto& choice : study.baseline) study.filed.emplace("baseline", choice.first + "=" + choice.second);
  for (const Variation& variation : study.variations) study.filed.emplace("vary", variation.name);
  return study;
}

}  // namespace warpline
