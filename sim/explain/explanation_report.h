#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "sim/explain/advice_words.h"
#include "sim/explain/explanation.h"

namespace warpline {

struct ExplanationStyle {
  std::size_t top = 3;  // instructions of each kernel
  bool colour = false;
  bool is_expression = false;           // so its kernel has no name and its instructions no place worth printing
  std::span<const Explanation> beside;  // the same input on GPUs to set side by side
};

// For an 80-column terminal.
std::string explanation_text(const Explanation& explanation, const ExplanationStyle& style = {});

// What `explain --json` prints.
std::string explanation_json(const Explanation& explanation, const ExplanationStyle& style = {});

// "h100, with an empty L2, -D N=32".
std::string setting_label(const Explanation& explanation);

// "Block 3, warp 1": which request a picture shows.
std::string request_label(const Request& request);

}  // namespace warpline
