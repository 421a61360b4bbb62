#include "sim/pattern/compiler/addresses.h"

#include <bit>
#include <map>
#include <tuple>

#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/lowering/dataflow.h"

namespace warpline::pattern {
namespace {

// Factors by operand.
using Terms = std::map<Operand, std::uint64_t>;

struct Sum {
  Terms terms;
  std::uint64_t constant = 0;

  Sum plus(const Sum& other, std::uint64_t factor) const {
    Sum sum{terms, constant + other.constant * factor};
    for (const auto& [operand, multiple] : other.terms) {
      if ((sum.terms[operand] += multiple * factor) == 0) sum.terms.erase(operand);
    }
    return sum;
  }
};

// Each integer as a sum of multiples of others. Like a compiler, it takes indices not to overflow.
class Sums {
 public:
  Sums(const Module& module, const Routine& routine)
      : module_(module),
        routine_(routine),
        outline_(routine),
        writers_(writers_of(routine)),
        sums_(routine.registers.size()),
        bits_(routine.registers.size(), 1) {
    for (const Op& op : routine.ops) {
      if (op.result != 0) sums_[op.result] = sum_made_by(op);
    }
    for (std::size_t i = 0; i < routine.ops.size(); ++i) {
      if (routine.ops[i].result != 0) bits_[routine.ops[i].result] = bits_made_by(i);
    }
  }

  Sum of(Operand operand) const {
    if (operand > 0) return sums_[operand];
    if (operand == 0) return {};
    return module_.is_literal(operand) ? Sum{{}, module_.constant(operand).bits} : Sum{{{operand, 1}}};
  }

  // A number that has no fewer trailing zeros than every value of the terms.
  std::uint64_t bits_of(const Terms& terms) const {
    std::uint64_t bits = 0;
    for (const auto& [operand, factor] : terms) bits |= factor * (operand > 0 ? bits_[operand] : 1);
    return bits & (0 - bits);
  }

 private:
  static constexpr std::size_t kMostTerms = 12;
  static constexpr std::size_t kMostAssignments = 16;

  std::optional<Sum> linear(const Op& op) const {
    if (op.code == Code::Resize && !is_wide(op.type)) return of(op.a);
    if (op.code != Code::Compute) return std::nullopt;
    const Sum a = of(op.a);
    const Sum b = of(op.b);
    if (op.op == Operator::Add) return a.plus(b, 1);
    if (op.op == Operator::Subtract) return a.plus(b, ~std::uint64_t{0});
    if (op.op == Operator::Multiply && a.terms.empty()) return Sum{}.plus(b, a.constant);
    if (op.op == Operator::Multiply && b.terms.empty()) return Sum{}.plus(a, b.constant);
    if (op.op == Operator::ShiftLeft && b.terms.empty() && b.constant < 31) return Sum{}.plus(a, 1U << b.constant);
    return std::nullopt;
  }

  Sum sum_made_by(const Op& op) {
    if (!is_pure(op.code)) return {{{op.result, 1}}};
    if (std::optional<Sum> sum = linear(op); sum && sum->terms.size() <= kMostTerms) return std::move(*sum);
    // The two sides of an If compute equal values in different registers.
    const auto key = [&](Operand input) {
      Sum sum = of(input);
      return std::pair(std::move(sum.terms), sum.constant);
    };
    const auto first =
        first_of_kind_.try_emplace({op.code, op.op, op.type, op.detail, key(op.a), key(op.b), key(op.c)}, op.result)
            .first;
    return {{{first->second, 1}}};
  }

  std::uint64_t bits_of(Operand operand) const {
    const Sum sum = of(operand);
    const std::uint64_t bits = bits_of(sum.terms) | sum.constant;
    return bits & (0 - bits);
  }

  std::uint64_t bits_made_by(std::size_t index) const {
    const Op& op = routine_.ops[index];
    if (op.code == Code::Resize) return bits_of(op.a);
    if (op.code == Code::Compute && op.op == Operator::Multiply) return bits_of(op.a) * bits_of(op.b);
    if (op.code == Code::Compute && op.op == Operator::And) return std::max(bits_of(op.a), bits_of(op.b));
    return op.code == Code::Copy && writers_[op.a].size() <= kMostAssignments ? bits_of_variable(op.a, index) : 1;
  }

