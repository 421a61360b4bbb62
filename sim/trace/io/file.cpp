#include "sim/trace/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "sim/base/files.h"
#include "sim/base/parse_error.h"

namespace warpline {

File File::open(const std::filesystem::path& path) {
  const bool piped = path == "-";
  protect_input(piped ? "/dev/stdin" : path);
  std::string name = piped ? "standard input" : path.string();
  File file(piped ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC), std::move(name));
  if (file.descriptor_ < 0) file.fail_to_read();
  return file;
}

File File::temporary(std::string name) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder + "/warpline-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC), std::move(name));
  if (file.descriptor_ < 0) {
    fail("cannot make a temporary file in {} ({}); set TMPDIR to a writable folder", folder, std::strerror(errno));
  }
  unlink(path.c_str());
  return file;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::seekable() const {
  struct stat status {};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

Bytes File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail_to_read();
  return status.st_size;
}

std::size_t File::read(std::span<char> into) {
  ssize_t count = 0;
  do {
    count = ::read(descriptor_, into.data(), into.size());
  } while (count < 0 && errno == EINTR);
  if (count < 0) fail_to_read();
  return count;
}

std::string File::read_at(Bytes offset, std::size_t size) const {
  const Bytes end = this->size();
  if (offset > end || size > end - offset) reject("the file ends early, at byte {}", end);
  std::string bytes(size, '\0');
  if (pread(descriptor_, bytes.data(), size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size)) fail_to_read();
  return bytes;
}

void File::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) {
      fail("cannot write a temporary file ({}); make room, or set TMPDIR to another folder", std::strerror(errno));
    }
    bytes.remove_prefix(count);
  }
}

void File::fail_to_read() const { fail("{}: cannot read it ({}); check the path", name_, std::strerror(errno)); }

}  // namespace warpline
