// Kernels whose profiler figures have been published. Each test names its source.
#include <gtest/gtest.h>

#include "sim/report/profiler_metrics.h"
#include "tests/support/simulation.h"

namespace warpline::test {
namespace {

using Defines = std::map<std::string, std::string>;
using Pair = std::pair<double, double>;

constexpr const char* kSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum";
constexpr const char* kEfficiency = "smsp__sass_average_data_bytes_per_sector_mem_global_op_{}.pct";
constexpr const char* kWavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum";

Metrics profile(const char* pattern, const Config& config, const Defines& defines = {}) {
  const KernelResult kernel = run_pattern(pattern, config, defines).kernels.back();
  Metrics metrics = ncu_metrics(kernel);
  metrics.merge(nvprof_metrics(kernel, config));
  return metrics;
}

Pair loads_and_stores(const char* name, const char* pattern, const Defines& defines, const char* gpu = "rtx3090") {
  const Metrics metrics = profile(pattern, load_config(gpu), defines);
  const auto of = [&](const char* operation) {
    return metrics.at(std::string(name).replace(std::string_view(name).find("{}"), 2, operation));
  };
  return {of("ld"), of("st")};
}

// github.com/junstar92/nvidia-libraries-study, cuda/study/11_memory_access_patterns.md; an RTX 3080.
TEST(Published, AnOffsetOfOneFloatCostsAFifthSector) {
  const char* copy = R"(const int FROM = 0; const int TO = 0; float source[128]; float target[128];
    kernel copy<<<1, 32>>> { target[TO + threadIdx.x] = source[FROM + threadIdx.x]; })";
  for (const auto& [offset, sectors, efficiency] : {std::tuple("0", 4, 100), {"1", 5, 80}, {"8", 4, 100}}) {
    EXPECT_EQ(loads_and_stores(kSectors, copy, {{"FROM", offset}}), Pair(sectors, 4));
    EXPECT_EQ(loads_and_stores(kEfficiency, copy, {{"FROM", offset}}), Pair(efficiency, 100));
    EXPECT_EQ(loads_and_stores(kSectors, copy, {{"TO", offset}}), Pair(4, sectors));
    EXPECT_EQ(loads_and_stores(kEfficiency, copy, {{"TO", offset}}), Pair(100, efficiency));
  }
}

// The same series, 11-1_matrix_transpose_problem.md. The shares do not depend on the matrix's size.
TEST(Published, ColumnsOfSquareBlocksUseAQuarterOfEachSector) {
  const char* move = R"(const int DOWN_IN = 0; const int DOWN_OUT = 0; float source[128 * 128]; float target[128 * 128];
    kernel move<<<dim3(8, 8), dim3(16, 16)>>> {
      int column = 16 * blockIdx.x + threadIdx.x;
      int row = 16 * blockIdx.y + threadIdx.y;
      int along = 128 * row + column;
      int down = 128 * column + row;
      target[DOWN_OUT ? down : along] = source[DOWN_IN ? down : along];
    })";
  for (const char* gpu : {"rtx3090", "t4"}) {
    EXPECT_EQ(loads_and_stores(kEfficiency, move, {}, gpu), Pair(100, 100));
    EXPECT_EQ(loads_and_stores(kEfficiency, move, {{"DOWN_IN", "1"}}, gpu), Pair(25, 100));
    EXPECT_EQ(loads_and_stores(kEfficiency, move, {{"DOWN_OUT", "1"}}, gpu), Pair(100, 25));
    EXPECT_EQ(loads_and_stores(kEfficiency, move, {{"DOWN_IN", "1"}, {"DOWN_OUT", "1"}}, gpu), Pair(25, 25));
  }
}

// The same series, 12-1_data_layout_of_shared_memory.md.
TEST(Published, SixteenRowsNeedTwoWordsOfPadding) {
  const char* turn = R"(const int HEIGHT = 32; const int WIDTH = 32; int target[1024];
    kernel turn<<<1, dim3(32, HEIGHT)>>> {
      __shared__ int tile[HEIGHT][WIDTH];
      int n = 32 * threadIdx.y + threadIdx.x;
      tile[threadIdx.y][threadIdx.x] = n;
      __syncthreads();
      target[n] = tile[n % HEIGHT][n / HEIGHT];
    })";
  const auto wavefronts = [&](const char* height, const char* width) {
    return loads_and_stores(kWavefronts, turn, {{"HEIGHT", height}, {"WIDTH", width}});
  };
  EXPECT_EQ(wavefronts("32", "32"), Pair(1024, 32));
  EXPECT_EQ(wavefronts("32", "33"), Pair(32, 32));
  EXPECT_EQ(wavefronts("16", "32"), Pair(256, 16));
  EXPECT_EQ(wavefronts("16", "33"), Pair(32, 16));
  EXPECT_EQ(wavefronts("16", "34"), Pair(16, 16));
}

