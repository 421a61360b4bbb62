#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/words.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

void Lowering::spend(Position at, std::uint64_t steps) {
  steps_ += steps;
  if (steps_ > kMaxCompileSteps) {
    source_.fail_at(at, "the pattern takes more than {} steps to compile; unroll less, or launch fewer kernels",
                    format_count(kMaxCompileSteps));
  }
}

const Lowering::Symbol* Lowering::find(const std::string& name, const Keys& keys, Position at) const {
  for (std::size_t scope = scopes_.size(); scope-- > std::max<std::size_t>(frame_.first_scope, 1);) {
    if (const auto found = scopes_[scope].find(name); found != scopes_[scope].end()) return &found->second;
  }
  const Symbol* symbol = nullptr;
  for (const std::string& key : keys) {
    const auto found = scopes_[0].find(key);
    if (found == scopes_[0].end()) continue;
    if (found->second.fault) std::rethrow_exception(found->second.fault);
    if (symbol != nullptr && (symbol->type == nullptr || symbol->type != found->second.type)) {
      source_.fail_at(at, "'{}' may be ::{} or ::{}; write the one you mean", name, keys.front(), key);
    }
    symbol = &found->second;
  }
  if (symbol == nullptr) parser_.check_not_skipped(keys);
  return symbol;
}

void Lowering::bind(const std::string& name, Position at, const Symbol& symbol) {
  const auto [entry, is_new] = scopes_.back().emplace(name, symbol);
  if (is_new || name.empty() || (symbol.type != nullptr && entry->second.type == symbol.type)) return;
  source_.fail_at(at, "'{}' is already declared here; choose another name", name);
}

std::string suggestion(const std::string& name, const std::vector<std::string>& candidates) {
  const std::string nearest = nearest_name(name, candidates);
  return letters_apart(name, nearest) * 2 <= name.size() ? fmt::format(" (did you mean '{}'?)", nearest) : "";
}

void Lowering::unknown(std::string_view what, const std::string& name, Position at, bool is_type) const {
  const NameSet builtin = is_type ? types_.builtin_names() : NameSet{"threadIdx", "blockIdx", "blockDim", "gridDim"};
  std::vector<std::string> candidates(builtin.begin(), builtin.end());
  for (std::size_t scope = 0; scope < scopes_.size(); scope = std::max(scope + 1, frame_.first_scope)) {
    for (const auto& [known, symbol] : scopes_[scope]) {
      if ((symbol.place.type == nullptr) == is_type) candidates.push_back(known.substr(0, 64));
    }
  }
  const std::string shown = shorten(name, 64);
  if (name.ends_with("<...>") || name.find("numeric_limits") != std::string::npos)
    source_.unsupported(at, fmt::format("the class template '{}'", shown));
  if (source_.dialect() == Dialect::OpenCl && is_type) {
    if (name.starts_with("image") || name == "sampler_t") source_.unsupported(at, "images");
    if (name == "event_t") source_.unsupported(at, "asynchronous copies");
  }
  const auto differs_in_case = [&](const std::string& known) { return to_lower(shown) == to_lower(known); };
  if (std::ranges::any_of(builtin, differs_in_case))
    source_.fail_at(at, "unknown {} '{}'{}; check its spelling", what, shown, suggestion(shown, candidates));
  const bool may_be_array = !is_type && kernel_ == nullptr && scopes_.size() == 1;
  source_.fail_at(at, "unknown {} '{}'{}; {}", what, shown, suggestion(shown, candidates),
                  is_type ? "define it, or add --compile to send it through nvcc"
                  : module_.is_expression
                      ? fmt::format("give it a value, as in -D {}=1024", shown)
                      : fmt::format("declare it, as in `const int {0} = 1024;`{1}", shown,
                                    may_be_array ? fmt::format(" or `float {}[1024];`", shown) : ""));
}

std::int64_t Lowering::constant_integer(const Expr& expr, std::string_view what) {
  const Value value = evaluate(expr);
  const auto known = value.type->is_integer() ? builder_.known(value.operand(), value.type->scalar) : std::nullopt;
  if (!known) source_.fail_at(expr.begin, "{} must be a constant integer; build it from numbers and constants", what);
  return *known;
}

void Lowering::declare(const Stmt& statement) {
  if (statement.kind == Stmt::Kind::Enum) return declare_enumeration(statement);
  if (statement.kind == Stmt::Kind::Struct || statement.kind == Stmt::Kind::Class) return declare_structure(statement);
  for (const Declaration& declaration : statement.declarations) {
    spend(declaration.at);
    if (statement.kind == Stmt::Kind::Declare) {
      scopes_.size() == 1 ? file_variable(declaration) : declare_variable(declaration);
      continue;
    }
    const Type* type = declared_type(declaration);
    if (declaration.type.is_reference ||
        (!declaration.alignments.empty() && alignment_of(declaration) != type->alignment)) {
      source_.fail_at(
          declaration.at,
          "a pattern's typedef can only rename a type; write any & where it is used, and any alignment as in "
          "`struct alignas(16) S {{ ... }};`");
    }
    bind(declaration.key(), declaration.at, {.type = type});
  }
}

