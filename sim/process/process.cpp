#include "sim/process/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/process/descriptor.h"

namespace warpline {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(CommandLine command, const Environment& added, int output, int errors) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(std::string(split(*entry, '=').front()))) variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) variables.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (errors != STDERR_FILENO) posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  // We ignore this signal for our own writes; the program should not inherit that.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, &attributes, c_strings(command).data(),
                                 c_strings(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    fail("cannot run '{}' ({}); check its name, and write ./ before a program in this folder", command[0],
         std::strerror(error));
  }
  return child;
}

ProcessResult wait_for_process(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (WIFSIGNALED(status)) return {.status = 128 + WTERMSIG(status), .signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

std::string read_to_end(const Descriptor& pipe) {
  std::string text;
  std::array<char, 1 << 16> buffer{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(pipe.get(), buffer.data(), buffer.size()))) > 0;)
    text.append(buffer.data(), size);
  return text;
}

volatile std::sig_atomic_t foreground_child = 0;
volatile std::sig_atomic_t has_forwarded = 0;

void forward_to_child(int signal) {
  has_forwarded = 1;
  kill(foreground_child, signal);
}

}  // namespace

ProcessResult run_and_collect(const CommandLine& command, const Environment& environment, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot run '{}' ({})", command.at(0), std::strerror(errno));
  const Descriptor reading(ends[0]);
  const pid_t child = [&] {
    const Descriptor writing(ends[1]);
    return spawn(command, environment, writing.get(), writing.get());
  }();
  std::string output = [&] {
    const std::stop_callback kill_on_stop(stop, [child] { kill(child, SIGKILL); });
    return read_to_end(reading);
  }();
  ProcessResult result = wait_for_process(child);
  result.output = std::move(output);
  return result;
}

ProcessResult run_in_foreground(const CommandLine& command, const Environment& environment, bool output_to_stderr) {
  foreground_child = spawn(command, environment, output_to_stderr ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO);
  has_forwarded = 0;
  // The terminal sends Ctrl-C to the program itself; a `kill` reaches only us.
  const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
  const auto on_terminate = std::signal(SIGTERM, forward_to_child);
  ProcessResult result = wait_for_process(foreground_child);
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_terminate);
  result.got_our_kill = has_forwarded != 0;
  return result;
}

std::filesystem::path this_program() {
  std::error_code ignored;
  return std::filesystem::canonical(std::bit_cast<const char*>(getauxval(AT_EXECFN)), ignored);
}

std::optional<std::string> find_cuda_tool(const std::string& name) {
  std::vector<std::filesystem::path> folders;
  if (const char* path = std::getenv("PATH")) {
    for (const std::string_view folder : split(path, ':')) folders.emplace_back(folder);
  }
  for (const char* toolkit : {static_cast<const char*>(std::getenv("CUDA_HOME")),
                              static_cast<const char*>(std::getenv("CUDA_PATH")), "/usr/local/cuda"}) {
    if (toolkit != nullptr) folders.push_back(std::filesystem::path(toolkit) / "bin");
  }
  for (const auto& folder : folders) {
    if (!folder.empty() && access((folder / name).c_str(), X_OK) == 0) return (folder / name).string();
  }
  return std::nullopt;
}

}  // namespace warpline
