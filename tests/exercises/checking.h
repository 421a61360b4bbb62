#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "sim/exercises/check.h"

namespace warpline {

inline std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
  return out << (verdict.passed ? "a pass: " : "a failure: ") << verdict.reason;
}

}  // namespace warpline

namespace warpline::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

MATCHER(Passes, "") { return arg.passed; }
MATCHER_P(FailsWith, words, "") { return !arg.passed && arg.reason.find(words) != std::string::npos; }

using Edits = std::vector<std::pair<std::string, std::string>>;

// With the first of each text replaced.
inline std::string edited(std::string text, const Edits& edits) {
  for (const auto& [from, to] : edits) {
    const std::size_t at = text.find(from);
    EXPECT_NE(at, std::string::npos) << from;
    if (at != std::string::npos) text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace warpline::test
