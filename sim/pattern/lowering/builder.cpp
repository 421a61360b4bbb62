#include "sim/pattern/lowering/builder.h"

#include <algorithm>
#include <bit>

#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

Operand Builder::constant(Scalar type, std::uint64_t bits, bool is_from_launch) {
  if (is_integer(type)) {
    type = is_wide(type) ? Scalar::Long : Scalar::Int;
    bits = number_in(type, bits);
  }
  Operand& operand = constants_[{type, bits, is_from_launch}];
  if (operand == 0) {
    module_.constants.push_back({type, bits, is_from_launch});
    operand = -static_cast<Operand>(module_.constants.size());
  }
  return operand;
}

Operand Builder::from_launch(Operand operand) {
  return known(operand) ? constant(type_of(operand), module_.constant(operand).bits, true) : operand;
}

std::optional<std::int64_t> Builder::known(Operand operand, Scalar type) const {
  if (operand >= 0 || !is_integer(type_of(operand))) return std::nullopt;
  return number_in(type, module_.constant(operand).bits);
}

Scalar Builder::type_of(Operand operand) const {
  return operand < 0 ? module_.constant(operand).type : registers_[operand].type;
}

bool Builder::is_below(Operand operand, std::int64_t bound) const {
  if (operand > 0) return facts_[operand].bound > 0 && facts_[operand].bound <= bound;
  return non_negative(operand) && known(operand) < bound;
}

Operand Builder::append(Op op, std::optional<Scalar> result, std::size_t depth) {
  if (depth == 0) module_.source.fail_at(op.at, "outside a kernel this must be a constant; give it a known value");
  if (++op_count_ > kMaxOperations) {
    module_.source.fail_at(op.at,
                           "with calls inlined and loops unrolled, the kernel has more than {} operations; "
                           "unroll less",
                           format_count(kMaxOperations));
  }
  if (result) {
    op.result = static_cast<Operand>(registers_.size());
    registers_.push_back({*result});
    facts_.push_back({{depth, blocks_[depth].serial}});
  }
  op.ghost = mode.ghost;
  if (mode.ghost || mode.free) op.cost = 0;
  blocks_[depth].ops.push_back(op);
  return op.result;
}

Operand Builder::emit(Op op, std::optional<Scalar> result) { return append(op, result, depth()); }

Operand Builder::pure(Op op, Scalar result, bool can_move) {
  Operand& earlier = computed_[{op.code, op.op, op.type, op.a, op.b, op.c, op.number, op.detail, mode.ghost}];
  if (earlier != 0 && is_open(facts_[earlier].block)) return earlier;
  std::size_t target = can_move ? std::max({depth_of(op.a), depth_of(op.b), depth_of(op.c)}) : depth();
  while (target < depth() && !blocks_[target + 1].is_loop) ++target;
  if (op.code == Code::Builtin) target = 1;
  return earlier = append(op, result, target);
}

bool Builder::non_negative(Operand operand) const {
  return operand > 0 ? facts_[operand].non_negative : known(operand).value_or(-1) >= 0;
}

// Counted in what nvcc makes of each operator for recent GPUs.
unsigned Builder::cost_of(Operator op, Scalar type, Operand a, Operand b) const {
  const unsigned words = is_wide(type) ? 2 : 1;
  if (op == Operator::Hash) return 9;
  if (!is_division(op)) return words;
  const std::optional<std::int64_t> divisor = known(b, type);
  if (!divisor || is_from_launch(b)) return 20 * words * words;
  const unsigned sign_fix = is_signed(type) && !non_negative(a) ? 2 : 0;
  return words * (sign_fix + (std::has_single_bit(static_cast<std::uint64_t>(*divisor)) ? 1 : 3));
}

std::optional<Operand> Builder::simplified(Operator op, Scalar type, Operand a, Operand b) {
  const std::optional<std::int64_t> x = known(a, type);
  const std::optional<std::int64_t> y = known(b, type);
  if (x && y && !(is_division(op) && y == 0)) {
    return constant(type, fold(op, type, *x, *y), is_from_launch(a) || is_from_launch(b));
  }
  if (is_from_launch(a) || is_from_launch(b)) return std::nullopt;
  const bool adds = op == Operator::Add || op == Operator::Or || op == Operator::Xor;
  if (y == 0 && (adds || op == Operator::Subtract || op == Operator::ShiftLeft || op == Operator::ShiftRight)) return a;
  if (y == 1 && (op == Operator::Multiply || op == Operator::Divide)) return a;
  if ((x == 0 && adds) || (x == 1 && op == Operator::Multiply)) return b;
  return std::nullopt;
}

