#include "sim/input/open_input.h"

#include <algorithm>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/config.h"
#include "sim/pattern/pattern.h"
#include "sim/trace/accelsim/source.h"
#include "sim/trace/arrays/address_trace.h"
#include "sim/trace/arrays/matrix_market.h"
#include "sim/trace/text/dinero.h"
#include "sim/trace/text/nvbit.h"
#include "sim/trace/text/table.h"
#include "sim/trace/wlt/reader.h"

namespace warpline {
namespace {

enum class Format { Pattern, Wlt, AccelSimKernel, AccelSimList, Nvbit, Table, Dinero, Addresses };

// A traced program may print much before NVBit does.
constexpr std::size_t kBytesExamined = kMiB;
constexpr std::size_t kLargestPattern = 16 * kMiB;

constexpr std::string_view kSourceExtensions[] = {".pattern", ".cu", ".cuh", ".cuda", ".cuinl", ".c",   ".cc", ".cpp",
                                                  ".cxx",     ".h",  ".hh",  ".hpp",  ".hxx",   ".inl", ".cl", ".hip"};

std::optional<Format> format_by_name(const std::filesystem::path& path) {
  std::filesystem::path name = to_lower(path.filename().string());
  if (name.extension() == ".xz" || name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
  const std::string extension = name.extension().string();
  if (std::ranges::count(kSourceExtensions, extension) > 0) return Format::Pattern;
  if (extension == ".wlt") return Format::Wlt;
  if (extension == ".traceg" || extension == ".tracez") return Format::AccelSimKernel;
  if (name.string().starts_with("kernelslist")) return Format::AccelSimList;
  if (extension == ".csv" || extension == ".tsv") return Format::Table;
  if (extension == ".din" || extension == ".xdin") return Format::Dinero;
  if (extension == ".npy") return Format::Addresses;
  return std::nullopt;
}

// Content decides. The name comes second, so that a damaged file gets its own format's error.
Format format_of(InputStream& input, const std::filesystem::path& path) {
  const std::optional<Format> named = format_by_name(path);
  std::string_view start = input.peek(4 * kKiB);
  if (wlt::starts_trace(start)) return Format::Wlt;
  if (accelsim::starts_kernel_file(start)) return Format::AccelSimKernel;
  if (starts_npy(start) || named == Format::Addresses) return Format::Addresses;
  if (starts_matrix_market(start)) {
    fail("{0}: a matrix is no trace; run a pattern that uses it, with --data A={0} (see docs/patterns.md)",
         input.name());
  }
  if (named == Format::Pattern) return Format::Pattern;
  if (accelsim::starts_command_list(start)) return Format::AccelSimList;
  if (named == Format::AccelSimList && !start.empty()) return Format::AccelSimList;
  start = input.peek(kBytesExamined);
  if (trim(start).empty()) fail("{}: the file is empty; check that it was written whole", input.name());
  if (starts_with_table_header(start)) return Format::Table;
  if (starts_nvbit_trace(start)) return Format::Nvbit;
  if (!named && start.find("<<<") != start.npos) return Format::Pattern;
  if (starts_table(start)) return Format::Table;
  if (starts_dinero_trace(start) && named != Format::Table) return Format::Dinero;
  if (named != Format::Wlt && start.size() > 3 && start[0] != '\0' && start[1] == '\0' && start[3] == '\0') {
    fail("{}: this is binary data, or UTF-16 with no byte-order mark; save text as UTF-8", input.name());
  }
  if (named) return *named;
  if (start.find("__global__") != start.npos || start.find("kernel void") != start.npos) return Format::Pattern;
  // Broken compression would be the better explanation.
  if (start.size() < kBytesExamined) start = input.read_all(kBytesExamined);
  fail(
      "{}:1: unknown format, starting '{}'; give CUDA source (.cu), a pattern, .wlt, Accel-Sim, NVBit mem_trace, "
      "Dinero, .npy, or a table whose header has an 'address' column (see docs/traces.md)",
      input.name(), shorten(trim(start).substr(0, std::min<std::size_t>(200, trim(start).find_first_of("\r\n"))), 30));
}

void refuse_defines(const std::string& name, const InputOptions& options) {
  if (!options.data.empty())
    fail("{}: a trace has no array '{}' to fill; only patterns take --data", name, options.data.begin()->first);
  if (options.defines.empty()) return;
  fail("{}: a trace has no constant '{}' to set; only patterns have constants", name, options.defines.begin()->first);
}

}  // namespace

void InputOptions::set_gpu(const Config& config) {
  warp_size = config.sm.warp_size;
  compute_capability =
      config.gpu.compute_capability != 0 ? config.gpu.compute_capability : InputOptions().compute_capability;
}

std::unique_ptr<Source> open_input(const std::filesystem::path& path, const InputOptions& options) {
  const ReadOptions reading{.salvage = options.salvage, .warp_size = options.warp_size, .wanted = options.wanted};
  if (std::error_code ignored; is_directory(path, ignored)) {
    refuse_defines(path.string(), options);
    return accelsim::open_folder(path, reading);
  }
  InputStream input(path);
  const Format format = format_of(input, path);
  if (format != Format::Pattern) refuse_defines(input.name(), options);
  switch (format) {
    case Format::Wlt:
      return wlt::open_trace(std::move(input).into_file(), reading);
    case Format::AccelSimKernel:
      return accelsim::open_kernel_file(std::move(input), reading);
    case Format::AccelSimList:
      return accelsim::open_command_list(std::move(input), path.parent_path(), reading);
    case Format::Nvbit:
      return open_nvbit_trace(std::move(input), reading);
    case Format::Table:
      return open_table(std::move(input), reading);
    case Format::Dinero:
      return open_dinero_trace(std::move(input), reading);
    case Format::Addresses:
      return open_address_trace(parse_npy(input.read_all(kLargestNpyFile), input.name()), input.name(),
                                {.warp_size = options.warp_size});
    case Format::Pattern:
      break;
  }
  return open_pattern(input.read_all(kLargestPattern), input.name(), options.for_pattern());
}

}  // namespace warpline
