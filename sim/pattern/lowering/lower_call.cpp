#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

Value Lowering::call(const Expr& call) {
  std::vector<const Function*> overloads = parser_.functions(call.keys);
  if (overloads.empty()) return intrinsic(call, {});
  if (call_depth_ == kMaxCallDepth) {
    source_.unsupported(call.at, fmt::format("calls that go more than {} deep, as recursion does", kMaxCallDepth));
  }
  const NestingGuard guard(call_depth_, kMaxCallDepth, source_, call.at);
  const std::vector<Argument> arguments = arguments_of(call, overloads);
  // A function is also looked for in the namespaces of its arguments' types.
  for (const Argument& argument : arguments) {
    const Type* type = argument.value.type->is_pointer() ? argument.value.type->element : argument.value.type;
    const std::string key = type->name.substr(0, type->name.rfind(':') + 1) + call.text;
    if (type->form != Type::Form::Struct || key == call.text) continue;
    for (const Function* function : parser_.functions({key})) {
      if (std::ranges::count(overloads, function) == 0) overloads.push_back(function);
    }
  }
  const Callee callee = overload(call, overloads, arguments);
  if (callee.definition == nullptr) return intrinsic(call, arguments);
  if (callee.definition->is_kernel)
    source_.fail_at(call.at, "'{}' is a kernel; launch it with <<<...>>>, outside any kernel", call.text);
  const Frame caller = frame_;
  const Names names(*this);
  enter(call, callee, arguments);
  Value result = inline_body(*callee.definition);
  frame_ = caller;
  return result;
}

std::vector<Lowering::Argument> Lowering::arguments_of(const Expr& call, std::span<const Function* const> overloads) {
  std::vector<Argument> arguments;
  for (const Expr& given : call.operands) {
    const std::size_t index = arguments.size();
    const bool by_reference = std::any_of(overloads.begin(), overloads.end(), [&](const Function* function) {
      return index < function->parameters.size() && function->parameters[index].type.is_reference;
    });
    if (by_reference && is_place(given)) {
      const Place where = place(given);
      arguments.push_back({{where.type}, where, given.begin});
    } else {
      arguments.push_back({evaluate(given), std::nullopt, given.begin});
    }
  }
  return arguments;
}

Callee Lowering::overload(const Expr& call, std::span<const Function* const> overloads,
                          const std::vector<Argument>& arguments) {
  spend(call.at, overloads.size());
  OverloadQuery query{source_, call, {}, is_cuda_function(call.text) && !overloads[0]->is_kernel};
  for (const Argument& argument : arguments) query.arguments.push_back(argument.value.type);
  const Frame caller = frame_;
  query.instantiate = [&](const Function& function, std::span<const Expr> given, const TypeList& types) {
    frame_ = caller;
    const Names names(*this);
    return instantiate(call, function, given, types);
  };
  Callee callee = choose_overload(query, overloads);
  frame_ = caller;
  return callee;
}

// Starts the function's frame in the innermost scope, with its template's parameters.
Instance Lowering::instantiate(const Expr& call, const Function& function, std::span<const Expr> template_arguments,
                               const TypeList& arguments) {
  if (template_arguments.size() > function.template_parameters.size()) {
    source_.fail_at(call.at, "'{}' takes {} template arguments", call.text, function.template_parameters.size());
  }
  const auto read = [&](const Expr& expr) {
    return expr.kind == Expr::Kind::Type ? Value{resolve(expr.type)} : evaluate(expr);
  };
  std::vector<Value> given;  // a type has no cells
  given.reserve(template_arguments.size());
  for (const Expr& argument : template_arguments) given.push_back(read(argument));
  frame_ = {.first_scope = scopes_.size() - 1, .return_depth = 0};

  std::vector<std::string> shown;
  for (const Declaration& parameter : function.template_parameters) {
    const bool is_type = parameter.type.name == "typename";
    Value value = shown.size() < given.size() ? given[shown.size()] : Value{};
    for (std::size_t i = 0; value.type == nullptr && i < std::min(arguments.size(), function.parameters.size()); ++i) {
      const Declaration& deduced = function.parameters[i];
      if (deduced.type.name != parameter.name) continue;
      value.type = arguments[i];
      for (std::size_t k = 0; k < deduced.type.pointers + deduced.extents.size() && value.type != nullptr; ++k) {
        value.type = value.type->element;
      }
    }
    if (value.type == nullptr && !parameter.value.empty()) value = read(parameter.value);
    if (value.type == nullptr || (is_type ? !value.cells.empty() : value.cells.empty() || !known_real(value))) {
      source_.fail_at(call.at, "'{}' needs a {} for its template parameter {}; give it in <...>", call.text,
                      is_type ? "type" : "constant", parameter.name);
    }
    if (is_type) {
      bind(parameter.name, parameter.at, {.type = value.type});
    } else {
      const Value converted = convert(value, resolve(parameter.type), call.at);
      bind(parameter.name, parameter.at, {variable_holding(&parameter, parameter.name, converted, parameter.at)});
    }
    shown.push_back(is_type ? value.type->name : fmt::format("{}", known_real(value).value_or(0)));
  }
  Instance instance{shown.empty() ? "" : "<" + join(shown, ", ") + ">"};
  for (const Declaration& parameter : function.parameters) {
    const std::size_t i = instance.parameters.size();
    const Type* type = parameter.type.name == "auto" && i < arguments.size() ? arguments[i] : declared_type(parameter);
    const bool decays = type->is_array() && !parameter.type.is_reference;
    instance.parameters.push_back(decays ? types_.pointer_to(type->element, parameter.type.is_volatile) : type);
  }
  return instance;
}

