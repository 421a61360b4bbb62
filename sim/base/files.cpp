#include "sim/base/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text_decoder.h"

namespace warpline {
namespace {

// Paths and not inode numbers, because a deleted file's number goes to the next new one.
struct GuardedInputs {
  std::mutex mutex;
  int guards = 0;
  std::set<std::filesystem::path> paths;
};

GuardedInputs& guarded_inputs() {
  static GuardedInputs inputs;
  return inputs;
}

// Standard input is asked directly, because /dev/stdin leads nowhere without /proc.
bool is_same_file(const std::filesystem::path& input, const std::filesystem::path& other) {
  struct stat ours {};
  struct stat theirs {};
  return (input == "/dev/stdin" ? fstat(STDIN_FILENO, &ours) : stat(input.c_str(), &ours)) == 0 &&
         stat(other.c_str(), &theirs) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace

InputGuard::InputGuard() {
  const std::lock_guard lock(guarded_inputs().mutex);
  ++guarded_inputs().guards;
}

InputGuard::~InputGuard() {
  const std::lock_guard lock(guarded_inputs().mutex);
  if (--guarded_inputs().guards == 0) guarded_inputs().paths.clear();
}

void protect_input(const std::filesystem::path& path) {
  const std::lock_guard lock(guarded_inputs().mutex);
  if (guarded_inputs().guards > 0) guarded_inputs().paths.insert(path);
}

void unprotect_input(const std::filesystem::path& path) {
  const std::lock_guard lock(guarded_inputs().mutex);
  guarded_inputs().paths.erase(path);
}

std::optional<std::filesystem::path> protected_input_at(const std::filesystem::path& path) {
  const std::lock_guard lock(guarded_inputs().mutex);
  for (const std::filesystem::path& input : guarded_inputs().paths) {
    if (is_same_file(input, path)) return input;
  }
  return std::nullopt;
}

std::string read_file(const std::filesystem::path& path, Bytes limit) {
  protect_input(path);
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 65536> buffer{};
  while (file.read(buffer.data(), buffer.size()) || file.gcount() > 0) {
    text.append(buffer.data(), file.gcount());
    if (text.size() > limit) {
      fail("{}: larger than the limit of {} for this kind of file; check that it is the right one", path.string(),
           format_size(limit));
    }
  }
  if (!file.eof()) fail("{}: cannot read it ({}); check the path", path.string(), std::strerror(errno));
  return text;
}

std::string read_text_file(const std::filesystem::path& path, Bytes limit) {
  return decode_text(read_file(path, limit));
}

}  // namespace warpline