  // A counter that starts at 0 and goes up by 4 is a multiple of 4.
  std::uint64_t bits_of_variable(Operand variable, std::size_t read) const {
    std::size_t horizon = read;
    for (std::size_t open = outline_.parent[read]; open > outline_.definition[variable]; open = outline_.parent[open]) {
      if (routine_.ops[open].code == Code::Loop) horizon = outline_.end[open];
    }
    std::uint64_t bits = 0;
    for (const Op* assignment : writers_[variable]) {
      if (assignment > &routine_.ops[horizon]) break;
      Sum value = of(assignment->a);
      std::erase_if(value.terms, [&](const auto& term) {
        return term.first > 0 && writers_[term.first].front()->code == Code::Copy &&
               writers_[term.first].front()->a == variable;
      });
      bits |= bits_of(value.terms) | value.constant;
    }
    return bits & (0 - bits);
  }

  using Key = std::pair<Terms, std::uint64_t>;
  const Module& module_;
  const Routine& routine_;
  const Outline outline_;
  const std::vector<std::vector<const Op*>> writers_;
  std::vector<Sum> sums_;
  std::vector<std::uint64_t> bits_;
  std::map<std::tuple<Code, Operator, Scalar, std::uint32_t, Key, Key, Key>, Operand> first_of_kind_;
};

}  // namespace

Addresses::Addresses(const Compilation& compilation)
    : compilation_(compilation), ops_(compilation.kernel.routine.ops), locations_(ops_.size()) {
  constexpr std::uint64_t kWidest = 32;
  // Constants beyond this may stand for wrapped numbers. An instruction's offset ends there too.
  constexpr std::int64_t kFarthest = 1 << 23;
  const Sums sums(compilation.module, compilation.kernel.routine);
  std::map<std::pair<Terms, std::int64_t>, std::uint32_t> numbers;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const Op& op = ops_[i];
    if (op.code != Code::Access) continue;
    const Sum sum = sums.of(op.a).plus(sums.of(op.b), op.number);
    const auto constant = static_cast<std::int64_t>(sum.constant);
    const std::uint32_t number = numbers.try_emplace({sum.terms, constant / kFarthest}, numbers.size()).first->second;
    locations_[i] = {{detail_of(i).array, detail_of(i).provenance.parameter, number},
                     constant % kFarthest,
                     compilation.site_of(op).width,
                     Bytes{1} << std::countr_zero(sums.bits_of(sum.terms) | kWidest)};
  }
}

bool Addresses::may_overlap(std::size_t access, std::size_t other) const {
  const Location& a = locations_[access];
  const Location& b = locations_[other];
  if (a.base == b.base) return a.offset < b.offset + b.width && b.offset < a.offset + a.width;
  const Array& first = compilation_.module.arrays[a.base.array];
  const Array& second = compilation_.module.arrays[b.base.array];
  if (first.space != second.space) return false;
  if (a.base.parameter != b.base.parameter)
    return !detail_of(access).provenance.is_restrict && !detail_of(other).provenance.is_restrict;
  return a.base.array == b.base.array || a.base.parameter != 0 || (first.is_dynamic && second.is_dynamic);
}

bool Addresses::is_ordered_by(std::size_t access, const Op& other) const {
  return (other.code == Code::Sync || other.code == Code::Order) &&
         compilation_.site_of(ops_[access]).space != Space::Local;
}

bool Addresses::may_change(std::size_t access, std::size_t other) const {
  const Site& site = compilation_.site_of(ops_[access]);
  if (site.space == Space::Constant || site.level == CacheLevel::ReadOnly) return false;
  return compilation_.writes(ops_[other]) ? may_overlap(access, other) : is_ordered_by(access, ops_[other]);
}

bool Addresses::may_observe(std::size_t store, std::size_t other) const {
  if (ops_[other].code != Code::Access) return is_ordered_by(store, ops_[other]);
  return compilation_.site_of(ops_[other]).level != CacheLevel::ReadOnly && may_overlap(store, other);
}

}  // namespace warpline::pattern
