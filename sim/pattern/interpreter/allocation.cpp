#include "sim/pattern/interpreter/allocation.h"

#include <algorithm>
#include <numeric>

namespace warpline::pattern {
namespace {

struct Lifetime {
  std::vector<std::size_t> writes;  // indices of operations
  std::size_t last = 0;
};

// A register that is touched in a loop, but first written before it, lives to the loop's end.
std::vector<Lifetime> lifetimes_of(const Routine& routine) {
  const std::vector<Op>& ops = routine.ops;
  std::vector<std::size_t> end_of(ops.size());
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    if (ops[i].opens()) open.push_back(i);
    if (ops[i].code != Code::End) continue;
    end_of[open.back()] = i;
    open.pop_back();
  }

  std::vector<Lifetime> lifetimes(routine.registers.size());
  std::vector<std::size_t> loops;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    const Op& op = ops[i];
    if (op.code == Code::Loop) loops.push_back(i);
    if (!loops.empty() && end_of[loops.back()] == i) loops.pop_back();
    if (op.result != 0) lifetimes[op.result].writes.push_back(i);
    for (const Operand operand : {op.result, op.a, op.b, op.c}) {
      if (operand <= 0) continue;
      Lifetime& lifetime = lifetimes[operand];
      const auto loop = std::upper_bound(loops.begin(), loops.end(), lifetime.writes.front());
      lifetime.last = std::max(lifetime.last, loop == loops.end() ? i : end_of[*loop]);
    }
  }
  return lifetimes;
}

}  // namespace

RegisterAllocation allocate_registers(const Routine& routine, const std::vector<bool>& wanted) {
  std::vector<Lifetime> lifetimes = lifetimes_of(routine);
  std::vector<Operand> owner(routine.registers.size());
  std::iota(owner.begin(), owner.end(), 0);
  for (std::size_t i = routine.ops.size(); i-- > 0;) {
    const Op& op = routine.ops[i];
    if ((op.code != Code::Copy && op.code != Code::Extract) || !wanted[op.result]) continue;
    Lifetime& source = lifetimes[op.a];
    const auto next_write = std::upper_bound(source.writes.begin(), source.writes.end(), i);
    if (next_write != source.writes.end() && *next_write < lifetimes[op.result].last) continue;
    owner[op.result] = op.a;
    source.last = std::max(source.last, lifetimes[op.result].last);
  }

  RegisterAllocation allocation{std::vector<std::int32_t>(routine.registers.size())};
  std::vector<std::vector<std::int32_t>> released(routine.ops.size());
  std::vector<std::int32_t> free;
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    const Operand result = routine.ops[i].result;
    std::int32_t& real = allocation.real[result];
    if (owner[result] != result) real = allocation.real[owner[result]];
    if (result != 0 && wanted[result] && real == 0) {
      if (free.empty()) free.push_back(static_cast<std::int32_t>(allocation.count++));
      real = free.back();
      free.pop_back();
      released[lifetimes[result].last].push_back(real);
    }
    free.insert(free.end(), released[i].begin(), released[i].end());
  }
  return allocation;
}

}  // namespace warpline::pattern
