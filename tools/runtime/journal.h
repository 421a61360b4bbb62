#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "sim/process/descriptor.h"
#include "sim/process/process.h"
#include "sim/programs/exchange.h"
#include "sim/trace/wlt/writer.h"

namespace warpline::runtime {

// What this process leaves for warpline: a trace, and a log beside it. Nothing is held back, so a crash loses only the
// kernel that was running.
class Journal {
 public:
  Journal(const std::filesystem::path& folder, const ExecutionSettings& settings);

  // Counts the launch.
  bool wants(const Launch& launch);

  void add(const Event& event);
  wlt::Writer& writer();

  void report_requests(std::uint64_t requests) { log({{"requests", requests}}); }
  void report_failure(const std::string& reason) { log({{"failure", reason}}); }
  void report_note(const std::string& note);
  void report_question();  // about the GPU
  void finish();

 private:
  void log(const Json& entry);

  const ExecutionSettings& settings_;
  std::filesystem::path stem_;
  pid_t process_;
  Descriptor log_;
  Descriptor trace_;
  wlt::Writer writer_;
  std::function<bool(const Launch&)> matches_;
  std::function<bool(const std::vector<std::string>&)> is_in_range_;
  std::map<std::string, bool> matching_;
  std::vector<std::string> notes_;
  std::uint64_t matched_ = 0;
  bool was_asked_ = false;
  bool is_finished_ = false;
};

}  // namespace warpline::runtime
