// OpenCL's built-in functions. Those that CUDA has under the same name are left to lower_intrinsic.cpp.
#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/words.h"
#include "sim/pattern/lowering/lowering.h"

namespace warpline::pattern {
namespace {

const std::map<std::string, std::string, std::less<>> kOpenClAtomics = {
    {"add", "atomicAdd"},   {"inc", "atomicAdd"},     {"sub", "atomicSub"}, {"dec", "atomicSub"},
    {"xchg", "atomicExch"}, {"cmpxchg", "atomicCAS"}, {"min", "atomicMin"}, {"max", "atomicMax"},
    {"and", "atomicAnd"},   {"or", "atomicOr"},       {"xor", "atomicXor"}};

// Functions of data, with a rough count of instructions for each component of the result.
struct OpenClMath {
  enum class Result : std::uint8_t { AsWidest, Component, Truth };

  std::size_t arguments;
  unsigned cost;
  Result result;
  std::string_view names;
};

constexpr std::array<OpenClMath, 13> kOpenClMath = {{
    {1, 1, OpenClMath::Result::AsWidest, "sign degrees radians"},
    {2, 1, OpenClMath::Result::AsWidest, "step fdim maxmag minmag ldexp abs_diff add_sat sub_sat hadd rhadd"},
    {3, 1, OpenClMath::Result::AsWidest, "mad"},
    {1, 2, OpenClMath::Result::AsWidest, "native_recip half_recip"},
    {2, 2, OpenClMath::Result::AsWidest, "native_divide half_divide native_powr half_powr cross"},
    {3, 2, OpenClMath::Result::AsWidest, "mix"},
    {1, 4, OpenClMath::Result::AsWidest, "normalize fast_normalize"},
    {3, 8, OpenClMath::Result::AsWidest, "smoothstep"},
    {1, 20, OpenClMath::Result::AsWidest, "sinpi cospi tanpi asinh acosh atanh lgamma tgamma"},
    {2, 60, OpenClMath::Result::AsWidest, "powr pown rootn"},
    {2, 1, OpenClMath::Result::Component, "dot distance fast_distance"},
    {1, 1, OpenClMath::Result::Component, "length fast_length"},
    {1, 1, OpenClMath::Result::Truth, "any all"},
}};

bool is_work_item_function(std::string_view name) {
  return is_among(
      "get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups get_global_offset "
      "get_work_dim",
      name);
}

// Of a function that may work out an index; 0 for any other.
std::size_t arithmetic_arguments(std::string_view name) {
  if (is_among("abs popcount clz", name)) return 1;
  if (is_among("mul24 mul_hi rotate", name)) return 2;
  return is_among("mad24 clamp select bitselect", name) ? 3 : 0;
}

const OpenClMath* find_opencl_math(std::string_view name) {
  const auto found =
      std::ranges::find_if(kOpenClMath, [&](const OpenClMath& one) { return is_among(one.names, name); });
  return found == kOpenClMath.end() ? nullptr : &*found;
}

// A fast form of a function that CUDA has too, such as native_sqrt.
bool is_fast_math(std::string_view name) { return name.starts_with("native_") || name.starts_with("half_"); }

// A vector if any argument is one, and else the type that arithmetic on them all would have.
const Type* widest_type(const TypeTable& types, std::span<const Value> arguments) {
  const Type* type = arguments.front().type;
  for (const Value& argument : arguments) type = argument.type == type ? type : types.common(type, argument.type);
  return type;
}

const Type* component_type(const Type* type) { return type->form == Type::Form::Vector ? type->element : type; }

}  // namespace

bool is_opencl_arithmetic_function(const std::string& name) {
  return is_work_item_function(name) || arithmetic_arguments(name) != 0 || find_opencl_math(name) != nullptr ||
         is_fast_math(name) || name.starts_with("convert_") || name.starts_with("as_");
}

// The copy keeps the place of the call, so a site still shows the user's text.
const Expr& Lowering::renamed(const Expr& call, std::string name, std::size_t arguments) {
  Expr& copy = made_expressions_.emplace_back(
      Expr{.kind = call.kind, .begin = call.begin, .end = call.end, .at = call.at, .text = std::move(name)});
  copy.serial = call.serial;
  copy.time = call.time;
  copy.operands.resize(arguments, Expr{.begin = call.at, .end = call.at, .at = call.at});
  return copy;
}

std::optional<Value> Lowering::work_item_function(const Expr& call, std::span<const Value> arguments) {
  const std::string& name = call.text;
  if (!is_work_item_function(name)) return std::nullopt;
  if (kernel_ == nullptr || builder_.mode.ghost) source_.fail_at(call.at, "{} has a value only inside a kernel", name);
  expect_arguments(call, name == "get_work_dim" ? 0 : 1);
  if (name == "get_work_dim") return integer(static_cast<std::int64_t>(work_dimensions_), Scalar::Unsigned);
  const auto axis = arguments[0].type->is_integer() ? builder_.known(arguments[0].operand()) : std::nullopt;
  if (!axis || *axis < 0 || *axis > 2)
    source_.fail_at(call.operands[0].begin, "give '{}' its dimension as a constant 0, 1 or 2", name);
  const auto along = [&](const char* variable) {
    return number(types_.of(Scalar::Unsigned), builtin_variable({.at = call.at, .text = variable}).cells[*axis].value);
  };
  const auto times = [&](const char* left, const char* right) {
    const Value first = along(left);
    return arithmetic(Operator::Multiply, first, along(right), call.at);
  };
  Value value = integer(0, Scalar::Unsigned);
  if (name == "get_local_id") value = along("threadIdx");
  if (name == "get_group_id") value = along("blockIdx");
  if (name == "get_local_size") value = along("blockDim");
  if (name == "get_num_groups") value = along("gridDim");
  if (name == "get_global_size") value = times("gridDim", "blockDim");
  if (name == "get_global_id") {
    const Value first = times("blockIdx", "blockDim");
    value = arithmetic(Operator::Add, first, along("threadIdx"), call.at);
  }
  return convert(value, types_.of(Scalar::UnsignedLong), call.at);
}

std::optional<Value> Lowering::opencl_synchronisation(const Expr& call, std::span<const Value> arguments) {
  const std::string& name = call.text;
  const bool is_barrier = name == "barrier" || name == "work_group_barrier";
  if (is_barrier || is_among("mem_fence read_mem_fence write_mem_fence", name)) {
    expect_arguments(call, 1);
    return synchronisation(renamed(call, is_barrier ? "__syncthreads" : "__threadfence_block", 0), {});
  }
  if (!name.starts_with("atomic_") && !name.starts_with("atom_")) return std::nullopt;
  const std::string operation = name.substr(name.find('_') + 1);
  const auto atomic = kOpenClAtomics.find(operation);
  if (atomic == kOpenClAtomics.end()) return std::nullopt;
  const bool counts = operation == "inc" || operation == "dec";
  expect_arguments(call, counts ? 1 : operation == "cmpxchg" ? 3 : 2);
  const Object* target = arguments[0].type->is_pointer() ? arguments[0].cells[0].target : nullptr;
  if (target == nullptr || (target->space != Space::Global && target->space != Space::Shared))
    source_.fail_at(call.operands[0].begin, "'{}' takes an address in global or local memory, as in &a[i]", name);
  std::vector<Value> given(arguments.begin(), arguments.end());
  if (counts) given.push_back(integer(1));
  return memory_intrinsic(renamed(call, atomic->second, given.size()), given);
}

// vloadN and vstoreN promise only an element's alignment, so they are N accesses unless the compiler can join them.
std::optional<Value> Lowering::vector_transfer(const Expr& call, std::span<const Value> arguments) {
  const bool stores = call.text.starts_with("vstore");
  if (!stores && !call.text.starts_with("vload")) return std::nullopt;
  std::string_view size = std::string_view(call.text).substr(stores ? 6 : 5);
  const bool holds_halves = size.starts_with("_half");
  if (holds_halves) size.remove_prefix(5);
  if (!is_among("2 3 4 8 16", size) && !(holds_halves && size.empty())) return std::nullopt;
  const auto count = static_cast<std::int64_t>(parse_number(size).value_or(1));
  expect_arguments(call, stores ? 3 : 2);
  Place first = pointee(arguments.back(), call);
  const Type* element = holds_halves ? types_.of(Scalar::Float) : first.type;
  const Type* type = count == 1 ? element : types_.vector_of(element, count);
  if (type == nullptr || !first.type->is_number())
    source_.fail_at(call.operands.back().begin, "'{}' takes a pointer to single numbers; cast this one", call.text);
  const auto step = static_cast<std::int64_t>(first.type->size);
  first.address = advanced(first.address, arguments[stores ? 1 : 0], count * step, call.at);
  Value value = stores ? convert(arguments[0], type, call.at) : Value{type};
  for (std::int64_t i = 0; i < count; ++i) {
    Place one = first;
    one.address = advanced(first.address, integer(i), step, call.at);
    if (stores) store(one, convert({element, {value.cells[i]}}, one.type, call.at));
    if (!stores) value.cells.push_back(convert(load(one), element, call.at).cells[0]);
  }
  if (kernel_ != nullptr && count > 1) {
    kernel_->note(
        "vloadN and vstoreN promise no alignment, so by nvcc's rules each element is an access of its own. A Radeon "
        "may make one wide access; to simulate that, use a pointer to the vector type.");
  }
  return stores ? Value{types_.find("void")} : value;
}

// convert_int4_sat_rte(v) and as_uint(x).
std::optional<Value> Lowering::opencl_conversion(const Expr& call, std::span<const Value> arguments) {
  const std::vector<std::string_view> words = split(call.text, '_');
  const bool converts = words[0] == "convert";
  const Type* type = (converts || words[0] == "as") && words.size() > 1 ? types_.find(std::string(words[1])) : nullptr;
  if (type == nullptr || !component_type(type)->is_number()) return std::nullopt;
  expect_arguments(call, 1);
  const Type* from = arguments[0].type;
  if (!component_type(from)->is_number() ||
      (converts ? from->members.size() != type->members.size() : from->size != type->size)) {
    source_.fail_at(call.at, "'{}' cannot take a {}; give it a value with as many {}", call.text, from->name,
                    converts ? "components" : "bytes");
  }
  const bool keeps_components = from->members.size() == type->members.size();
  const bool keeps_integers =
      keeps_components && component_type(from)->is_integer() && component_type(type)->is_integer();
  if (words.size() == 2 && (converts || keeps_integers)) return convert(arguments[0], type, call.at);
  return opaque(type, arguments, converts ? 1 : 0, call.at, 0, !converts && keeps_components ? kReinterpretation : "");
}

// Those that may work out an index.
std::optional<Value> Lowering::opencl_arithmetic(const Expr& call, std::span<const Value> arguments) {
  const std::string& name = call.text;
  const std::size_t count = arithmetic_arguments(name);
  if (count == 0) return std::nullopt;
  expect_arguments(call, count);
  const auto apply = [&](Operator op, const Value& a, const Value& b) { return binary({name, 0, op}, a, b, call.at); };
  const Value& x = arguments[0];
  const Type* component = component_type(x.type);
  if (!component->is_number())
    source_.fail_at(call.operands[0].begin, "'{}' takes numbers, not a {}", name, x.type->name);
  if (name == "clamp") return apply(Operator::Min, apply(Operator::Max, x, arguments[1]), arguments[2]);
  if (name == "mul24") return apply(Operator::Multiply, x, arguments[1]);
  if (name == "mad24") return apply(Operator::Add, apply(Operator::Multiply, x, arguments[1]), arguments[2]);
  if (name == "select" && arguments[2].type->is_number())
    return choose(truth(arguments[2], call.at), arguments[1], x, call.at);
  if (name == "abs" && component->is_integer()) {
    if (!component->is_signed) return x;
    const Type* positive = types_.find("u" + x.type->name);
    const Value size = apply(Operator::Max, x, apply(Operator::Subtract, integer(0), x));
    return positive == nullptr ? size : convert(size, positive, call.at);
  }
  if (name == "bitselect" && component->is_integer())
    return apply(Operator::Xor, x, apply(Operator::And, apply(Operator::Xor, x, arguments[1]), arguments[2]));
  if (x.type->is_integer() && x.type->size == 4 && name != "select") {
    const std::vector<Value> turned = {x, x, arguments.back()};
    const std::span<const Value> given = name == "rotate" ? std::span(turned) : arguments;
    const char* const cuda = name == "popcount"  ? "__popc"
                             : name == "clz"     ? "__clz"
                             : name == "rotate"  ? "__funnelshift_l"
                             : x.type->is_signed ? "__mulhi"
                                                 : "__umulhi";
    if (const auto result = integer_intrinsic(renamed(call, cuda, given.size()), given))
      return convert(*result, x.type, call.at);
  }
  return opaque(x.type, arguments, 1, call.at);
}

std::optional<Value> Lowering::opencl_math(const Expr& call, std::span<const Value> arguments) {
  const std::string& name = call.text;
  const OpenClMath* math = find_opencl_math(name);
  if (math == nullptr) {
    if (!is_fast_math(name)) return std::nullopt;
    expect_arguments(call, 1);
    if (!component_type(arguments[0].type)->is_number()) source_.fail_at(call.at, "'{}' takes a number", name);
    return data_intrinsic(renamed(call, "__" + name.substr(name.find('_') + 1) + "f", 1), arguments);
  }
  expect_arguments(call, math->arguments);
  if (!std::ranges::all_of(arguments, [](const Value& one) { return component_type(one.type)->is_number(); }))
    source_.fail_at(call.at, "'{}' takes numbers or vectors; is an [index] missing?", name);
  const Type* type = widest_type(types_, arguments);
  if (math->result == OpenClMath::Result::AsWidest)
    return opaque(type, arguments, math->cost, call.at, 0, name == "mad" ? "fma" : "");
  const auto components = static_cast<unsigned>(std::max<std::size_t>(type->members.size(), 1));
  return opaque(math->result == OpenClMath::Result::Truth ? types_.of(Scalar::Int) : component_type(type), arguments,
                math->cost * components, call.at);
}

std::optional<Value> Lowering::opencl_intrinsic(const Expr& call, std::span<const Value> arguments) {
  if (source_.dialect() != Dialect::OpenCl) return std::nullopt;
  for (const auto family :
       {&Lowering::work_item_function, &Lowering::opencl_synchronisation, &Lowering::vector_transfer,
        &Lowering::opencl_conversion, &Lowering::opencl_arithmetic, &Lowering::opencl_math}) {
    if (std::optional<Value> result = (this->*family)(call, arguments)) return result;
  }
  return std::nullopt;
}

void Lowering::refuse_opencl_function(const Expr& call) const {
  const std::string& name = call.text;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  const std::string shown = shorten(name, 64);
  if (has("_image")) source_.unsupported(call.at, "images");
  if (has("async_work_group") || name == "wait_group_events") source_.unsupported(call.at, "asynchronous copies");
  if (has("sub_group") || has("work_group_"))
    source_.unsupported(call.at, fmt::format("the collective function '{}'", shown));
  if (name.starts_with("atomic_"))
    source_.fail_at(call.at, "a pattern cannot take '{}'; use OpenCL 1.2's atomics, such as atomic_add", shown);
  source_.fail_at(call.at,
                  "unknown function '{}'{}; paste its definition, or for one of OpenCL's own write a small one that "
                  "makes the same accesses",
                  shown,
                  suggestion(shown, {"get_global_id", "get_local_id", "get_group_id", "get_global_size",
                                     "get_local_size", "get_num_groups", "barrier"}));
}

}  // namespace warpline::pattern
