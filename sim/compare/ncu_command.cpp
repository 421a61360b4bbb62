#include "sim/compare/ncu_command.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/metric_labels.h"

namespace warpline {

CommandLine ncu_command(const ProfileOptions& options, const std::filesystem::path& csv, const CommandLine& program) {
  CommandLine command = {"ncu", "--csv"};
  const auto add = [&](const char* option, const std::string& value) {
    command.insert(command.end(), {option, value});
  };
  add("--log-file", csv.string());
  add("--page", "raw");
  add("--print-units", "base");
  add("--print-kernel-base", options.names_are_mangled ? "mangled" : "function");
  add("--target-processes", "all");
  add("--clock-control", "none");
  add("--cache-control", options.warm ? "none" : "all");
  if (options.warm) add("--replay-mode", "application");
  if (!options.kernels.empty()) {
    add("--kernel-name-base", options.names_are_mangled ? "mangled" : "function");
    std::string names = join(options.kernels, "|");
    std::ranges::replace(names, '$', '.');
    add("--kernel-name", fmt::format("regex:^({})$", names));
  }
  if (options.skip > 0) add("--launch-skip", std::to_string(options.skip));
  if (options.count) add("--launch-count", std::to_string(*options.count));
  std::vector<std::string> metrics;
  for (const std::string& metric : options.metrics) {
    std::string name = metric_name_on(options.compute_capability, metric);
    if (std::ranges::count(metrics, name) == 0) metrics.push_back(std::move(name));
  }
  add("--metrics", join(metrics, ","));
  command.insert(command.end(), program.begin(), program.end());
  return command;
}

}  // namespace warpline
