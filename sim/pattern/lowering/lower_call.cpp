#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

Value Lowering::call(const Expr& call) {
  const std::vector<const Function*> overloads = parser_.functions(call.text);
  if (overloads.empty()) return intrinsic(call);
  if (call_depth_ == kMaxCallDepth) {
    source_.unsupported(call.at, fmt::format("calls that go more than {} deep, as recursion does", kMaxCallDepth));
  }
  const NestingGuard guard(call_depth_, kMaxCallDepth, source_, call.at);
  const std::vector<Argument> arguments = arguments_of(call, overloads);
  const Function& function = overload(call, overloads, arguments);
  if (function.is_kernel)
    source_.fail_at(call.at, "'{}' is a kernel; launch it with <<<...>>>, outside any kernel", call.text);
  const Frame caller = frame_;
  const Names names(*this);
  enter(call, function, arguments);
  Value result = inline_body(function);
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

// Of those that take so many arguments, the one whose parameters name their types most often.
const Function& Lowering::overload(const Expr& call, std::span<const Function* const> overloads,
                                   const std::vector<Argument>& arguments) {
  const Function* best = nullptr;
  int best_score = -1;
  spend(call.at, overloads.size());
  for (const Function* function : overloads) {
    const std::vector<Declaration>& parameters = function->parameters;
    const std::size_t count = arguments.size();
    if (count > parameters.size() || (count < parameters.size() && parameters[count].value.empty())) continue;
    int score = 0;
    for (std::size_t i = 0; i < count; ++i) {
      score += arguments[i].value.type->name == parameters[i].type.name + std::string(parameters[i].type.pointers, '*');
    }
    if (score > best_score) std::tie(best, best_score) = std::pair(function, score);
  }
  if (best == nullptr) {
    source_.fail_at(call.at, "'{}' takes {} arguments, not {}", call.text, overloads[0]->parameters.size(),
                    arguments.size());
  }
  return *best;
}

// Returns the arguments as a kernel's name shows them: "<float, 256>".
std::string Lowering::bind_template(const Expr& call, const Function& function,
                                    const std::vector<Argument>& arguments) {
  if (call.template_arguments.size() > function.template_parameters.size()) {
    source_.fail_at(call.at, "'{}' takes {} template arguments", call.text, function.template_parameters.size());
  }
  const auto read = [&](const Expr& expr) {
    return expr.kind == Expr::Kind::Type ? Value{resolve(expr.type)} : evaluate(expr);
  };
  std::vector<Value> given;  // a type has no cells
  given.reserve(call.template_arguments.size());
  for (const Expr& argument : call.template_arguments) given.push_back(read(argument));
  frame_ = {.first_scope = scopes_.size() - 1, .return_depth = 0};

  std::vector<std::string> shown;
  for (const Declaration& parameter : function.template_parameters) {
    const bool is_type = parameter.type.name == "typename";
    Value value = shown.size() < given.size() ? given[shown.size()] : Value{};
    for (std::size_t i = 0; value.type == nullptr && i < arguments.size(); ++i) {
      const Declaration& deduced = function.parameters[i];
      if (deduced.type.name != parameter.name) continue;
      value.type = arguments[i].value.type;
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
  return shown.empty() ? "" : "<" + join(shown, ", ") + ">";
}

// Starts the function's frame in the innermost scope, and gives its parameters their values.
std::string Lowering::enter(const Expr& call, const Function& function, const std::vector<Argument>& arguments) {
  std::string template_arguments = bind_template(call, function, arguments);
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Declaration& parameter = function.parameters[i];
    const Type* type =
        parameter.type.name == "auto" && i < arguments.size() ? arguments[i].value.type : declared_type(parameter);
    const Argument argument = i < arguments.size() ? arguments[i] : Argument{evaluate(parameter.value), {}, call.at};
    if (argument.place && parameter.type.is_reference && argument.place->type == type) {
      bind(parameter.name, parameter.at, {*argument.place});
      continue;
    }
    if (type->is_array()) type = types_.pointer_to(type->element, parameter.type.is_volatile);
    Value value = convert(argument.place ? load(*argument.place) : argument.value, type, argument.at);
    // The compiler sends such loads through the read-only path.
    if (function.is_kernel && type->is_pointer() && parameter.type.is_const && parameter.type.is_restrict) {
      value.cells[0].read_only = true;
    }
    bind(parameter.name, parameter.at, {variable_holding(&parameter, parameter.name, value, parameter.at)});
  }
  return template_arguments;
}

Value Lowering::inline_body(const Function& function) {
  const Declaration& result = function.result;
  if (result.type.is_reference) source_.unsupported(result.at, "a function that returns a reference");
  const Type* type = frame_.result_type = resolve(result.type);
  const std::vector<Stmt>& body = function.body.children;
  const bool ends_in_return = !body.empty() && body.back().kind == Stmt::Kind::Return;
  const auto last = body.end() - (ends_in_return ? 1 : 0);
  if (std::none_of(body.begin(), last, [](const Stmt& child) { return child.returns; })) {
    std::for_each(body.begin(), last, [&](const Stmt& child) { statement(child); });
    if (!ends_in_return || last->value.empty()) return zero(type, result.at);
    return result.type.name == "auto" ? evaluate(last->value) : initial_value(type, last->value);
  }
  if (result.type.name == "auto") source_.fail_at(result.at, "name the type that '{}' returns", result.name);
  const Place returned = new_variable(&function, result.name, type, result.at, builder_.here());
  frame_.result = returned;
  const bool is_in_routine = builder_.depth() > 0;
  if (is_in_routine) builder_.open({.code = Code::Scope, .at = result.at});
  frame_.return_depth = builder_.depth();
  statement(function.body);
  if (is_in_routine) builder_.close();
  return load(returned);
}

}  // namespace warpline::pattern
