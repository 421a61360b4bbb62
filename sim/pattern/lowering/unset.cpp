#include <utility>

#include "sim/pattern/lowering/dataflow.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {

namespace {

constexpr std::size_t kMostCheckedVariables = 64;

// The reads of variables that may still be unset, by the register that each makes.
std::map<Operand, const Op*> find_doubtful_reads(const Routine& routine) {
  const std::vector<std::size_t> enclosing = enclosing_structures(routine);
  std::vector<unsigned> assignments(routine.registers.size());  // that every lane here has made, with the declaration
  std::vector<std::pair<std::size_t, Operand>> made;
  std::map<Operand, const Op*> reads;
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& op = routine.ops[i];
    if (op.code == Code::Assign) {
      ++assignments[op.result];
      made.emplace_back(i, op.result);
    }
    for (; (op.code == Code::Else || op.code == Code::End) && !made.empty() && made.back().first > enclosing[i];
         made.pop_back())
      --assignments[made.back().second];
    if (op.code == Code::CheckSet && assignments[op.b] < 2) reads.emplace(op.a, &op);
  }
  return reads;
}

// Follows one variable's lack of a value into the addresses and branches that it reaches. Each register on the way gets
// a flag that is 1 in the lanes where it has none. Data is not followed, since its value is never used.
class UnsetTracer {
 public:
  UnsetTracer(Routine& routine, Builder& builder, const Op& check)
      : routine_(routine), builder_(builder), check_(check), flags_(routine.registers.size()) {}

  void run() {
    const std::vector<const Op*> data = find_data(routine_);
    const std::vector<bool> steers =
        find_needed(routine_, [](const Op& op, bool is_read) { return is_read ? op.inputs() : steering_inputs(op); });
    const std::vector<const Op*> reached = find_dependants(
        routine_, [&](const Op& op) { return op.result == check_.b; },
        [](const Op& op) { return op.code == Code::Access ? Inputs{} : op.inputs(); }, false);
    for (const Op& op : std::exchange(routine_.ops, {})) {
      for (const Operand input : steering_inputs(op)) {
        if (input <= 0 || flags_[input] == 0) continue;
        routine_.ops.push_back({.code = Code::CheckSet,
                                .a = is_zero(flags_[input], Scalar::Int),
                                .number = check_.number,
                                .at = check_.at});
      }
      routine_.ops.push_back(op);
      if (op.result != 0 && reached[op.result] != nullptr && steers[op.result] && data[op.result] == nullptr)
        add_flag(op);
    }
  }

 private:
  static Inputs steering_inputs(const Op& op) {
    return op.code == Code::Access || op.code == Code::CheckIndex || op.is_control() ? Inputs{op.a, op.b} : Inputs{};
  }

  Operand number(std::uint64_t value) { return builder_.constant(Scalar::Int, value); }
  Operand flag_of(Operand operand) { return operand > 0 && flags_[operand] != 0 ? flags_[operand] : number(0); }

  Operand add(Op op, Scalar result = Scalar::Int) {
    op.result = routine_.add_register(result);
    op.ghost = true;
    routine_.ops.push_back(op);
    return op.result;
  }
  Operand either(Operand a, Operand b) { return add({.op = Operator::Or, .a = a, .b = b}); }
  Operand is_zero(Operand value, Scalar type) {
    const Operand same = add({.op = Operator::Equal, .type = type, .a = value, .b = builder_.constant(type, 0)}, type);
    return is_wide(type) ? add({.code = Code::Resize, .type = type, .a = same}) : same;
  }

  void add_flag(const Op& op) {
    Operand& flag = flags_[op.result];
    if (op.code == Code::Assign) {
      const Operand value = flag == 0 && op.result == check_.b ? number(1) : flag_of(op.a);
      if (flag == 0) flag = routine_.add_register(Scalar::Int);
      routine_.ops.push_back({.code = Code::Assign, .result = flag, .a = value, .number = op.number, .ghost = true});
    } else if (op.code == Code::Copy) {
      flag = add({.code = Code::Copy, .a = flags_[op.a]});
    } else if (op.code == Code::Select) {
      flag = either(flag_of(op.c), add({.code = Code::Select, .a = flag_of(op.a), .b = flag_of(op.b), .c = op.c}));
    } else if (op.code == Code::Compute && (op.op == Operator::And || op.op == Operator::Or)) {
      // As in && and ||, the first operand can settle the result.
      const Operand is_false = is_zero(op.a, op.type);
      const Operand of_second = flag_of(op.b);
      const bool is_and = op.op == Operator::And;
      flag = either(flag_of(op.a), add({.code = Code::Select,
                                        .a = is_and ? number(0) : of_second,
                                        .b = is_and ? of_second : number(0),
                                        .c = is_false}));
    } else {
      flag = either(flag_of(op.a), flag_of(op.b));
    }
  }

  Routine& routine_;
  Builder& builder_;
  const Op check_;
  std::vector<Operand> flags_;
};

}  // namespace

void check_variables_are_set(CompiledKernel& kernel, Builder& builder) {
  Routine& routine = kernel.routine;
  const std::vector<const Op*> data = find_data(routine);
  std::map<Operand, Op> checks;  // by variable
  for (const auto& [read, check] : find_doubtful_reads(routine)) {
    if (data[read] == nullptr && checks.size() < kMostCheckedVariables) checks.emplace(check->b, *check);
  }
  std::erase_if(routine.ops, [](const Op& op) { return op.code == Code::CheckSet; });
  for (const auto& entry : checks) UnsetTracer(routine, builder, entry.second).run();
}

void fail_unset(const SourceText& source, Position at, std::string_view name, std::string_view where) {
  source.fail_at(at,
                 "'{}' is used before it has a value{}; give a variable one where it is declared, and end a function "
                 "with `return`",
                 name, where);
}

}  // namespace warpline::pattern
