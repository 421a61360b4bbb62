#include <gtest/gtest.h>

#include "sim/base/files.h"
#include "sim/config/config_json.h"
#include "sim/config/keys.h"
#include "tests/support/simulation.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

Config expect_every_value_is_kept(const char* file) {
  const std::filesystem::path path = source_path("tests/compatibility") / file;
  Config config = load_config(path.string());
  Json expected = config_json(config);
  expected.merge_patch(parse_json(read_text_file(path), path.string()));
  expected.erase("extends");
  EXPECT_EQ(config_json(config), expected);
  return config;
}

// It also sets every key that was added after release 1.0.0. Never write it again.
TEST(StoredConfigs, AnAddedLevelIsKept) {
  EXPECT_EQ(expect_every_value_is_kept("with-levels.config.json").levels.at(0).name, "cluster");
}

// `warpline config fermi` of release 1.0.0, so it sets every key that the release had.
TEST(StoredConfigs, EveryKeyOfVersion1KeepsItsValueAndRuns) {
  const Config config = expect_every_value_is_kept("version-1.config.json");
  const char* scatter = "float a[1024]; kernel k<<<1, 32>>> { float x = a[threadIdx.x * 32]; }";
  EXPECT_EQ(run_pattern(scatter, config).kernels[0].total.load_sectors, 128);
}

// configs-1 holds `warpline config NAME --json` of release 1.0.0 for each of its presets. Never write them again.
class StoredPresets : public testing::TestWithParam<const char*> {
 protected:
  Config loaded(const Json& json) const { return load_config(work_.write("mine.json", json_text(json)).string()); }

  // Each key that the file lacks must have its own preset's value.
  void expect_own_preset_fills_in(const Json& json) const {
    const Config config = loaded(json);
    EXPECT_EQ(config.preset, GetParam());
    const Config preset = load_config(GetParam());
    Config ignored;
    const std::set<std::string> given = apply_json(ignored, json);
    for (const ConfigKey& key : config_keys()) {
      if (given.contains(key.name) || key.name == "gpu.validation") continue;
      EXPECT_EQ(value_text(key, config), value_text(key, preset)) << key.name;
    }
  }

  Workspace work_;
  std::filesystem::path path_ = source_path("tests/compatibility/configs-1") / (GetParam() + std::string(".json"));
  Json stored_ = parse_json(read_text_file(path_), path_.string());
};

TEST_P(StoredPresets, KeysAddedSinceHaveItsOwnPresetsValues) { expect_own_preset_fills_in(stored_); }

// These stand for keys that were added since, so the rule is tried even while there are none.
TEST_P(StoredPresets, SoDoKeysThatAreTakenOut) {
  for (const char* key : {"pooled_data", "set_index", "merge_entries", "sector_size"}) stored_["l1"].erase(key);
  stored_["l2"].erase("partitions");
  expect_own_preset_fills_in(stored_);
}

TEST_P(StoredPresets, ItStaysWhatItWasUnderAnotherNameAndOtherValues) {
  stored_["gpu"].update({{"name", "NVIDIA H100 SXM 80 GB"}, {"sources", "mine"}, {"clock_mhz", 1980}});
  stored_["sm"]["count"] = 132;
  stored_["l2"]["replacement"] = "fifo";
  stored_["l1"].erase("pooled_data");
  expect_own_preset_fills_in(stored_);
}

INSTANTIATE_TEST_SUITE_P(Version1, StoredPresets,
                         testing::Values("fermi", "kepler", "pascal", "v100", "t4", "a100", "rtx3090", "rtx4090",
                                         "h100", "h200", "hd6970"));

TEST(StoredConfigs, TheConfigInASavedPointKeepsItsPreset) {
  const std::filesystem::path point = source_path("tests/compatibility/sweep-1/saved/points/03c8190f9551ae6c.json");
  const Json saved = parse_json(read_text_file(point), point.string());
  const Workspace work;
  EXPECT_EQ(load_config(work.write("mine.json", json_text(saved["config"])).string()).preset, saved["config_name"]);
}

}  // namespace
}  // namespace warpline::test
