#include <gtest/gtest.h>

#include "sim/base/files.h"
#include "sim/config/config_json.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

// `warpline config fermi` of release 1.0.0, so it sets every key that the release had.
TEST(StoredConfigs, EveryKeyOfVersion1KeepsItsValueAndRuns) {
  const std::filesystem::path path = source_path("tests/compatibility/version-1.config.json");
  const Config config = load_config(path.string());
  Json expected = config_json(config);
  expected.merge_patch(parse_json(read_text_file(path), path.string()));
  EXPECT_EQ(config_json(config), expected);

  const char* scatter = "float a[1024]; kernel k<<<1, 32>>> { float x = a[threadIdx.x * 32]; }";
  EXPECT_EQ(run_pattern(scatter, config).kernels[0].total.load_sectors, 128);
}

}  // namespace
}  // namespace warpline::test
