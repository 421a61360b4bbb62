#include "sim/compare/compared_gpu.h"

#include <fmt/core.h>

#include <optional>
#include <type_traits>

#include "sim/base/text.h"
#include "sim/compare/gpu_name.h"

namespace warpline {
namespace {

// The preset for the same model of GPU, as h200 is for "NVIDIA H200 NVL".
std::optional<Config> preset_named_in(const std::string& gpu_name) {
  const std::string model = model_in(gpu_name);
  for (const std::string& name : preset_names()) {
    Config preset = load_config(name);
    if (model.empty() || model != model_in(preset.gpu.name)) continue;
    if (is_other_edition(gpu_name, preset.gpu.name)) {
      preset.notes.push_back(fmt::format(
          "The GPU is a guess: {} describes the {}, and the counters are of the {}. Name the real one with --config.",
          name, preset.gpu.name, shorten(gpu_name, 60)));
    }
    return preset;
  }
  return std::nullopt;
}

bool may_be_one_gpu(const Device& traced, const Device& measured) {
  const auto agree = [](const auto& one, const auto& other) {
    const std::remove_cvref_t<decltype(one)> unknown{};
    return one == unknown || other == unknown || one == other;
  };
  return agree(traced.compute_capability, measured.compute_capability) && agree(traced.sms, measured.sms) &&
         agree(traced.l2_size, measured.l2_size) && agree(model_in(traced.name), model_in(measured.name));
}

// Empty if the counters say too little.
std::optional<Config> config_of_counters(const Device& measured) {
  if (measured.compute_capability != 0 && (measured.sms != 0 || measured.clock_mhz != 0))
    return config_for_device(measured);
  if (std::optional<Config> named = preset_named_in(measured.name)) return named;
  Device device = measured;
  if (device.compute_capability == 0) device.compute_capability = capability_by_name(device.name);
  return device.compute_capability != 0 ? std::optional(config_for_device(device)) : std::nullopt;
}

}  // namespace

Config config_for_comparison(const Device& traced, const CounterFile& counters) {
  const Device& measured = counters.device;
  const bool knows_traced = traced.compute_capability != 0 && !traced.is_code_target;
  if (knows_traced && may_be_one_gpu(traced, measured)) {
    Device device = traced;
    if (counters.has_measured_clock) {
      device.clock_mhz = measured.clock_mhz;
      if (measured.memory_clock_mhz != 0) device.memory_clock_mhz = measured.memory_clock_mhz;
    }
    return config_for_device(device);
  }
  std::optional<Config> config = config_of_counters(measured);
  if (config && knows_traced) {
    config->notes.emplace_back(
        "The trace was captured on another GPU than the counters; that of the counters is simulated.");
  }
  if (config) return *config;
  Config guess = config_for_device(traced);
  if (!measured.name.empty()) {
    guess.notes.push_back(fmt::format("No preset is named after {}, so {} stands in; choose one with --config.",
                                      shorten(measured.name, 60), guess.name));
  } else if (traced.compute_capability == 0) {
    guess.notes.push_back(
        fmt::format("The counters do not name their GPU, so {} stands in; choose one with --config.", guess.name));
  }
  if (counters.has_measured_clock) set_key(guess, "gpu.clock_mhz", std::to_string(measured.clock_mhz));
  return guess;
}

}  // namespace warpline
