#include <algorithm>
#include <bit>

#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

const Type* Lowering::resolve(const TypeSyntax& syntax) {
  const Symbol* symbol = find(syntax.name, syntax.keys, syntax.at);
  const Type* type = symbol != nullptr && symbol->type != nullptr ? symbol->type : types_.find(last_name(syntax.name));
  if (type == nullptr) unknown("type", syntax.name, syntax.at, true);
  for (unsigned i = 0; i < syntax.pointers; ++i) type = types_.pointer_to(type, i == 0 && syntax.is_volatile);
  if (type->depth > kMaxNesting)
    source_.fail_at(syntax.at, "this type is nested more than {} deep; flatten it", kMaxNesting);
  return type;
}

// An array's size is 0 if it is left open.
const Type* Lowering::declared_type(const Declaration& declaration) {
  const Type* type = resolve(declaration.type);
  if (type->form == Type::Form::Void)
    source_.fail_at(declaration.at, "'{}' needs a type with a size", declaration.name);
  for (auto extent = declaration.extents.rbegin(); extent != declaration.extents.rend(); ++extent) {
    if (type->size == 0) source_.fail_at(declaration.at, "the elements of '{}' need a size", declaration.name);
    const std::vector<Expr>& items = declaration.value.operands;
    std::int64_t count = declaration.value.kind == Expr::Kind::List ? items.size() : 0;
    // A list may leave out the braces around each element.
    if (count > 0 && !type->is_leaf() && type->size <= kMaxValueSize &&
        (items[0].kind == Expr::Kind::Integer || items[0].kind == Expr::Kind::Real ||
         items[0].kind == Expr::Kind::Unary)) {
      count = divide_rounding_up(count, std::max<std::size_t>(leaves_of(type).size(), 1));
    }
    if (!extent->empty()) {
      count = constant_integer(*extent, "an array's size");
      if (count <= 0) {
        source_.fail_at(extent->begin, "'{}' would have {} elements; make its size positive", declaration.name, count);
      }
    }
    if (static_cast<Bytes>(count) > kMaxArraySize / type->size) {
      source_.fail_at(declaration.at, "'{}' is larger than {}; shrink it", declaration.name,
                      format_bytes(kMaxArraySize));
    }
    type = types_.array_of(type, count);
  }
  return type;
}

// What its attributes ask for; 1 if they ask for nothing.
Bytes Lowering::alignment_of(const Declaration& declaration) {
  Bytes largest = 1;
  for (const Expr& given : declaration.alignments) {
    const Bytes bytes =
        given.kind == Expr::Kind::Type ? resolve(given.type)->alignment : constant_integer(given, "an alignment");
    if (!std::has_single_bit(bytes) || bytes > 4 * kKiB)
      source_.fail_at(given.begin, "an alignment must be a power of two up to 4096");
    largest = std::max(largest, bytes);
  }
  return largest;
}

void Lowering::declare_structure(const Stmt& statement) {
  const Declaration& head = statement.head;
  if (statement.kind == Stmt::Kind::Class) {
    const bool has_name = head.name.find(' ') == std::string::npos;
    source_.unsupported(statement.at, fmt::format("{}, which is more than a structure of plain members",
                                                  has_name ? "'" + head.name + "'" : "this type"));
  }
  std::vector<Type::Member> members;
  Bytes size = 0;
  for (const Declaration& member : statement.declarations) {
    spend(member.at);
    // A structure may point to its own kind, but such pointers cannot be followed.
    const bool links = member.type.name == head.name && member.type.pointers > 0;
    const Type* type = links && member.extents.empty() ? types_.pointer_to(types_.find("void")) : declared_type(member);
    if (member.type.is_reference) source_.unsupported(member.at, "a reference in a structure");
    members.push_back({member.name, type, 0, alignment_of(member)});
    const Bytes packing = member.is_packed ? 1 : statement.packing;
    if (packing != 0 && packing < std::max(type->alignment, members.back().alignment)) {
      source_.fail_at(
          member.at,
          "a pattern cannot take a packed structure, whose members a GPU reads in pieces; declare this one as "
          "an array of {}, or add --compile to send it through nvcc",
          integer_of_size(packing));
    }
    size += type->size;
    if (size > kMaxArraySize) source_.fail_at(member.at, "this structure is too large; shrink its arrays");
  }
  bind(head.key(), statement.at, {.type = types_.structure(head.key(), std::move(members), alignment_of(head))});
}

// The constants are worked out first, since their values may decide their type.
void Lowering::declare_enumeration(const Stmt& statement) {
  const Declaration& head = statement.head;
  const bool is_in_file = scopes_.size() == 1;
  const Type* type = !head.type.name.empty() ? resolve(head.type)
                     : statement.is_scoped   ? types_.of(Scalar::Int)
                                             : nullptr;
  if (head.is_packed || !head.alignments.empty() || (type != nullptr && !type->is_integer())) {
    source_.fail_at(statement.at, "give this enumeration its size by an integer type, as in `enum E : uint8_t`");
  }
  std::vector<std::int64_t> values = {0};
  {
    const Names names(*this);
    for (const Declaration& constant : statement.declarations) {
      const auto define = is_in_file ? options_.defines.find(constant.name) : options_.defines.end();
      const Expr given =
          define == options_.defines.end()
              ? constant.value
              : Parser(source_, define_tokens(define->first, define->second, constant.at), {}).parse_lone_expression();
      values.push_back(constant_integer(given, "an enumeration's value"));
      const Value value = convert(integer(values.back(), Scalar::Long),
                                  type != nullptr ? type : types_.holding(values.back(), values.back()), constant.at);
      bind(constant.name, constant.at, {variable_holding(&constant, constant.name, value, constant.at)});
    }
  }
  if (type == nullptr) type = types_.holding(std::ranges::min(values), std::ranges::max(values));
  bind(head.key(), statement.at, {.type = type});
  for (std::size_t i = 0; i < statement.declarations.size(); ++i) {
    const Declaration& constant = statement.declarations[i];
    const Value value = convert(integer(values[i + 1], Scalar::Long), type, constant.at);
    const Place place = variable_holding(&constant, constant.name, value, constant.at);
    place.address.target->is_const = true;
    bind(constant.key(), constant.at, {place});
    if (is_in_file) constants_.push_back({constant.name, values[i + 1]});
    if (!is_in_file && !statement.is_scoped) bind(constant.name, constant.at, {place});
  }
}

}  // namespace warpline::pattern
