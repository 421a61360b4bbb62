#include "tools/bench/sampling_error.h"

#include <fmt/core.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "sim/input/open_input.h"
#include "sim/sampling/sample.h"
#include "tools/bench/cost.h"

namespace warpline::bench {
namespace {

struct Enlarged {
  const char* pattern;
  std::map<std::string, std::string> defines;
  const char* l2_size = nullptr;
};

std::vector<Enlarged> many_blocks() {
  return {{"patterns/copy_float", {{"N", "50331648"}}},        {"patterns/stride_write_2", {{"N", "50331648"}}},
          {"patterns/stencil2d_2048_32x8", {{"N", "4608"}}},   {"patterns/transpose_naive_2048_32x8", {{"N", "4096"}}},
          {"patterns/histogram_1048576", {{"N", "12582912"}}}, {"patterns/spmv_band512", {{"N", "1572864"}}},
          {"patterns/gather_ldca_32768kib", {{"N", "811008"}}}};
}

// With the small L2 a wave's data does not fit, as that of a 4096 x 4096 product does not in the real one.
std::vector<Enlarged> long_loops() {
  return {{"patterns/matmul_naive_384_16x16", {{"N", "1024"}}},
          {"patterns/matmul_tiled_384_16", {{"N", "1024"}}},
          {"patterns/matmul_naive_384_16x16", {{"N", "1024"}}, "2560KiB"},
          {"patterns/matmul_tiled_384_16", {{"N", "1024"}}, "2560KiB"},
          {"shapes/reduce_grid_stride", {{"N", "1107296256"}}},
          {"shapes/softmax_long_rows", {{"COLS", "524288"}}}};
}

struct TimedRun {
  KernelResult result;
  double cpu;
};

TimedRun timed_run(const std::filesystem::path& folder, const Enlarged& input, bool sampled) {
  Config config = load_config("h100");
  if (input.l2_size != nullptr) set_key(config, "l2.size", input.l2_size);
  RunOptions options;
  if (sampled) sample_kernels(options, config);
  const auto source = open_input(folder / fmt::format("{}.pattern", input.pattern), {.defines = input.defines});
  const double start = thread_cpu_seconds();
  KernelResult result = simulate(*source, config, options).kernels.at(0);
  return {std::move(result), thread_cpu_seconds() - start};
}

std::string error_text(std::uint64_t estimate, std::uint64_t whole) {
  if (whole == 0) return estimate == 0 ? "-" : "from 0";
  return fmt::format("{:+.1f}%", 100 * (static_cast<double>(estimate) / static_cast<double>(whole) - 1));
}

}  // namespace

void print_sampling_error(const std::filesystem::path& validation_folder, SampledKernels kernels) {
  const auto print_row = [](const auto&... cells) {
    fmt::print("{:<34}{:>7}{:>7}{:>8}{:>8}{:>8}{:>8}{:>8}\n", cells...);
    std::fflush(stdout);
  };
  fmt::print("\n");
  print_row("--sample against whole", "Blocks", "CPU", "Cycles", "L1", "L2", "DRAM", "DRAM");
  print_row("", "run", "taken", "", "sectors", "sectors", "reads", "writes");
  for (const Enlarged& input : kernels == SampledKernels::ManyBlocks ? many_blocks() : long_loops()) {
    const TimedRun whole = timed_run(validation_folder, input, false);
    const TimedRun sample = timed_run(validation_folder, input, true);
    const Counters& truth = whole.result.total;
    const Counters& guess = sample.result.total;
    std::string name = std::filesystem::path(input.pattern).filename().string();
    if (input.l2_size != nullptr) name += fmt::format(" L2={}", input.l2_size);
    print_row(name, fmt::format("{:.0f}%", 100.0 * sample.result.blocks / whole.result.blocks),
              fmt::format("{:.0f}%", 100 * sample.cpu / whole.cpu),
              error_text(sample.result.cycles, whole.result.cycles), error_text(guess.sectors(), truth.sectors()),
              error_text(guess.l2_sectors(), truth.l2_sectors()),
              error_text(guess.dram_read_sectors, truth.dram_read_sectors),
              error_text(guess.dram_write_sectors, truth.dram_write_sectors));
  }
}

}  // namespace warpline::bench
