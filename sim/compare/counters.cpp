#include "sim/compare/counters.h"

#include <boost/locale/encoding_utf.hpp>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/capture/process.h"
#include "sim/compare/counter_rows.h"

namespace warpline {
namespace {

constexpr Bytes kLargestCounterFile = 256 * kMiB;
constexpr std::size_t kMostCounterCells = 20'000'000;

// PowerShell writes redirected output as UTF-16.
std::string as_utf8(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  if (!big_endian && !bytes.starts_with("\xFF\xFE")) return std::string(without_byte_order_mark(bytes));
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[at + (second ? 1 : 0)]); };
    units += static_cast<char16_t>(byte(!big_endian) << 8 | byte(big_endian));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

[[noreturn]] void refuse_counters(const std::string& file, std::string_view text) {
  const auto holds = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
  if (holds("ERR_NVGPUCTRPERM")) {
    fail(
        "{}: this user may not read the GPU's counters (ERR_NVGPUCTRPERM); run the profiler as root, or load the "
        "driver with NVreg_RestrictProfilingToAdminUsers=0",
        file);
  }
  if (const std::size_t error = text.find("==ERROR=="); error != std::string_view::npos) {
    fail("{}: the profiler failed: {}", file, shorten(trim(split(text.substr(error + 9, 400), '\n')[0]), 300));
  }
  if (holds("No kernels were profiled")) fail("{}: no kernel was profiled; check the program and the filter", file);
  if (holds("Metric Name") && holds("Section:"))
    fail("{}: this is Nsight Compute's text; run ncu again with --csv", file);
  if (holds("GPU activities")) fail("{}: this summary has only times; run nvprof again with --csv --metrics all", file);
  fail(
      "{}: no counters found; give the output of 'ncu --csv' or 'nvprof --csv --metrics', or a table with a column "
      "'input' and a column for each metric",
      file);
}

RowReader rows_under(std::string_view line, CounterCells& cells) {
  // Spares most rows the search for a separator.
  const std::string lower = to_lower(line);
  const auto holds = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  if (!holds("kernel name") && !holds("input") && !holds("invocations") && !holds("context")) return {};
  for (const auto rows : {ncu_rows, nvprof_rows, table_rows}) {
    if (RowReader reader = rows(line, cells)) return reader;
  }
  return {};
}

}  // namespace

CounterFile parse_counters(std::string_view bytes, const std::string& file) {
  const std::string text = as_utf8(bytes);
  CounterCells cells(file);
  RowReader read_row;
  std::optional<char> likely_decimal_mark;
  std::size_t number = 0;
  std::size_t columns = 0;
  std::size_t cells_read = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = without_byte_order_mark(line);
    if (trim(line).empty() || line.starts_with("==")) continue;
    if (RowReader next = rows_under(line, cells)) {
      read_row = std::move(next);
      columns = CsvColumns(line).names().size();
      // nvprof and this program never group digits.
      const bool plain = cells.counters().format != CounterFormat::NsightCompute && csv_separator(line) != ';';
      likely_decimal_mark = plain ? std::optional('.') : std::nullopt;
    } else if (read_row) {
      if ((cells_read += columns) > kMostCounterCells) {
        fail("{}:{}: more than {} cells; profile fewer launches or metrics", file, number,
             format_count(kMostCounterCells));
      }
      read_row(line, number);
    }
  }
  CounterFile counters = cells.finish(likely_decimal_mark);
  if (counters.kernels.empty()) refuse_counters(file, text);
  return counters;
}

CounterFile read_counters(const std::filesystem::path& path) {
  const std::string extension = to_lower(path.extension().string());
  if (extension != ".ncu-rep" && extension != ".nsight-cuprof-report") {
    return parse_counters(read_file(path, kLargestCounterFile), path.string());
  }
  CommandLine command = {"ncu",           "--import", absolute(path).string(), "--csv",  "--page", "raw",
                         "--print-units", "base",     "--print-kernel-base",   "mangled"};
  const auto ncu = find_cuda_tool("ncu");
  if (!ncu)
    fail("{}: only ncu can read it, and ncu was not found; where it is, run: {}", path.string(), shell_line(command));
  command[0] = *ncu;
  return parse_counters(run_and_collect(command, {{"LC_ALL", "C"}}).output, path.string());
}

}  // namespace warpline
