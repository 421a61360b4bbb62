#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "sim/base/json.h"
#include "tests/support/workspace.h"

namespace warpline::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Reads 64 KiB twice, past L1. A STRIDE above 2 goes out of bounds.
constexpr const char* kTwicePattern = R"(const int STRIDE = 1;
float in[32768];
float out[256];
kernel twice<<<1, 256>>> {
  float sum = 0;
  for (int k = threadIdx.x; k < 32768; k += 256)
    sum += __ldcg(&in[k % 16384 * STRIDE]);
  out[threadIdx.x] = sum;
}
)";

class SweepTest : public testing::Test {
 protected:
  SweepTest() { work.write("twice.pattern", kTwicePattern); }

  Outcome sweep(const std::string& options) const { return work.shell("warpline sweep twice.pattern " + options); }
  Json rows(const std::string& options) const { return Json::parse(sweep(options + " --json").out); }

  static std::vector<Json> column(const Json& rows, const char* name) {
    std::vector<Json> cells;
    for (const Json& row : rows) cells.push_back(row.at(name));
    return cells;
  }

  const Workspace work;
};

}  // namespace warpline::test
