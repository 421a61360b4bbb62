#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace warpline {

using Json = nlohmann::ordered_json;

// Parses JSON with comments. Refuses a repeated key and nesting past 64 levels; errors name `file` and the line.
Json parse_json(std::string_view text, std::string_view file);

// Indented, with a final newline. Control characters are escaped, and bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json);

// The same on one line, with no newline.
std::string json_line(const Json& json);

}  // namespace warpline
