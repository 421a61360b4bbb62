#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "sim/pattern/lowering/lowering.h"

namespace warpline::pattern {
namespace {

// As a compiler does it: a float3 is three loads, a float4 one.
Bytes piece_size(const Place& place, const PatternOptions& options) {
  return std::min(place.type->alignment, widest_access(place.address.target->space, options.compute_capability));
}

}  // namespace

// The copies of an access that inlining and unrolling make share one site.
std::uint32_t Lowering::site(const Expr& expr, Site site, SiteDetail detail, Bytes offset) {
  if (kernel_ == nullptr || builder_.mode.ghost) {
    source_.fail_at(expr.begin, "outside a kernel only constants and formulas can be read; give it a value with `=`");
  }
  const auto [entry, is_new] = sites_.try_emplace({expr.serial, expr.begin, site.kind, site.level, detail.array,
                                                   detail.provenance.parameter, detail.is_volatile, offset, site.width},
                                                  kernel_->sites.size());
  if (is_new) {
    site.pc = 16 * kernel_->sites.size();
    site.file = source_.file_of(expr.begin);
    site.line = source_.line_of(expr.begin);
    site.text = source_.excerpt(expr.begin, expr.end);
    kernel_->sites.push_back(std::move(site));
    kernel_->details.push_back(std::move(detail));
  }
  return entry->second;
}

Operand Lowering::access(const Place& place, AccessStyle style, Bytes offset, Bytes width, Operand data,
                         std::optional<Scalar> result) {
  const Object& object = *place.address.target;
  Site made{
      .kind = style.kind, .space = object.space, .width = static_cast<std::uint16_t>(width), .array = object.name};
  if (object.space == Space::Global) {
    made.level = style.level;
    made.priority = style.priority;
    if (style.kind == Kind::Load && style.level == CacheLevel::Default && style.priority == Priority::Normal) {
      if (place.address.provenance.is_read_only) made.level = CacheLevel::ReadOnly;
      if (place.is_volatile) made.level = CacheLevel::Volatile;
    }
  }
  const bool made_volatile = made.level == CacheLevel::Volatile;
  const std::uint32_t index =
      site(*place.expr, std::move(made),
           {static_cast<std::int32_t>(object.array), style.kind == Kind::Atomic ? place.expr->text : "",
            place.type->scalar, place.address.provenance, place.is_volatile || made_volatile,
            std::max(place.object_alignment, place.type->alignment)},
           offset);

  Array& array = module_.arrays[object.array];
  if (style.kind == Kind::Store || style.kind == Kind::Atomic) {
    array.is_stored = true;
    if (object.formula != nullptr || !array.table.empty()) {
      kernel_->note(fmt::format("Line {} writes to '{}', but loads from it still give its declared contents.",
                                source_.line_of(place.expr->begin), object.name));
    }
  }
  const Cell address = advanced(place.address, integer(static_cast<std::int64_t>(offset)), 1, place.expr->at);
  return builder_.emit({.code = Code::Access,
                        .type = address.index_type,
                        .a = address.value,
                        .b = address.index != 0 ? address.index : integer(0).operand(),
                        .c = data,
                        .number = address.scale,
                        .detail = index,
                        .at = place.expr->begin,
                        .cost = static_cast<std::uint16_t>(offset == 0 && (address.value > 0 || address.index > 0)),
                        .alignment = static_cast<std::uint8_t>(
                            1U << std::countr_zero(std::max(place.alignment, place.type->alignment) | offset | 32))},
                       result);
}

// `index` is a Long.
Operand Lowering::formula_value(const Expr& formula, const Type* array, Operand index) {
  const Type* scalar = array->innermost();
  const Frame outer_frame = std::exchange(frame_, {.first_scope = scopes_.size(), .return_depth = 0});
  const Builder::Mode outer_mode = builder_.mode;
  builder_.mode.ghost = true;
  const Names names(*this);
  const bool needs_long = array->size / scalar->size > std::numeric_limits<std::int32_t>::max();
  const Value i =
      convert(number(types_.of(Scalar::Long), index), types_.of(needs_long ? Scalar::Long : Scalar::Int), formula.at);
  bind("i", formula.at, {variable_holding(&formula, "i", i, formula.at)});
  const Value value = evaluate(formula);
  if (!value.type->is_integer() && !known_real(value)) {
    source_.fail_at(formula.begin, "a formula must give an integer; use only integer arithmetic on i");
  }
  const Operand result = convert(value, scalar, formula.at).operand();
  builder_.mode = outer_mode;
  frame_ = outer_frame;
  return result;
}

// What a load of `place` gives by its array's formula or table; 0 if that is opaque.
Operand Lowering::contents(const Place& place) {
  const Object& object = *place.address.target;
  const Type* scalar = object.type->innermost();
  const bool has_table = !module_.arrays[object.array].table.empty();
  if ((object.formula == nullptr && !has_table) || !place.type->is_integer() || place.type->size != scalar->size)
    return 0;

  const Builder::Mode outer_mode = builder_.mode;
  builder_.mode.ghost = true;
  const Cell& address = place.address;
  const bool is_indexed =
      builder_.known(address.value) == 0 && address.scale == static_cast<std::int64_t>(scalar->size);
  const Operand index = is_indexed ? builder_.resize(address.index, address.index_type, Scalar::Long)
                                   : builder_.compute(Operator::Divide, Scalar::Long, offset_of(address),
                                                      builder_.constant(Scalar::Long, scalar->size));
  const Operand value = has_table ? builder_.resize(builder_.lookup(object.array, index), Scalar::Long, scalar->scalar)
                                  : formula_value(*object.formula, object.type, index);
  const Operand result = convert(number(scalar, value), place.type, place.expr->at).operand();
  builder_.mode = outer_mode;
  return result;
}

// Puts the cells of `leaves` into one piece, which begins at `start`.
Operand Lowering::pack(std::span<const Leaf> leaves, std::span<const Cell> cells, Bytes start, Position at) {
  Operand bits = 0;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    bits = builder_.emit({.code = Code::Pack,
                          .a = bits,
                          .b = offset_of(cells[i]),
                          .number = static_cast<std::int64_t>(leaves[i].offset - start),
                          .detail = static_cast<std::uint32_t>(leaves[i].type->size),
                          .at = at},
                         Scalar::Bits);
  }
  return bits;
}

