#include <map>

#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"

namespace warpline::pattern {

bool share_addresses(const Compilation& compilation) {
  Routine& routine = compilation.kernel.routine;
  const Addresses addresses(compilation);
  Editor editor(routine);
  std::map<Addresses::Base, std::size_t> first_accesses;
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    Op& op = routine.ops[i];
    if (op.is_control()) first_accesses.clear();
    if (op.code != Code::Access) continue;
    const std::size_t first = first_accesses.try_emplace(addresses[i].base, i).first->second;
    if (first == i) continue;
    const Op& earlier = routine.ops[first];
    const Operand distance = compilation.builder.constant(Scalar::Long, addresses[i].offset - addresses[first].offset);
    op.a = editor.before(i).add({.type = Scalar::Long, .a = earlier.a, .b = distance}, Scalar::Long);
    op.b = earlier.b;
    op.type = earlier.type;
    op.number = earlier.number;
    op.cost = 0;
  }
  return editor.apply();
}

}  // namespace warpline::pattern
