#pragma once

#include <filesystem>
#include <optional>
#include <string>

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

// The counted input that `path` is, by any name or link.
std::optional<std::filesystem::path> protected_input_at(const std::filesystem::path& path);

void unprotect_input(const std::filesystem::path& path);

}  // namespace warpline
