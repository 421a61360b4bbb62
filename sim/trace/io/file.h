#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "sim/base/units.h"

namespace warpline {

// An open file or pipe. read_at() may be called from several threads.
class File {
 public:
  // For reading. "-" is standard input.
  static File open(const std::filesystem::path& path);

  // An empty file in TMPDIR that disappears when it is closed. Messages call it `name`.
  static File temporary(std::string name = "a temporary file");

  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  ~File();

  const std::string& name() const { return name_; }
  bool seekable() const;
  Bytes size() const;

  // The next bytes; none at the end.
  std::size_t read(std::span<char> into);

  // Throws ParseError if the file ends first.
  std::string read_at(Bytes offset, std::size_t size) const;

  void append(std::string_view bytes);

 private:
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

  [[noreturn]] void fail_to_read() const;

  int descriptor_;
  std::string name_;
};

}  // namespace warpline