// forums.developer.nvidia.com/t/77228; compute capability 7.
TEST(Published, SixteenByteSharedLoadsTakeFourPassesUnlessLanesPair) {
  const char* quads = R"(const int KEEP = 3;
    kernel quads<<<1, 32>>> { __shared__ float4 tile[4]; float4 x = tile[threadIdx.x & KEEP]; })";
  for (const char* gpu : {"v100", "t4"}) {
    EXPECT_EQ(loads_and_stores(kWavefronts, quads, {}, gpu).first, 4);
    EXPECT_EQ(loads_and_stores(kWavefronts, quads, {{"KEEP", "2"}}, gpu).first, 2);
    EXPECT_EQ(loads_and_stores(kWavefronts, quads, {{"KEEP", "1"}}, gpu).first, 2);
  }
}

// forums.developer.nvidia.com/t/154784; compute capability 6.0.
TEST(Published, EightByteSharedLoadsTakeTwoPassesWithNoConflict) {
  const Metrics metrics =
      profile("kernel pairs<<<1, 32>>> { __shared__ double tile[4]; double x = tile[threadIdx.x & 3]; }",
              load_config("pascal"));
  EXPECT_EQ(metrics.at("shared_load_transactions"), 2);
  EXPECT_EQ(metrics.at("shared_ld_bank_conflict"), 0);
}

// stackoverflow.com/questions/33797144; a Quadro K6000 with L1 on.
TEST(Published, EachWarpPaysForABroadcast) {
  const char* product = R"(float a[128 * 128]; float b[128 * 128]; float c[128 * 128];
    kernel product<<<1, 128>>> {
      for (int i = 0; i < 128; i++) {
        float dot = 0;
        for (int j = 0; j < 128; j++) dot += a[128 * i + j] * b[128 * j + threadIdx.x];
        c[128 * i + threadIdx.x] = dot;
      }
    })";
  EXPECT_EQ(profile(product, changed(load_config("kepler"), "l1.caches_loads=true")).at("gld_transactions"), 131072);
}

// forums.developer.nvidia.com/t/257458; a Volta with 512 KB of L2.
TEST(Published, TheProfilerCountsEveryStoreAsAnL2Hit) {
  const char* fill = "int a[262144]; kernel fill<<<1024, 256>>> { a[256 * blockIdx.x + threadIdx.x] = 7; }";
  EXPECT_EQ(profile(fill, changed(load_config("v100"), "l2.size=512KiB")).at("lts__t_sector_hit_rate.pct"), 100);
}

// github.com/AXIHIXA/Memo, notes/cuda/professional_cuda_c_programming.md. It names no GPU; the figures fit Fermi.
TEST(Published, AnOffsetCostsFermiALineOnLoadsButASectorOnStores) {
  const char* sum = R"(const int FROM = 0; const int TO = 0; float a[32768]; float b[32768]; float c[32768];
    kernel sum<<<64, 512>>> {
      int n = 512 * blockIdx.x + threadIdx.x;
      if (n + FROM + TO < 32768) c[n + TO] = a[n + FROM] + b[n + FROM];
    })";
  for (const auto& [from, to, loads, stores] :
       {std::tuple("11", "0", 49.69, 100.0), {"0", "0", 100, 100}, {"0", "11", 100, 80}, {"0", "128", 100, 100}}) {
    const Pair found = loads_and_stores("g{}_efficiency", sum, {{"FROM", from}, {"TO", to}}, "fermi");
    EXPECT_NEAR(found.first, loads, 0.5);
    EXPECT_NEAR(found.second, stores, 0.5);
  }
}

TEST(Published, ScatteredFloatsCostFermiALineEachOrASectorPastL1) {
  const char* scatter = R"(float a[65536];
    kernel cached<<<8, 256>>> { float x = a[32 * (256 * blockIdx.x + threadIdx.x)]; }
    kernel past<<<8, 256>>> { float x = __ldcg(&a[32 * (256 * blockIdx.x + threadIdx.x)]); })";
  const RunResult run = run_pattern(scatter, load_config("fermi"));
  EXPECT_EQ(run.kernels[0].total.sectors() * kSectorBytes, 32 * run.kernels[0].total.bytes_used());
  EXPECT_EQ(run.kernels[1].total.sectors() * kSectorBytes, 8 * run.kernels[1].total.bytes_used());
}

}  // namespace
}  // namespace warpline::test
