#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sim/trace/accelsim/instruction.h"
#include "sim/trace/accelsim/kernel_header.h"
#include "sim/trace/accelsim/scoreboard.h"
#include "sim/trace/io/words.h"
#include "sim/trace/store/kernel_builder.h"

namespace warpline::accelsim {

// The addresses of the set bits of `mask`, lowest first.
struct Lanes {
  LaneMask mask = 0;
  std::array<Address, 32> addresses;

  std::span<const Address> active() const { return std::span(addresses).first(std::popcount(mask)); }
};

struct WarpState {
  WarpKey key = 0;
  LaneMask running = 0;  // lanes that have not exited
  Instruction* previous = nullptr;
  Instruction* exit = nullptr;  // set while the latest instruction is an EXIT that some lane took
  Scoreboard scoreboard;
  Instruction* copy = nullptr;  // set while an LDGSTS has given its shared addresses but not its global ones
  Lanes copy_destination;
};

constexpr unsigned kPlaceColumns = 4;  // the block and the warp, with which an ungrouped line starts

// The numbers that an instruction line has before its pc. Throws ParseError if it has no pc and mask.
unsigned count_leading_columns(std::string_view line);

// Turns the instruction lines of one kernel into records. Throws ParseError.
class KernelDecoder {
 public:
  KernelDecoder(KernelHeader header, FrameStore& store);

  const Launch& launch() const { return header_.launch; }

  WarpState start_warp(std::uint64_t block, std::uint64_t warp) const;

  // `columns_read` of the line's leading numbers are already cut off.
  void decode(WarpState& warp, std::string_view line, unsigned columns_read = 0);

  void finish_warp(WarpState& warp);
  // The header has no shape of the clusters, so it is taken from their blocks.
  void note_place_in_cluster(const Dim3& place);

  KernelPtr finish();

 private:
  void add_record(WarpState& warp, Instruction& instruction, Words tail);
  void add_access(WarpState& warp, Instruction& instruction, Words& tail);
  void add_lanes(WarpState& warp, Instruction& instruction, Lanes& lanes);
  void add_in_space(WarpState& warp, Instruction& instruction, Space space, const Lanes& lanes, bool continues);
  void add_bulk_copy(WarpState& warp, Instruction& instruction, Words& tail);
  void add_copy_destination(WarpState& warp, bool continues);
  Record start_record(WarpState& warp, Instruction& instruction, Space space, bool continues = false);
  Space window_of(Address address) const;
  Address offset_in(Space space, Address address) const;

  KernelHeader header_;
  InstructionTable instructions_;
  KernelBuilder builder_;
  std::optional<unsigned> unused_columns_;
  std::uint64_t null_accesses_ = 0;
  std::uint64_t overlong_lines_ = 0;
  std::uint64_t unfinished_warps_ = 0;
};

}  // namespace warpline::accelsim
