#include "sim/base/csv.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/units.h"

namespace warpline {
namespace {

std::string quoted_cell(std::string_view cell) {
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

bool reads_as_formula(std::string_view text) { return trim(text).find_first_of("=+-@") == 0 && !parse_number(text); }

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  if (reads_as_formula(cell)) cell.insert(0, "'");
  return cell.find_first_of(",;\"") == std::string::npos ? cell : quoted_cell(cell);
}

// Bare, it would be run, taken for a comment or trimmed. Apostrophes in front change nothing, so a guard is never
// confused with the text's own.
bool needs_guard(std::string_view text) {
  if (text.empty()) return false;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of('\'')));
  return text.empty() || text[0] == '#' || trim(text).size() != text.size() || reads_as_formula(text);
}

std::string exact_csv_cell(std::string_view text) {
  const std::string cell = (needs_guard(text) ? "'" : "") + std::string(text);
  const bool is_plain = cell.find_first_of(",;\"\t\r\n") == std::string::npos && trim(cell).size() == cell.size();
  return is_plain ? cell : quoted_cell(cell);
}

std::string joined_cells(std::span<const std::string> cells, std::string (*write)(std::string_view)) {
  std::vector<std::string> written;
  written.reserve(cells.size());
  for (const std::string& cell : cells) written.push_back(write(cell));
  return join(written, ",") + '\n';
}

struct SplitRow {
  std::vector<std::string> cells = {""};
  bool inside_quotes = false;
};

SplitRow split_cells(std::string_view line, char separator) {
  if (separator == ' ') line = trim(line);
  SplitRow row;
  std::size_t guarded = 0;  // the size of a quoted cell that starts with a guard, and so keeps its blanks
  const auto end_cell = [&] {
    std::string& cell = row.cells.back();
    cell = guarded > 0 && trim(std::string_view(cell).substr(guarded)).empty() ? cell.substr(0, guarded)
                                                                               : std::string(trim(cell));
    guarded = 0;
  };
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    std::string& cell = row.cells.back();
    if (letter == '"' && row.inside_quotes && line.substr(i + 1, 1) == "\"") {
      cell += line[++i];
    } else if (letter == '"' && row.inside_quotes) {
      row.inside_quotes = false;
      guarded = cell.starts_with('\'') ? cell.size() : 0;
    } else if (letter == '"' && trim(cell).empty()) {
      row.inside_quotes = true;
      cell.clear();
    } else if (row.inside_quotes || (letter != separator && (separator != ' ' || letter != '\t'))) {
      cell += letter;
    } else if (separator != ' ' || (line[i - 1] != ' ' && line[i - 1] != '\t')) {
      end_cell();
      row.cells.emplace_back();
    }
  }
  end_cell();
  return row;
}

}  // namespace

std::string csv_row(std::span<const std::string> cells) { return joined_cells(cells, csv_cell); }

std::string exact_csv_row(std::span<const std::string> cells) { return joined_cells(cells, exact_csv_cell); }

std::string_view csv_text(std::string_view cell) {
  return cell.starts_with('\'') && needs_guard(cell) ? cell.substr(1) : cell;
}

bool is_spreadsheet_error(std::string_view cell) {
  if (!cell.starts_with('#') || cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") != cell.npos) return false;
  const bool is_missing_value = cell == "#NV" || (cell.size() <= 6 && cell.find('/') != cell.npos);
  return is_missing_value || (cell.size() > 3 && (cell.ends_with('!') || cell.ends_with('?')));
}

bool ends_inside_quotes(std::string_view line, char separator) { return split_cells(line, separator).inside_quotes; }

RowEnd end_of_continued_row(std::string_view line, char separator) {
  std::size_t quote = line.find('"');
  while (quote != line.npos && line.substr(quote + 1, 1) == "\"") quote = line.find('"', quote + 2);
  if (quote == line.npos) return RowEnd::Later;
  const std::string_view rest = line.substr(quote + 1);
  if (!trim(rest.substr(0, rest.find(separator))).empty()) return RowEnd::StrayQuote;
  return ends_inside_quotes(rest, separator) ? RowEnd::Later : RowEnd::Reached;
}

std::vector<std::string> split_csv_row(std::string_view line, char separator) {
  return split_cells(line, separator).cells;
}

char csv_separator(std::string_view header) {
  char best = ' ';
  std::size_t most = 1;
  for (const char separator : {',', ';', '\t'}) {
    const std::size_t cells = split_csv_row(header, separator).size();
    if (cells > most) {
      best = separator;
      most = cells;
    }
  }
  return best;
}

}  // namespace warpline
