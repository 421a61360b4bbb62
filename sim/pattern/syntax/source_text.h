#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.h"

namespace warpline::pattern {

using Position = std::uint32_t;  // a byte offset into SourceText::text()

enum class Dialect : std::uint8_t { Cuda, Hip, OpenCl };

// A pattern's text with plain line ends, followed by that of its headers, and the errors that point into it.
class SourceText {
 public:
  SourceText(std::string_view text, std::string file);

  // Appends a header, and returns where it begins.
  Position add_file(std::string_view text, std::string file);

  Dialect dialect() const { return dialect_; }
  void set_dialect(Dialect dialect) { dialect_ = dialect; }

  // Errors offer --compile or a main only if this holds.
  bool can_go_to_nvcc() const { return dialect_ == Dialect::Cuda && !is_nvcc_ruled_out_; }
  void rule_out_nvcc() { is_nvcc_ruled_out_ = true; }

  const std::string& file() const { return files_.front().name; }
  const std::string& file_of(Position at) const { return entry_of(at).name; }
  std::vector<std::string> files() const;
  std::string_view text() const { return text_; }
  std::uint32_t line_of(Position at) const;
  std::string place_of(Position at) const;  // "file:line:column"

  // The text between two positions, on one line.
  std::string excerpt(Position begin, Position end) const;

  template <typename... Args>
  [[noreturn]] void fail_at(Position at, fmt::format_string<Args...> format, Args&&... args) const {
    raise(at, fmt::format(format, std::forward<Args>(args)...));
  }

  // For CUDA that only a real compiler can take.
  [[noreturn]] void unsupported(Position at, std::string_view what) const;

 private:
  struct File {
    std::string name;
    Position begin = 0;
    std::size_t lines_before = 0;
  };

  const File& entry_of(Position at) const;
  std::size_t index_of_line(Position at) const;
  [[noreturn]] void raise(Position at, std::string message) const;

  std::string text_;
  std::vector<File> files_;
  std::vector<Position> line_starts_;
  Dialect dialect_ = Dialect::Cuda;
  bool is_nvcc_ruled_out_ = false;
};

// Counts how deep a recursion is, and refuses to go past `limit`.
class NestingGuard {
 public:
  NestingGuard(unsigned& depth, unsigned limit, const SourceText& source, Position at) : depth_(depth) {
    if (depth >= limit) source.fail_at(at, "this is nested more than {} deep; split it into simpler steps", limit);
    ++depth;
  }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;
  ~NestingGuard() { --depth_; }

 private:
  unsigned& depth_;
};

}  // namespace warpline::pattern
