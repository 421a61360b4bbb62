#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// One line of CSV, with its newline. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_row(std::span<const std::string> cells);

// The cells of one line, unquoted and trimmed. A separator of ' ' stands for any run of blanks.
std::vector<std::string> split_csv_row(std::string_view line, char separator);

// Whichever of comma, semicolon and tab cuts a header line into the most cells; ' ' if none does.
char csv_separator(std::string_view header);

}  // namespace warpline
