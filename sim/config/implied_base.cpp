#include "sim/config/implied_base.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/config/config_json.h"
#include "sim/config/keys.h"

namespace warpline {
namespace {

// Three quarters of the keys of release 1.0. It must not grow with the list of keys, since stored files do not.
constexpr std::size_t kLeastPrintedKeys = 90;

// The name and the prose about a GPU say nothing reliable of its values.
bool is_prose(const ConfigKey& key) { return key.type == KeyType::Text && key.name.starts_with("gpu."); }

}  // namespace

ImpliedBase implied_base(const Json& file) {
  Config printed;
  const std::set<std::string> given = apply_json(printed, file);
  if (given.size() < kLeastPrintedKeys) return {"h100"};

  std::vector<Config> presets;
  for (const std::string& name : preset_names()) presets.push_back(load_config(name));
  const Config& nearest = *std::ranges::max_element(presets, {}, [&](const Config& preset) {
    return std::ranges::count_if(config_keys(), [&](const ConfigKey& key) {
      return given.contains(key.name) && !is_prose(key) && key.get(preset) == key.get(printed);
    });
  });

  const Config h100 = load_config("h100");
  std::vector<std::string> taken;
  for (const ConfigKey& key : config_keys()) {
    if (!given.contains(key.name) && !is_prose(key) && key.get(nearest) != key.get(h100)) taken.push_back(key.name);
  }
  if (taken.empty()) return {nearest.name};
  return {nearest.name, fmt::format("it has no \"extends\" and is most like {}, which supplies {}.", nearest.name,
                                    join(taken, ", "))};
}

}  // namespace warpline
