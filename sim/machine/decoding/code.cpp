#include "sim/machine/decoding/code.h"

#include <cstring>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/machine/decoding/decoder.h"
#include "sim/machine/execution/warp.h"
#include "sim/machine/instructions/families.h"

namespace warpline::machine {
namespace {

void fill_rows(std::array<Row, 2>& rows, Pair value) {
  rows[0].fill(static_cast<Word>(value));
  rows[1].fill(value >> 32);
}

Action refusal(std::string reason) {
  return [reason = std::move(reason)](Warp& warp, Mask) { warp.refuse(reason); };
}

}  // namespace

Code::Code(SassSection listed, Address address, unsigned architecture, const SymbolTable& symbols)
    : listed_(std::move(listed)),
      address_(address),
      architecture_(architecture),
      instructions_(listed_.code.size() + 1),
      flows_(instructions_.size()) {
  for (std::size_t index = 0; index < listed_.code.size(); ++index) {
    const SassInstruction& text = listed_.code[index];
    if (text.offset != index * kInstructionBytes) {
      fail(
          "nvdisasm listed an instruction at offset {:#x} in place of {:#x}; use the nvdisasm of the toolkit that "
          "built the program, or a newer one",
          text.offset, index * kInstructionBytes);
    }
    Instruction& instruction = instructions_[index];
    instruction = {.timing = timing_of(text),
                   .may_stay_pending = text.may_stay_pending,
                   .raises = text.raises,
                   .listed = &text,
                   .flow = &flows_[index]};
    try {
      Decoder decoder(*this, text, symbols);
      instruction.guard = decoder.guard();
      const Opcode opcode = find_opcode(text.mnemonic());
      instruction.forced = opcode.is_uniform ? kAllLanes : 0;
      instruction.action = opcode.decode(decoder);
      flows_[index] = decoder.finish();
    } catch (const Unknown& unknown) {
      instruction.action = refusal(unknown.what());
    }
  }
  static const SassInstruction kEnd;
  instructions_.back() = {
      .action = refusal("what lies past the end of a function"), .listed = &kEnd, .flow = &flows_.back()};
}

const Instruction* Code::at(Address address) const {
  const Address offset = address - address_;
  const bool is_start = offset % kInstructionBytes == 0 && offset / kInstructionBytes < listed_.code.size();
  return is_start ? &instructions_[offset / kInstructionBytes] : nullptr;
}

void Code::prepare(const ConstantBanks& banks) {
  for (const Instruction& instruction : instructions_) instruction.sites = {};
  for (auto& [place, rows] : constants_) {
    const Region& bank = banks[place.first];
    Pair value = 0;
    if (place.second < bank.size) {
      std::memcpy(&value, bank.bytes + place.second, std::min<Bytes>(sizeof value, bank.size - place.second));
    }
    fill_rows(rows, value);
  }
}

const Row* Code::rows_of_number(Pair value) {
  const auto [entry, is_new] = numbers_.try_emplace(value);
  if (is_new) fill_rows(entry->second, value);
  return entry->second.data();
}

const Row* Code::rows_of_constant(unsigned bank, std::uint32_t offset) { return constants_[{bank, offset}].data(); }

}  // namespace warpline::machine
