#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/pattern/syntax/arithmetic.h"
#include "sim/pattern/syntax/source_text.h"
#include "sim/stream/kernel.h"

// A compiled pattern: straight lists of operations, with calls inlined and structured control flow. The interpreter
// and the CUDA writer both start from here.
namespace warpline::pattern {

// Above 0 a register, below 0 a constant, 0 nothing. Only a variable's register is written more than once, by Assign,
// and only Copy reads it.
using Operand = std::int32_t;
using Inputs = std::array<Operand, 3>;

enum class Builtin : std::uint8_t { ThreadX, ThreadY, ThreadZ, BlockX, BlockY, BlockZ, ElementIndex };

enum class Code : std::uint8_t {
  // Integers. All lanes are computed, active or not.
  Compute,  // a op b in `type`; a zero divisor is a fault where c, if given, is not zero
  Resize,   // a, of `type`, to the other width
  Select,   // c ? a : b
  Builtin,  // `detail`
  Lookup,   // entry a of the table of array `detail`
  AllTrue,  // whether a holds in every active lane
  // Data, of which only the dependences matter.
  Mix,      // some function of a and b
  Extract,  // `detail` bytes at offset `number` of the loaded bits a
  Pack,     // the bits a, with `detail` bytes at offset `number` set to b
  // Variables.
  Copy,    // the variable a as it is now
  Assign,  // result = a in the active lanes; `number` structures enclose the variable's declaration
  // Effects.
  Access,      // site `detail` at offset a + b * number, b being of `type`; c is what is stored, or the formula's value
  CheckIndex,  // 0 <= a < number, for an inner dimension of array `detail`
  Sync,        // the barrier or fence at site `detail`
  NeverEnds,   // the lanes are in a loop that nothing can stop
  // Control. Lanes that leave a structure wait at its end.
  If,  // a
  Else,
  Scope,
  Loop,
  End,    // of an If, Scope or Loop
  Test,   // lanes where a is zero leave the loop
  Leave,  // the structure that `number` others enclose; the outermost is the kernel
};

struct Op {
  Code code = Code::Compute;
  Operator op = Operator::Add;
  Scalar type = Scalar::Int;
  Operand result = 0;
  Operand a = 0;
  Operand b = 0;
  Operand c = 0;
  std::int64_t number = 0;
  std::uint32_t detail = 0;
  Position at = 0;
  std::uint16_t cost = 0;  // machine instructions, apart from the record itself
  bool ghost = false;      // computes an array's formula, which a GPU would not do

  Inputs inputs() const { return {a, b, c}; }
  bool is_control() const { return code >= Code::If; }
  bool opens() const { return code == Code::If || code == Code::Scope || code == Code::Loop; }
};

// Assign::number where no idle lane can read the variable again.
constexpr std::int64_t kAllLanes = -1;

struct Constant {
  Scalar type = Scalar::Int;
  std::uint64_t bits = 0;  // of a double, for either floating-point type
};

struct Register {
  Scalar type = Scalar::Int;
  bool opaque = false;
};

struct Routine {
  std::vector<Op> ops;
  std::vector<Register> registers;  // by Operand
};

struct Array {
  std::string name;
  Space space = Space::Global;
  Position at = 0;
  Bytes size = 0;
  Bytes element_size = 1;  // of the outermost dimension
  Bytes scalar_size = 1;   // of the innermost
  Address base = 0;
  bool is_sized = true;     // else it is as large as what is touched
  bool is_dynamic = false;  // extern __shared__
  Bytes lead = 0;           // bytes touched before element 0 of an array that has no size
  bool is_stored = false;
  std::vector<std::int64_t> table;  // contents given as a list
  Routine formula;                  // of Builtin::ElementIndex; empty if the contents are opaque
  Operand formula_result = 0;
};

struct SiteDetail {
  std::int32_t array = -1;
  std::string atomic;  // the function's name
  Scalar type = Scalar::Int;
};

struct CompiledKernel {
  Launch launch;
  std::string function;  // the launch's name without template arguments
  bool is_pasted = false;
  Routine routine;
  std::vector<Site> sites;  // the last is the Exit
  std::vector<SiteDetail> details;
};

struct Module {
  SourceText source;
  std::vector<Constant> constants;
  std::vector<Array> arrays;
  std::vector<CompiledKernel> kernels;
  bool is_expression = false;  // typed on a command line, where -D declares a constant

  const Constant& constant(Operand operand) const { return constants[-operand - 1]; }
};

}  // namespace warpline::pattern
