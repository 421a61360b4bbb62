#include "sim/base/files.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>

#include "sim/base/error.h"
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

}  // namespace

std::string read_file(const std::filesystem::path& path, Bytes limit) {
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
  const std::string text = read_file(path, limit);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail("{}: this file is UTF-16 text; save it as UTF-8", path.string());
  }
  return std::string(without_byte_order_mark(text));
}

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path_, ignored);
  if (!exists(status) || is_regular_file(status)) {
    // Renaming over a link would replace the link and not its target.
    if (exists(status)) path_ = std::filesystem::canonical(path_);
    unfinished_ = (path_.parent_path() / fmt::format(".warpline-{:08x}.part", std::random_device{}())).string();
  }
  stream_.open(unfinished_.empty() ? path_.string() : unfinished_, std::ios::binary);
  check();
  if (!unfinished_.empty()) replace_unfinished(nullptr, unfinished_.c_str());
}

OutputFile::~OutputFile() {
  if (unfinished_.empty()) return;
  unlink(unfinished_.c_str());
  replace_unfinished(unfinished_.c_str(), nullptr);
}

void OutputFile::write(std::string_view bytes) {
  stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  check();
}

void OutputFile::commit() {
  stream_.close();
  if (stream_ && !unfinished_.empty() && rename(unfinished_.c_str(), path_.c_str()) != 0) {
    stream_.setstate(std::ios::failbit);
  }
  check();
}

void OutputFile::check() const {
  if (!stream_) {
    fail("{}: cannot write it ({}); check that the folder exists, is writable and has room", path_.string(),
         std::strerror(errno));
  }
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void remove_unfinished_files() {
  for (const auto& slot : unfinished_files) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace warpline
