#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sim/trace/store/kernel_builder.h"

namespace warpline {

// One line of mem_trace. An idle lane's address is 0.
struct NvbitAccess {
  Dim3 block;
  std::uint8_t slot = 0;  // the warp's place on its SM, not in its block
  std::string_view opcode;
  std::array<Address, 32> addresses{};
};

// Gathers the accesses of one launch. Throws ParseError.
class NvbitKernel {
 public:
  // `shape_known` is false where the trace has no LAUNCH line for the kernel.
  NvbitKernel(Launch launch, bool shape_known, FrameStore& store);

  void add(const NvbitAccess& access);
  KernelPtr finish();

 private:
  struct Opcode {
    Site site;
    LaneMask lanes = 0;
    std::uint32_t index = 0;
    std::optional<std::uint32_t> shared_store;  // the site of a copy's other side
  };

  struct Block {
    std::uint64_t position = 0;
    std::string slots;  // in order of first appearance, which numbers the warps
  };

  WarpKey warp_for(const NvbitAccess& access);
  Opcode& opcode_for(std::string_view text);
  void add_lanes(WarpKey warp, Record record, Space space, const std::array<Address, 32>& addresses);

  Launch launch_;
  bool shape_known_;
  bool has_generic_accesses_ = false;
  KernelBuilder builder_;
  std::map<std::string, Opcode, std::less<>> opcodes_;
  std::unordered_map<std::uint64_t, Block> blocks_;
  std::unordered_map<WarpKey, std::array<Address, 32>> copy_destinations_;
  std::uint32_t most_warps_ = 1;
};

}  // namespace warpline
