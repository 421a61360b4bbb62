#include "sim/config/key_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "sim/base/text.h"
#include "sim/policy/prefetcher.h"

namespace warpline {
namespace {

constexpr auto kAsItIs = [](const auto& value) { return KeyValue(value); };

std::optional<double> number_within(std::string_view text, double least, double most) {
  const auto value = parse_number(text);
  return value && *value >= least && *value <= most ? value : std::nullopt;
}

// "Round-Robin" is "round_robin".
std::string as_choice(std::string_view text) {
  std::string name = to_lower(text);
  std::ranges::replace(name, '-', '_');
  return name;
}

void describe_range(ConfigKey& key, std::string range) {
  key.range = [range = std::move(range)] { return range; };
}

void offer(ConfigKey& key, const std::function<std::vector<std::string>()>& choices) {
  key.choices = choices;
  key.range = [choices] { return "one of " + join(choices(), ", "); };
}

std::optional<std::string> chosen_from(const std::vector<std::string>& names, std::string_view text) {
  const auto found = std::ranges::find(names, as_choice(text), as_choice);
  return found == names.end() ? std::nullopt : std::optional(*found);
}

void* holder_in(Config& config, const std::string& level) {
  if (level.empty()) return &config;
  const auto found = std::ranges::find(config.levels, level, &LevelConfig::name);
  if (found != config.levels.end()) return &*found;
  config.levels.emplace_back().name = level;
  return &config.levels.back();
}

const void* holder_in(const Config& config, const std::string& level) {
  static const LevelConfig kUnset;
  if (level.empty()) return &config;
  const auto found = std::ranges::find(config.levels, level, &LevelConfig::name);
  return found != config.levels.end() ? &*found : &kUnset;
}

// By Prefetching.
constexpr std::array<std::string_view, 3> kOwnPrefetchers = {"none", "next_line", "stride"};

}  // namespace

std::string CacheConfig::prefetcher_name() const {
  return added_prefetcher.empty() ? std::string(kOwnPrefetchers.at(static_cast<std::size_t>(prefetcher)))
                                  : added_prefetcher;
}

template <typename Field, typename Change, typename Show>
ConfigKey& KeyBuilder::add_changing(const char* name, const Field& field, KeyType type, const char* meaning,
                                    Change change, Show show) {
  const std::ptrdiff_t place = reinterpret_cast<const char*>(&field) - static_cast<const char*>(prototype_);
  ConfigKey& key = keys_.emplace_back(ConfigKey{.name = section_ + "." + name, .meaning = meaning, .type = type});
  key.set = [place, change, level = level_](Config& config, std::string_view text) {
    return change(*reinterpret_cast<Field*>(static_cast<char*>(holder_in(config, level)) + place), trim(text));
  };
  key.get = [place, show, level = level_](const Config& config) -> KeyValue {
    return show(*reinterpret_cast<const Field*>(static_cast<const char*>(holder_in(config, level)) + place));
  };
  return key;
}

template <typename Field, typename Parse, typename Show>
ConfigKey& KeyBuilder::add(const char* name, const Field& field, KeyType type, const char* meaning, Parse parse,
                           Show show) {
  const auto change = [parse](Field& place, std::string_view text) {
    const std::optional<Field> value = parse(text);
    if (value) place = *value;
    return value.has_value();
  };
  return add_changing(name, field, type, meaning, change, show);
}

void KeyBuilder::flag(const char* name, const bool& field, const char* meaning) {
  const auto parse = [](std::string_view text) -> std::optional<bool> {
    const std::string word = to_lower(text);
    if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
    if (word == "false" || word == "off" || word == "no" || word == "0") return false;
    return std::nullopt;
  };
  describe_range(add(name, field, KeyType::Switch, meaning, parse, kAsItIs), "true or false");
}

void KeyBuilder::whole(const char* name, const std::uint32_t& field, double least, double most, const char* meaning) {
  const auto parse = [=](std::string_view text) -> std::optional<std::uint32_t> {
    const auto value = number_within(text, least, most);
    if (!value || *value != std::floor(*value)) return std::nullopt;
    return static_cast<std::uint32_t>(*value);
  };
  ConfigKey& key = add(name, field, KeyType::Whole, meaning, parse, [](std::uint64_t value) { return value; });
  key.least = least;
  key.most = most;
  describe_range(key, fmt::format("a whole number from {} to {}", least, most));
}

void KeyBuilder::number(const char* name, const double& field, const char* unit, double least, double most,
                        const char* meaning) {
  const auto parse = [=](std::string_view text) { return number_within(text, least, most); };
  ConfigKey& key = add(name, field, KeyType::Number, meaning, parse, kAsItIs);
  key.unit = unit;
  key.least = least;
  key.most = most;
  describe_range(key, fmt::format("a number from {} to {}", least, most));
}

void KeyBuilder::size(const char* name, const Bytes& field, Bytes least, Bytes most, SizeRule rule,
                      const char* meaning) {
  const bool power_of_two = rule == SizeRule::PowerOfTwo || rule == SizeRule::PowerOfTwoOrZero;
  const auto parse = [=](std::string_view text) -> std::optional<Bytes> {
    if (rule == SizeRule::OrAutomatic && to_lower(text) == "auto") return kAutomatic;
    const auto value = parse_size(text);
    if (value == 0U && rule == SizeRule::PowerOfTwoOrZero) return value;
    if (!value || *value < least || *value > most) return std::nullopt;
    return !power_of_two || std::has_single_bit(*value) ? value : std::nullopt;
  };
  const auto show = [](Bytes value) { return value == kAutomatic ? "auto" : format_size(value); };
  ConfigKey& key = add(name, field, KeyType::Size, meaning, parse, show);
  key.unit = "bytes";
  key.least = static_cast<double>(least);
  key.most = static_cast<double>(most);
  const char* other = rule == SizeRule::OrAutomatic ? "auto, or " : rule == SizeRule::PowerOfTwoOrZero ? "0, or " : "";
  describe_range(key, fmt::format("{}a {} from {} to {}", other, power_of_two ? "power of two" : "size",
                                  format_size(least), format_size(most)));
}

void KeyBuilder::sizes(const char* name, const std::vector<Bytes>& field, Bytes most, const char* meaning) {
  const auto parse = [=](std::string_view text) -> std::optional<std::vector<Bytes>> {
    std::vector<Bytes> values;
    for (const std::string_view part : split(text, ',')) {
      const auto value = parse_size(trim(part));
      if (!value || *value > most) return std::nullopt;
      values.push_back(*value);
    }
    std::ranges::sort(values);
    return values.empty() ? std::nullopt : std::optional(values);
  };
  const auto show = [](const std::vector<Bytes>& values) {
    std::vector<std::string> parts(values.size());
    std::ranges::transform(values, parts.begin(), format_size);
    return join(parts, ", ");
  };
  ConfigKey& key = add(name, field, KeyType::Text, meaning, parse, show);
  key.unit = "bytes";
  describe_range(key, fmt::format("sizes up to {}, parted by commas", format_size(most)));
}

void KeyBuilder::masks(const char* name, const std::vector<std::uint64_t>& field, const char* meaning) {
  static constexpr std::size_t kMost = 20;
  const auto parse = [](std::string_view text) -> std::optional<std::vector<std::uint64_t>> {
    std::vector<std::uint64_t> values;
    if (to_lower(text) == "none") return values;
    for (const std::string_view part : split(text, ',')) {
      const auto value = parse_size(trim(part));
      if (!value || values.size() == kMost) return std::nullopt;
      values.push_back(*value);
    }
    return values;
  };
  const auto show = [](const std::vector<std::uint64_t>& values) {
    return values.empty() ? std::string("none") : fmt::format("{:#x}", fmt::join(values, ", "));
  };
  describe_range(add(name, field, KeyType::Text, meaning, parse, show),
                 fmt::format("none, or up to {} masks such as 0x2b5, parted by commas", kMost));
}

void KeyBuilder::text(const char* name, const std::string& field, const char* meaning) {
  const auto parse = [](std::string_view text) { return std::string(text); };
  describe_range(add(name, field, KeyType::Text, meaning, parse, kAsItIs), "any text");
}

void KeyBuilder::policy(const char* name, const std::string& field, std::vector<std::string> (*names)(),
                        const char* meaning) {
  const auto parse = [names](std::string_view text) { return chosen_from(names(), text); };
  offer(add(name, field, KeyType::Choice, meaning, parse, kAsItIs), names);
}

void KeyBuilder::prefetcher(const char* name, const CacheConfig& cache, const char* meaning) {
  const auto change = [](CacheConfig& place, std::string_view text) {
    const std::optional<std::string> chosen = chosen_from(prefetcher_names(), text);
    if (!chosen) return false;
    const std::size_t own = std::ranges::find(kOwnPrefetchers, *chosen) - kOwnPrefetchers.begin();
    place.prefetcher = own < kOwnPrefetchers.size() ? static_cast<Prefetching>(own) : Prefetching::None;
    place.added_prefetcher = own < kOwnPrefetchers.size() ? "" : *chosen;
    return true;
  };
  const auto show = [](const CacheConfig& place) { return place.prefetcher_name(); };
  offer(add_changing(name, cache, KeyType::Choice, meaning, change, show), prefetcher_names);
}

void KeyBuilder::enumeration(const char* name, const unsigned char& field, const char* names, const char* meaning) {
  const auto parts = split(names, ' ');
  const std::vector<std::string> choices(parts.begin(), parts.end());
  const auto parse = [choices](std::string_view text) -> std::optional<unsigned char> {
    const auto found = std::ranges::find(choices, as_choice(text));
    if (found == choices.end()) return std::nullopt;
    return static_cast<unsigned char>(found - choices.begin());
  };
  const auto show = [choices](unsigned char value) { return choices.at(value); };
  offer(add(name, field, KeyType::Choice, meaning, parse, show), [choices] { return std::vector(choices); });
}

}  // namespace warpline
