#pragma once

#include <span>
#include <string_view>

namespace warpline {

// A text file that the build compiled into the program (cmake/embed.cmake).
struct EmbeddedFile {
  std::string_view name;  // with its extension, without its folder
  std::string_view text;
};

}  // namespace warpline
