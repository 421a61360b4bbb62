#include "sim/pattern/compiler/editor.h"

#include <set>

#include "sim/pattern/lowering/dataflow.h"

namespace warpline::pattern {

Outline::Outline(const Routine& routine)
    : parent(enclosing_structures(routine)),
      end(parent.size()),
      middle(parent.size()),
      target(parent.size()),
      definition(routine.registers.size()) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    if (op.result != 0 && definition[op.result] == 0) definition[op.result] = i;
    if (op.opens()) open.push_back(i);
    if (op.code == Code::Leave) target[i] = open[op.number];
    const bool divides = op.code == Code::Else || op.code == Code::Test || op.code == Code::End;
    if (divides && middle[open.back()] == 0) middle[open.back()] = i;
    if (op.code != Code::End) continue;
    end[open.back()] = i;
    open.pop_back();
  }
}

Editor& Editor::before(std::size_t index) {
  place_ = index;
  return *this;
}

Operand Editor::add(Op op, Scalar result) {
  op.result = routine_.add_register(result);
  add(op);
  return op.result;
}

Operand Editor::add_copy(Op op, Renaming& names) {
  op.a = names(op.a);
  op.b = names(op.b);
  op.c = names(op.c);
  if (op.result != 0) op.result = names[op.result] = routine_.add_register(routine_.registers[op.result].type);
  add(op);
  return op.result;
}

Operand Editor::add_variable(Scalar type, Operand value) {
  return add({.code = Code::Assign, .a = value, .number = kAllLanes}, type);
}

Operand Editor::add_bits_variable() { return add_variable(Scalar::Bits, add({.code = Code::Pack}, Scalar::Bits)); }

void Editor::replace_load(std::size_t index, Operand source, std::int64_t offset, Bytes width) {
  const Op& load = routine_.ops[index];
  const Op part{.code = Code::Extract,
                .result = load.result,
                .a = source,
                .number = offset,
                .detail = static_cast<std::uint32_t>(width)};
  before(index).add(load.c == 0 ? part : Op{.code = Code::Decide, .result = load.result, .a = source, .b = load.c});
  erase(index);
}

bool Editor::apply() {
  if (added_.empty() && !has_erased_) return false;
  std::vector<Op> ops;
  ops.reserve(routine_.ops.size());
  auto added = added_.begin();
  for (std::size_t i = 0; i < routine_.ops.size(); ++i) {
    if (added != added_.end() && added->first == i) {
      ops.insert(ops.end(), added->second.begin(), added->second.end());
      ++added;
    }
    if (!is_erased_[i]) ops.push_back(routine_.ops[i]);
  }
  routine_.ops = std::move(ops);
  return true;
}

std::vector<std::size_t> slice_of(const Routine& routine, const Outline& outline, std::size_t structure,
                                  std::vector<Operand> roots) {
  std::set<std::size_t> found;
  while (!roots.empty()) {
    const Operand next = roots.back();
    roots.pop_back();
    if (!outline.is_made_in(next, structure) || !found.insert(outline.definition[next]).second) continue;
    const Op& op = routine.ops[outline.definition[next]];
    if (op.code != Code::Copy) roots.insert(roots.end(), {op.a, op.b, op.c});
  }
  return {found.begin(), found.end()};
}

}  // namespace warpline::pattern
