#include <utility>

#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

// nvcc's thresholds, in instructions, as its code for small loops shows them.
constexpr std::size_t kMostWholeTrips = 128;
constexpr std::size_t kMostWholeWeight = 1024;
constexpr std::size_t kMostWeightForSixteen = 12;
constexpr std::size_t kMostWeightForFour = 60;

// A loop whose condition follows from counters, which every iteration sets from counters alone.
struct CountedLoop {
  std::size_t start = 0;
  Operand condition = 0;
  std::vector<std::size_t> slice;          // computes the condition and the counters' next values
  std::map<Operand, Operand> next_values;  // by the register that holds a counter at the start of an iteration
  std::size_t weight = 0;
  bool has_exit = false;
  bool has_loop = false;
  bool has_guarded_effect = false;
};

class Unroller {
 public:
  explicit Unroller(const Compilation& compilation)
      : module_(compilation.module),
        routine_(compilation.kernel.routine),
        ops_(routine_.ops),
        outline_(routine_),
        editor_(routine_),
        room_(kMaxOperations / 2 - std::min(kMaxOperations / 2, ops_.size())) {}

  // Inner loops come first, and a loop around a changed one waits for the next round.
  bool run(bool (Unroller::*unroll)(const CountedLoop&)) {
    std::size_t last_changed = 0;
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      const std::size_t start = outline_.parent[i];
      if (ops_[i].code != Code::End || ops_[start].code != Code::Loop || ops_[start].detail == kUnrolledByPragma ||
          last_changed > start)
        continue;
      const std::optional<CountedLoop> loop = counted(start);
      if (loop && (this->*unroll)(*loop)) last_changed = start;
    }
    return editor_.apply();
  }

  bool wholly(const CountedLoop& loop) {
    const std::optional<std::size_t> trips = trips_of(loop);
    if (!trips || *trips * loop.weight > kMostWholeWeight || !take_room(loop, *trips + 1)) return false;
    // A Leave names its target by depth, so the copies stay as deep as they were.
    editor_.before(loop.start).add({.code = Code::Scope});
    for (std::size_t trip = 0; trip < *trips; ++trip) add_iteration(loop, outline_.end[loop.start], {});
    add_iteration(loop, outline_.middle[loop.start], {});
    for (std::size_t i = loop.start; i < outline_.end[loop.start]; ++i) editor_.erase(i);
    return true;
  }

  bool partly(const CountedLoop& loop) {
    if (loop.has_exit || loop.has_loop || loop.weight > kMostWeightForFour) return false;
    bool has_literal_steps = true;
    for (const auto& [counter, next] : loop.next_values) {
      if (!outline_.is_made_in(next, loop.start)) return false;
      const Op& step = ops_[outline_.definition[next]];
      const bool adds = step.code == Code::Compute && (step.op == Operator::Add || step.op == Operator::Subtract);
      const Operand amount = step.a == counter ? step.b : step.b == counter && step.op == Operator::Add ? step.a : next;
      if (!adds || outline_.is_made_in(amount, loop.start)) return false;
      // A sum that may wrap leaves the count of iterations unknown.
      if (!module_.is_literal(amount) && !is_signed(step.type)) return false;
      has_literal_steps &= module_.is_literal(amount);
    }
    const bool is_tiny = has_literal_steps && loop.weight <= kMostWeightForSixteen && !loop.has_guarded_effect;
    if (loop.next_values.empty() || !take_room(loop, is_tiny ? 56 : 8)) return false;
    for (std::size_t copies = is_tiny ? 16 : 4; copies >= 4; copies /= 2) add_overlapped(loop, copies);
    return true;
  }

 private:
  std::optional<CountedLoop> counted(std::size_t start) const {
    CountedLoop loop{start, ops_[outline_.middle[start]].a};
    std::map<Operand, Operand> last_values;  // by variable; 0 if only some lanes set it
    for (std::size_t i = start + 1; i < outline_.end[start]; ++i) {
      const Op& op = ops_[i];
      if (op.code == Code::NeverEnds) return std::nullopt;
      if (op.code == Code::Assign) last_values[op.result] = outline_.parent[i] == start ? op.a : 0;
      loop.weight += op.cost + (op.code == Code::Access || op.code == Code::Sync ? 1 : 0);
      loop.has_exit |= op.code == Code::Leave && outline_.target[i] < start;
      loop.has_loop |= op.code == Code::Loop;
      loop.has_guarded_effect |= op.has_effect() && outline_.parent[i] != start;
    }
    std::size_t first_work = start + 1;
    while (ops_[first_work].code == Code::Copy) ++first_work;
    std::vector<Operand> roots = {loop.condition};
    for (std::size_t known = 0; known != roots.size();) {
      known = roots.size();
      loop.slice = slice_of(routine_, outline_, start, roots);
      for (const std::size_t index : loop.slice) {
        const Op& op = ops_[index];
        if (is_pure(op.code)) continue;
        if (index >= first_work || last_values[op.a] == 0) return std::nullopt;
        if (loop.next_values.emplace(op.result, last_values[op.a]).second) roots.push_back(last_values[op.a]);
      }
    }
    return loop;
  }

  Operand first_value(const CountedLoop& loop, Operand variable) const {
    std::size_t index = loop.start;
    while (ops_[index].result != variable) --index;
    return outline_.parent[index] == outline_.parent[loop.start] ? ops_[index].a : 0;
  }

  // As far as a compiler can count them.
  std::optional<std::size_t> trips_of(const CountedLoop& loop) const {
    std::map<Operand, std::uint64_t> values;
    bool is_known = true;
    const auto value = [&](Operand operand) -> std::uint64_t {
      if (module_.is_literal(operand)) return module_.constant(operand).bits;
      is_known &= values.contains(operand);
      return is_known ? values[operand] : 0;
    };
    for (const auto& entry : loop.next_values) {
      const std::uint64_t first = value(first_value(loop, ops_[outline_.definition[entry.first]].a));
      values[entry.first] = first;
    }
    for (std::size_t trips = 0; trips <= kMostWholeTrips && is_known; ++trips) {
      for (const std::size_t index : loop.slice) {
        const Op& op = ops_[index];
        if (op.code == Code::Compute) values[op.result] = fold(op.op, op.type, value(op.a), value(op.b));
        if (op.code == Code::Resize) values[op.result] = number_in(op.type, value(op.a));
        if (op.code == Code::Select) values[op.result] = value(number_in(Scalar::Int, value(op.c)) != 0 ? op.a : op.b);
      }
      if (number_in(Scalar::Int, value(loop.condition)) == 0) return is_known ? std::optional(trips) : std::nullopt;
      std::map<Operand, std::uint64_t> next;
      for (const auto& [counter, next_value] : loop.next_values) next[counter] = value(next_value);
      values = std::move(next);
    }
    return std::nullopt;
  }

  bool take_room(const CountedLoop& loop, std::size_t copies) {
    const std::size_t needed = copies * (outline_.end[loop.start] - loop.start);
    if (needed > room_) return false;
    room_ -= needed;
    return true;
  }

  // Copies the loop's operations up to `last`, without its Test. Those that make `free` registers cost nothing.
  void add_iteration(const CountedLoop& loop, std::size_t last, const std::set<Operand>& free) {
    Renaming names;
    for (std::size_t i = loop.start + 1; i < last; ++i) {
      Op op = ops_[i];
      if (i == outline_.middle[loop.start]) continue;
      if (free.contains(op.result)) op.cost = 0;
      const bool declares = outline_.definition[op.result] == i;
      if (op.code == Code::Assign && !declares) {
        op.result = names(op.result);
        op.a = names(op.a);
        editor_.add(op);
      } else {
        editor_.add_copy(op, names);
      }
    }
  }

  // What changes by the same amount in each iteration. A compiler steps the addresses instead of computing these again.
  std::set<Operand> linear_registers(const CountedLoop& loop) const {
    std::set<Operand> linear;
    const auto is_fixed = [&](Operand operand) { return !outline_.is_made_in(operand, loop.start); };
    const auto is_linear = [&](Operand operand) { return is_fixed(operand) || linear.contains(operand); };
    for (std::size_t i = loop.start + 1; i < outline_.end[loop.start]; ++i) {
      const Op& op = ops_[i];
      const bool adds = op.code == Code::Resize ||
                        (op.code == Code::Compute && (op.op == Operator::Add || op.op == Operator::Subtract));
      const bool scales =
          op.code == Code::Compute && ((op.op == Operator::Multiply && (is_fixed(op.a) || is_fixed(op.b))) ||
                                       (op.op == Operator::ShiftLeft && is_fixed(op.b)));
      if (loop.next_values.contains(op.result) || ((adds || scales) && is_linear(op.a) && is_linear(op.b)))
        linear.insert(op.result);
    }
    return linear;
  }

  // Runs `copies` iterations at a time while every lane has that many left, so the requests are those of the plain
  // loop.
  void add_overlapped(const CountedLoop& loop, std::size_t copies) {
    editor_.before(loop.start).add({.code = Code::Loop, .detail = kUnrolledByPragma, .at = ops_[loop.start].at});
    Renaming names;
    Operand all_hold = 0;
    for (std::size_t copy = 0; copy < copies; ++copy) {
      const Renaming earlier = std::exchange(names, {});
      for (const std::size_t index : loop.slice) {
        Op op = ops_[index];
        op.cost = 0;
        if (op.code == Code::Copy && copy > 0) {
          names[op.result] = earlier(loop.next_values.at(op.result));
        } else {
          editor_.add_copy(op, names);
        }
      }
      const Operand holds = names(loop.condition);
      all_hold = copy == 0 ? holds : editor_.add({.op = Operator::And, .a = all_hold, .b = holds}, Scalar::Int);
    }
    Op test = ops_[outline_.middle[loop.start]];
    test.a = editor_.add({.code = Code::AllTrue, .a = all_hold, .cost = 2}, Scalar::Int);
    editor_.add(test);
    const std::set<Operand> linear = linear_registers(loop);
    for (std::size_t copy = 0; copy < copies; ++copy)
      add_iteration(loop, outline_.end[loop.start], copy == 0 ? std::set<Operand>() : linear);
    editor_.add({.code = Code::End});
  }

  const Module& module_;
  Routine& routine_;
  const std::vector<Op>& ops_;
  const Outline outline_;
  Editor editor_;
  std::size_t room_;  // for more operations
};

}  // namespace

bool unroll_wholly(const Compilation& compilation) { return Unroller(compilation).run(&Unroller::wholly); }
bool unroll_partly(const Compilation& compilation) { return Unroller(compilation).run(&Unroller::partly); }

}  // namespace warpline::pattern
