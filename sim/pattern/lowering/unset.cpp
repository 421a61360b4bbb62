#include "sim/pattern/lowering/dataflow.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {

// Each such variable gets a second one that says whether it is set, and CheckSet then reads that as its a. Data is not
// checked, since its value is never used.
void check_variables_are_set(CompiledKernel& kernel, Builder& builder) {
  Routine& routine = kernel.routine;
  if (std::ranges::count(routine.ops, Code::CheckSet, &Op::code) == 0) return;
  const std::vector<const Op*> data = find_data(routine);
  const std::vector<bool> steers = find_needed(routine, [](const Op& op, bool is_read) {
    if (op.code == Code::Access) return Inputs{op.a, op.b};
    return is_read || op.is_control() ? op.inputs() : Inputs{};
  });
  const auto is_checked = [&](const Op& check) {
    return steers[check.a] && data[check.a] == nullptr && (check.c <= 0 || data[check.c] == nullptr);
  };
  std::vector<Operand> flags(routine.registers.size());
  for (const Op& op : routine.ops) {
    if (op.code == Code::CheckSet && is_checked(op) && flags[op.b] == 0)
      flags[op.b] = routine.add_register(Scalar::Int);
  }

  std::vector<bool> is_declared(flags.size());
  std::vector<Op> ops;
  for (const Op& op : routine.ops) {
    if (op.code != Code::CheckSet) {
      ops.push_back(op);
    } else if (is_checked(op)) {
      const Operand flag = routine.add_register(Scalar::Int);
      ops.push_back({.code = Code::Copy, .result = flag, .a = flags[op.b]});
      ops.push_back({.code = Code::CheckSet, .a = flag, .c = op.c, .number = op.number, .at = op.at});
    }
    if (op.code != Code::Assign || flags[op.result] == 0) continue;
    const Operand is_set = builder.constant(Scalar::Int, is_declared[op.result] ? 1 : 0);
    ops.push_back({.code = Code::Assign, .result = flags[op.result], .a = is_set, .number = op.number});
    is_declared[op.result] = true;
  }
  routine.ops = std::move(ops);
}

void fail_unset(const SourceText& source, Position at, std::string_view name, std::string_view where) {
  source.fail_at(at,
                 "'{}' is used before it has a value{}; give a variable one where it is declared, and end a function "
                 "with `return`",
                 name, where);
}

}  // namespace warpline::pattern
