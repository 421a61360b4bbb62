#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/filter/overrides.h"

namespace warpline {

// One thing to vary, as the user wrote it.
struct Variation {
  std::string name;                // a config key, "config", a pattern's constant, or "mark.TARGET"
  std::vector<std::string> items;  // values and ranges
};

// Splits "16KiB,32KiB..1MiB:x2" at its commas. Quotes keep a comma.
Variation parse_variation(const std::string& name, const std::string& values);

// What a sweep is asked to do, from its command line or a study file.
struct Study {
  std::string title;
  std::vector<std::string> inputs;
  std::optional<std::string> config;  // empty for each input's own
  std::vector<std::pair<std::string, std::string>> settings;
  std::map<std::string, std::string> defines;
  std::vector<Mark> marks;
  std::vector<Variation> variations;
  std::vector<std::pair<std::string, std::string>> baseline;  // a value for some of the varied names
  std::optional<std::string> kernel;                          // a regular expression
  bool cold = false;
  bool salvage = false;
  bool sample = false;
  std::vector<std::string> metrics;  // for tables and charts
};

// Paths in a study file start from its folder.
Study load_study(const std::filesystem::path& path);

}  // namespace warpline
