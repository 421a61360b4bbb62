#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// A TextTable whose first column keeps its meaning: a label that does not fit beside the other cells of its row stands
// above them. Every row has at least a label.
std::string labelled_table(std::string_view alignment, std::vector<std::vector<std::string>> rows);

// A label or a heading on as many lines as it takes, up to about two and a half.
std::string label_lines(std::string_view label, std::string_view indent = "");

}  // namespace warpline
