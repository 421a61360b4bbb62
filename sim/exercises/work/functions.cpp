#include "sim/exercises/work/functions.h"

#include <array>

#include "sim/base/words.h"

namespace warpline::exercises {
namespace {

using Shape = DataFunction::Shape;

struct Spellings {
  Shape shape;
  pattern::Operator op;
  std::size_t arguments;  // at least
  std::string_view names;
};

constexpr auto kSpellings = [] {
  using enum pattern::Operator;
  return std::to_array<Spellings>({
      {Shape::Operator, Add, 2, "fadd_rn hadd hadd2"},
      {Shape::Operator, Subtract, 2, "fsub_rn hsub hsub2"},
      {Shape::Operator, Multiply, 2, "fmul_rn hmul hmul2"},
      {Shape::Operator, Divide, 2, "fdivide fdiv_rn hdiv"},
      {Shape::Operator, Min, 2, "fmin hmin"},
      {Shape::Operator, Max, 2, "fmax hmax"},
      {Shape::MultiplyAdd, Add, 3, "fma fmaf_rn hfma hfma2"},
      {Shape::Negation, Add, 1, "hneg"},
      {Shape::Magnitude, Add, 1, "fabs"},
      {Shape::Reciprocal, Add, 1, "frcp_rn"},
      {Shape::ReciprocalRoot, Add, 1, "rsqrt"},
      {Shape::Conversion, Add, 1, "conversion half2float bfloat162float half22float2 float22half2_rn"},
      {Shape::Reinterpretation, Add, 1,
       "reinterpretation float_as_int float_as_uint int_as_float uint_as_float double_as_longlong longlong_as_double"},
      {Shape::Reduction, Add, 1, "reduce_add_sync"},
      {Shape::Reduction, Min, 1, "reduce_min_sync"},
      {Shape::Reduction, Max, 1, "reduce_max_sync"},
      {Shape::Shuffle, Add, 2, "shfl shfl_sync"},
      {Shape::ShuffleUp, Add, 2, "shfl_up shfl_up_sync"},
      {Shape::ShuffleDown, Add, 2, "shfl_down shfl_down_sync"},
      {Shape::ShuffleXor, Add, 2, "shfl_xor shfl_xor_sync"},
  });
}();

constexpr std::string_view kUnfollowed =
    "ballot ballot_sync activemask match_any_sync any all any_sync all_sync clock clock64";

std::uint64_t hash_of_name(std::string_view name, std::uint32_t component) {
  std::uint64_t hash = component;
  for (const char letter : name) hash = field::hash(hash, static_cast<unsigned char>(letter));
  return hash;
}

}  // namespace

std::optional<DataFunction> find_function(const pattern::Meaning& meaning) {
  if (meaning.function.empty() || is_among(kUnfollowed, meaning.function)) return std::nullopt;
  for (const Spellings& spellings : kSpellings) {
    if (!is_among(spellings.names, meaning.function)) continue;
    if (meaning.inputs.size() < spellings.arguments) return std::nullopt;
    return DataFunction{spellings.shape, spellings.op, hash_of_name("sqrt", 0), &meaning};
  }
  return DataFunction{.name = hash_of_name(meaning.function, meaning.component), .meaning = &meaning};
}

Number DataFunction::apply(Algebra& algebra, std::span<const Number> arguments, pattern::Scalar result) const {
  using enum pattern::Operator;
  const auto compute = [&](pattern::Operator how, const Number& a, const Number& b) {
    return algebra.compute(how, result, a, b);
  };
  switch (shape) {
    case Shape::Operator:
      return compute(op, arguments[0], arguments[1]);
    case Shape::MultiplyAdd:
      return compute(Add, compute(Multiply, arguments[0], arguments[1]), arguments[2]);
    case Shape::Negation:
      return compute(Subtract, {}, arguments[0]);
    case Shape::Magnitude:
      return compute(Max, arguments[0], compute(Subtract, {}, arguments[0]));
    case Shape::Reciprocal:
      return compute(Divide, Number::known(1), arguments[0]);
    case Shape::ReciprocalRoot:
      return compute(Divide, Number::known(1), algebra.call(name, arguments, true));
    case Shape::Conversion:
      return algebra.convert(arguments[0], meaning->from, result, meaning->size);
    case Shape::Reinterpretation:
      return algebra.reinterpret(arguments[0], !is_integer(result));
    default:
      return algebra.call(name, arguments, !is_integer(result));
  }
}

unsigned DataFunction::source_lane(unsigned lane, std::uint32_t argument, std::uint32_t width) const {
  const unsigned start = lane / width * width;
  if (shape == Shape::Shuffle) return start + argument % width;
  if (shape == Shape::ShuffleUp) return argument <= lane - start ? lane - argument : lane;
  if (shape == Shape::ShuffleDown) return argument < start + width - lane ? lane + argument : lane;
  return (lane ^ argument) < start + width ? lane ^ argument : lane;
}

}  // namespace warpline::exercises
