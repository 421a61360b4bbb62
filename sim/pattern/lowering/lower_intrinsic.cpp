#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "sim/base/text.h"
#include "sim/pattern/lowering/integer_functions.h"
#include "sim/pattern/lowering/lowering.h"

namespace warpline::pattern {
namespace {

struct CacheIntrinsic {
  Kind kind;
  CacheLevel level;
  Priority priority = Priority::Normal;
};

const std::map<std::string, CacheIntrinsic> kCacheIntrinsics = {
    {"__ldca", {Kind::Load, CacheLevel::AllLevels}},
    {"__ldcg", {Kind::Load, CacheLevel::L2Only}},
    {"__ldcs", {Kind::Load, CacheLevel::Default, Priority::EvictFirst}},
    {"__ldlu", {Kind::Load, CacheLevel::Default, Priority::EvictFirst}},
    {"__ldcv", {Kind::Load, CacheLevel::Volatile}},
    {"__ldg", {Kind::Load, CacheLevel::ReadOnly}},
    {"__stwb", {Kind::Store, CacheLevel::Default}},
    {"__stcg", {Kind::Store, CacheLevel::L2Only}},
    {"__stcs", {Kind::Store, CacheLevel::Default, Priority::EvictFirst}},
    {"__stwt", {Kind::Store, CacheLevel::WriteThrough}},
    {"prefetch_l1", {Kind::Prefetch, CacheLevel::Default}},
    {"prefetch_l2", {Kind::Prefetch, CacheLevel::L2Only}},
};

const NameSet kAtomics = {"atomicAdd", "atomicSub", "atomicExch", "atomicMin", "atomicMax", "atomicInc",
                          "atomicDec", "atomicCAS", "atomicAnd",  "atomicOr",  "atomicXor"};

const NameSet kOverloadedFunctions = {"min", "max", "abs"};

bool is_atomic_function(const std::string& name) { return kAtomics.contains(name.substr(0, name.find('_'))); }

// Functions of data. Their cost is a rough count of instructions.
struct DataFunctions {
  unsigned cost;
  std::string_view result;  // empty for the type of the first argument that is data
  std::string_view names;
};

constexpr std::array<DataFunctions, 16> kDataFunctions = {{
    {1, "",
     "fabs fmin fmax fma floor ceil round rint trunc copysign saturate fadd_rn fsub_rn fmul_rn fmaf_rn hadd hsub "
     "hmul hfma hmax hmin hneg hadd2 hsub2 hmul2 hfma2"},
    {2, "", "rsqrt exp2 fdivide frcp_rn hdiv"},
    {8, "", "sqrt exp exp10 expm1 fsqrt_rn fdiv_rn hexp hsqrt"},
    {20, "", "log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan atan2 erf erfc cbrt hypot fmod normcdf"},
    {60, "", "pow"},
    {1, "",
     "shfl shfl_up shfl_down shfl_xor shfl_sync shfl_up_sync shfl_down_sync shfl_xor_sync reduce_add_sync "
     "reduce_min_sync reduce_max_sync"},
    {1, "unsigned int", "ballot ballot_sync activemask match_any_sync float_as_uint float2uint_rn float2uint_rz"},
    {1, "int",
     "any all any_sync all_sync isnan isinf isfinite signbit float_as_int float2int_rn float2int_rz "
     "float2int_rd float2int_ru"},
    {1, "long", "double_as_longlong clock clock64"},
    {1, "float", "half2float bfloat162float int_as_float uint_as_float int2float_rn low2float high2float"},
    {1, "double", "longlong_as_double"},
    {1, "half", "float2half float2half_rn low2half high2half"},
    {1, "__nv_bfloat16", "float2bfloat16 float2bfloat16_rn"},
    {1, "__nv_bfloat162", "floats2bfloat162_rn float22bfloat162_rn"},
    {1, "half2", "float22half2_rn floats2half2_rn float2half2_rn halves2half2 half2half2"},
    {1, "float2", "half22float2 bfloat1622float2"},
}};

// Finds sqrt as sqrtf, and shfl as __shfl.
std::pair<const DataFunctions*, std::string_view> find_data_function(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  for (const DataFunctions& group : kDataFunctions) {
    for (const std::string_view known : split(group.names, ' ')) {
      if (name == known || (name.ends_with('f') && name.substr(0, name.size() - 1) == known)) return {&group, known};
    }
  }
  return {};
}

// Sizes are often worked out with these.
std::optional<double> fold_function(std::string_view name, double a, double b) {
  if (name == "ceil") return std::ceil(a);
  if (name == "floor") return std::floor(a);
  if (name == "round") return std::round(a);
  if (name == "sqrt") return std::sqrt(a);
  if (name == "log2") return std::log2(a);
  if (name == "log") return std::log(a);
  if (name == "exp") return std::exp(a);
  if (name == "fabs") return std::fabs(a);
  if (name == "trunc") return std::trunc(a);
  if (name == "exp2") return std::exp2(a);
  if (name == "fmin") return std::fmin(a, b);
  if (name == "fmax") return std::fmax(a, b);
  if (name == "pow") return std::pow(a, b);
  return std::nullopt;
}

Value as_vote(Builder& builder, Value value, Position at) {
  for (Cell& cell : value.cells) {
    cell.value = builder.emit({.code = Code::Mix, .a = cell.value, .detail = kSameInAllLanes, .at = at},
                              builder.type_of(cell.value));
  }
  return value;
}

}  // namespace

bool is_arithmetic_function(const std::string& name) {
  return kOverloadedFunctions.contains(name) || find_integer_function(name) != nullptr ||
         find_data_function(name).first != nullptr;
}

bool is_cuda_function(const std::string& name) {
  // The names of data functions are matched loosely, and hash is ours.
  const bool is_math = !name.starts_with("__") && find_data_function(name).first != nullptr;
  if (is_math) return find_data_function(name).first <= &kDataFunctions[4] && !name.starts_with('h');
  return (is_arithmetic_function(name) && name != "hash") || is_atomic_function(name) ||
         kCacheIntrinsics.contains(name) || name.starts_with("make_") || name.starts_with("__sync");
}

std::optional<Value> Lowering::library_constant(const std::string& name) {
  using Int = std::numeric_limits<std::int32_t>;
  using Float = std::numeric_limits<float>;
  if (name == "INT_MAX" || name == "INT_MIN") return integer(name == "INT_MAX" ? Int::max() : Int::min());
  if (name == "UINT_MAX") return integer(-1, Scalar::Unsigned);
  if (name == "M_PI") return real(types_.of(Scalar::Double), std::numbers::pi);
  if (name == "DBL_MAX") return real(types_.of(Scalar::Double), std::numeric_limits<double>::max());
  static const std::map<std::string, float> kFloats = {{"FLT_MAX", Float::max()},
                                                       {"FLT_MIN", Float::min()},
                                                       {"FLT_EPSILON", Float::epsilon()},
                                                       {"INFINITY", Float::infinity()}};
  const auto found = kFloats.find(name);
  return found == kFloats.end() ? std::nullopt : std::optional(real(types_.of(Scalar::Float), found->second));
}

void Lowering::expect_arguments(const Expr& call, std::size_t count) const {
  if (call.operands.size() == count) return;
  source_.fail_at(call.at, "'{}' takes {} argument{}, not {}", call.text, count, count == 1 ? "" : "s",
                  call.operands.size());
}

std::optional<Value> Lowering::memory_intrinsic(const Expr& call, std::span<const Value> arguments) {
  const auto cached = kCacheIntrinsics.find(call.text);
  const bool is_atomic = is_atomic_function(call.text);
  if (cached == kCacheIntrinsics.end() && !is_atomic) return std::nullopt;
  const AccessStyle style = is_atomic ? AccessStyle{Kind::Atomic}
                                      : AccessStyle{cached->second.kind, cached->second.level, cached->second.priority};
  expect_arguments(call, call.text.starts_with("atomicCAS") ? 3 : is_atomic || style.kind == Kind::Store ? 2 : 1);
  if (!arguments[0].type->is_pointer())
    source_.fail_at(call.operands[0].begin, "'{}' takes an address, as in &a[i]", call.text);
  const Place target = pointee(arguments[0], call);
  const Space space = target.address.target->space;
  if (space != Space::Global && !(is_atomic && space == Space::Shared)) {
    source_.fail_at(call.at, "'{}' needs an address in global{} memory; use a plain access", call.text,
                    is_atomic ? " or shared" : "");
  }
  if (target.type->is_array() ||
      (is_atomic && (target.type->size != target.type->alignment || target.type->size > 16))) {
    source_.fail_at(call.at, "'{}' cannot take a whole {}; give the address of one element", call.text,
                    target.type->name);
  }
  if (style.kind == Kind::Load) return load(target, style);
  if (style.kind == Kind::Store) store(target, convert(arguments[1], target.type, call.at), style);
  if (style.kind == Kind::Prefetch)
    access(target, style, 0, std::min<Bytes>(target.type->alignment, 16), 0, std::nullopt);
  if (!is_atomic) return Value{types_.find("void")};

  const Value given = arguments.size() == 3 ? opaque(target.type, arguments.subspan(1), 0, call.at)
                                            : convert(arguments[1], target.type, call.at);
  const std::vector<Leaf> leaves = leaves_of(target.type);
  const Operand bits = access(target, style, 0, target.type->size, pack(leaves, given.cells, 0, call.at), Scalar::Bits);
  Value result{target.type};
  unpack(bits, leaves, 0, result, call.at);
  return result;
}

std::optional<Value> Lowering::synchronisation(const Expr& call, std::span<const Value> arguments) {
  const std::string& name = call.text;
  const bool syncs_block = name == "sync" && arguments.size() == 1 && arguments[0].type->name == "thread_block";
  const auto emit_sync = [&](Kind kind) {
    builder_.emit({.code = Code::Sync, .detail = site(call, {.kind = kind}, {.function = name}), .at = call.at});
  };
  if (name == "this_thread_block") return Value{types_.find("thread_block")};
  if (syncs_block || name.starts_with("__syncthreads")) {
    emit_sync(Kind::Barrier);
    if (!syncs_block && !arguments.empty())
      return as_vote(builder_, opaque(types_.of(Scalar::Int), arguments, 0, call.at), call.at);
  } else if (name.starts_with("__threadfence")) {
    emit_sync(Kind::Fence);
    if (name != "__threadfence_block") emit_sync(Kind::InvalidateL1);
  } else if (name != "__syncwarp" && name != "printf" && name != "assert") {
    return std::nullopt;
  } else if (kernel_ != nullptr && kernel_->is_pasted) {
    if (name == "__syncwarp") builder_.emit({.code = Code::Order, .at = call.at});
    for (const Value& argument : arguments) {
      for (const Cell& cell : argument.cells) builder_.emit({.code = Code::Use, .a = cell.value, .at = call.at});
    }
  } else if (kernel_ != nullptr && module_.keeps_written && name == "__syncwarp") {
    builder_.emit({.code = Code::Order, .at = call.at});
  }
  return Value{types_.find("void")};
}

std::optional<Value> Lowering::integer_intrinsic(const Expr& call, std::span<const Value> arguments) {
  if (kOverloadedFunctions.contains(call.text)) {
    expect_arguments(call, call.text == "abs" ? 1 : 2);
    const Value& x = arguments[0];
    if (call.text == "abs" && x.type->is_integer() && !is_signed(x.type->scalar)) {
      source_.fail_at(call.at, "abs cannot take an unsigned value, which is never negative; cast it to int first");
    }
    const Value y = call.text == "abs" ? binary(*find_binary_operator("-"), integer(0), x, call.at) : arguments[1];
    return binary({call.text, 0, call.text == "min" ? Operator::Min : Operator::Max}, x, y, call.at);
  }
  const IntegerFunction* function = find_integer_function(call.text);
  if (function == nullptr || (call.text == "__hadd" && !arguments.empty() && !arguments[0].type->is_integer()))
    return std::nullopt;
  expect_arguments(call, function->arguments);
  const Type* parameter = types_.find(std::string(function->parameter));
  const Type* result = types_.find(std::string(function->result));
  std::vector<Operand> operands;
  operands.reserve(arguments.size());
  for (const Value& argument : arguments) operands.push_back(convert(argument, parameter, call.at).operand());
  return number(result, function->build(builder_, parameter->scalar, operands, result->scalar));
}

std::optional<Value> Lowering::data_intrinsic(const Expr& call, std::span<const Value> arguments) {
  const auto [group, name] = find_data_function(call.text);
  if (group == nullptr) return std::nullopt;
  const bool crosses_lanes = name.starts_with("shfl") || name.starts_with("reduce");
  if (name.ends_with("_sync") && !arguments.empty()) arguments = arguments.subspan(1);  // the mask
  const bool is_vote = name.starts_with("reduce") || name.starts_with("ballot") || name.starts_with("any") ||
                       name.starts_with("all") || name == "activemask";
  const bool gives_64_lanes = source_.dialect() == Dialect::Hip && (name.starts_with("ballot") || name == "activemask");
  if (const Type* result = types_.find(std::string(gives_64_lanes ? "unsigned long long" : group->result))) {
    if (name.starts_with("float2") && result->size == 2 && arguments.size() == 1)
      return convert(arguments[0], result, call.at);
    const Value value = opaque(result, arguments, group->cost, call.at, 0, name);
    return is_vote ? as_vote(builder_, value, call.at) : value;
  }
  if (arguments.empty() || arguments[0].type->is_pointer() || arguments[0].type->size == 0) {
    source_.fail_at(call.at, "'{}' needs a value to work on", call.text);
  }
  const Type* type = types_.promoted(arguments[0].type);
  const bool is_single = !call.text.ends_with(name);  // as sqrtf
  if (!crosses_lanes && type->is_number() && (is_single || type->is_integer()))
    type = types_.of(is_single ? Scalar::Float : Scalar::Double);
  const auto known_as_parameter = [&](const Value& argument) {
    return known_real(is_single && known_real(argument) ? convert(argument, type, call.at) : argument);
  };
  const std::optional<double> a = known_as_parameter(arguments.front());
  const std::optional<double> b = known_as_parameter(arguments.back());
  if (const auto folded = a && b ? fold_function(name, *a, *b) : std::nullopt) return real(type, *folded);
  const bool is_fast = call.text.starts_with("__");
  const Value value = opaque(type, arguments, is_fast ? std::min(group->cost, 2U) : group->cost, call.at,
                             crosses_lanes ? kCrossesLanes : 0, name);
  return is_vote ? as_vote(builder_, value, call.at) : value;
}

// `evaluated` has the arguments if the file's own overloads were tried first.
Value Lowering::intrinsic(const Expr& call, const std::vector<Argument>& evaluated) {
  const bool asserts = kernel_ != nullptr && kernel_->is_pasted && preprocessed_.has_assertions;
  if (call.text == "assert" &&
      (!asserts || std::ranges::all_of(call.operands, [&](const Expr& tested) { return is_plain(tested); })))
    return {types_.find("void")};
  if (tensor_copy(call)) return {types_.find("void")};
  std::vector<Value> arguments;
  arguments.reserve(call.operands.size());
  for (const Argument& argument : evaluated.empty() ? arguments_of(call, {}) : evaluated) {
    arguments.push_back(argument.place ? load(*argument.place) : argument.value);
  }
  if (const Type* vector = call.text.starts_with("make_") ? types_.find(call.text.substr(5)) : nullptr) {
    if (arguments.size() == 1) return convert(arguments[0], vector, call.at);
    expect_arguments(call, vector->members.size());
    Value value{vector};
    for (const Value& argument : arguments) value.cells.push_back(convert(argument, vector->element, call.at).cells[0]);
    return value;
  }
  for (const auto family : {&Lowering::opencl_intrinsic, &Lowering::memory_intrinsic, &Lowering::synchronisation,
                            &Lowering::integer_intrinsic, &Lowering::data_intrinsic}) {
    if (std::optional<Value> result = (this->*family)(call, arguments)) return std::move(*result);
  }
  if (source_.dialect() == Dialect::OpenCl) refuse_opencl_function(call);
  std::vector<std::string> known(kAtomics.begin(), kAtomics.end());
  known.insert(known.end(),
               {"__syncthreads", "tensor_load", "tensor_store", "tensor_add", "tensor_prefetch", "tensor_wait"});
  for (const auto& entry : kCacheIntrinsics) known.push_back(entry.first);
  known.insert(known.end(), kOverloadedFunctions.begin(), kOverloadedFunctions.end());
  for (const IntegerFunction& function : integer_functions()) known.emplace_back(function.name);
  const std::string shown = shorten(call.text, 64);
  source_.fail_at(call.at,
                  "unknown function '{}'{}; paste its definition, or for one of CUDA's own write a small one that "
                  "makes the same accesses, or add --compile to send it through nvcc",
                  shown, suggestion(shown, known));
}

}  // namespace warpline::pattern