// Starts the function's frame in the innermost scope, and gives its parameters their values.
void Lowering::enter(const Expr& call, const Callee& callee, const std::vector<Argument>& arguments) {
  const Function& function = *callee.definition;
  TypeList given;
  for (const Argument& argument : arguments) given.push_back(argument.value.type);
  const Instance instance = instantiate(
      call, function,
      std::span(call.template_arguments).first(function.is_specialisation ? 0 : call.template_arguments.size()), given);
  frame_.instance = function.is_specialisation ? callee.template_arguments : instance.template_arguments;
  std::uint32_t pointers = 0;
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Declaration& parameter = function.parameters[i];
    const Type* type = instance.parameters[i];
    const Argument argument = i < arguments.size()
                                  ? arguments[i]
                                  : Argument{evaluate(callee.first_declaration->parameters[i].value), {}, call.at};
    if (argument.place && parameter.type.is_reference && argument.place->type == type) {
      bind(parameter.name, parameter.at, {*argument.place});
      continue;
    }
    Value value = convert(argument.place ? load(*argument.place) : argument.value, type, argument.at);
    // A compiler knows nothing of a kernel's arguments but their types.
    for (Cell& cell : std::span(value.cells).first(function.is_kernel ? value.cells.size() : 0)) {
      const bool is_restrict = parameter.type.is_restrict || parameter.type.address_space == Storage::Constant;
      if (cell.target == nullptr) cell.value = builder_.from_launch(cell.value);
      if (cell.target != nullptr) cell.provenance = {++pointers, is_restrict, is_restrict && parameter.type.is_const};
    }
    bind(parameter.name, parameter.at, {variable_holding(&parameter, parameter.name, value, parameter.at)});
  }
}

Value Lowering::inline_body(const Function& function) {
  const Declaration& result = function.result;
  if (result.type.is_reference) source_.unsupported(result.at, "a function that returns a reference");
  const Type* type = frame_.result_type = resolve(result.type);
  const std::vector<Stmt>& body = parser_.body_of(function).children;
  const bool ends_in_return = !body.empty() && body.back().kind == Stmt::Kind::Return;
  const auto last = body.end() - (ends_in_return ? 1 : 0);
  const auto result_variable = [&] {
    Place variable = new_variable(&function, result.name, type, result.at, builder_.here());
    // So that an error about a result that was never set can name the function.
    variable.expr = &made_expressions_.emplace_back(
        Expr{.begin = result.at, .end = static_cast<Position>(result.at + result.name.size()), .at = result.at});
    return variable;
  };
  if (std::none_of(body.begin(), last, [](const Stmt& child) { return child.returns; })) {
    std::for_each(body.begin(), last, [&](const Stmt& child) { statement(child); });
    if (ends_in_return && !last->value.empty()) {
      return result.type.name == "auto" ? evaluate(last->value) : initial_value(type, last->value);
    }
    return type->size == 0 ? Value{type} : load(result_variable());
  }
  if (result.type.name == "auto") source_.fail_at(result.at, "name the type that '{}' returns", result.name);
  const Place returned = result_variable();
  frame_.result = returned;
  const bool is_in_routine = builder_.depth() > 0;
  if (is_in_routine) builder_.open({.code = Code::Scope, .at = result.at});
  frame_.return_depth = builder_.depth();
  statement(parser_.body_of(function));
  if (is_in_routine) builder_.close();
  return load(returned);
}

}  // namespace warpline::pattern
