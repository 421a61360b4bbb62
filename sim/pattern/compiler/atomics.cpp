#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"
#include "sim/pattern/lowering/dataflow.h"

namespace warpline::pattern {
namespace {

// For each register, what may make it differ between the lanes of a warp; null for nothing.
std::vector<const Op*> find_varying(const Compilation& compilation) {
  const auto varies = [&](const Op& op) {
    return (op.code == Code::Builtin && op.detail < static_cast<std::uint32_t>(Builtin::BlockX)) ||
           (op.code == Code::Assign && op.number != kAllLanes) || compilation.is(op, Kind::Atomic) ||
           (op.code == Code::Access && compilation.site_of(op).space == Space::Local);
  };
  return find_dependants(compilation.kernel.routine, varies, &Op::inputs, false);
}

// The instructions that combine the lanes' values and hand out their results; 0 where nvcc leaves the atomic alone.
std::uint16_t aggregation_cost(const std::string& function, Scalar type, bool is_read, bool value_varies) {
  const auto is = [&](std::string_view name) { return function.starts_with(name); };
  const bool adds = is("atomicAdd") || is("atomicSub");
  if (!is_integer(type) || (is_wide(type) && (!adds || value_varies))) return 0;
  if (adds) return !is_read ? 4 : value_varies ? 24 : 10;
  return !is_read && (is("atomicMin") || is("atomicMax") || is("atomicAnd") || is("atomicOr") || is("atomicXor")) ? 4
                                                                                                                  : 0;
}

}  // namespace

bool aggregate_atomics(const Compilation& compilation) {
  Routine& routine = compilation.kernel.routine;
  const std::vector<const Op*> varying = find_varying(compilation);
  const auto varies = [&](Operand operand) { return operand > 0 && varying[operand] != nullptr; };
  const std::vector<bool> is_read = find_needed(routine, [](const Op& op, bool) { return op.inputs(); });
  Editor editor(routine);
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    if (!compilation.is(op, Kind::Atomic) || varies(op.a) || varies(op.b)) continue;
    const SiteDetail& detail = compilation.kernel.details[op.detail];
    const std::uint16_t cost = aggregation_cost(detail.function, detail.type, is_read[op.result], varies(op.c));
    if (cost == 0) continue;
    const Operand returned = editor.before(i).add_bits_variable();
    const Operand is_first = editor.add({.code = Code::FirstLane}, Scalar::Int);
    const Operand has_all = editor.add({.code = Code::Decide, .a = op.c, .b = is_first, .cost = cost}, Scalar::Int);
    editor.add({.code = Code::If, .a = has_all, .at = op.at});
    editor.add_assignment(returned, editor.add(op, Scalar::Bits));
    editor.add({.code = Code::End});
    editor.add({.code = Code::Copy, .result = op.result, .a = returned});
    editor.erase(i);
  }
  return editor.apply();
}

}  // namespace warpline::pattern
