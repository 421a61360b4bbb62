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

// "load in[t]": the site's text, else its opcode or kind.
std::string site_label(const Site& site);

// "4096x2x1" without its trailing ones.
std::string format_dim(const Dim3& dim);

}  // namespace warpline