void Lowering::declare_variable(const Declaration& declaration) {
  const TypeSyntax& syntax = declaration.type;
  const Expr& given = declaration.value;
  if (declaration.storage == Storage::Shared) {
    if (kernel_ == nullptr) source_.fail_at(declaration.at, "__shared__ arrays belong in kernels");
    const std::pair key(&declaration, frame_.instance);
    if (!shared_arrays_.contains(key)) {
      const Type* type = declared_type(declaration);
      if ((type->size == 0) != declaration.is_extern) {
        source_.fail_at(declaration.at, "write `__shared__ T {0}[SIZE]` or `extern __shared__ T {0}[]`",
                        declaration.name);
      }
      shared_arrays_[key] = declare_array(declaration, type, Space::Shared, true);
    }
    bind(declaration.name, declaration.at, {shared_arrays_[key]});
    return;
  }
  if (scopes_.size() > 1 && (declaration.storage != Storage::Plain || (declaration.is_static && !syntax.is_const))) {
    source_.fail_at(declaration.at, "move '{}' outside the kernel, before it", declaration.name);
  }
  if (given.empty() && (syntax.is_reference || syntax.name == "auto")) {
    source_.fail_at(declaration.at, "'{}' needs a value; add `= ...`", declaration.name);
  }
  if (syntax.is_reference) {
    Place target = place(given);
    // A reference of another type is to a converted copy.
    if (const Type* own = syntax.name == "auto" ? target.type : resolve(syntax);
        own != target.type && own->is_number()) {
      target = variable_holding(&declaration, declaration.name, convert(load(target), own, given.at), given.at);
    }
    bind(declaration.key(), declaration.at, {target});
    return;
  }

  const Type* type = syntax.name == "auto" ? nullptr : declared_type(declaration);
  if (type != nullptr && type->is_array() && (type->size == 0 || (!given.empty() && given.kind != Expr::Kind::List))) {
    source_.fail_at(declaration.at, "give '{}' a size, and any contents as a list in braces", declaration.name);
  }
  Place variable;
  if (given.empty() && type != types_.find("dim3")) {
    variable = new_variable(&declaration, declaration.name, type, declaration.at, builder_.here());
  } else {
    static const Expr kNoValues{.kind = Expr::Kind::List};
    Value value = type == nullptr ? evaluate(given) : initial_value(type, given.empty() ? kNoValues : given);
    // In a `kernel`, only a constant keeps a floating-point value known.
    if (kernel_ != nullptr && !kernel_->is_pasted && !syntax.is_const && value.type->form == Type::Form::Real &&
        value.operand() < 0) {
      value = opaque(value.type, {&value, 1}, 0, declaration.at, 0, kConversion);
    }
    variable = variable_holding(&declaration, declaration.name, value, declaration.at);
  }
  Object& object = *variable.address.target;
  object.is_const = syntax.is_const && !object.type->innermost()->is_pointer();
  if (object.is_const && object.space == Space::Local && object.type->innermost()->is_integer() &&
      given.kind == Expr::Kind::List && is_plain(given)) {
    fill_table(given, object.type, 0, object.array);
  }
  bind(declaration.key(), declaration.at, {variable});
}

Place Lowering::declare_array(const Declaration& declaration, const Type* type, Space space, bool is_sized) {
  const Type* scalar = type->innermost();
  Array array{.name = declaration.key(),
              .space = space,
              .at = declaration.at,
              .size = type->size,
              .element_size = std::max<Bytes>(type->is_array() ? type->element->size : type->size, 1),
              .scalar_size = std::max<Bytes>(scalar->size, 1),
              .is_sized = is_sized,
              .is_dynamic = space == Space::Shared && declaration.is_extern,
              .holds_integers = scalar->is_integer(),
              .holds_structures = !scalar->is_leaf(),
              .type = type};
  if ((space == Space::Shared && !array.is_dynamic) || space == Space::Local) {
    Bytes& used = space == Space::Shared ? kernel_->launch.static_shared : local_size_;
    array.base = round_up(used, std::max(type->alignment, alignment_of(declaration)));
    used = array.base + array.size;
    if (used > (space == Space::Shared ? kMaxSharedSize : kMaxLocalSize)) {
      source_.fail_at(declaration.at, "with '{}', the kernel needs {} of {} memory, more than a GPU has; shrink it",
                      declaration.name, format_bytes(static_cast<double>(used)), name_of(space));
    }
  }
  const Expr& contents = declaration.value;
  const bool has_formula = !contents.empty() && contents.kind != Expr::Kind::List && scalar->is_integer();
  if (has_formula && kernel_ == nullptr) {
    builder_.begin_routine();
    array.formula_result = formula_value(contents, type, builder_.builtin(Builtin::ElementIndex, Scalar::Long));
    array.formula = builder_.end_routine();
  }
  const auto index = static_cast<std::uint32_t>(module_.arrays.size());
  module_.arrays.push_back(std::move(array));
  if (contents.kind == Expr::Kind::List && scalar->is_integer()) fill_table(contents, type, 0, index);
  Object& object = objects_.emplace_back(
      Object{&declaration, declaration.key(), type, space, index, has_formula ? &contents : nullptr});
  return {type, {builder_.constant(Scalar::Long, 0), &object}, declaration.type.is_volatile, &unplaced_};
}

