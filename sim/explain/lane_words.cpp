#include "sim/explain/lane_words.h"

#include <fmt/core.h>

#include "sim/base/text.h"
#include "sim/explain/lane_map.h"

namespace warpline {
namespace {

std::string thread_name(std::uint64_t thread, const Dim3& block) {
  if (block.y == 1 && block.z == 1) return fmt::format("thread {}", thread);
  const std::string z = block.z > 1 ? fmt::format(", z = {}", thread / block.x / block.y) : "";
  return fmt::format("thread x = {}, y = {}{}", thread % block.x, thread / block.x % block.y, z);
}

std::string byte_range(Address first, Bytes width) {
  return width == 1 ? fmt::format("byte {}", format_count(first))
                    : fmt::format("bytes {} to {}", format_count(first), format_count(first + width - 1));
}

std::string place_in_banks(const BankMap& map, unsigned lane) {
  for (std::size_t pass = 0; pass < map.passes.size(); ++pass) {
    for (std::size_t bank = 0; bank < map.passes[pass].size(); ++bank) {
      if (((map.passes[pass][bank] >> lane) & 1U) != 0) return fmt::format("in bank {}, pass {}", bank, pass + 1);
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> lane_sentences(const Instruction& instruction, const Request& request, const Config& config) {
  const Site& site = instruction.site();
  const Bytes width = std::max<Bytes>(site.width, 1);
  const bool is_shared = site.space == Space::Shared;
  const BankMap banks = is_shared ? map_banks(request, site, config) : BankMap{};
  const ArrayResult& array = instruction.array;
  const char* const verb = is_atomic(site.kind) ? "updates" : site.kind == Kind::Store ? "writes" : "reads";
  std::vector<std::string> sentences(config.sm.warp_size);
  for_each_lane(request.mask, [&](unsigned lane) {
    const Address address = request.addresses[lane];
    std::string bytes;
    if (site.space != Space::Global) {
      bytes = byte_range(address, width) + (is_shared ? " of shared memory" : " of its own local memory");
    } else if (address - array.base < array.size) {
      const Bytes offset = address - array.base;
      bytes = fmt::format("{} of {}", byte_range(offset, width), shorten(array.name, 40));
      if (offset % width == 0) bytes += fmt::format(" (its {}-byte element {})", width, format_count(offset / width));
    } else {
      bytes = fmt::format("{} bytes at {:#x}", width, address);
    }
    const Address placed = placed_address(request, site, config, lane);
    const Bytes in_line = placed % config.l1.line_size;
    sentences.at(lane) =
        fmt::format("Lane {} ({}) {} {}, {}.", lane,
                    thread_name(request.warp * config.sm.warp_size + lane, instruction.block), verb, bytes,
                    is_shared ? place_in_banks(banks, lane)
                              : fmt::format("in sector {} of the line {}", in_line / kSectorBytes,
                                            line_label(instruction, placed - in_line)));
  });
  return sentences;
}

}  // namespace warpline
