#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>

#include "sim/base/json.h"
#include "sim/config/config.h"

// What warpline and its stand-in for the CUDA runtime tell each other, through a private folder. Both come from one
// build, so nothing here is a stored format.
//
// Each process that uses CUDA makes the next of the folders 0, 1, ... there. It holds process.wlt, and process.log with
// a JSON object on each line: {"launch": NAME, "matches": B, "ranges": [NAME], "chosen": B}, {"requests": N} for a
// recorded launch, {"asked": true},
// {"failure": MESSAGE}, and at last {"finished": true}.
namespace warpline {

constexpr const char* kExchangeVariable = "WARPLINE_CPU_FOLDER";
constexpr int kStoppedStatus = 2;

struct ExecutionSettings {
  Config config;
  std::optional<std::string> kernel;  // as kernels_matching() takes it; the others run, but are not recorded
  std::uint64_t skip = 0;
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
  int warpline_process = 0;
  std::optional<std::string> range;  // as ranges_matching() takes it
};

void write_execution_settings(const std::filesystem::path& folder, const ExecutionSettings& settings);
ExecutionSettings read_execution_settings(const std::filesystem::path& folder);
std::filesystem::path claim_process_folder(const std::filesystem::path& folder);

// The n of the sm_n whose code the config's GPU runs here: its own, or the nearest that the machine knows.
unsigned architecture_for(const Config& config);

// The config as a driver would describe it.
Device device_of(const Config& config);

}  // namespace warpline
