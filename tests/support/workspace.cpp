#include "tests/support/workspace.h"

#include <sys/wait.h>

#include <cstdlib>
#include <sstream>

#include "sim/base/command_line.h"
#include "sim/base/error.h"
#include "sim/output/output_file.h"

namespace warpline::test {

std::filesystem::path source_path(std::string_view relative) {
  return std::filesystem::path(WARPLINE_SOURCE_DIR) / relative;
}

std::filesystem::path program_path() { return WARPLINE_PROGRAM; }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Workspace::Workspace() {
  std::string name = (std::filesystem::temp_directory_path() / "warpline-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) fail("cannot make {}", name);
  folder_ = std::filesystem::path(name) / "work";
  create_directory(folder_);
}

Workspace::~Workspace() {
  std::error_code ignored;
  remove_all(folder_.parent_path(), ignored);
}

std::filesystem::path Workspace::write(std::string_view name, std::string_view bytes) const {
  create_directories(path(name).parent_path());
  write_file(path(name), bytes);
  return path(name);
}

std::string Workspace::read(std::string_view name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
  return bytes.str();
}

Outcome Workspace::warpline(const std::vector<std::string>& arguments) const {
  return shell("warpline " + shell_line(arguments));
}

Outcome Workspace::shell(const std::string& command) const {
  const std::string line =
      fmt::format("cd {} && PATH={}:\"$PATH\" bash -c {} </dev/null >../out 2>../err", shell_line({folder_}),
                  shell_line({program_path().parent_path()}), shell_line({command}));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read("../out"), read("../err")};
}

}  // namespace warpline::test
