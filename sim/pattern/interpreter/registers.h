#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include "sim/pattern/interpreter/affine.h"
#include "sim/pattern/interpreter/bytecode.h"

namespace warpline::pattern {

// The loads that a register stands for: the serial number of the latest in each kind of memory, or 0.
struct Tickets {
  std::uint32_t memory = 0;
  std::uint32_t shared = 0;
};

struct WarpValue {
  Affine affine;
  Tickets tickets;
  bool is_listed = false;  // each lane has its own value, and `affine` means nothing
  // Where its 32-bit and its 64-bit lanes are, counting from 1; most registers never need either.
  std::array<std::uint32_t, 2> storage{};

  bool is_uniform() const { return !is_listed && affine.is_uniform(); }
};

// One warp's integers, and the operations on them.
class Registers {
 public:
  template <typename T>
  using Scratch = std::array<T, kMaxLanes>;

  Registers(std::uint32_t count, const WarpValue* constants, const WarpShape& shape)
      : values_(count), constants_(constants), shape_(&shape) {}

  const WarpValue& operator[](std::int32_t operand) const {
    return operand < 0 ? constants_[~operand] : values_[operand];
  }
  Tickets& tickets(std::int32_t result) { return values_[result].tickets; }

  void set(std::int32_t result, const Affine& value) {
    values_[result].affine = value;
    values_[result].is_listed = false;
  }

  // Makes a register listed, and gives its lanes to fill. Lanes fetched before this may have moved.
  template <typename T>
  T* list(std::int32_t result) {
    std::vector<T>& pool = std::get<std::vector<T>>(pools_);
    std::uint32_t& place = values_[result].storage[sizeof(T) / 8];
    if (place == 0) {
      place = pool.size() + 1;
      pool.reserve(pool.size() + shape_->lanes);
      pool.resize(pool.size() + shape_->lanes);
    }
    values_[result].is_listed = true;
    return &pool[place - 1];
  }

  template <typename T>
  const T* lanes(std::int32_t operand, Scratch<T>& scratch) const {
    const WarpValue& value = (*this)[operand];
    if (value.is_listed) return &std::get<std::vector<T>>(pools_)[value.storage[sizeof(T) / 8] - 1];
    Lanes<T>::expand(*shape_, scratch.data(), value.affine);
    return scratch.data();
  }

  // The lanes of a value of any integer type, as 64-bit numbers.
  const std::uint64_t* wide_lanes(std::int32_t operand, Scalar type, Scratch<std::uint64_t>& scratch) const;

  LaneMask non_zero(std::int32_t operand, Scalar type = Scalar::Int) const {
    const WarpValue& value = (*this)[operand];
    if (!value.is_uniform()) return non_zero_lanes(operand, type);
    return number_in(type, value.affine.base) != 0 ? ~LaneMask{0} : 0;
  }

  void compute(const Instruction& in) {
    const WarpValue& a = (*this)[in.a];
    const WarpValue& b = (*this)[in.b];
    WarpValue& result = values_[in.result];
    result.is_listed = false;
    if (a.is_listed || b.is_listed || !compute_affine(in.op, in.type, a.affine, b.affine, *shape_, result.affine)) {
      compute_lanes(in);
    }
  }

  // The commonest operations, short enough to inline.
  template <typename AddOrSubtract>
  void combine(const Instruction& in, AddOrSubtract operation) {
    const WarpValue& a = (*this)[in.a];
    const WarpValue& b = (*this)[in.b];
    a.is_listed || b.is_listed ? compute_lanes(in) : set(in.result, operation(a.affine, b.affine));
  }

  void multiply(const Instruction& in) {
    const WarpValue& a = (*this)[in.a];
    const WarpValue& b = (*this)[in.b];
    a.is_listed || !b.is_uniform() ? compute(in) : set(in.result, a.affine * b.affine.base);
  }

  // Also returns the lanes where it holds.
  LaneMask less(const Instruction& in) {
    const WarpValue& a = (*this)[in.a];
    const WarpValue& b = (*this)[in.b];
    Exact exact;
    if (!a.is_listed && b.is_uniform() && make_exact(a.affine, Scalar::Int, *shape_, exact) &&
        exact.high < number_in(Scalar::Int, b.affine.base)) {
      set(in.result, {1});
      return ~LaneMask{0};
    }
    compute(in);
    return non_zero(in.result);
  }

  void move(std::int32_t result, std::int32_t from, Scalar type) {
    const WarpValue& value = (*this)[from];
    value.is_listed ? move_lanes(result, from, type) : set(result, value.affine);
  }

  void resize(const Instruction& in);
  void select(const Instruction& in);
  void look_up(const Instruction& in, const std::vector<std::int64_t>& table);
  void blend(std::int32_t result, std::int32_t from, Scalar type, LaneMask chosen);

 private:
  void compute_lanes(const Instruction& in);
  void move_lanes(std::int32_t result, std::int32_t from, Scalar type);
  LaneMask non_zero_lanes(std::int32_t operand, Scalar type) const;

  std::vector<WarpValue> values_;
  const WarpValue* constants_;
  const WarpShape* shape_;
  std::tuple<std::vector<std::uint32_t>, std::vector<std::uint64_t>> pools_;
};

}  // namespace warpline::pattern
