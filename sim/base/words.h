#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "sim/base/text.h"
#include "sim/base/units.h"

namespace warpline {

// `words` are parted by spaces.
inline bool is_among(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

// "1 sector", "1,024 sectors", "2 passes", "3 launches", "4 copies".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  std::string singular = format_count(count) + " " + std::string(noun);
  if (count == 1) return singular;
  if (noun.ends_with("py")) return singular.substr(0, singular.size() - 1) + "ies";
  return singular + (noun.ends_with('s') || noun.ends_with("ch") ? "es" : "s");
}

// How many letters one name has and the other lacks, whatever their order and case.
inline std::size_t letters_apart(std::string_view first, std::string_view second) {
  std::string a = to_lower(first), b = to_lower(second), different;
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(different));
  return different.size();
}

}  // namespace warpline
