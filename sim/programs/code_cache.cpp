#include "sim/programs/code_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "sim/base/files.h"
#include "sim/output/output_file.h"
#include "sim/process/scratch_folder.h"
#include "sim/trace/io/checksum.h"

namespace warpline {
namespace {

namespace fs = std::filesystem;

fs::path cache_root() {
  const char* chosen = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  fs::path root = chosen != nullptr && chosen[0] == '/' ? fs::path(chosen) / "warpline"
                  : home != nullptr                     ? fs::path(home) / ".cache/warpline"
                                                        : fs::path();
  std::error_code ignored;
  create_directories(root, ignored);
  if (access(root.c_str(), W_OK) == 0) return root;
  static const ScratchFolder kLastResort;
  return kLastResort / "";
}

}  // namespace

fs::path cache_folder(std::string_view key) {
  fs::path folder = cache_root() / fmt::format("{}-{}", checksum_text(key), key.size());
  create_directories(folder);
  last_write_time(folder, fs::file_time_type::clock::now());
  return folder;
}

std::string cached_bytes(std::string_view key, const std::function<std::string(const fs::path&)>& make) {
  const fs::path file = cache_folder(key) / "bytes";
  if (exists(file)) return read_file(file, kLargestBuiltFile);
  const ScratchFolder scratch;
  std::string bytes = make(scratch / "");
  rewrite_file(file, bytes);
  return bytes;
}

std::string stamp_of_tool(const fs::path& tool) {
  return fmt::format("{} {} {}\n", canonical(tool).string(), file_size(tool),
                     last_write_time(tool).time_since_epoch().count());
}

void prune_cache() {
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::days(30);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_root(), ignored)) {
    if (entry.last_write_time(ignored) < oldest) remove_all(entry.path(), ignored);
  }
}

}  // namespace warpline
