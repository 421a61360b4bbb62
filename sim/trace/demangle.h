#pragma once

#include <boost/core/demangle.hpp>
#include <charconv>
#include <string>

namespace warpline {

// The function's name in plain text, with its template arguments and parameters left mangled inside the brackets.
inline std::string demangle_function_only(const std::string& name) {
  const bool is_nested = name.starts_with("_ZN");
  std::size_t end = is_nested ? 3 : 2;
  // Each part of the name is its length and its letters, after an L if it is static.
  do {
    const std::size_t start = end + (name[end] == 'L' ? 1 : 0);
    std::size_t length = 0;
    const char* letters = std::from_chars(name.data() + start, name.data() + name.size(), length).ptr;
    if (length == 0 || length >= name.size() - (letters - name.data())) break;
    end = letters - name.data() + length;
  } while (is_nested);

  const std::string function = boost::core::demangle((name.substr(0, end) + (is_nested ? "E" : "")).c_str());
  if (function.starts_with("_Z")) return name;
  return name[end] == 'I' ? function + '<' + name.substr(end + 1) + '>' : function + '(' + name.substr(end) + ')';
}

inline std::string demangle(const std::string& name) {
  // GCC's library refuses longer names, which CUTLASS has.
  constexpr std::size_t kLongestName = 1024;
  // Without this check a plain name such as "f" would be read as a type.
  if (!name.starts_with("_Z")) return name;
  return name.size() > kLongestName ? demangle_function_only(name) : boost::core::demangle(name.c_str());
}

}  // namespace warpline
