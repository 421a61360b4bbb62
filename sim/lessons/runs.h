#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/lessons/columns.h"
#include "sim/lessons/teach.h"
#include "sim/run/run_request.h"

namespace warpline {

// One kernel of a lesson on one GPU.
struct LessonRun {
  KernelResult result;
  Readings readings;
  std::vector<Instruction> instructions;  // costliest first; only of a kernel that the lesson draws
};

// Simulates a lesson's kernels when they are first asked for, each alone and with empty caches.
class LessonRuns {
 public:
  LessonRuns(const Lesson& lesson, const LessonOptions& options);

  // In the order of the file.
  const std::vector<std::string>& kernels() const { return kernels_; }
  const std::vector<PatternConstant>& constants() const { return constants_; }

  const LessonRun& of(const std::string& kernel, const Config& config);

 private:
  bool is_drawn(const std::string& kernel) const;
  LessonRun run(const std::string& kernel, const Config& config) const;

  const Lesson& lesson_;
  const LessonOptions& options_;
  std::vector<std::string> kernels_;
  std::vector<PatternConstant> constants_;
  std::map<std::pair<std::string, std::string>, LessonRun> runs_;  // by kernel and the config's label
};

}  // namespace warpline
