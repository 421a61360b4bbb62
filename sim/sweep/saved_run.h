#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.h"
#include "sim/model/simulator.h"

namespace warpline {

// What is measured of a kernel, an instruction or an array. Only a kernel has a time.
struct Totals {
  std::uint64_t cycles = 0;
  double seconds = 0;
  Counters counters;
  std::map<std::string, LevelCounters> levels;  // the added ones, by name

  Totals& operator+=(const Totals& other);
};

// An instruction or an array.
struct SavedPart {
  std::string name;      // an instruction's text
  std::string location;  // of an instruction
  std::string kind;      // "load global", or an array's space
  std::string about;     // an instruction's arrays, or an array's size
  Totals totals;
};

struct SavedKernel {
  std::string name;
  std::string limited_by;
  Bytes l1_size = 0;
  Bytes l2_size = 0;
  Totals totals;
  std::vector<SavedPart> instructions;
  std::vector<SavedPart> arrays;
  std::vector<std::string> notes;
};

// A result read back from what `run --json` printed or a sweep saved, in this release or any earlier one.
struct SavedRun {
  std::string version;
  std::string config_name;
  std::string point;                            // its id, if a sweep saved it
  std::map<std::string, std::string> settings;  // config keys, and a sweep's constants and marks
  std::vector<std::string> notes;
  std::vector<SavedKernel> kernels;
  std::vector<std::string> config_changes;
  std::optional<Conditions> conditions;  // release 1.0 saved them only in a sweep
};

// `file` is for errors. With `in_full` false, settings, instructions and arrays are left out.
SavedRun read_saved_run(const nlohmann::ordered_json& json, const std::string& file, bool in_full);

SavedRun load_saved_run(const std::filesystem::path& path, bool in_full = true);

}  // namespace warpline
