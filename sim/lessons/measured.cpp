#include "sim/lessons/measured.h"

#include <algorithm>

#include "sim/base/csv.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/lessons/lesson.h"

namespace warpline {

// The tables are as `compare --save` writes them: input, kernel, then the GPU and the metrics. The table of a GPU with
// other settings has those after the kernel.
std::optional<Readings> measured_readings(std::string_view preset, std::string_view lesson, std::string_view kernel,
                                          std::string_view settings) {
  const auto files = lesson_files();
  const std::string file_name = std::string(preset) + (settings.empty() ? ".csv" : "-settings.csv");
  const auto table = std::ranges::find(files, file_name, &EmbeddedFile::name);
  if (table == files.end()) return std::nullopt;
  const std::vector<std::string_view> lines = split(table->text, '\n');
  const std::vector<std::string> header = split_csv_row(lines.front(), ',');
  for (const std::string_view line : lines) {
    const std::vector<std::string> row = split_csv_row(line, ',');
    if (row.size() != header.size() || row[0] != std::string(lesson) + ".pattern" || row[1] != kernel) continue;
    if (!settings.empty() && row[2] != settings) continue;
    Readings readings;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (const auto value = parse_number(row[column])) readings[header[column]] = *value;
    }
    return readings;
  }
  return std::nullopt;
}

}  // namespace warpline
