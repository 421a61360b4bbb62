# Compiles text files into a target, so that the program works with no files beside it.
# Defines `std::span<const EmbeddedFile> warpline::<function>()`; see sim/base/embedded_file.h.
function(warpline_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(path IN LISTS files)
    file(READ ${path} text)
    cmake_path(GET path FILENAME name)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "sim/base/embedded_file.h"
namespace warpline {
std::span<const EmbeddedFile> @function@() {
  static constexpr EmbeddedFile kFiles[] = {
@entries@  };
  return kFiles;
}
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
