#include "sim/pattern/interpreter/bytecode.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/pattern/interpreter/allocation.h"
#include "sim/pattern/lowering/dataflow.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

// A compiler would emit no instruction for these, so they do not wait for a load.
bool only_renames(const Op& op) { return op.code == Code::Copy || op.code == Code::Assign || op.code == Code::Extract; }

// The registers that may stand for a load that has not been waited for.
std::vector<bool> find_loaded(const CompiledKernel& kernel) {
  std::vector<std::vector<Operand>> renamed(kernel.routine.registers.size());
  std::vector<Operand> found;
  for (const Op& op : kernel.routine.ops) {
    if (only_renames(op) && op.a > 0) renamed[op.a].push_back(op.result);
    if (op.code == Code::Access && returns_data(kernel.sites[op.detail].kind)) found.push_back(op.result);
  }
  std::vector<bool> loaded(renamed.size());
  while (!found.empty()) {
    const Operand next = found.back();
    found.pop_back();
    if (!loaded[next]) found.insert(found.end(), renamed[next].begin(), renamed[next].end());
    loaded[next] = true;
  }
  return loaded;
}

class Assembler {
 public:
  Assembler(const Module& module, const CompiledKernel& kernel)
      : module_(module), routine_(kernel.routine), loaded_(find_loaded(kernel)), awaited_in_(loaded_.size()) {
    computed_ = find_needed(routine_, [&](const Op& op, bool is_read) { return integers_read_by(op, is_read); });
    std::vector<bool> wanted = computed_;
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = wanted[i] || loaded_[i];
    allocation_ = allocate_registers(routine_, wanted);
    code_.registers = allocation_.count;
  }

  Bytecode run() {
    for (const Op& op : routine_.ops) {
      if (!only_renames(op) && !op.ghost) await_inputs(op);
      cost_ += op.cost;
      op.is_control() ? control(op) : operation(op);
      awaited_in_[op.result] = 0;
    }
    return std::move(code_);
  }

 private:
  struct Structure {
    Code code = Code::Scope;
    bool on_data = false;  // an If of which every lane runs both sides
    Position at = 0;
    std::size_t start = 0;
    std::vector<std::size_t> skips;  // jumps to its next Restore
  };

  bool is_opaque(Operand operand) const { return operand > 0 && routine_.registers[operand].opaque; }
  bool checks_divisor(const Op& op) const { return can_fault(module_, op) && !is_opaque(op.b) && !is_opaque(op.c); }

  Inputs integers_read_by(const Op& op, bool is_read) const {
    if (is_read) return op.code == Code::Decide ? Inputs{op.b} : op.inputs();
    if (op.code == Code::Use) return {};
    if (op.code == Code::CheckSet) return op.inputs();
    if (checks_divisor(op)) return {op.b, op.c};
    const bool acts = op.code == Code::Access || (op.result == 0 && !is_opaque(op.a));
    return acts ? Inputs{op.a, op.b} : Inputs{};
  }

  std::int32_t constant(std::uint64_t bits) {
    const auto [entry, is_new] = constants_.try_emplace(bits, ~static_cast<std::int32_t>(code_.constants.size()));
    if (is_new) code_.constants.push_back(bits);
    return entry->second;
  }

  std::int32_t real(Operand operand) {
    return operand < 0 ? constant(module_.constant(operand).bits) : allocation_.real[operand];
  }

  Instruction& emit(Opcode code, const Op& op) {
    return code_.instructions.emplace_back(Instruction{code, op.op, op.type, std::exchange(cost_, 0), real(op.result),
                                                       real(op.a), real(op.b), real(op.c), op.detail, 0, op.at,
                                                       op.number});
  }

  void await_inputs(const Op& op) {
    for (const Operand input : op.inputs()) {
      if (input > 0 && loaded_[input] && std::exchange(awaited_in_[input], stretch_) != stretch_) {
        emit(Opcode::Await, {.a = input});
      }
    }
  }

  void move(const Op& op) {
    const bool is_masked = op.code == Code::Assign && op.number != kAllLanes;
    if (real(op.result) == real(op.a)) return;
    if (computed_[op.result]) {
      const Scalar type = routine_.registers[op.result].type;
      emit(is_masked ? Opcode::Blend : Opcode::Move,
           {.type = type, .result = op.result, .a = op.a, .number = 2 * op.number});
    }
    const bool from_load = op.a > 0 && loaded_[op.a];
    if (loaded_[op.result] && (from_load || !is_masked)) {
      emit(is_masked ? Opcode::MergeLoads : Opcode::CarryLoads, op).a = from_load ? real(op.a) : constant(0);
    }
  }

