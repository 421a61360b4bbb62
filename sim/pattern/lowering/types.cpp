#include "sim/pattern/lowering/types.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace warpline::pattern {
namespace {

void collect_leaves(const Type* type, Bytes offset, Bytes begin, Bytes end, std::vector<Leaf>& leaves) {
  if (type->size == 0 || offset >= end || offset + type->size <= begin) return;
  if (type->is_leaf()) leaves.push_back({offset, type});
  for (const Type::Member& member : type->members) {
    collect_leaves(member.type, offset + member.offset, begin, end, leaves);
  }
  if (!type->is_array()) return;
  const Bytes step = type->element->size;
  const Bytes skipped = begin > offset ? (begin - offset) / step * step : 0;
  for (Bytes at = offset + skipped; at < std::min(end, offset + type->size); at += step) {
    collect_leaves(type->element, at, begin, end, leaves);
  }
}

}  // namespace

std::vector<Leaf> leaves_of(const Type* type, Bytes begin, Bytes end) {
  std::vector<Leaf> leaves;
  collect_leaves(type, 0, begin, end, leaves);
  return leaves;
}

TypeTable::TypeTable(Dialect dialect) {
  const auto number = [&](const std::string& name, Bytes size, Scalar scalar, bool is_signed) {
    const auto form = pattern::is_integer(scalar) ? Type::Form::Integer : Type::Form::Real;
    return builtin_[name] = add({form, name, size, size, scalar, is_signed});
  };
  const auto alias = [&](const char* name, std::initializer_list<const char*> others) {
    for (const char* other : others) builtin_[other] = builtin_.at(name);
  };
  for (const auto& [name, size] :
       {std::pair<std::string, Bytes>{"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}, {"long long", 8}}) {
    const Type* plain = number(name, size, size == 8 ? Scalar::Long : Scalar::Int, true);
    if (size == 1) plain = number("signed char", 1, Scalar::Int, true);
    const Scalar held = size == 8 ? Scalar::UnsignedLong : size == 4 ? Scalar::Unsigned : Scalar::Int;
    const Type* positive = number("unsigned " + name, size, held, false);
    const std::string stem = name == "long long" ? "longlong" : name;
    add_vectors(stem, plain);
    add_vectors("u" + stem, positive);
    if (stem != name) continue;
    builtin_[fmt::format("int{}_t", size * 8)] = plain;
    builtin_[fmt::format("uint{}_t", size * 8)] = builtin_["u" + name] = positive;
  }
  number("bool", 1, Scalar::Int, false);
  add_vectors("float", number("float", 4, Scalar::Float, true));
  add_vectors("double", number("double", 8, Scalar::Double, true));
  add_vector("half2", number("half", 2, Scalar::Float, true), 2, 4);
  add_vector("__nv_bfloat162", number("__nv_bfloat16", 2, Scalar::Float, true), 2, 4);
  for (const char* name : {"__nv_fp8_e4m3", "__nv_fp8_e5m2"}) number(name, 1, Scalar::Float, true);
  add_vector("dim3", builtin_.at("uint"), 3, 4);
  alias("half", {"__half"});
  alias("half2", {"__half2"});
  alias("__nv_bfloat16", {"nv_bfloat16"});
  alias("__nv_bfloat162", {"nv_bfloat162"});
  alias("long", {"ptrdiff_t", "ssize_t", "intptr_t"});
  alias("unsigned long", {"size_t", "uintptr_t"});
  builtin_["void"] = builtin_["auto"] = add({.name = "void"});
  builtin_["thread_block"] = structure("thread_block", {}, 1);
  for (const char* name : {"int", "unsigned int", "long", "unsigned long", "float", "double"}) {
    scalars_.push_back(builtin_.at(name));
  }
  if (dialect == Dialect::OpenCl) add_opencl_vectors();
}

// Each is aligned to its size, and one of three components is as large as one of four.
void TypeTable::add_opencl_vectors() {
  for (const char* stem :
       {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"}) {
    const Type* element = builtin_.at(stem);
    builtin_[fmt::format("cl_{}", stem)] = element;  // as host code names it
    for (const unsigned count : {2, 3, 4, 8, 16}) {
      const std::string name = fmt::format("{}{}", stem, count);
      add_vector(name, element, count, element->size * std::bit_ceil(count));
      builtin_["cl_" + name] = builtin_.at(name);
    }
  }
}

const Type* TypeTable::vector_of(const Type* element, std::size_t count) const {
  constexpr std::string_view kNoSign = "unsigned ";
  const std::string& name = element->name;
  return find(fmt::format("{}{}", name.starts_with(kNoSign) ? "u" + name.substr(kNoSign.size()) : name, count));
}

const Type* TypeTable::add(Type type) { return &types_.emplace_back(std::move(type)); }

void TypeTable::add_vectors(const std::string& stem, const Type* element) {
  for (unsigned count = 1; count <= 4; ++count) {
    add_vector(stem + std::to_string(count), element, count,
               count == 3 ? element->size : std::min<Bytes>(element->size * count, 16));
  }
  if (element->size != 8) return;
  for (const Bytes alignment : {16, 32}) add_vector(fmt::format("{}4_{}a", stem, alignment), element, 4, alignment);
}

void TypeTable::add_vector(const std::string& name, const Type* element, unsigned count, Bytes alignment) {
  Type vector{Type::Form::Vector, name, round_up(element->size * count, alignment), alignment};
  vector.element = element;
  for (unsigned i = 0; i < count; ++i)
    vector.members.push_back(
        {count > 4 ? fmt::format("s{:x}", i) : std::string(1, "xyzw"[i]), element, i * element->size});
  builtin_[name] = add(std::move(vector));
}

NameSet TypeTable::builtin_names() const {
  NameSet names;
  for (const auto& entry : builtin_) names.insert(entry.first);
  return names;
}

const Type* TypeTable::find(const std::string& name) const {
  const auto found = builtin_.find(name);
  return found == builtin_.end() ? nullptr : found->second;
}

const Type* TypeTable::pointer_to(const Type* element, bool is_volatile) {
  const Type*& type = derived_[{element, Type::Form::Pointer, is_volatile}];
  if (type == nullptr) {
    type = add({Type::Form::Pointer,
                element->name + "*",
                8,
                8,
                Scalar::Long,
                true,
                is_volatile,
                element,
                {},
                element->depth + 1});
  }
  return type;
}

const Type* TypeTable::array_of(const Type* element, std::uint64_t count) {
  const Type*& type = derived_[{element, Type::Form::Array, count}];
  if (type == nullptr) {
    type = add({.form = Type::Form::Array,
                .name = element->name + "[]",
                .size = element->size * count,
                .alignment = element->alignment,
                .element = element,
                .depth = element->depth + 1});
  }
  return type;
}

const Type* TypeTable::structure(std::string name, std::vector<Type::Member> members, Bytes alignment) {
  Type type{.form = Type::Form::Struct, .name = std::move(name), .alignment = alignment};
  for (Type::Member& member : members) {
    member.offset = round_up(type.size, std::max(member.type->alignment, member.alignment));
    type.size = member.offset + member.type->size;
    type.alignment = std::max({type.alignment, member.type->alignment, member.alignment});
    type.depth = std::max(type.depth, member.type->depth + 1);
  }
  type.size = round_up(std::max<Bytes>(type.size, 1), type.alignment);
  type.members = std::move(members);
  return add(std::move(type));
}

const Type* TypeTable::promoted(const Type* type) const {
  return type->is_integer() && type->size < 4 ? of(Scalar::Int) : type;
}

const Type* TypeTable::common(const Type* a, const Type* b) const {
  if (!a->is_number() || !b->is_number()) return a->is_number() ? b : a;
  if (a == b) return promoted(a);
  const Type* wider = of(std::max(a->scalar, b->scalar));
  const bool is_long_long = a->name.ends_with("long long") || b->name.ends_with("long long");
  return is_long_long && wider->is_integer() ? find(wider->name + " long") : wider;
}

const Type* TypeTable::holding(std::int64_t least, std::int64_t most) const {
  if (std::in_range<std::int32_t>(least) && std::in_range<std::int32_t>(most)) return of(Scalar::Int);
  return of(least < 0 ? Scalar::Long : std::in_range<std::uint32_t>(most) ? Scalar::Unsigned : Scalar::UnsignedLong);
}

}  // namespace warpline::pattern
