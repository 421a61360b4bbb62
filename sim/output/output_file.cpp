#include "sim/output/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>
#include <tuple>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

// A signal handler may not lock or allocate, so the names live in fixed slots.
std::array<std::atomic<const char*>, 1024> unfinished_files;

void replace_unfinished(const char* from, const char* to) {
  for (auto& slot : unfinished_files) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

bool is_of_kind(const std::filesystem::path& file, const FileKind& kind) {
  if (kind.name.empty() || std::ranges::count(kind.endings, to_lower(file.extension().string())) > 0) return true;
  std::string start(kind.start.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return std::ranges::any_of(split(kind.start, '|'),
                             [&](std::string_view known) { return to_lower(start).starts_with(known); });
}

void refuse_to_lose(const std::filesystem::path& path, const FileKind& kind) {
  struct stat old {};
  if (stat(path.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return;
  if (const auto input = protected_input_at(path)) {
    fail("{}: this is the input {}; give the output another name", path.string(), input->string());
  }
  // The mode counts for root too, whom access() allows anything.
  if ((old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 || access(path.c_str(), W_OK) != 0) {
    fail("{}: this file is read-only; give the output another name, or make the file writable", path.string());
  }
  if (old.st_size > 0 && !is_of_kind(canonical(path), kind)) {
    fail("{}: this file is not {}, so it is kept; give the output another name, such as out{}", path.string(),
         kind.name, kind.endings[0]);
  }
}

std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

OutputFile::OutputFile(std::filesystem::path path, const FileKind& kind) : path_(std::move(path)), kind_(kind) {
  refuse_to_lose(path_, kind_);
  std::error_code ignored;
  const auto status = std::filesystem::status(path_, ignored);
  if (!exists(status) || is_regular_file(status)) {
    // Renaming over a link would replace the link and not its target.
    target_ = exists(status) ? canonical(path_) : "." / path_;
    open_unfinished();
  } else {
    stream_.open(path_, std::ios::binary);
  }
  if (!stream_) discard();
  check();
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open_unfinished() {
  unfinished_ = (target_.parent_path() / fmt::format(".warpline-{:08x}.part", std::random_device{}())).string();
  replace_unfinished(nullptr, unfinished_.c_str());
  nameless_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  // NFS, where clusters keep their sweeps, has no nameless files, and a bare chroot has no /proc to name one through.
  if (nameless_ >= 0 && access(path_of_descriptor(nameless_).c_str(), W_OK) != 0) close(std::exchange(nameless_, -1));
  const std::string file = nameless_ >= 0 ? path_of_descriptor(nameless_) : unfinished_;
  stream_.open(file, std::ios::binary);
  if (struct stat old{}; stream_ && stat(target_.c_str(), &old) == 0) {
    // Only root may keep another's ownership, and some file systems have no modes.
    std::ignore = chown(file.c_str(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    chmod(file.c_str(), old.st_mode & ACCESSPERMS);
  }
}

void OutputFile::discard() {
  if (unfinished_.empty()) return;
  const int reason = errno;
  if (nameless_ >= 0) close(nameless_);
  unlink(unfinished_.c_str());
  replace_unfinished(unfinished_.c_str(), nullptr);
  errno = reason;
}

void OutputFile::write(std::string_view bytes) {
  stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  check();
}

void OutputFile::commit() {
  stream_.close();
  check();
  if (target_.empty()) return;
  // An input may have been opened since this was.
  refuse_to_lose(path_, kind_);
  const bool is_named = nameless_ < 0 || linkat(AT_FDCWD, path_of_descriptor(nameless_).c_str(), AT_FDCWD,
                                                unfinished_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!is_named || rename(unfinished_.c_str(), target_.c_str()) != 0) stream_.setstate(std::ios::failbit);
  check();
}

void OutputFile::check() const {
  if (!stream_) {
    fail("{}: cannot write it ({}); check that the folder exists, is writable and has room", path_.string(),
         std::strerror(errno));
  }
}

void write_file(const std::filesystem::path& path, std::string_view bytes, const FileKind& kind) {
  OutputFile file(path, kind);
  file.write(bytes);
  file.commit();
}

void rewrite_file(const std::filesystem::path& path, std::string_view bytes) {
  unprotect_input(path);
  write_file(path, bytes);
}

void remove_unfinished_files() {
  for (const auto& slot : unfinished_files) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace warpline
