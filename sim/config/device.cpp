#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "sim/base/text.h"
#include "sim/config/config.h"

namespace warpline {
namespace {

double gap(double known, double preset) { return known == 0 ? 0 : std::abs(known - preset); }

Config nearest_preset(const Device& device) {
  std::vector<Config> presets;
  for (const std::string& name : preset_names()) presets.push_back(load_config(name));
  return *std::ranges::min_element(presets, {}, [&](const Config& preset) {
    return std::tuple(gap(device.compute_capability, preset.gpu.compute_capability),
                      gap(static_cast<double>(device.l2_size), static_cast<double>(preset.l2.size)));
  });
}

}  // namespace

Config config_for_device(const Device& device) {
  if (device.compute_capability == 0) return load_config("h100");
  Config config = nearest_preset(device);
  const auto adopt = [&](const char* key, double reported, double preset) {
    if (gap(reported, preset) > 0.005 * preset) set_key(config, key, fmt::format("{}", reported));
  };
  adopt("sm.count", device.sms, config.sm.count);
  adopt("gpu.clock_mhz", device.clock_mhz, config.gpu.clock_mhz);
  adopt("l2.size", static_cast<double>(device.l2_size), static_cast<double>(config.l2.size));
  // The driver reports a clock on whose two edges the bus moves data.
  const double peak = 2e-3 * device.memory_clock_mhz * device.memory_bus_bits / 8;
  adopt("dram.channel_bandwidth", std::round(100 * peak / config.dram.channels) / 100, config.dram.channel_bandwidth);

  if (device.compute_capability != config.gpu.compute_capability || !config.changes.empty()) {
    config.notes.push_back(fmt::format("No preset matches this GPU (compute capability {}.{}); {} is the nearest.",
                                       device.compute_capability / 10, device.compute_capability % 10, config.name));
    config.gpu.validation.clear();
    if (!device.name.empty()) config.gpu.name = device.name;
  }
  return config;
}

}  // namespace warpline
