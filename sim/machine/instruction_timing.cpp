#include "sim/machine/instruction_timing.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "sim/base/text.h"
#include "sim/machine/sass_opcode.h"

namespace warpline {
namespace {

// docs/model.md gives the source of each figure.
constexpr std::uint8_t kPipeLatency = 17;
constexpr std::uint8_t kConstantLatency = 28;
constexpr std::uint8_t kReductionLatency = 38;
constexpr std::uint8_t kJoinCycles = 7;

std::optional<Pipe> pipe_of(std::string_view mnemonic) {
  static const std::map<std::string_view, Pipe> kPipeOf = [] {
    const std::pair<Pipe, std::string_view> members[] = {
        {Pipe::Float, "FADD FADD32I FMUL FMUL32I FFMA FFMA32I FSWZADD"},
        {Pipe::Multiply, "IMAD IMUL IMUL32I IDP IDP4A"},
        {Pipe::Integer,
         "IADD IADD3 IADD32I IABS IMNMX ISETP ISCADD LEA LOP LOP3 LOP32I SHF SHL SHR SEL MOV MOV32I PRMT SGXT BMSK P2R "
         "R2P CS2R VOTE FSEL FSET FSETP FMNMX F2FP F2IP I2FP I2I I2IP VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX "
         "VIMNMX3"},
        {Pipe::Double, "DADD DMUL DFMA DSETP DMNMX"},
        {Pipe::Half, "HADD2 HMUL2 HFMA2 HSET2 HSETP2 HMNMX2"},
        {Pipe::Special, "MUFU FCHK F2F F2I I2F FRND POPC FLO BREV"},
        {Pipe::Shuffle, "SHFL MOVM REDUX"},
        {Pipe::Constant, "LDC"},
        {Pipe::Tensor, "HMMA IMMA QMMA BMMA DMMA"}};
    std::map<std::string_view, Pipe> pipes;
    for (const auto& [pipe, names] : members) {
      for (const std::string_view name : split(names, ' ')) pipes.emplace(name, pipe);
    }
    return pipes;
  }();
  const auto found = kPipeOf.find(mnemonic);
  return found != kPipeOf.end() ? std::optional(found->second) : std::nullopt;
}

// The shape follows the mnemonic, as "16816" or "16x8x16": 8 or 16 rows, 8 columns, and then the depth.
std::uint8_t uses_of_product(std::string_view opcode) {
  const auto has = [&](std::string_view part) { return opcode.find(part) != opcode.npos; };
  std::string shape(opcode.substr(std::min(opcode.find_first_of("18"), opcode.size())));
  std::erase(shape, 'x');
  const unsigned rows = shape.starts_with("16") ? 16 : 8;
  unsigned depth = 0;
  std::from_chars(shape.data() + std::min<std::size_t>(rows == 16 ? 3 : 2, shape.size()), shape.data() + shape.size(),
                  depth);
  // A core's rate goes with the bits of an element, except that doubles are eleven times as slow as halves.
  const unsigned bits = opcode.starts_with('D')    ? 172
                        : opcode.starts_with('B')  ? 1
                        : has(".TF32")             ? 32
                        : opcode.starts_with('H')  ? 16
                        : has(".S4") || has(".U4") ? 4
                                                   : 8;
  // The smallest shapes do not fill the core.
  return std::clamp(rows * 8 * depth * bits / 16 / kMultiplyAddsOfUse, opcode.starts_with('D') ? 21U : 5U, 255U);
}

}  // namespace

InstructionTiming timing_of(const SassInstruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic();
  const auto has = [&](std::string_view part) { return instruction.opcode.find(part) != std::string::npos; };
  const std::optional<Pipe> pipe = pipe_of(mnemonic);
  InstructionTiming timing{.stall = std::max<std::uint8_t>(instruction.stall, 1), .waits_for = instruction.waits_for};
  if (mnemonic == "BSYNC") timing.stall += kJoinCycles;
  if (pipe) timing.pipe = static_cast<std::uint8_t>(*pipe);
  if (pipe == Pipe::Multiply) {
    timing.second_pipe = static_cast<std::uint8_t>(Pipe::Float);
    timing.uses = has(".WIDE") || has(".HI") ? 2 : 1;
  }
  if (pipe == Pipe::Special && (has(".F64") || has(".S64") || has(".U64")))
    timing.second_pipe = static_cast<std::uint8_t>(Pipe::Double);
  // Pairs of halves take two turns of their pipe, unless the compiler sends them to the tensor core.
  if (pipe == Pipe::Half) timing.uses = has(".MMA") ? 0 : 2;
  if (pipe == Pipe::Tensor) timing.uses = uses_of_product(instruction.opcode);

  const std::optional<Site> site = decode_sass_opcode(instruction.opcode);
  timing.passes_l1 = site && has_lanes(site->kind) && site->space != Space::Constant;
  if (instruction.raises < kScoreboards && (pipe || !site)) {
    timing.raises = instruction.raises;
    timing.latency = mnemonic == "REDUX"             ? kReductionLatency
                     : pipe == Pipe::Constant        ? kConstantLatency
                     : pipe && pipe != Pipe::Shuffle ? kPipeLatency
                                                     : kLatencyBeyondPipes;
  }
  return timing;
}

}  // namespace warpline
