#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/pattern/lowering/builder.h"
#include "sim/pattern/lowering/types.h"

// What expressions evaluate to while a pattern is compiled.
namespace warpline::pattern {

struct Object;

// A number or a pointer. What a pointer points into is known at compile time; its offset is value + index * scale.
struct Cell {
  Operand value = 0;
  Object* target = nullptr;
  Provenance provenance;
  Operand index = 0;
  Scalar index_type = Scalar::Int;
  std::int64_t scale = 0;
};

constexpr std::uint64_t kNullOffset = std::uint64_t{1} << 63;

struct Value {
  const Type* type = nullptr;
  std::vector<Cell> cells;  // one for each leaf of the type

  Operand operand() const { return cells[0].value; }
};

// Where an lvalue is.
struct Place {
  const Type* type = nullptr;
  Cell address;
  bool is_volatile = false;
  const Expr* expr = nullptr;
  // What its types show of its address and of that of the whole object around it; 0 leaves it to `type`.
  Bytes alignment = 0;
  Bytes object_alignment = 0;
};

// One leaf of a variable in registers.
struct Slot {
  Operand home = 0;  // holds it across branches and iterations
  Cell latest;       // what it was last given, as long as `known_in` is open
  Builder::Stamp known_in;
  bool is_known = false;
  bool starts_unset = false;
  bool may_be_unset = false;  // `latest`
};

// A variable or an array.
struct Object {
  const void* origin = nullptr;  // the syntax that declares it
  std::string name;
  const Type* type = nullptr;
  Space space = Space::None;  // None is registers
  std::uint32_t array = 0;    // into Module::arrays, unless in registers
  const Expr* formula = nullptr;
  bool is_const = false;
  Builder::Stamp declared_in;
  std::size_t stepped_at = 0;  // a loop's counter: the depth at which all lanes that can still read it are active
  std::map<Bytes, Slot> slots;
};

}  // namespace warpline::pattern
