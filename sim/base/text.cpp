#include "sim/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "sim/base/words.h"

namespace warpline {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

bool is_number_with_unit(std::string_view number, std::string_view unit) {
  unit = unit.substr(0, unit.find_first_of(".,:;)"));
  return !number.empty() && std::isdigit(static_cast<unsigned char>(number.back())) != 0 &&
         is_among("% B KiB MiB GiB TiB GB/s TB/s ns us ms s", unit);
}

// The length of the printable UTF-8 character at the start of `text`, or 0.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length || !std::ranges::all_of(text.substr(1, length - 1), continues_character)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool control_or_overlong = ((lead == 0xC2 || lead == 0xE0) && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool no_character = (lead == 0xED && second >= 0xA0) || (lead == 0xF4 && second >= 0x90);
  return control_or_overlong || no_character ? 0 : length;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string nearest_name(std::string_view name, std::span<const std::string> candidates) {
  constexpr std::size_t kLongestCompared = 200;
  const std::string wanted = to_lower(name.substr(0, kLongestCompared));
  const auto nearest = std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return edit_distance(wanted, to_lower(candidate)); });
  return nearest == candidates.end() ? std::string() : *nearest;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    result += length > 0 ? text.substr(0, length) : text[0] == '\t' ? " " : "?";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string shorten(std::string_view text, std::size_t width) {
  std::string result = printable(text);
  if (display_width(result) <= width) return result;
  std::size_t end = 0;
  for (std::size_t kept = 0; kept + 3 < width; ++kept) {
    do {
      ++end;
    } while (continues_character(result[end]));
  }
  return result.substr(0, end) + "...";
}

std::string shorten_words(std::string_view text, std::size_t width) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) words.push_back(shorten(word, width));
  return join(words, " ");
}

std::string wrap(std::string_view text, std::string_view prefix, std::size_t width) {
  const std::size_t indent = display_width(prefix);
  std::string result(prefix);
  std::size_t column = indent;
  const std::vector<std::string_view> words = split(text, ' ');
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool keeps_unit = i + 1 < words.size() && is_number_with_unit(word, words[i + 1]);
    const std::size_t needed = display_width(word) + (keeps_unit ? 1 + display_width(words[i + 1]) : 0);
    if (column > indent && column + 1 + needed > width) {
      result += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      result += ' ';
      ++column;
    }
    result += printable(word);
    column += display_width(word);
  }
  return result + '\n';
}

}  // namespace warpline
