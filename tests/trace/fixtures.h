#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "tests/support/events.h"
#include "tests/support/workspace.h"

namespace warpline::test {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

inline std::filesystem::path sample_path(std::string_view name) { return source_path("tests/trace/samples") / name; }
inline std::string sample_bytes(std::string_view name) { return read_text_file(sample_path(name)); }

// Reads traces that the test spells out.
class TraceTest : public testing::Test {
 protected:
  Contents read(std::string_view name, std::string_view bytes, const InputOptions& options = {}) const {
    remove(workspace_.path(name));  // replacing a file would wait for the disk
    return read_input(workspace_.write(name, bytes), options);
  }

  std::vector<std::string> accesses(std::string_view name, std::string_view bytes) const {
    return accesses_of(*read(name, bytes).kernels.at(0));
  }

  // Reads every record.
  std::string error_in(std::string_view name, std::string_view bytes) const {
    return error_of([&] { describe(read(name, bytes).events); });
  }

  Workspace workspace_;
};

}  // namespace warpline::test
