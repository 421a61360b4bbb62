#pragma once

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

// A file that appears whole, on commit(), or not at all. Pipes and devices are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Throws as soon as the disk is full.
  void write(std::string_view bytes);
  void commit();

 private:
  void check() const;

  std::filesystem::path path_;
  std::string unfinished_;  // where the bytes go until commit(); empty when writing directly
  std::ofstream stream_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

// Deletes what every open OutputFile has written so far. Safe in a signal handler.
void remove_unfinished_files();

}  // namespace warpline
