#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/exercises/work/memory.h"
#include "sim/exercises/work/plan.h"

namespace warpline::exercises {

// What the warps of a launch share.
struct ValuedLaunch {
  const pattern::Module& module;
  const pattern::CompiledKernel& kernel;
  const Plan& plan;
  const std::vector<Number>& constants;  // the module's
  Memory& memory;
  Races& races;
  Algebra& algebra;
  Budget& budget;
};

// Executes a plan for one warp, with the values that the interpreter leaves out.
class ValuedWarp {
 public:
  explicit ValuedWarp(const ValuedLaunch& launch);

  // What one takes of the host's memory.
  static Bytes bytes_for(const ValuedLaunch& launch);

  void start(std::uint64_t block, std::uint32_t warp);

  // Runs to the next barrier. False once it has ended.
  bool run();

 private:
  struct Structure {
    std::size_t start = 0;
    std::size_t next = 0;    // its Else or End
    LaneMask resuming = 0;   // at its End
    LaneMask otherwise = 0;  // at its Else
  };
  using Integers = std::array<std::uint64_t, kMaxLanes>;

  bool is_data(pattern::Operand operand) const { return operand > 0 && plan_.is_data[operand]; }
  std::uint64_t* integer_row(pattern::Operand operand) { return &integers_[plan_.rows[operand] * width_]; }
  Number* data_row(pattern::Operand operand) { return &data_[plan_.rows[operand] * width_]; }
  const std::uint64_t* integers(pattern::Operand operand, Integers& scratch);
  Number number(pattern::Operand operand, unsigned lane);
  LaneMask lanes_where(pattern::Operand condition);

  void control(const Step& step);
  void compute_integers(const pattern::Op& op);
  void compute_data(const Step& step);
  Number choose(const Step& step, unsigned lane);
  void call(const Step& step);
  void shuffle(const Step& step);
  void access(const Step& step);
  void check_index(const Step& step);
  void check_set(const Step& step);
  std::string who(LaneMask lanes) const;

  const ValuedLaunch& launch_;
  const Plan& plan_;
  const unsigned width_;  // of a row
  std::vector<std::uint64_t> integers_;
  std::vector<Number> data_;
  std::vector<LaneMask> unset_;  // by register
  std::vector<Structure> open_;
  std::array<std::uint32_t, 3> block_{};
  std::uint32_t first_thread_ = 0;
  std::size_t next_ = 0;
  LaneMask active_ = 0;
};

}  // namespace warpline::exercises
