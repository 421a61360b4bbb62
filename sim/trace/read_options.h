#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "sim/stream/kernel.h"

namespace warpline {

struct ReadOptions {
  bool salvage = false;                       // pass over what is damaged, with a note, rather than throw
  std::uint32_t warp_size = 32;               // for the formats that list single threads
  std::function<bool(const Launch&)> wanted;  // as in InputOptions
};

// The note for a fault that salvage passed over: its message, less the remedy.
inline std::string salvage_note(std::string_view lost, std::string_view message) {
  return std::string(lost) + ": " + std::string(message.substr(0, message.rfind("; ")));
}

}  // namespace warpline
