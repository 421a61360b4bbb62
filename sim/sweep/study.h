#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/run/run_request.h"

namespace warpline {

// One thing to vary, as the user wrote it.
struct Variation {
  std::string name;                // a config key, "config", a pattern's constant, "mark.TARGET" or "data.NAME"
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
  ProgramOptions program;
  std::vector<std::string> metrics;         // for tables and charts
  std::optional<std::string> range;         // a regular expression for NVTX ranges
  std::map<std::string, std::string> data;  // a file for each array or matrix
  DataByName held_data;                     // stands in for the files of these names

  std::string file;  // empty if there is no study file
  // What that file says and no option has overridden: a field, and for a field with many entries the name of one.
  std::set<std::pair<std::string, std::string>> filed;

  // Runs `action`. If that entry is the file's, its error names the file and the field.
  void blame(const std::string& field, const std::string& name, const std::function<void()>& action) const;
};

// Paths in a study file start from its folder.
Study load_study(const std::filesystem::path& path);

}  // namespace warpline
