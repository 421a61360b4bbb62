#include "tests/support/simulation.h"

#include "sim/base/text.h"
#include "sim/pattern/pattern.h"

namespace warpline::test {

Config changed(Config config, std::string_view settings) {
  for (const std::string_view setting : split(settings, ' ')) {
    if (!setting.empty()) set_key(config, setting.substr(0, setting.find('=')), setting.substr(setting.find('=') + 1));
  }
  return config;
}

Config plain_gpu(std::string_view settings) {
  Config config = changed({.name = "plain"},
                          "gpu.launch_latency=0 shared.in_l1=false l1.size=32KiB l1.ways=4 l1.set_index=modulo "
                          "l1.latency=30 l2.size=1MiB l2.ways=8 l2.set_index=modulo l2.latency=200 dram.latency=500 "
                          "dram.efficiency=1");
  config.changes.clear();
  return changed(config, settings);
}

RunResult run_pattern(std::string_view pattern, const Config& config, const std::map<std::string, std::string>& defines,
                      const RunOptions& options) {
  return simulate(*open_pattern(pattern, "test.pattern", {defines, config.sm.warp_size}), config, options);
}

KernelResult run_plain(std::string_view pattern, std::string_view settings) {
  return run_pattern(pattern, plain_gpu(settings)).kernels.back();
}

}  // namespace warpline::test
