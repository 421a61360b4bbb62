#include "tools/runtime/callers.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>

#include <cerrno>
#include <filesystem>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/machine/disassembly.h"
#include "sim/machine/source_lines.h"
#include "sim/process/process.h"

namespace warpline::runtime {
namespace {

// Found as the library loads, because the program may then change folder.
const std::string kProgram = this_program().string();

struct Frame {
  Dl_info symbol{};
  link_map* object = nullptr;

  explicit Frame(void* address) { dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP); }

  std::string library() const {
    return object == nullptr ? "" : std::filesystem::path(object->l_name).filename().string();
  }
  bool is_ours() const { return library() == "libcuda.so.1"; }
  bool is_nvidias() const { return library().starts_with("libcu") || library().starts_with("libn"); }
  bool is_systems() const {
    return library().starts_with("libc.") || library().starts_with("ld-") || library().starts_with("libpthread");
  }
};

// Innermost first, where calls were inlined.
std::vector<std::string> lines_at(void* return_address) {
  const Frame frame(return_address);
  if (frame.object == nullptr) return {};
  const std::string file = frame.library().empty() ? kProgram : frame.object->l_name;
  const auto offset = reinterpret_cast<std::uintptr_t>(return_address) - frame.object->l_addr - 1;
  std::vector<std::string> lines;
  const auto addr2line = find_cuda_tool("addr2line");
  if (!addr2line) return lines;
  const std::string output = run_and_collect({*addr2line, "-i", "-e", file, fmt::format("{:#x}", offset)}).output;
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with('/') && !line.ends_with('?')) lines.emplace_back(line.substr(0, line.find(" (discriminator")));
  }
  return lines;
}

}  // namespace

Callers::Callers() : count_(backtrace(frames_.data(), kMostFrames)) {}

int Callers::first_of_program() const {
  int index = 0;
  while (index < count_ && (Frame(frames_[index]).is_nvidias() || Frame(frames_[index]).is_systems())) ++index;
  return index;
}

std::string Callers::place() const {
  const std::string line = source_line();
  return line.empty() ? program_invocation_short_name : line;
}

std::string Callers::source_line() const {
  for (int index = first_of_program(); index < count_ && !Frame(frames_[index]).is_systems(); ++index) {
    for (const std::string& line : lines_at(frames_[index])) {
      const bool is_generated = line.find("/tmpxft_") != line.npos;
      if (!is_toolkit_header(line) && !line.starts_with("/usr/include/") && !is_generated)
        return relative_if_below_here(line);
    }
  }
  return "";
}

std::string Callers::library_function() const {
  const Frame called(frames_[first_of_program() - 1]);
  if (called.is_ours() || !called.is_nvidias()) return "";
  return called.symbol.dli_sname != nullptr ? called.symbol.dli_sname : called.library();
}

}  // namespace warpline::runtime
