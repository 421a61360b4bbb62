#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace warpline::test {

// A file of the project, as source_path("traces/lessons/stride.pattern").
std::filesystem::path source_path(std::string_view relative);
std::filesystem::path program_path();

// A bare chroot has no /proc, which some tests read and which bash needs for <(...).
inline bool lacks_proc() { return !std::filesystem::exists("/proc/self"); }

// The message of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// A temporary folder in which a test writes files and runs the program.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  std::filesystem::path path(std::string_view name = "") const { return folder_ / name; }
  std::filesystem::path write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;

  Outcome warpline(const std::vector<std::string>& arguments) const;

  // Runs a bash command line, in which `warpline` is the built program.
  Outcome shell(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace warpline::test
