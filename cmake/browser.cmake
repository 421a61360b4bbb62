# For Emscripten. Every target gets WebAssembly's own exceptions and vectors, which all current browsers have.
add_compile_options(-fwasm-exceptions -msimd128 -fexperimental-library)
add_link_options(-fwasm-exceptions -fexperimental-library)

# The core needs only the headers of these libraries, so the system's serve. They are linked into a folder of their own,
# because the system's C library lies beside them.
set(headers ${PROJECT_BINARY_DIR}/headers)
file(MAKE_DIRECTORY ${headers})
foreach(header IN ITEMS boost/version.hpp fmt/core.h nlohmann/json.hpp)
  cmake_path(GET header PARENT_PATH library)
  find_path(${library}_headers ${header} PATHS /usr/include /usr/local/include /opt/homebrew/include
    NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${${library}_headers}/${library} ${headers}/${library} SYMBOLIC)
endforeach()
foreach(library IN ITEMS Boost::headers fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
  add_library(${library} INTERFACE IMPORTED)
  target_include_directories(${library} INTERFACE ${headers})
endforeach()
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
