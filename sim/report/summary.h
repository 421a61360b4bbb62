#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/simulator.h"

namespace warpline {

// A figure worked out from counters, declared once for every report. A rate of nothing is empty.
struct Figure {
  std::string_view name;
  std::string_view meaning;
  std::optional<double> (*of)(const Counters&);
};

std::span<const Figure> summary_figures();

// One of them, by name.
std::optional<double> figure(std::string_view name, const Counters& counters);

// What every report of a run says of its config and input: whether the model is validated, and what was not read.
std::vector<std::string> run_notes(const RunResult& result);

// "h100", or "h100 with l2.size=25MiB".
std::string config_label(const Config& config);

// "warm L2 (kept between kernels), -D N=64, --kernel gemm".
std::string conditions_label(const Conditions& conditions);

// The part of that which is not about L2; may be empty.
std::vector<std::string> chosen_conditions(const Conditions& conditions);

// DRAM sectors of the kernel that none of its instructions has: write-backs of data that was dirty when it started, and
// the reads that complete them.
std::uint64_t earlier_write_back_sectors(const KernelResult& kernel);

// "load in[t]": the site's text, else its opcode or kind.
std::string site_label(const Site& site);

// "4096x2x1" without its trailing ones.
std::string format_dim(const Dim3& dim);

}  // namespace warpline
