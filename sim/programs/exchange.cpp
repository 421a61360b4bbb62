#include "sim/programs/exchange.h"

#include <unistd.h>

#include <cmath>

#include "sim/base/files.h"
#include "sim/config/config_json.h"
#include "sim/machine/architectures.h"
#include "sim/output/output_file.h"

namespace warpline {

void write_execution_settings(const std::filesystem::path& folder, const ExecutionSettings& settings) {
  Json json = {{"skip", settings.skip}, {"count", settings.count}, {"process", getpid()}};
  if (settings.kernel) json["kernel"] = *settings.kernel;
  if (settings.range) json["range"] = *settings.range;
  write_file(folder / "settings.json", json_text(json));
  write_file(folder / "config.json", json_text(config_file_json(settings.config)));
}

ExecutionSettings read_execution_settings(const std::filesystem::path& folder) {
  const Json json = parse_json(read_text_file(folder / "settings.json"), "settings.json");
  const auto text = [&](const char* field) {
    return json.contains(field) ? std::optional(json[field].get<std::string>()) : std::nullopt;
  };
  return {
      load_config(folder / "config.json"), text("kernel"), json["skip"], json["count"], json["process"], text("range")};
}

std::filesystem::path claim_process_folder(const std::filesystem::path& folder) {
  unsigned number = 0;
  while (!create_directory(folder / std::to_string(number))) ++number;
  return folder / std::to_string(number);
}

unsigned architecture_for(const Config& config) {
  const unsigned own = config.gpu.compute_capability;
  // Not 87: its kernels begin with moves between convergence barriers, which the machine does not execute.
  for (const unsigned known : {90, 89, 86, 80}) {
    if (own >= known || own == 0) return known;
  }
  return machine::kOldestArchitecture;
}

Device device_of(const Config& config) {
  // A channel is taken to be 64 bits wide, and to move data on both edges of its clock.
  constexpr std::uint32_t kChannelBits = 64;
  return {.name = config.gpu.name,
          .compute_capability = config.gpu.compute_capability,
          .sms = config.sm.count,
          .l2_size = config.l2.size,
          .clock_mhz = static_cast<std::uint32_t>(std::lround(config.gpu.clock_mhz)),
          .memory_clock_mhz =
              static_cast<std::uint32_t>(std::lround(config.dram.channel_bandwidth * 1e3 / (2 * kChannelBits) * 8)),
          .memory_bus_bits = config.dram.channels * kChannelBits,
          .max_warps = config.sm.max_warps,
          .max_blocks = config.sm.max_blocks,
          .registers = config.sm.registers,
          .shared_size = config.shared.sizes.back()};
}

}  // namespace warpline
