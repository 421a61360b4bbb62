#include "tools/bench/sampling_error.h"

#include <fmt/core.h>

#include <array>
#include <cstdio>

#include "sim/input/open_input.h"
#include "sim/sampling/sample.h"
#include "tools/bench/cost.h"

namespace warpline::bench {
namespace {

struct Enlarged {
  const char* pattern;
  const char* size;  // its constant N
};

constexpr std::array kEnlarged = {
    Enlarged{"copy_float", "50331648"},        Enlarged{"stride_write_2", "50331648"},
    Enlarged{"stencil2d_2048_32x8", "4608"},   Enlarged{"transpose_naive_2048_32x8", "4096"},
    Enlarged{"histogram_1048576", "12582912"}, Enlarged{"spmv_band512", "1572864"},
    Enlarged{"gather_ldca_32768kib", "811008"}};

struct TimedRun {
  KernelResult result;
  double cpu;
};

TimedRun timed_run(const std::filesystem::path& folder, const Enlarged& input, bool sampled) {
  const Config config = load_config("h100");
  RunOptions options;
  if (sampled) sample_kernels(options, config);
  const auto source = open_input(folder / fmt::format("{}.pattern", input.pattern), {.defines = {{"N", input.size}}});
  const double start = thread_cpu_seconds();
  KernelResult result = simulate(*source, config, options).kernels.at(0);
  return {std::move(result), thread_cpu_seconds() - start};
}

std::string error_text(std::uint64_t estimate, std::uint64_t whole) {
  if (whole == 0) return estimate == 0 ? "-" : "from 0";
  return fmt::format("{:+.1f}%", 100 * (static_cast<double>(estimate) / static_cast<double>(whole) - 1));
}

}  // namespace

void print_sampling_error(const std::filesystem::path& pattern_folder) {
  const auto print_row = [](const auto&... cells) {
    fmt::print("{:<26}{:>7}{:>7}{:>8}{:>8}{:>8}{:>8}{:>8}\n", cells...);
    std::fflush(stdout);
  };
  fmt::print("\n");
  print_row("--sample against whole", "Blocks", "CPU", "Cycles", "L1", "L2", "DRAM", "DRAM");
  print_row("", "run", "taken", "", "sectors", "sectors", "reads", "writes");
  for (const Enlarged& input : kEnlarged) {
    const TimedRun whole = timed_run(pattern_folder, input, false);
    const TimedRun sample = timed_run(pattern_folder, input, true);
    const Counters& truth = whole.result.total;
    const Counters& guess = sample.result.total;
    print_row(input.pattern, fmt::format("{:.0f}%", 100.0 * sample.result.blocks / whole.result.blocks),
              fmt::format("{:.0f}%", 100 * sample.cpu / whole.cpu),
              error_text(sample.result.cycles, whole.result.cycles), error_text(guess.sectors(), truth.sectors()),
              error_text(guess.l2_sectors(), truth.l2_sectors()),
              error_text(guess.dram_read_sectors, truth.dram_read_sectors),
              error_text(guess.dram_write_sectors, truth.dram_write_sectors));
  }
}

}  // namespace warpline::bench