Operand Builder::compute(Operator op, Scalar type, Operand a, Operand b, Position at) {
  if (depth() == 0 && type == Scalar::Int && op <= Operator::Multiply) {
    const auto whole = static_cast<std::int64_t>(fold(op, Scalar::Long, known(a).value_or(0), known(b).value_or(0)));
    if (whole != number_in(type, whole)) {
      module_.source.fail_at(at, "this gives {}, which overflows an int; declare the constants as long", whole);
    }
  }
  if (const auto same = simplified(op, type, a, b)) return *same;
  const auto divisor = static_cast<std::uint64_t>(known(b, type).value_or(0));
  if (is_division(op) && std::has_single_bit(divisor) && !is_from_launch(b) && non_negative(b) &&
      (!is_signed(type) || non_negative(a))) {
    return op == Operator::Divide ? compute(Operator::ShiftRight, type, a, constant(type, std::countr_zero(divisor)))
                                  : compute(Operator::And, type, a, constant(type, divisor - 1));
  }
  const bool may_divide_by_zero = is_division(op) && known(b).value_or(0) == 0;
  const bool can_fault = may_divide_by_zero && known(mode.guard) != 0;
  if (may_divide_by_zero && depth() == 0) {
    if (!can_fault) return a;
    module_.source.fail_at(at, "division by zero; check the constants and any -D");
  }
  Op compute{.op = op, .type = type, .a = a, .b = b, .c = may_divide_by_zero ? mode.guard : 0, .at = at};
  compute.cost = cost_of(op, type, a, b);
  const Operand result = pure(compute, type, !can_fault);
  const bool shrinks = (is_division(op) && non_negative(b)) || op == Operator::ShiftRight;
  facts_[result].non_negative =
      op == Operator::Hash || (shrinks && non_negative(a)) || (op == Operator::And && non_negative(b));
  return result;
}

Operand Builder::resize(Operand a, Scalar from, Scalar to) {
  if (is_wide(from) == is_wide(to)) return a;
  if (const auto value = known(a, from)) return constant(to, *value, is_from_launch(a));
  if (a > 0 && facts_[a].widens != 0) return facts_[a].widens;
  const Operand result = pure({.code = Code::Resize, .type = from, .a = a}, to);
  if (is_wide(to)) facts_[result].widens = a;
  return result;
}

Operand Builder::select(Operand condition, Operand a, Operand b, Position at) {
  if (const auto value = known(condition)) {
    const Operand chosen = *value != 0 ? a : b;
    return is_from_launch(condition) ? from_launch(chosen) : chosen;
  }
  const Scalar type = type_of(a);
  return pure({.code = Code::Select, .type = type, .a = a, .b = b, .c = condition, .at = at, .cost = 1}, type);
}

Operand Builder::builtin(Builtin which, Scalar type, std::int64_t bound) {
  // A block's index is nearly always multiplied by blockDim, which takes an instruction to fetch.
  const std::uint16_t cost = which >= Builtin::BlockX ? 2 : 1;
  const Operand result = pure({.code = Code::Builtin, .detail = static_cast<std::uint32_t>(which), .cost = cost}, type);
  facts_[result].non_negative = true;
  facts_[result].bound = bound;
  return result;
}

Operand Builder::lookup(std::uint32_t array, Operand index) {
  const std::vector<std::int64_t>& table = module_.arrays[array].table;
  if (const auto entry = known(index)) {
    return constant(Scalar::Long, static_cast<std::uint64_t>(*entry) < table.size() ? table[*entry] : 0);
  }
  return pure({.code = Code::Lookup, .type = Scalar::Long, .a = index, .detail = array}, Scalar::Long);
}

Operand Builder::mix(Scalar type, Operand a, Operand b, Position at, unsigned cost, Operator op, std::uint32_t detail) {
  return emit({.code = Code::Mix,
               .op = op,
               .a = a,
               .b = b,
               .detail = detail,
               .at = at,
               .cost = static_cast<std::uint16_t>(cost)},
              type);
}

Operand Builder::variable(Operand value, std::size_t depth) {
  return append({.code = Code::Assign, .a = value, .number = kAllLanes}, type_of(value), depth);
}

void Builder::abandon() {
  blocks_.resize(1);
  mode = {};
}

void Builder::begin_routine() {
  abandon();
  registers_.assign(1, {});
  facts_.assign(1, {});
  computed_.clear();
  op_count_ = 0;
  blocks_.push_back({++blocks_opened_});
  emit({.code = Code::Scope});
}

Routine Builder::end_routine() {
  emit({.code = Code::End});
  Routine routine{std::move(blocks_.back().ops), std::move(registers_)};
  blocks_.pop_back();
  mode = {};
  return routine;
}

void Builder::open(Op marker) {
  if (depth() == 0) module_.source.fail_at(marker.at, "outside a kernel, write this without break or switch");
  if (depth() > 4 * kMaxNesting) module_.source.fail_at(marker.at, "this is nested too deep; call fewer functions");
  blocks_.push_back({++blocks_opened_, marker.code == Code::Loop});
  emit(marker);
}

void Builder::begin_else() {
  blocks_.back().serial = ++blocks_opened_;
  emit({.code = Code::Else});
}

void Builder::close() {
  emit({.code = Code::End});
  const Block closed = std::move(blocks_.back());
  blocks_.pop_back();
  blocks_.back().ops.insert(blocks_.back().ops.end(), closed.ops.begin(), closed.ops.end());
}

}  // namespace warpline::pattern
