#include "sim/pattern/cuda/routine_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "sim/base/json.h"

namespace warpline::pattern {
namespace {

std::string_view cuda_name_of(Scalar type) {
  constexpr std::array kNames = {"int", "unsigned", "long long", "unsigned long long", "float", "double", "uint4"};
  return kNames.at(static_cast<std::size_t>(type));
}

// Registers are unsigned; each operation casts its operands.
Scalar stored_as(Scalar type) {
  return !is_integer(type) ? type : is_wide(type) ? Scalar::UnsignedLong : Scalar::Unsigned;
}

}  // namespace

Scalar RoutineWriter::type_of(Operand operand) const { return stored_as(module_.type_of(operand, routine_)); }

std::string RoutineWriter::text_of(Operand operand) const {
  if (operand >= 0) return operand == 0 ? "0U" : fmt::format("r{}", operand);
  const Constant& constant = module_.constant(operand);
  if (is_integer(constant.type)) {
    return is_wide(constant.type) ? fmt::format("{}ULL", constant.bits)
                                  : fmt::format("{}U", static_cast<std::uint32_t>(constant.bits));
  }
  const auto real = std::bit_cast<double>(constant.bits);
  return fmt::format("({}){:e}", cuda_name_of(constant.type), std::abs(real) < 1e30 ? real : 1e30);
}

std::string RoutineWriter::typed(Operand operand, Scalar type) const {
  return type == type_of(operand) ? text_of(operand) : fmt::format("({}){}", cuda_name_of(type), text_of(operand));
}

bool RoutineWriter::varies(Operand operand) const {
  const auto loop = std::find_if(open_.rbegin(), open_.rend(), [](const Op* op) { return op->code == Code::Loop; });
  return loop == open_.rend() || (operand > 0 && writers_[operand] > *loop);
}

// Data keeps its dependences, not its values: between types it moves as bits, none of which is dropped.
std::string RoutineWriter::data(Operand operand, Scalar type) const {
  if (type_of(operand) == type) return text_of(operand);
  const std::string_view conversion = type == Scalar::Float    ? "__uint_as_float"
                                      : type == Scalar::Double ? "as_double"
                                                               : "";
  return fmt::format("{}(bits_of({}))", conversion, text_of(operand));
}

std::string RoutineWriter::mixed(const Op& op) const {
  const Scalar type = type_of(op.result);
  std::string value = data(op.a, type);
  if (op.b != 0) value += (op.op == Operator::Multiply && !is_integer(type) ? " * " : " + ") + data(op.b, type);
  return op.cost > 2 ? fmt::format("work<{}>({})", op.cost - 1, value) : value;
}

std::string RoutineWriter::computed(const Op& op) const {
  constexpr std::array kSpellings = {"+",
                                     "-",
                                     "*",
                                     "/",
                                     "%",
                                     "<<",
                                     ">>",
                                     "&",
                                     "|",
                                     "^",
                                     "least",
                                     "most",
                                     "==",
                                     "!=",
                                     "<",
                                     "<=",
                                     "hash",
                                     "count_ones",
                                     "leading_zeros",
                                     "reversed"};
  const std::string_view spelling = kSpellings.at(static_cast<std::size_t>(op.op));
  const std::uint64_t constant = op.b < 0 ? module_.constant(op.b).bits : 0;
  // Signed arithmetic lets the compiler simplify addresses, but shifts and large factors are meant to wrap.
  constexpr std::int64_t kLargeFactor = 1 << 24;
  const auto is_large = [&](Operand factor) {
    const auto number = factor < 0 ? static_cast<std::int64_t>(module_.constant(factor).bits) : 0;
    return number > kLargeFactor || number < -kLargeFactor;
  };
  const bool wraps =
      op.op == Operator::ShiftLeft || (op.op == Operator::Multiply && (is_large(op.a) || is_large(op.b)));
  const Scalar type = wraps ? stored_as(op.type) : op.type;
  const std::string a = typed(op.a, type);
  const std::string b = typed(op.b, type);
  if (op.op >= Operator::Hash) return fmt::format("{}({})", spelling, a);
  if (op.op == Operator::Min || op.op == Operator::Max) return fmt::format("{}({}, {})", spelling, a, b);
  if (is_division(op.op) && constant == 0) return fmt::format("{0} {1} ({2} != 0 ? {2} : 1)", a, spelling, b);
  if ((op.op == Operator::ShiftLeft || op.op == Operator::ShiftRight) && (op.b > 0 || constant >= 32)) {
    return fmt::format("shift_{}({}, {})", op.op == Operator::ShiftLeft ? "left" : "right", a, b);
  }
  return fmt::format("{} {} {}", a, spelling, b);
}

std::string RoutineWriter::extracted(const Op& op) const {
  const char word = "xyzw"[op.number / 4];
  const Scalar type = type_of(op.result);
  if (op.detail == 8) {
    return fmt::format("as_{0}(r{1}.{2}, r{1}.{3})", type == Scalar::Double ? "double" : "long", op.a, word,
                       "xyzw"[op.number / 4 + 1]);
  }
  return fmt::format("{}(r{}.{} >> {})", type == Scalar::Float ? "__uint_as_float" : "", op.a, word, op.number % 4 * 8);
}

std::string RoutineWriter::value_of(const Op& op) const {
  constexpr std::array kBuiltins = {
      "threadIdx.x", "threadIdx.y", "threadIdx.z", "blockIdx.x", "blockIdx.y", "blockIdx.z", "i"};
  const bool is_data = routine_.registers[op.result].opaque;
  switch (op.code) {
    case Code::Compute:
      return is_data ? mixed(op) : computed(op);
    case Code::Resize:
      return is_data ? mixed(op) : typed(op.a, op.type);
    case Code::Select:
      return fmt::format("{} ? {} : {}", text_of(op.c), text_of(op.a), text_of(op.b));
    case Code::Builtin:
      return kBuiltins.at(op.detail);
    case Code::Lookup:
      return fmt::format("{0} < {1} ? TABLE({2})[{0}] : 0", text_of(op.a), module_.arrays[op.detail].table.size(),
                         op.detail);
    case Code::AllTrue:
      return fmt::format("__all_sync(__activemask(), {})", text_of(op.a));
    case Code::FirstLane:
      return "is_first_lane()";
    case Code::Decide:
      return fmt::format("{} + ({} & arguments.zero)", text_of(op.b), data(op.a, Scalar::Unsigned));
    case Code::Mix:
      return mixed(op);
    case Code::Extract:
      return extracted(op);
    case Code::Pack:
      return fmt::format("packed<{}>({}, {})", op.number, op.a == 0 ? "uint4{}" : text_of(op.a), text_of(op.b));
    default:
      return text_of(op.a);
  }
}

void RoutineWriter::control(const Op& op) {
  const auto index_of = [&](const Op* opener) { return opener - routine_.ops.data(); };
  if (op.code == Code::Test) line("if (!{}) break;", text_of(op.a));
  if (op.code == Code::If) line("if ({}) {{", text_of(op.a));
  if (op.code == Code::Scope) line("{{");
  if (op.code == Code::Loop) line("_Pragma(\"unroll 1\") for (;;) {{");
  if (op.opens()) open_.push_back(&op);
  if (op.code == Code::Leave) {
    is_left_[index_of(open_[op.number])] = true;
    line("goto end{};", index_of(open_[op.number]));
  }
  if (op.code != Code::Else && op.code != Code::End) return;
  const Op* const opener = open_.back();
  open_.pop_back();
  line("}}{}", op.code == Code::Else ? " else {" : "");
  if (op.code == Code::Else) open_.push_back(opener);
  if (is_left_[index_of(opener)]) line("end{}:;", index_of(opener));
}

std::string RoutineWriter::body() {
  writers_.assign(routine_.registers.size(), nullptr);
  is_left_.assign(routine_.ops.size(), false);
  for (const Op& op : routine_.ops) {
    if (op.result == 0 || writers_[op.result] != nullptr) continue;
    writers_[op.result] = &op;
    line("{} r{};", cuda_name_of(type_of(op.result)), op.result);
  }
  for (const Op& op : routine_.ops) {
    if (keeps_lines && op.at != 0) {
      line_directive_ =
          fmt::format("#line {} {}\n", module_.source.line_of(op.at), json_line(module_.source.file_of(op.at)));
    }
    if (op.is_control()) {
      control(op);
    } else if (op.code == Code::Access || op.code == Code::Sync) {
      effect(op);
    } else if (op.result != 0) {
      line("r{} = {};", op.result, value_of(op));
    }
  }
  return std::move(text_);
}

}  // namespace warpline::pattern
