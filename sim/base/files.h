#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "sim/base/units.h"

namespace warpline {

// The whole of a small file or pipe. Refuses more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, Bytes limit);

// The whole of a small text file or pipe, without its byte-order mark. Refuses more than `limit` bytes.
std::string read_text_file(const std::filesystem::path& path, Bytes limit = 64 * kMiB);

// While one lives, no OutputFile of this process replaces a file that has been read, by any name or link. A command
// holds one from start to end. Without one nothing is remembered, so a longer-lived program may edit what it has read.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();
};

// Counts a file as read. Whatever opens an input calls this, and so does what lists one to open later.
void protect_input(const std::filesystem::path& path);

// The files that an output may replace, beside empty ones: those with one of its endings, or with its first bytes.
struct FileKind {
  std::string_view name;  // empty for any file
  std::array<std::string_view, 2> endings;
  std::string_view start;  // in lower case; '|' parts alternatives
};

inline constexpr FileKind kPageFile = {"an HTML page", {".html", ".htm"}, "<!doctype html"};
inline constexpr FileKind kPictureFile = {"an SVG picture", {".svg", ".svg"}, "<svg"};
inline constexpr FileKind kDramTraceFile = {"a DRAM trace", {".trace", ".dram"}, "ld 0x|st 0x|0x"};

// A file that appears whole, on commit(), or not at all. Pipes and devices are written directly. It refuses to replace
// an input, a read-only file or a file of another kind, and keeps the mode of one that it does replace.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, const FileKind& kind = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Throws as soon as the disk is full.
  void write(std::string_view bytes);
  void commit();

 private:
  void check() const;
  void open_unfinished();
  void discard();

  std::filesystem::path path_;
  FileKind kind_;
  std::filesystem::path target_;  // `path_` with its links followed; empty when writing directly
  int nameless_ = -1;             // holds the bytes until commit(), so that not even a kill leaves a file
  std::string unfinished_;        // their hidden name just before commit(), or throughout where files need a name
  std::ofstream stream_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes, const FileKind& kind = {});

// For the program's own records, which it reads back and then brings up to date.
void rewrite_file(const std::filesystem::path& path, std::string_view bytes);

// Deletes what every open OutputFile has written so far. Safe in a signal handler.
void remove_unfinished_files();

}  // namespace warpline
