#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/config/config.h"

namespace warpline {

// Sizes are text with a unit, so that a printed config reads as people write one.
using KeyValue = std::variant<bool, std::uint64_t, double, std::string>;

enum class KeyType : std::uint8_t { Switch, Whole, Number, Size, Choice, Text };

struct ConfigKey {
  std::string name;
  std::string unit;  // may be empty
  std::string meaning;
  KeyType type = KeyType::Text;
  double least = 0;  // of a Whole, Number or Size
  double most = 0;
  std::function<std::vector<std::string>()> choices;   // of a Choice
  std::function<std::string()> range;                  // "a whole number from 1 to 64"
  std::function<bool(Config&, std::string_view)> set;  // false if the text is not in range
  std::function<KeyValue(const Config&)> get;
};

// The keys that every config has.
const std::vector<ConfigKey>& config_keys();

// The keys of an added level. Setting one adds the level to a config that lacks it.
const std::vector<ConfigKey>& level_keys(const std::string& level);

// Both kinds, for the levels that `config` has.
std::vector<std::reference_wrapper<const ConfigKey>> keys_of(const Config& config);

// Ignores case. Throws with the nearest valid name.
const ConfigKey& find_key(std::string_view name);

// Throws with the key's range. Unlike set_key(), it is not listed among the config's changes.
void assign(Config& config, const ConfigKey& key, std::string_view value);

// As assign() reads it back.
std::string value_text(const ConfigKey& key, const Config& config);

}  // namespace warpline
