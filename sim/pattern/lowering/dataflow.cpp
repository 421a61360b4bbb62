#include "sim/pattern/lowering/dataflow.h"

namespace warpline::pattern {
namespace {

bool makes_data(const Routine& routine, const Op& op) {
  return op.code == Code::Mix || !is_integer(routine.registers[op.result].type);
}

Inputs value_inputs(const Op& op) {
  if (op.code == Code::Access) return {op.c};
  return op.code == Code::Decide ? Inputs{op.b} : op.inputs();
}

}  // namespace

std::vector<std::vector<const Op*>> writers_of(const Routine& routine) {
  std::vector<std::vector<const Op*>> writers(routine.registers.size());
  for (const Op& op : routine.ops) {
    if (op.result != 0) writers[op.result].push_back(&op);
  }
  return writers;
}

std::vector<std::size_t> enclosing_structures(const Routine& routine) {
  std::vector<std::size_t> enclosing;
  enclosing.reserve(routine.ops.size());
  std::size_t open = 0;
  for (const Op& op : routine.ops) {
    enclosing.push_back(open);
    if (op.opens()) open = enclosing.size() - 1;
    if (op.code == Code::End) open = enclosing[open];
  }
  return enclosing;
}

std::vector<bool> find_needed(const Routine& routine, const std::function<Inputs(const Op&, bool)>& needs) {
  const auto writers = writers_of(routine);
  std::vector<bool> needed(routine.registers.size());
  std::vector<Operand> found;
  const auto need = [&](const Inputs& inputs) {
    for (const Operand input : inputs) {
      if (input <= 0 || needed[input]) continue;
      needed[input] = true;
      found.push_back(input);
    }
  };
  for (const Op& op : routine.ops) need(needs(op, false));
  while (!found.empty()) {
    const Operand next = found.back();
    found.pop_back();
    for (const Op* writer : writers[next]) need(needs(*writer, true));
  }
  return needed;
}

std::vector<const Op*> find_dependants(const Routine& routine, const std::function<bool(const Op&)>& is_source,
                                       const std::function<Inputs(const Op&)>& carries, bool through_branches) {
  std::vector<const Op*> sources(routine.registers.size());
  std::vector<std::vector<Operand>> dependants(sources.size());
  std::vector<Operand> found;
  std::vector<Operand> conditions;  // of the open structures
  for (const Op& op : routine.ops) {
    if (op.opens()) conditions.push_back(op.code == Code::If ? op.a : 0);
    if (op.code == Code::End) conditions.pop_back();
    if (op.result == 0) continue;
    for (const Operand input : carries(op)) {
      if (input > 0) dependants[input].push_back(op.result);
    }
    const bool is_masked = through_branches && op.code == Code::Assign && op.number != kAllLanes;
    for (std::size_t depth = op.number; is_masked && depth < conditions.size(); ++depth) {
      if (conditions[depth] > 0) dependants[conditions[depth]].push_back(op.result);
    }
    if (sources[op.result] == nullptr && is_source(op)) {
      sources[op.result] = &op;
      found.push_back(op.result);
    }
  }
  while (!found.empty()) {
    const Operand from = found.back();
    found.pop_back();
    for (const Operand to : dependants[from]) {
      const bool is_better =
          sources[to] != nullptr && sources[to]->code != Code::Access && sources[from]->code == Code::Access;
      if (sources[to] != nullptr && !is_better) continue;
      sources[to] = sources[from];
      found.push_back(to);
    }
  }
  return sources;
}

std::vector<const Op*> find_data(const Routine& routine) {
  return find_dependants(
      routine, [&](const Op& op) { return makes_data(routine, op); }, value_inputs);
}

std::vector<const Op*> find_raw_data(const Routine& routine) {
  const auto carries = [](const Op& op) {
    return compares(op) ? Inputs{} : op.code == Code::Select ? Inputs{op.a, op.b} : value_inputs(op);
  };
  return find_dependants(
      routine, [&](const Op& op) { return makes_data(routine, op) && !compares(op); }, carries, false);
}

}  // namespace warpline::pattern
