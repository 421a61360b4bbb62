#pragma once

#include <boost/core/demangle.hpp>
#include <string>

namespace warpline {

// Without the check a plain name such as "f" would be read as a type.
inline std::string demangle(const std::string& name) {
  return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

}  // namespace warpline
