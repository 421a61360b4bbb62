#include <gmock/gmock.h>

#include "sim/capture/driver.h"
#include "sim/config/config.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Devices, GetTheirOwnPresetOrTheNearestWithANote) {
  EXPECT_EQ(config_for_device({}).name, "h100");
  const Config h200 = config_for_device({.compute_capability = 90, .sms = 132, .l2_size = 60 * kMiB});
  EXPECT_EQ(h200.name, "h200");
  EXPECT_THAT(h200.notes, testing::IsEmpty());

  const Config other = config_for_device({.name = "L4", .compute_capability = 89, .sms = 58, .l2_size = 48 * kMiB});
  EXPECT_THAT(other.changes, ElementsAre("sm.count=58", "l2.size=48MiB"));
  EXPECT_THAT(other.notes, ElementsAre(HasSubstr("rtx4090 is the nearest")));
}

TEST(Devices, AnRtx5090IsLikeTheRtx4090) {
  wire::Device report{"NVIDIA GeForce RTX 5090"};
  const std::pair<int, int> attributes[] = {{75, 12},      {76, 0},        {16, 170}, {38, 96 << 20},
                                            {13, 2407000}, {36, 14001000}, {37, 512}, {39, 1536},
                                            {81, 102400},  {82, 65536},    {106, 24}};
  for (const auto& [attribute, value] : attributes) report.attributes[attribute] = value;
  const Config config = config_for_device(device_from(report));
  EXPECT_EQ(config.name, "rtx4090");
  EXPECT_EQ(config.gpu.compute_capability, 120);
  EXPECT_THAT(config.changes,
              ElementsAre("sm.count=170", "gpu.clock_mhz=2407", "l2.size=96MiB", "dram.channel_bandwidth=74.67"));
}

TEST(Devices, AComputeCapabilityAloneGivesTheFamilyAndItsLimits) {
  struct Expected {
    std::uint32_t capability;
    const char* preset;
    std::uint32_t warps, blocks, shared_kib, l1_kib;
  };
  const Expected gpus[] = {
      {21, "fermi", 48, 8, 48, 64},       {37, "kepler", 64, 16, 112, 128},  {50, "pascal", 64, 32, 64, 48},
      {60, "pascal", 64, 32, 64, 48},     {72, "v100", 64, 32, 96, 128},     {75, "t4", 32, 16, 64, 96},
      {87, "rtx3090", 48, 16, 164, 192},  {100, "h100", 64, 32, 228, 256},   {110, "rtx4090", 48, 24, 228, 256},
      {120, "rtx4090", 48, 24, 100, 128}, {121, "rtx4090", 48, 24, 100, 128}};
  for (const Expected& gpu : gpus) {
    const Config config = config_for_device({.compute_capability = gpu.capability});
    validate(config);
    EXPECT_EQ(
        std::tuple(config.name, config.sm.max_warps, config.sm.max_blocks, config.shared.sizes.back(), config.l1.size),
        std::tuple(gpu.preset, gpu.warps, gpu.blocks, gpu.shared_kib * kKiB, gpu.l1_kib * kKiB));
    EXPECT_THAT(config.notes, ElementsAre(HasSubstr("The GPU is a guess")));
  }
}

TEST(Devices, TheDriversLimitsDecideForAGpuOfALaterGeneration) {
  const Config config =
      config_for_device({.compute_capability = 130, .max_warps = 48, .max_blocks = 32, .shared_size = 164 * kKiB});
  EXPECT_EQ(config.name, "rtx4090");
  EXPECT_THAT(config.changes,
              ElementsAre("sm.max_blocks=32", "shared.sizes=0B, 8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB",
                          "l1.size=192KiB"));
}

TEST(Devices, ATraceOfAnOrinRunsAndItsGpuIsCalledAGuessEvenAfterConversion) {
  const Workspace work;
  work.write("orin.traceg",
             "-kernel name = k\n-grid dim = (1,1,1)\n-block dim = (32,1,1)\n-shmem = 131072\n-binary version = 87\n"
             "-accelsim tracer version = 5\n#BEGIN_TB\nthread block = 0,0,0\nwarp = 0\ninsts = 1\n"
             "0000 ffffffff 1 R4 LDG.E 1 R2 4 1 0x7f2000000000 4 0\n#END_TB\n");
  for (const char* command :
       {"warpline run orin.traceg --json", "warpline convert orin.traceg t.wlt; warpline run t.wlt --json"}) {
    const Outcome outcome = work.shell(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(
        outcome.out,
        HasSubstr("The GPU is a guess: the trace says only that its code was compiled for compute capability 8.7"));
  }
  EXPECT_THAT(work.shell("warpline run orin.traceg --config a100 --json").out, testing::Not(HasSubstr("guess")));
}

}  // namespace
}  // namespace warpline::test
