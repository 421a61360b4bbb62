#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/base/units.h"
#include "sim/pattern/syntax/arithmetic.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {

// Each type exists once in a TypeTable, so types are compared by address.
struct Type {
  enum class Form : std::uint8_t { Void, Integer, Real, Pointer, Array, Vector, Struct };
  struct Member {
    std::string name;
    const Type* type = nullptr;
    Bytes offset = 0;
    Bytes alignment = 1;  // that its declaration asks for
  };

  Form form = Form::Void;
  std::string name;
  Bytes size = 0;
  Bytes alignment = 1;
  Scalar scalar = Scalar::Int;  // how a number or a pointer's offset is held
  bool is_signed = false;
  bool is_volatile = false;       // what a pointer points to
  const Type* element = nullptr;  // of a pointer, array or vector
  std::vector<Member> members;    // of a vector or structure
  unsigned depth = 0;

  bool is_integer() const { return form == Form::Integer; }
  bool is_number() const { return form == Form::Integer || form == Form::Real; }
  bool is_pointer() const { return form == Form::Pointer; }
  bool is_array() const { return form == Form::Array; }
  bool is_leaf() const { return is_number() || is_pointer(); }
  const Type* innermost() const { return is_array() ? element->innermost() : this; }
};

// A number or pointer within a larger type.
struct Leaf {
  Bytes offset = 0;
  const Type* type = nullptr;
};

// The leaves that overlap the bytes from `begin` up to `end`, in order.
std::vector<Leaf> leaves_of(const Type* type, Bytes begin = 0, Bytes end = ~Bytes{0});

// "short" for 2.
constexpr std::string_view integer_of_size(Bytes size) {
  return size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
}

class TypeTable {
 public:
  explicit TypeTable(Dialect dialect = Dialect::Cuda);

  NameSet builtin_names() const;
  const Type* find(const std::string& name) const;  // null if it is not built in
  const Type* of(Scalar scalar) const { return scalars_[static_cast<std::size_t>(scalar)]; }
  const Type* vector_of(const Type* element, std::size_t count) const;  // null if there is none
  const Type* pointer_to(const Type* element, bool is_volatile = false);
  const Type* array_of(const Type* element, std::uint64_t count);

  // Lays out the members as C does.
  const Type* structure(std::string name, std::vector<Type::Member> members, Bytes alignment);

  // C's usual arithmetic conversions; a vector wins over a number.
  const Type* promoted(const Type* type) const;
  const Type* common(const Type* a, const Type* b) const;

  // What an enumeration with no type of its own is promoted to.
  const Type* holding(std::int64_t least, std::int64_t most) const;

 private:
  const Type* add(Type type);
  void add_vector(const std::string& name, const Type* element, unsigned count, Bytes alignment);
  void add_vectors(const std::string& stem, const Type* element);
  void add_opencl_vectors();

  std::deque<Type> types_;
  std::map<std::string, const Type*> builtin_;
  std::map<std::tuple<const Type*, Type::Form, std::uint64_t>, const Type*> derived_;
  std::vector<const Type*> scalars_;
};

}  // namespace warpline::pattern
