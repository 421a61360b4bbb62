#include "sim/pattern/interpreter/registers.h"

#include <algorithm>

namespace warpline::pattern {
namespace {

// Calls action(T{}) with the unsigned type in which lanes of `type` are kept.
template <typename Action>
auto with_lane_type(Scalar type, Action action) {
  return is_wide(type) ? action(std::uint64_t{}) : action(std::uint32_t{});
}

}  // namespace

const std::uint64_t* Registers::wide_lanes(std::int32_t operand, Scalar type, Scratch<std::uint64_t>& scratch) const {
  if (is_wide(type)) return lanes(operand, scratch);
  Scratch<std::uint32_t> narrow;
  widen_lanes(shape_->lanes, scratch.data(), lanes(operand, narrow), is_signed(type));
  return scratch.data();
}

LaneMask Registers::non_zero_lanes(std::int32_t operand, Scalar type) const {
  return with_lane_type(type, [&]<typename T>(T) {
    Scratch<T> scratch;
    return Lanes<T>::non_zero(shape_->lanes, lanes(operand, scratch));
  });
}

void Registers::compute_lanes(const Instruction& in) {
  with_lane_type(in.type, [&]<typename T>(T) {
    Scratch<T> a;
    Scratch<T> b;
    T* const out = list<T>(in.result);
    Lanes<T>::compute(shape_->lanes, in.op, is_signed(in.type), out, lanes(in.a, a), lanes(in.b, b));
  });
}

void Registers::resize(const Instruction& in) {
  const WarpValue& value = (*this)[in.a];
  Exact exact;
  if (!value.is_listed && is_wide(in.type)) return set(in.result, value.affine);
  if (!value.is_listed && make_exact(value.affine, in.type, *shape_, exact)) return set(in.result, exact.affine());
  Scratch<std::uint64_t> scratch;
  const std::uint64_t* const numbers = wide_lanes(in.a, in.type, scratch);
  with_lane_type(is_wide(in.type) ? Scalar::Int : Scalar::Long,
                 [&]<typename T>(T) { std::copy_n(numbers, shape_->lanes, list<T>(in.result)); });
}

void Registers::select(const Instruction& in) {
  const LaneMask all = first_lanes(shape_->lanes);
  const LaneMask chosen = non_zero(in.c) & all;
  move(in.result, chosen == all ? in.a : in.b, in.type);
  if (chosen != all && chosen != 0) blend(in.result, in.a, in.type, chosen);
}

void Registers::look_up(const Instruction& in, const std::vector<std::int64_t>& table) {
  const auto entry = [&](std::uint64_t index) -> std::uint64_t { return index < table.size() ? table[index] : 0; };
  const WarpValue& index = (*this)[in.a];
  if (index.is_uniform()) return set(in.result, {entry(index.affine.base)});
  Scratch<std::uint64_t> scratch;
  auto* const out = list<std::uint64_t>(in.result);
  const std::uint64_t* const indices = lanes(in.a, scratch);
  std::transform(indices, indices + shape_->lanes, out, entry);
}

void Registers::move_lanes(std::int32_t result, std::int32_t from, Scalar type) {
  with_lane_type(type, [&]<typename T>(T) {
    Scratch<T> unused;
    T* const out = list<T>(result);
    std::copy_n(lanes(from, unused), shape_->lanes, out);
  });
}

void Registers::blend(std::int32_t result, std::int32_t from, Scalar type, LaneMask chosen) {
  with_lane_type(type, [&]<typename T>(T) {
    const bool was_listed = values_[result].is_listed;
    T* const out = list<T>(result);
    if (!was_listed) Lanes<T>::expand(*shape_, out, values_[result].affine);
    Scratch<T> scratch;
    Lanes<T>::blend(shape_->lanes, out, lanes(from, scratch), chosen);
  });
}

}  // namespace warpline::pattern
