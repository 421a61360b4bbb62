#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/stream/record.h"
#include "sim/stream/site.h"

namespace warpline::accelsim {

// What all the lines of one instruction have in common.
struct Instruction {
  std::string head;  // the line up to its addresses, with the mask that it had last
  std::size_t mask_at = 0;
  LaneMask mask = 0;
  Instruction* successor = nullptr;  // the one that followed last time

  std::vector<std::uint8_t> awaited;  // registers that earlier loads must have filled
  std::uint8_t first_result = 0;
  std::uint8_t results = 0;   // registers that a load fills
  std::uint32_t element = 0;  // the tracer's width field
  std::optional<Site> site;   // empty for arithmetic
  LaneMask address_lanes = 0;
  Record product;  // the operands of a GroupProduct

  // Record::site for each Space that it has touched, and for when it could not be modelled.
  std::array<std::optional<std::uint32_t>, static_cast<std::size_t>(Space::Remote) + 1> sites_by_space;
  std::optional<std::uint32_t> unmodelled_site;
};

// Parses each instruction once. A line nearly always starts as it did the last time that the same instruction came
// before it, so most lines cost one comparison.
class InstructionTable {
 public:
  explicit InstructionTable(bool has_line_numbers) : has_line_numbers_(has_line_numbers) {}

  // The instruction that `line` starts with, its mask updated. Null for a replay marker. Throws ParseError.
  Instruction* find(std::string_view line, Instruction* previous) {
    Instruction*& guess = previous != nullptr ? previous->successor : first_;
    if (guess != nullptr && starts_with_head(line, *guess)) return guess;
    Instruction* found = search(line, guess);
    if (found != nullptr) guess = found;
    return found;
  }

 private:
  static bool starts_with_head(std::string_view line, const Instruction& instruction) {
    const std::size_t size = instruction.head.size();
    return line.starts_with(instruction.head) && (line.size() == size || line[size] == ' ');
  }

  Instruction* search(std::string_view line, Instruction* guess);

  bool has_line_numbers_;
  Instruction* first_ = nullptr;
  std::unordered_map<std::string, Instruction> known_;  // by head, without the mask
  std::string key_;
};

bool is_replay_marker(std::string_view line);

}  // namespace warpline::accelsim