void Lowering::unpack(Operand bits, std::span<const Leaf> leaves, Bytes start, Value& into, Position at) {
  for (const Leaf& leaf : leaves) {
    if (leaf.type->is_pointer()) source_.unsupported(at, "a pointer that is loaded from memory");
    into.cells.push_back({builder_.emit({.code = Code::Extract,
                                         .a = bits,
                                         .number = static_cast<std::int64_t>(leaf.offset - start),
                                         .detail = static_cast<std::uint32_t>(leaf.type->size)},
                                        leaf.type->scalar)});
    // Every condition on data is then a comparison.
    if (leaf.type->name == "bool" && kernel_->is_pasted) {
      into.cells.back().value = truth(number(types_.of(Scalar::Int), into.cells.back().value), at);
    }
  }
}

Value Lowering::read_memory(const Place& place, AccessStyle style) {
  if (const Operand known = contents(place)) {
    const bool loads = kernel_ != nullptr && !builder_.mode.ghost;
    return number(place.type, loads ? access(place, style, 0, place.type->size, known, place.type->scalar) : known);
  }
  const Bytes width = piece_size(place, options_);
  Value value{place.type};
  for (Bytes offset = 0; offset < place.type->size; offset += width) {
    const std::vector<Leaf> leaves = leaves_of(place.type, offset, offset + width);
    if (leaves.empty()) continue;
    unpack(access(place, style, offset, width, 0, Scalar::Bits), leaves, offset, value, place.expr->begin);
  }
  return value;
}

void Lowering::write_memory(const Place& place, const Value& value, AccessStyle style) {
  const Bytes width = piece_size(place, options_);
  std::span<const Cell> cells = value.cells;
  for (Bytes offset = 0; offset < place.type->size; offset += width) {
    const std::vector<Leaf> leaves = leaves_of(place.type, offset, offset + width);
    if (leaves.empty()) continue;
    access(place, style, offset, width, pack(leaves, cells, offset, place.expr->begin), std::nullopt);
    cells = cells.subspan(leaves.size());
  }
}

}  // namespace warpline::pattern
