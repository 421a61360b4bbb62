#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/pattern/lowering/module.h"

namespace warpline::pattern {

// Where the structures of a routine are, by the indices of its operations.
struct Outline {
  explicit Outline(const Routine& routine);

  // Whether `operand` gets its value, or as a variable is declared, inside `structure`.
  bool is_made_in(Operand operand, std::size_t structure) const {
    return operand > 0 && definition[operand] > structure && definition[operand] < end[structure];
  }

  std::vector<std::size_t> parent;
  std::vector<std::size_t> end;         // of a structure
  std::vector<std::size_t> middle;      // an If's Else or a Loop's Test, else its End
  std::vector<std::size_t> target;      // of a Leave
  std::vector<std::size_t> definition;  // by register
};

// An operation that any lanes can run at any time.
constexpr bool is_pure(Code code) { return code <= Code::Lookup; }

// The registers that stand for others in a copy of some code.
class Renaming {
 public:
  Operand operator()(Operand operand) const {
    const auto found = names_.find(operand);
    return found == names_.end() ? operand : found->second;
  }
  Operand& operator[](Operand operand) { return names_[operand]; }

 private:
  std::unordered_map<Operand, Operand> names_;
};

// Collects changes to a routine, whose operations keep their indices until `apply`.
class Editor {
 public:
  explicit Editor(Routine& routine) : routine_(routine), is_erased_(routine.ops.size()) {}

  // What is added from now on goes before the operation at `index`, after anything that was added there earlier.
  Editor& before(std::size_t index);
  void add(const Op& op) { added_[place_].push_back(op); }
  Operand add(Op op, Scalar result);
  Operand add_copy(Op op, Renaming& names);  // with a new register for its result
  Operand add_variable(Scalar type, Operand value);
  Operand add_bits_variable();
  void add_assignment(Operand variable, Operand value) { add({.code = Code::Assign, .result = variable, .a = value}); }

  // Gives a load's register the value that is at `offset` of `source`, which stands for loaded or stored bits.
  void replace_load(std::size_t index, Operand source, std::int64_t offset, Bytes width);
  void erase(std::size_t index) { is_erased_[index] = has_erased_ = true; }
  bool is_erased(std::size_t index) const { return is_erased_[index]; }

  bool apply();  // whether anything changed

 private:
  Routine& routine_;
  std::map<std::size_t, std::vector<Op>> added_;
  std::vector<bool> is_erased_;
  bool has_erased_ = false;
  std::size_t place_ = 0;
};

// The operations inside `structure` that `roots` depend on, in order. It does not look past a Copy.
std::vector<std::size_t> slice_of(const Routine& routine, const Outline& outline, std::size_t structure,
                                  std::vector<Operand> roots);

}  // namespace warpline::pattern
