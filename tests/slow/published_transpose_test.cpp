#include <gtest/gtest.h>

#include "tests/support/simulation.h"

namespace warpline::test {
namespace {

// github.com/junstar92/nvidia-libraries-study, cuda/study/12-3_coalescing_global_memory_accesses.md; an RTX 3080.
TEST(Published, ANaiveTransposeStoresEightTimesTheSectors) {
  const char* move = R"(const int SIDE = 4096; float source[SIDE * SIDE]; float target[SIDE * SIDE];
    kernel copy<<<dim3(SIDE / 32, SIDE / 16), dim3(32, 16)>>> {
      int along = SIDE * (16 * blockIdx.y + threadIdx.y) + 32 * blockIdx.x + threadIdx.x;
      target[along] = source[along];
    }
    kernel transpose<<<dim3(SIDE / 32, SIDE / 16), dim3(32, 16)>>> {
      int column = 32 * blockIdx.x + threadIdx.x;
      int row = 16 * blockIdx.y + threadIdx.y;
      target[SIDE * column + row] = source[SIDE * row + column];
    })";
  const RunResult run = run_pattern(move, load_config("rtx3090"));
  EXPECT_EQ(run.kernels[0].total.load_sectors, 2'097'152);
  EXPECT_EQ(run.kernels[0].total.store_sectors, 2'097'152);
  EXPECT_EQ(run.kernels[1].total.load_sectors, 2'097'152);
  EXPECT_EQ(run.kernels[1].total.store_sectors, 16'777'216);
}

}  // namespace
}  // namespace warpline::test
