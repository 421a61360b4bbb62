#include "sim/lessons/facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/keys.h"

namespace warpline {
namespace {

std::string busy_unit(const KernelResult& result) {
  switch (result.limit) {
    case Limit::Issue:
      return "the rate at which an SM can start instructions";
    case Limit::L1:
      return "the rate at which L1 and shared memory serve requests";
    case Limit::L2Bank:
      return "the rate at which L2 serves requests";
    case Limit::Fabric:
      return "the link between the halves of L2";
    case Limit::Dram:
      return "the rate at which DRAM moves bytes";
    default:
      return describe_limit(result);
  }
}

// A sentence on what sets a kernel's time, for a reader who does not know the names of the limits.
std::string why_so_long(const KernelResult& result, const Config& config) {
  const std::string& name = result.launch.name;
  if (result.limit != Limit::Launch && result.limit != Limit::Latency)
    return fmt::format("What holds `{}` back is {}.", name, busy_unit(result));
  const std::string launch = fmt::format("starting any kernel takes {} of its {}",
                                         format_seconds(config.gpu.launch_latency / config.gpu.clock_mhz * 1e-6),
                                         format_seconds(result.seconds));
  if (result.limit == Limit::Launch) return fmt::format("What holds `{}` back is the launch: {}.", name, launch);
  return fmt::format(
      "What holds `{}` back is waiting: {}, and for much of the rest its warps wait for answers while no part of the "
      "GPU works at its full rate.",
      name, launch);
}

Fact kernel_fact(const LessonRun& run, const Config& config, std::string_view figure_name) {
  if (figure_name == "why") return {0, why_so_long(run.result, config)};
  if (figure_name == "l1_size") return size_fact(run.result.occupancy.l1_size);
  if (figure_name == "link_busy") {
    const double share = run.result.utilization[static_cast<std::size_t>(Limit::Crossbar)];
    return {share, fmt::format("{:.0f}%", 100 * share)};
  }
  const LessonColumn& column = lesson_column(figure_name);
  return {column.value(run.readings).value_or(0), column.cell(run.readings)};
}

}  // namespace

Fact config_fact(const Config& config, std::string_view key) {
  const ConfigKey& found = find_key(key);
  const std::string text = value_text(found, config);
  if (found.type == KeyType::Switch) return {text == "true" ? 1.0 : 0.0, text};
  if (const auto size = parse_size(text); size && found.type == KeyType::Size) return size_fact(*size);
  const std::optional<double> number = parse_number(text);
  return number ? plain_fact(*number) : Fact{0, printable(text)};
}

Fact lesson_fact(std::string_view name, const Config& gpu, std::span<const Config> gpus, LessonRuns& runs) {
  if (name == "gpu") return {0, "`" + printable(gpu.name) + "`"};
  if (name == "uses_l1") return plain_fact(gpu.l1.on() && gpu.l1.caches_loads ? 1 : 0);
  if (name == "added_levels") return plain_fact(static_cast<double>(gpu.levels.size()));
  const auto constant = std::ranges::find(runs.constants(), name, &PatternConstant::name);
  if (constant != runs.constants().end()) return plain_fact(static_cast<double>(constant->value));
  const std::size_t dot = name.find('.'), bracket = name.find('[');
  const std::string kernel(name.substr(0, std::min(dot, bracket)));
  if (dot == std::string_view::npos || std::ranges::count(runs.kernels(), kernel) == 0) return config_fact(gpu, name);
  const Config* config = &gpu;
  if (bracket < dot) {
    const double place = parse_number(name.substr(bracket + 1, dot - bracket - 2)).value_or(0);
    if (place < 1 || place > static_cast<double>(gpus.size()))
      fail("'{}' needs the place of a GPU in the last run, from 1 to {}", name, gpus.size());
    config = &gpus[static_cast<std::size_t>(place) - 1];
  }
  return kernel_fact(runs.of(kernel, *config), *config, name.substr(dot + 1));
}

}  // namespace warpline
