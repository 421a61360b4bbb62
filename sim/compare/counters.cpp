#include "sim/compare/counters.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "sim/base/csv.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/compare/counter_rows.h"

namespace warpline {
namespace {

constexpr std::size_t kMostCounterCells = 20'000'000;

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
  if (holds("Section: ") || holds("Metric Unit  ")) {
    fail(
        "{}: this text of Nsight Compute has no table under a line that names a kernel; give ncu's output whole, or "
        "run it again with --csv",
        file);
  }
  if (holds("Metric Name") && holds("Metric Value")) {
    fail("{}: ncu's table needs its columns 'ID' and 'Kernel Name', and at least one row; export it whole", file);
  }
  if (holds({"\0", 1})) {
    fail("{}: this is binary data, or UTF-16 with no byte-order mark; export the counters as text or CSV, in UTF-8",
         file);
  }
  if (holds("GPU activities")) fail("{}: this summary has only times; run nvprof again with --csv --metrics all", file);
  fail(
      "{}: no counters found; give the output of ncu or of 'nvprof --metrics', or a table with a column "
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

// A quoted cell may hold line breaks. Moves `index` to the row's last line.
std::string whole_row(const std::vector<std::string_view>& lines, std::size_t& index, char separator,
                      const std::string& file) {
  const std::size_t first = index;
  std::string row(lines[index]);
  for (RowEnd end = RowEnd::Later; end != RowEnd::Reached;) {
    end = ++index < lines.size() ? end_of_continued_row(lines[index], separator) : RowEnd::StrayQuote;
    if (end == RowEnd::StrayQuote) {
      fail("{}:{}: a cell's quote is never closed; close it, and double any quote within the cell", file, first + 1);
    }
    row.append("\n").append(lines[index]);
  }
  return row;
}

}  // namespace

CounterFile parse_counters(std::string_view bytes, const std::string& file) {
  const std::string text = decode_text(std::string(bytes));
  const std::vector<std::string_view> lines = split_lines(text);
  CounterCells cells(file);
  RowReader read_row;
  std::optional<DecimalMark> likely_decimal_mark;
  char separator = ',';
  std::size_t columns = 0;
  std::size_t cells_read = 0;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::size_t number = index + 1;
    const std::string_view line = without_byte_order_mark(lines[index]);
    // nvprof starts each of its tables so, and some are of no use here.
    if (line.starts_with("==") && trim(line).ends_with(" result:")) read_row = {};
    if (trim(line).empty() || line.starts_with("==")) continue;
    if (RowReader next = rows_under(line, cells)) {
      read_row = std::move(next);
      separator = csv_separator(line);
      columns = CsvColumns(line).names().size();
      // nvprof and this program never group digits.
      const bool plain = cells.counters().format != CounterFormat::NsightCompute && separator != ';';
      likely_decimal_mark = plain ? std::optional(DecimalMark::Point) : std::nullopt;
    } else if (read_row) {
      if ((cells_read += columns) > kMostCounterCells) {
        fail("{}:{}: more than {} cells; profile fewer launches or metrics", file, number,
             format_count(kMostCounterCells));
      }
      const bool goes_on = cells.counters().format == CounterFormat::Table && !line.starts_with('#') &&
                           ends_inside_quotes(line, separator);
      read_row(goes_on ? whole_row(lines, index, separator, file) : line, number);
    }
  }
  if (cells.counters().kernels.empty()) {
    likely_decimal_mark.reset();
    // Text copied from a web page keeps its columns with no-break spaces.
    read_ncu_text(split_lines(boost::replace_all_copy(text, "\u00A0", " ")), cells);
  }
  CounterFile counters = cells.finish(likely_decimal_mark);
  if (counters.kernels.empty()) refuse_counters(file, text);
  return counters;
}

}  // namespace warpline