// `offset` counts the array's innermost elements.
void Lowering::fill_table(const Expr& list, const Type* type, Bytes offset, std::uint32_t array) {
  const Type* scalar = type->innermost();
  const Bytes end = offset + type->size / scalar->size;
  if (module_.arrays[array].table.empty()) module_.arrays[array].table.push_back(0);
  for (const Expr& item : list.operands) {
    if (offset >= std::min<Bytes>(end, kMaxTokens)) source_.fail_at(item.begin, "too many values; remove this one");
    if (item.kind == Expr::Kind::List && type->is_array()) {
      fill_table(item, type->element, offset, array);
      offset += type->element->size / scalar->size;
      continue;
    }
    const auto known = builder_.known(convert(evaluate(item), scalar, item.at).operand(), scalar->scalar);
    std::vector<std::int64_t>& table = module_.arrays[array].table;
    if (!known) source_.fail_at(item.begin, "a listed value must be a constant; use a formula of i instead");
    if (offset >= table.size()) spend(item.at, offset + 1 - table.size());
    table.resize(std::max<Bytes>(table.size(), offset + 1));
    table[offset++] = *known;
  }
}

Place Lowering::new_variable(const void* origin, const std::string& name, const Type* type, Position at,
                             Builder::Stamp where) {
  if (kernel_ != nullptr && findings_.in_memory.contains(origin)) {
    Place local = declare_array({.name = name, .at = at}, type, Space::Local, true);
    local.expr =
        &made_expressions_.emplace_back(Expr{.begin = at, .end = static_cast<Position>(at + name.size()), .at = at});
    return local;
  }
  Object& object = objects_.emplace_back(Object{.origin = origin, .name = name, .type = type, .declared_in = where});
  if (scopes_.size() > 1) live_.push_back(&object);
  return {type, {builder_.constant(Scalar::Long, 0), &object}, false, &unplaced_};
}

Place Lowering::variable_holding(const void* origin, const std::string& name, const Value& value, Position at) {
  const Place variable = new_variable(origin, name, value.type, at, builder_.here());
  store(variable, value);
  return variable;
}

Value Lowering::initial_value(const Type* type, const Expr& expr) {
  if (expr.kind != Expr::Kind::List) return convert(evaluate(expr), type, expr.at);
  std::span<const Expr> items = expr.operands;
  if (items.size() == 1 && items[0].kind != Expr::Kind::List && is_place(items[0]) && !type->is_array() &&
      type_without_evaluating(items[0]) == type) {
    return evaluate(items[0]);
  }
  check_copyable(type, expr.at);
  Value value{type};
  fill_cells(type, items, value, expr.at);
  if (!items.empty()) source_.fail_at(items[0].begin, "too many values for {}; remove this one", type->name);
  return value;
}

// Takes from `items` the values of the parts of `type`. Those that are left out are zero.
void Lowering::fill_cells(const Type* type, std::span<const Expr>& items, Value& value, Position at) {
  const auto fill_part = [&](const Type* part) {
    if (!items.empty() && part->is_array() && items[0].kind != Expr::Kind::List)
      return fill_cells(part, items, value, at);
    const Value filled = !items.empty()                ? initial_value(part, items[0])
                         : type == types_.find("dim3") ? integer(1)
                                                       : zero(part, at);
    value.cells.insert(value.cells.end(), filled.cells.begin(), filled.cells.end());
    items = items.subspan(items.empty() ? 0 : 1);
  };
  if (type->is_leaf()) fill_part(type);
  for (const Type::Member& member : type->members) fill_part(member.type);
  for (Bytes filled = 0; type->is_array() && filled < type->size; filled += type->element->size)
    fill_part(type->element);
}

void Lowering::check_copyable(const Type* type, Position at) {
  if (type->size > kMaxValueSize) {
    source_.fail_at(at, "this sets or copies {} at once, and the limit is {}; use a loop",
                    format_bytes(static_cast<double>(type->size)), format_size(kMaxValueSize));
  }
  spend(at, type->size / 4);
}

}  // namespace warpline::pattern
