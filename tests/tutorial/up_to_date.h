#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "sim/base/files.h"
#include "sim/output/output_file.h"
#include "tests/support/workspace.h"

namespace warpline::test {

inline void expect_up_to_date(const char* file, const std::string& text) {
  if (std::getenv("WARPLINE_REGENERATE") != nullptr) write_file(source_path(file), text);
  EXPECT_EQ(read_text_file(source_path(file)), text)
      << file << " is out of date; run WARPLINE_REGENERATE=1 tools/test -R tutorial";
}

}  // namespace warpline::test
