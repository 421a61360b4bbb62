#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/pattern/syntax/arithmetic.h"
#include "sim/pattern/syntax/source_text.h"
#include "sim/stream/kernel.h"

// A compiled pattern: straight lists of operations, with calls inlined and structured control flow. The interpreter
// and the CUDA writer both start from here.
namespace warpline::pattern {

struct Type;
class TypeTable;

// Above 0 a register, below 0 a constant, 0 nothing. Only a variable's register is written more than once, by Assign,
// and only Copy reads it.
using Operand = std::int32_t;
using Inputs = std::array<Operand, 3>;

enum class Builtin : std::uint8_t { ThreadX, ThreadY, ThreadZ, BlockX, BlockY, BlockZ, ElementIndex };

enum class Code : std::uint8_t {
  // Integers. All lanes are computed, active or not.
  Compute,    // a op b in `type`; a zero divisor is a fault where c, if given, is not zero
  Resize,     // a, of `type`, to the other width
  Select,     // c ? a : b
  Builtin,    // `detail`
  Lookup,     // entry a of the table of array `detail`
  AllTrue,    // whether a holds in every active lane
  FirstLane,  // 1 in the lowest active lane
  Decide,     // b, once the data a has arrived
  // Data, of which only the dependences matter.
  Mix,      // some function of a and b; `detail` is kSameInAllLanes for a vote, and kCrossesLanes for a shuffle
  Extract,  // `detail` bytes at offset `number` of the loaded bits a
  Pack,     // the bits a, with `detail` bytes at offset `number` set to b
  // Variables.
  Copy,    // the variable a as it is now
  Assign,  // result = a in the active lanes; `number` structures enclose the variable's declaration
  // Effects.
  Access,      // site `detail` at offset a + b * number, b being of `type`; c is what is stored, or the formula's value
  CheckIndex,  // 0 <= a < number, for an inner dimension of array `detail`
  CheckSet,    // a, read from the variable b, has a value where c, if given, holds; its name is `number` bytes at `at`
  Use,         // something that is not simulated, such as printf, needs a
  // A tensor copy is a Sync for each dimension `number`, with its index as a. The last, of dimension 0, starts it.
  Sync,       // the barrier, fence or wait at site `detail`
  Order,      // no access may move past it
  NeverEnds,  // the lanes are in a loop that nothing can stop
  // Control. Lanes that leave a structure wait at its end.
  If,  // a
  Else,
  Scope,
  Loop,   // `detail` is kUnrolledByPragma if a pragma has settled its unrolling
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
  std::uint16_t cost = 0;      // machine instructions, apart from the record itself
  bool ghost = false;          // computes an array's formula, which a GPU would not do
  std::uint8_t alignment = 1;  // of an Access's address, as far as its type shows

  Inputs inputs() const { return {a, b, c}; }
  bool is_control() const { return code >= Code::If; }
  // Whether it matters which lanes run it.
  bool has_effect() const {
    return code == Code::Access || code == Code::Sync || code == Code::Leave || code == Code::Loop;
  }
  bool opens() const { return code == Code::If || code == Code::Scope || code == Code::Loop; }
};

// Assign::number where no idle lane can read the variable again.
constexpr std::int64_t kAllLanes = -1;
constexpr std::uint32_t kSameInAllLanes = 1;
constexpr std::uint32_t kCrossesLanes = 2;
constexpr std::uint32_t kUnrolledByPragma = 1;
constexpr std::int64_t kMostPendingCopies = 7;  // in tensor_wait

// Bytes a lane. Blackwell moves 32 to and from global memory.
constexpr Bytes widest_access(Space space, std::uint32_t compute_capability) {
  return space == Space::Global && compute_capability >= 100 ? 32 : 16;
}

struct Constant {
  Scalar type = Scalar::Int;
  std::uint64_t bits = 0;       // of a double, for either floating-point type
  bool is_from_launch = false;  // as a parameter or blockDim: known here, but not to a compiler
  // If the module keeps what was written, a rounded result also has its formula, `a op b`. Else `a` is 0.
  Operator op = Operator::Add;
  Operand a = 0;
  Operand b = 0;
};

struct Register {
  Scalar type = Scalar::Int;
  bool opaque = false;
};

struct Routine {
  std::vector<Op> ops;
  std::vector<Register> registers;  // by Operand

  Operand add_register(Scalar type) {
    registers.push_back({type});
    return static_cast<Operand>(registers.size() - 1);
  }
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
  bool holds_integers = false;
  bool holds_structures = false;    // or vectors
  std::vector<std::int64_t> table;  // contents given as a list
  Routine formula;                  // of Builtin::ElementIndex; empty if the contents are opaque
  Operand formula_result = 0;
  const Type* type = nullptr;  // in Module::types
};

// The kernel's parameter that a pointer came from. A compiler does not know which array that points into.
struct Provenance {
  std::uint32_t parameter = 0;  // from 1; 0 where the kernel names the array itself
  bool is_restrict = false;
  bool is_read_only = false;  // const __restrict__
};

struct SiteDetail {
  std::int32_t array = -1;
  std::string function;  // of an atomic or a fence
  Scalar type = Scalar::Int;
  Provenance provenance;
  bool is_volatile = false;
  Bytes object_alignment = 1;  // of the whole structure or vector that it is part of
  std::int32_t tile = -1;      // the shared array of a tensor copy
};

// What a Mix computes, where its operator does not say.
struct Meaning {
  std::string function;  // "sqrt", "shfl_down_sync" or one of those below; empty if it is not known
  std::vector<Operand> inputs;
  Bytes size = 0;               // of the result
  std::uint32_t component = 0;  // of a vector, unless the function works on each component alike
  Scalar from = Scalar::Float;  // the type that is converted
};
constexpr const char* kConversion = "conversion";
constexpr const char* kReinterpretation = "reinterpretation";

// A kernel before any pass has dropped or moved an operation, for running it with values.
struct WrittenKernel {
  Routine routine;
  std::vector<Site> sites;
  std::vector<SiteDetail> details;
  std::map<Operand, Meaning> meanings;  // by result
};

struct CompiledKernel {
  Launch launch;
  std::string function;  // the launch's name without template arguments
  bool is_pasted = false;
  Routine routine;
  std::vector<Site> sites;  // the last is the Exit
  std::vector<SiteDetail> details;
  std::string coin_lines;  // "line 3", where its branches go by coins
  WrittenKernel written;   // if the module keeps it

  void note(const std::string& text) {
    if (std::ranges::count(launch.notes, text) == 0) launch.notes.push_back(text);
  }
};

struct Module {
  SourceText source;
  std::vector<Constant> constants;
  std::vector<Array> arrays;
  std::vector<CompiledKernel> kernels;
  bool is_expression = false;  // typed on a command line, where -D declares a constant
  bool keeps_written = false;  // for an exercise, whose kernels also run with values
  std::shared_ptr<const TypeTable> types;

  const Constant& constant(Operand operand) const { return constants[-operand - 1]; }

  Scalar type_of(Operand operand, const Routine& routine) const {
    return operand < 0 ? constant(operand).type : routine.registers[operand].type;
  }

  // An integer that a compiler would know.
  bool is_literal(Operand operand) const {
    return operand < 0 && is_integer(constant(operand).type) && !constant(operand).is_from_launch;
  }
};

}  // namespace warpline::pattern
