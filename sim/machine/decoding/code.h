#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/machine/decoding/action.h"
#include "sim/machine/decoding/flow.h"
#include "sim/machine/decoding/operands.h"
#include "sim/machine/disassembly.h"
#include "sim/machine/instruction_timing.h"
#include "sim/machine/loading/device_memory.h"
#include "sim/stream/site.h"

namespace warpline::machine {

constexpr unsigned kBanks = 8;
constexpr std::size_t kSpaceCount = static_cast<std::size_t>(Space::Remote) + 1;

using SymbolTable = std::map<std::string, Address, std::less<>>;
using ConstantBanks = std::array<Region, kBanks>;

struct SiteUse {
  std::uint32_t index;
  Kind kind;
};

struct Instruction {
  Action action;
  Condition guard;
  Mask forced = 0;  // all lanes, if it belongs to the uniform datapath
  InstructionTiming timing;
  std::uint8_t may_stay_pending = 0;
  std::uint8_t raises = kScoreboards;
  mutable std::array<std::optional<SiteUse>, kSpaceCount> sites{};  // in the current launch, by Space
  const SassInstruction* listed = nullptr;
  const Flow* flow = nullptr;
};

// One section of machine code, decoded. An instruction that the machine does not know stops a launch only if it runs.
class Code {
 public:
  Code(SassSection listed, Address address, unsigned architecture, const SymbolTable& symbols);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  Address address() const { return address_; }
  unsigned architecture() const { return architecture_; }
  unsigned rows_needed() const { return rows_needed_; }
  bool reads_constant(unsigned bank, std::uint32_t offset) const { return constants_.contains({bank, offset}); }

  Bytes size() const { return bytes_of(listed_.code); }

  // Null if no instruction starts there.
  const Instruction* at(Address address) const;

  // Must be called before a launch runs any of it.
  void prepare(const ConstantBanks& banks);

 private:
  friend class Decoder;

  using RowPair = std::array<Row, 2>;

  const Row* rows_of_number(Pair value);
  const Row* rows_of_constant(unsigned bank, std::uint32_t offset);

  SassSection listed_;
  Address address_;
  unsigned architecture_;
  std::vector<Instruction> instructions_;
  std::vector<Flow> flows_;
  unsigned rows_needed_ = kFirstOrdinaryRow;
  std::map<Pair, RowPair> numbers_;
  std::map<std::pair<unsigned, std::uint32_t>, RowPair> constants_;  // by bank and offset
};

// A kernel's code, and what it can reach.
struct Program {
  unsigned architecture = 0;
  Address entry = 0;
  ConstantBanks banks{};
  std::function<Code*(Address)> code_at;                    // null if there is none
  std::function<std::string_view(Address)> system_call_at;  // such as "vprintf"; empty if there is none
};

}  // namespace warpline::machine
