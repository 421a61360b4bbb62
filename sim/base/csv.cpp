#include "sim/base/csv.h"

#include "sim/base/text.h"
#include "sim/base/units.h"

namespace warpline {
namespace {

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  const std::string_view start = trim(cell).substr(0, 1);
  if (start.find_first_of("=+-@") == 0 && !parse_number(cell)) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string csv_row(std::span<const std::string> cells) {
  std::vector<std::string> written;
  written.reserve(cells.size());
  for (const std::string& cell : cells) written.push_back(csv_cell(cell));
  return join(written, ",") + '\n';
}

std::vector<std::string> split_csv_row(std::string_view line, char separator) {
  if (separator == ' ') line = trim(line);
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (letter == '"' && quoted && line.substr(i + 1, 1) == "\"") {
      cells.back() += line[++i];
    } else if (letter == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (quoted || (letter != separator && (separator != ' ' || letter != '\t'))) {
      cells.back() += letter;
    } else if (separator != ' ' || (line[i - 1] != ' ' && line[i - 1] != '\t')) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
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
