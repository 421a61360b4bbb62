#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace warpline {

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
