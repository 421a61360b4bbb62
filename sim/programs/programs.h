#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "sim/programs/execution.h"
#include "sim/run/run_request.h"

namespace warpline {

// Opens any input of a request. A CUDA program is compiled and executed first, once for each set of constants and each
// architecture, however often it is opened. Threads may share one.
class Programs {
 public:
  struct Hooks {
    std::function<std::filesystem::path()> stand_in;  // for the CUDA runtime
    std::function<void(const std::string&)> announce;
    ProgramRunner run;
  };

  explicit Programs(Hooks hooks) : hooks_(std::move(hooks)) {}

  // Whether its input goes through nvcc.
  static bool compiles(const RunRequest& request);

  // The program will see this request's GPU, unless an earlier one shares its execution.
  void expect(const RunRequest& request);

  std::unique_ptr<Source> open(const RunRequest& request);

  // The user's sources and headers. It compiles the program, but does not execute it.
  std::vector<std::string> files_of(const RunRequest& request);

  // Why the program stopped early, if it did; the source then holds the kernels that had finished.
  std::optional<std::string> failure_of(const RunRequest& request);
  // The same for the first that was opened and failed.
  std::optional<std::string> first_failure() const { return first_failure_; }

 private:
  struct Outcome {
    RunRequest request;
    std::optional<Execution> execution;
    std::string error;
  };

  Outcome& outcome_of(const RunRequest& request);
  const Execution& execution_of(const RunRequest& request);
  Execution execute(const RunRequest& request);

  Hooks hooks_;
  std::mutex mutex_;
  std::map<std::string, Outcome> outcomes_;
  std::optional<std::string> first_failure_;
  bool was_interrupted_ = false;
};

}  // namespace warpline
