#include <gtest/gtest.h>

#include <vector>

#include "sim/model/occupancy.h"

namespace warpline {
namespace {

struct MeasuredCarveout {
  std::uint32_t threads;
  std::uint32_t registers;
  Bytes shared_kib;
  Bytes carveout_kib;
};

// launch__shared_mem_config_size on an NVIDIA H100 80GB HBM3, CUDA 13.0.
TEST(Carveout, IsTheOneThatTheDriverChooses) {
  const std::vector<MeasuredCarveout> measured = {
      {32, 16, 0, 32},   {384, 16, 0, 32},  {512, 16, 0, 16},    {768, 16, 0, 8},     {1024, 16, 0, 8},
      {64, 16, 1, 64},   {64, 16, 4, 164},  {128, 16, 2, 100},   {128, 16, 6, 132},   {192, 16, 16, 196},
      {256, 16, 1, 32},  {256, 16, 4, 100}, {256, 16, 32, 228},  {256, 16, 48, 196},  {384, 16, 6, 100},
      {512, 16, 8, 100}, {768, 16, 4, 32},  {1024, 16, 4, 16},   {1024, 16, 32, 100}, {1024, 16, 72, 164},
      {256, 56, 4, 64},  {256, 128, 0, 32}, {256, 128, 16, 100}, {512, 128, 0, 8},    {512, 128, 16, 32}};
  const Config h100 = load_config("h100");
  for (const MeasuredCarveout& row : measured) {
    const Launch launch = {.block = {row.threads}, .registers = row.registers, .dynamic_shared = row.shared_kib * kKiB};
    EXPECT_EQ(occupancy_of(launch, h100).carveout, row.carveout_kib * kKiB)
        << row.threads << " threads, " << row.registers << " registers, " << row.shared_kib << " KiB";
  }
}

struct MeasuredPreference {
  std::uint32_t percent;
  Bytes shared_kib;
  Bytes carveout_kib;
};

// Measured on the same GPU, with blocks of 256 threads.
TEST(Carveout, FollowsThePreferenceOfAKernelWithOrWithoutSharedMemory) {
  const std::vector<MeasuredPreference> measured = {{0, 0, 32},    {10, 0, 32},   {30, 0, 100}, {50, 0, 132},
                                                    {100, 0, 228}, {0, 40, 64},   {10, 40, 64}, {30, 40, 100},
                                                    {50, 40, 132}, {100, 40, 228}};
  const Config h100 = load_config("h100");
  for (const MeasuredPreference& row : measured) {
    const Launch launch = {.block = {256}, .dynamic_shared = row.shared_kib * kKiB, .carveout_percent = row.percent};
    EXPECT_EQ(occupancy_of(launch, h100).carveout, row.carveout_kib * kKiB)
        << row.percent << " %, " << row.shared_kib << " KiB";
  }
}

}  // namespace
}  // namespace warpline
