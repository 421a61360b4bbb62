#include "sim/pattern/compiler/loop_ends.h"

#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/lowering/dataflow.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

// For each register, whether it is a condition that holds only while some counter is within a known bound.
std::vector<bool> find_bounds(const Routine& routine, const Outline& outline) {
  const auto writers = writers_of(routine);
  const std::vector<const Op*> raw = find_raw_data(routine);
  const auto is_raw = [&](Operand operand) { return operand > 0 && raw[operand] != nullptr; };
  const auto steps = [&](const Op& op) {
    if (op.code != Code::Assign || op.a <= 0 ||
        outline.definition[op.result] == static_cast<std::size_t>(&op - routine.ops.data()))
      return false;
    const Op& value = *writers[op.a].front();
    const bool is_logical = compares(value) || value.op == Operator::Or || value.op == Operator::And;
    return !is_raw(op.a) &&
           (!is_logical || (value.op == Operator::And && !compares(*writers[std::max(value.a, value.b)].front())));
  };
  const std::vector<const Op*> counted = find_dependants(routine, steps, &Op::inputs, false);
  const auto counts = [&](Operand operand) { return operand > 0 && counted[operand] != nullptr; };

  std::vector<bool> bounds(routine.registers.size());
  const auto is_bound = [&](Operand operand) { return operand > 0 && bounds[operand]; };
  for (const Op& op : routine.ops) {
    if (compares(op)) bounds[op.result] = !is_raw(op.a) && !is_raw(op.b) && (counts(op.a) || counts(op.b));
    if (op.code == Code::Compute && op.op == Operator::And) bounds[op.result] = is_bound(op.a) || is_bound(op.b);
    if (op.code == Code::Compute && op.op == Operator::Or) bounds[op.result] = is_bound(op.a) && is_bound(op.b);
    if (op.code == Code::AllTrue) bounds[op.result] = is_bound(op.a);
    if (op.code != Code::Copy || writers[op.a].size() != 2) continue;
    // `a && b` is a variable that starts as a, and becomes b if a holds.
    const Op& first = *writers[op.a].front();
    const Op& second = *writers[op.a].back();
    const Op& around = routine.ops[outline.parent[&second - routine.ops.data()]];
    if (around.code == Code::If && around.a == first.a && &second < &op)
      bounds[op.result] = is_bound(first.a) || is_bound(second.a);
  }
  return bounds;
}

}  // namespace

void check_loop_ends(const Compilation& compilation) {
  const Routine& routine = compilation.kernel.routine;
  const std::vector<Op>& ops = routine.ops;
  const Outline outline(routine);
  const std::vector<const Op*> data = find_data(routine);
  const std::vector<bool> bounds = find_bounds(routine, outline);
  const auto data_of = [&](const Op& op) { return op.a > 0 ? data[op.a] : nullptr; };
  for (std::size_t loop = 0; loop < ops.size(); ++loop) {
    if (ops[loop].code != Code::Loop) continue;
    const Op* exit = &ops[outline.middle[loop]];
    bool has_known_exit = exit->a > 0 && (bounds[exit->a] || data_of(*exit) == nullptr);
    for (std::size_t i = loop; i < outline.end[loop] && !has_known_exit; ++i) {
      if (ops[i].code != Code::Leave || outline.target[i] > loop) continue;
      has_known_exit = true;
      for (std::size_t open = outline.parent[i]; open > loop; open = outline.parent[open]) {
        if (data_of(ops[open]) == nullptr || bounds[ops[open].a]) continue;
        has_known_exit = false;
        if (data_of(*exit) == nullptr) exit = &ops[open];
      }
    }
    if (!has_known_exit && data_of(*exit) != nullptr)
      fail_for_data(compilation.module, compilation.kernel, *data_of(*exit), exit->at, "loop's end");
  }
}

}  // namespace warpline::pattern