  void operation(const Op& op) {
    if (only_renames(op)) return move(op);
    if (checks_divisor(op)) emit(Opcode::CheckDivisor, op).c = op.c != 0 ? real(op.c) : constant(1);
    if (op.code != Code::Access && op.result != 0 && !computed_[op.result]) return;
    if (op.code == Code::Use || op.code == Code::Order) return;
    if (op.code == Code::Decide || op.code == Code::CheckSet) {
      if (op.code == Code::Decide)
        emit(Opcode::Move, {.type = routine_.registers[op.result].type, .result = op.result, .a = op.b});
      if (op.code == Code::CheckSet) emit(Opcode::CheckSet, op).c = op.c != 0 ? real(op.c) : constant(1);
      return;
    }
    static const std::map<Code, Opcode> kOpcodes = {
        {Code::Compute, Opcode::Compute},     {Code::Resize, Opcode::Resize},         {Code::Select, Opcode::Select},
        {Code::Builtin, Opcode::Builtin},     {Code::Lookup, Opcode::Lookup},         {Code::AllTrue, Opcode::AllTrue},
        {Code::Access, Opcode::Access},       {Code::CheckIndex, Opcode::CheckIndex}, {Code::Sync, Opcode::Sync},
        {Code::NeverEnds, Opcode::NeverEnds}, {Code::FirstLane, Opcode::FirstLane}};
    Instruction& made = emit(kOpcodes.at(op.code), op);
    if (op.code == Code::Compute && op.op == Operator::Add) made.code = Opcode::Add;
    if (op.code == Code::Compute && op.op == Operator::Subtract) made.code = Opcode::Subtract;
    if (op.code == Code::Compute && op.op == Operator::Multiply) made.code = Opcode::Multiply;
    if (op.code == Code::Access && computed_[op.result]) {
      emit(Opcode::Move, {.type = routine_.registers[op.result].type, .result = op.result, .a = op.c});
    }
  }

  // An instruction after which no lane may be active.
  void emit_skipping(Opcode code, const Op& op, std::int64_t mask, Structure& to) {
    to.skips.push_back(code_.instructions.size());
    emit(code, op).number = mask;
  }

  void land_skips(Structure& structure) {
    if (cost_ != 0 && !structure.skips.empty()) emit(Opcode::Pass, {});
    for (const std::size_t skip : std::exchange(structure.skips, {}))
      code_.instructions[skip].target = code_.instructions.size();
  }

  void open(const Op& op) {
    const auto mask = static_cast<std::int64_t>(2 * open_.size());
    Structure& structure = open_.emplace_back(Structure{op.code, op.code == Code::If && is_opaque(op.a), op.at});
    code_.masks = std::max<std::uint32_t>(code_.masks, mask + 2);
    if (op.code == Code::If && !structure.on_data) {
      emit_skipping(Opcode::Branch, op, mask, structure);
    } else if (mask > 0) {
      emit(Opcode::Save, {.number = mask});
    }
    structure.start = code_.instructions.size();
  }

  void close(const Op& op) {
    Structure structure = std::move(open_.back());
    open_.pop_back();
    if (structure.code == Code::Loop) emit(Opcode::Repeat, {.at = structure.at}).target = structure.start;
    land_skips(structure);
    if (open_.empty()) {
      emit(Opcode::Exit, op);
    } else {
      emit_skipping(Opcode::Restore, op, static_cast<std::int64_t>(2 * open_.size()), open_.back());
    }
  }

  void test(const Op& op) {
    std::vector<Instruction>& code = code_.instructions;
    const bool follows_less = code.size() > open_.back().start && code.back().code == Opcode::Compute &&
                              code.back().op == Operator::Less && code.back().type == Scalar::Int &&
                              code.back().result == real(op.a);
    if (!follows_less) return emit_skipping(Opcode::Test, op, 0, open_.back());
    code.back().code = Opcode::TestLess;
    code.back().cost += std::exchange(cost_, 0);
    open_.back().skips.push_back(code.size() - 1);
  }

  void control(const Op& op) {
    ++stretch_;
    const auto masks = static_cast<std::int64_t>(2 * open_.size());
    if (op.opens()) return open(op);
    if (op.code == Code::End) return close(op);
    if (op.code == Code::Test) return test(op);
    if (op.code == Code::Leave) {
      emit_skipping(Opcode::Leave, op, op.number == 0 ? 0 : 2 * op.number + 2, open_.back());
      code_.instructions.back().detail = masks;
    } else if (!open_.back().on_data) {
      land_skips(open_.back());
      emit_skipping(Opcode::Restore, op, masks - 1, open_.back());
    }
  }

  const Module& module_;
  const Routine& routine_;
  std::vector<bool> loaded_;
  std::vector<bool> computed_;
  std::vector<std::uint32_t> awaited_in_;  // the stretch of straight code that last waited for each register
  std::uint32_t stretch_ = 1;
  RegisterAllocation allocation_;
  std::map<std::uint64_t, std::int32_t> constants_;
  std::vector<Structure> open_;
  std::uint32_t cost_ = 0;
  Bytecode code_;
};

}  // namespace

Bytecode assemble(const Module& module, const CompiledKernel& kernel) { return Assembler(module, kernel).run(); }

}  // namespace warpline::pattern
