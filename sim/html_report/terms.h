#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace warpline {

// Small print that defines those terms, to stand under the picture or table that uses them.
std::string define_terms(std::initializer_list<std::string_view> terms);

}  // namespace warpline
