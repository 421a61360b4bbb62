#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// One line of CSV, with its newline. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_row(std::span<const std::string> cells);

// As csv_row(), for a file that we read back: csv_text() gives each cell as it was, whatever it holds.
std::string exact_csv_row(std::span<const std::string> cells);

// A cell without the apostrophe that guards it.
std::string_view csv_text(std::string_view cell);

// What a spreadsheet saves for a formula that failed, in any of its languages: #DIV/0!, #NAME?, #WERT!, #N/A.
bool is_spreadsheet_error(std::string_view cell);

// Whether a line stops inside a quoted cell, which then goes on in the next.
bool ends_inside_quotes(std::string_view line, char separator);

enum class RowEnd { Reached, Later, StrayQuote };

// For a line that goes on with such a cell. A quote that is not at the cell's end shows that the first was never
// closed.
RowEnd end_of_continued_row(std::string_view line, char separator);

// The cells of one line, unquoted and trimmed. A separator of ' ' stands for any run of blanks.
std::vector<std::string> split_csv_row(std::string_view line, char separator);

// Whichever of comma, semicolon and tab cuts a header line into the most cells; ' ' if none does.
char csv_separator(std::string_view header);

}  // namespace warpline
