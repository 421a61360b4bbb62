#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "sim/exercises/work/cells.h"
#include "sim/exercises/work/inputs.h"
#include "sim/exercises/work/outcome.h"

namespace warpline::exercises {

// One thread's access to one number.
struct Touch {
  std::size_t array = 0;  // of the module
  std::int64_t offset = 0;
  unsigned size = 0;
  Stamp stamp;
};

// The values in all of a module's arrays. A race, or a read of what nothing wrote, is a Fault.
class Memory {
 public:
  Memory(const pattern::Module& module, const Inputs& inputs, Races& races, Algebra& algebra, Budget& budget);

  void begin_kernel(const pattern::WrittenKernel& kernel);
  void begin_block();

  // A read of what nothing wrote is reported only here, since a write that races with it may yet come, and says more.
  void end_block() const;
  void end_kernel() const;

  // Refuses an access that is misaligned or out of bounds.
  void check_bounds(const Touch& touch) const;

  Number load(const Touch& touch, bool as_real);
  void store(const Touch& touch, const Number& value);
  void update(const Touch& touch, pattern::Operator op, pattern::Scalar type, const Number& operand);

  // Notes that a value of an array's formula or list was loaded and used.
  void consult(const Touch& touch, const Number& value);

  Outcome outcome();

 private:
  struct Tracked {
    const pattern::Array* array = nullptr;
    std::optional<std::size_t> input;
    Cells* cells = nullptr;
    unsigned grain_shift = 0;
    std::map<std::int64_t, Number> consulted;
  };

  Cell& cell(const Touch& touch, unsigned piece);
  unsigned pieces_of(const Touch& touch) const;
  void record(const Touch& touch, Cell& cell, Use use, bool commutes) const;
  Number read(const Touch& touch, Use use);
  void write(const Touch& touch, Number value, Use use);
  [[noreturn]] void fail_for_size(const Touch& touch) const;
  [[noreturn]] void fail_for_no_value(const Touch& touch) const;

  const Inputs& inputs_;
  Races& races_;
  Algebra& algebra_;
  Budget& budget_;
  std::vector<Tracked> arrays_;
  std::deque<Cells> global_;
  Cells shared_;
  Cells local_;
  std::size_t cell_count_ = 0;
  std::optional<Touch> read_of_nothing_;  // the first
};

}  // namespace warpline::exercises
