#include "sim/config/config_json.h"

#include <algorithm>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/keys.h"

namespace warpline {
namespace {

std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> parts;
  for (const Json& element : value) parts.push_back(text_of(element));
  return join(parts, ",");
}

bool is_section(const std::string& name) {
  return name == "level" ||
         std::ranges::any_of(config_keys(), [&](const ConfigKey& key) { return key.name.starts_with(name + "."); });
}

void apply_members(Config& config, const Json& object, const std::string& prefix, std::set<std::string>& seen) {
  for (const auto& member : object.items()) {
    const std::string name = prefix + to_lower(member.key());
    if (name == "extends" || name == "$schema") continue;
    if (member.value().is_object() && (!member.value().empty() || is_section(name))) {
      apply_members(config, member.value(), name + ".", seen);
      continue;
    }
    const ConfigKey& key = find_key(name);
    if (!seen.insert(key.name).second) fail("{} is set twice; keep one", key.name);
    if (member.value().empty()) fail("{} cannot be {}; give {}", key.name, member.value().dump(), key.range());
    assign(config, key, text_of(member.value()));
  }
}

}  // namespace

Json config_json(const Config& config) {
  Json json = Json::object();
  for (const ConfigKey& key : keys_of(config)) {
    Json* place = &json;
    for (const std::string_view part : split(key.name, '.')) place = &(*place)[std::string(part)];
    std::visit([&](const auto& value) { *place = value; }, key.get(config));
  }
  return json;
}

Json config_file_json(const Config& config) {
  Json json = Json::object();
  if (!config.preset.empty()) json["extends"] = config.preset;
  json.update(config_json(config));
  return json;
}

Json config_identity_json(const Config& config) {
  Json json = config_json(config);
  if (config.sm.scheduler == WarpScheduling::FirstCome) json["sm"].erase("scheduler");
  if (config.sm.active_warps == 0) json["sm"].erase("active_warps");
  return json;
}

std::set<std::string> apply_json(Config& config, const Json& object) {
  if (!object.is_object()) fail(R"(a config is one object, as {{"extends": "h100", "l2": {{"size": "25MiB"}}}})");
  std::set<std::string> seen;
  apply_members(config, object, "", seen);
  return seen;
}

}  // namespace warpline
