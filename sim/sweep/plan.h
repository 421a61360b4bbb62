#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sim/programs/programs.h"
#include "sim/run/run_request.h"
#include "sim/sweep/input_cache.h"
#include "sim/sweep/input_files.h"
#include "sim/sweep/sweep.h"

namespace warpline {

// A study, checked and ready to run.
class Plan {
 public:
  // Checks every point. A fault of one point becomes its error; a fault of the whole study is thrown.
  // Without `programs`, no input goes through nvcc.
  explicit Plan(Study study, Programs* programs = nullptr);

  Sweep& sweep() { return sweep_; }
  const SourceInfo& input_of(const SweepPoint& point) const { return inputs_[point.input].info; }

  // Simulates a point, and returns what `run --json` would print and a "point" that says what was run.
  // Threads may call it at once, each with its own cache.
  nlohmann::ordered_json run(const SweepPoint& point, InputCache& cache, const ProgressCallback& progress = {}) const;

 private:
  struct Input {
    InputFiles files;
    Config config;  // unless "config" is varied
    SourceInfo info;
    std::map<std::string, std::string> constants;  // of a program: every name in its files, with no value
  };

  struct Data {
    std::shared_ptr<const PatternData> contents;
    std::string hash;
  };

  void add_data(const std::string& file);
  // A file for each array or matrix, at this choice on each axis.
  std::map<std::string, std::string> data_files(const std::vector<std::size_t>& choice) const;
  DataByName data_at(const std::vector<std::size_t>& choice) const;
  void add_axis(const Variation& variation);
  void add_input(const std::string& path, Config config);
  void add_program(const RunRequest& request);
  bool is_program(const SweepPoint& point) const { return input_of(point).format == kProgramFormat; }
  void refuse_unknown_constant(const Axis& axis) const;
  std::size_t find_baseline(std::size_t input) const;
  Config with_settings(Config config) const;
  RunRequest request_of(const SweepPoint& point) const;
  nlohmann::ordered_json identity_of(const SweepPoint& point, const RunRequest& request) const;
  void check(SweepPoint& point, InputCache& cache) const;

  Study study_;
  Programs* programs_;
  Sweep sweep_;
  std::vector<Input> inputs_;
  std::map<std::string, Config> configs_;             // the values of a "config" axis
  std::map<std::string, std::string> config_errors_;  // and those that could not be loaded
  std::map<std::string, Data> data_;                  // by file
};

}  // namespace warpline
