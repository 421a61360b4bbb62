#include <algorithm>

#include "sim/machine/instructions/lanewise.h"
#include "sim/machine/numbers/narrow_floats.h"

namespace warpline::machine {
namespace {

struct IntegerFormat {
  unsigned bits = 32;
  bool is_signed = true;

  SignedWide least() const { return is_signed ? -(SignedWide{1} << (bits - 1)) : 0; }
  SignedWide most() const { return (SignedWide{1} << (is_signed ? bits - 1 : bits)) - 1; }
  Pair clamped(std::int64_t value) const { return std::clamp<SignedWide>(value, least(), most()) & first_lanes(bits); }
};

IntegerFormat take_integer_format(Decoder& decoder) {
  return decoder
      .take_one<IntegerFormat>({{"S2", {2, true}},
                                {"U2", {2, false}},
                                {"S4", {4, true}},
                                {"U4", {4, false}},
                                {"S8", {8, true}},
                                {"U8", {8, false}},
                                {"S16", {16, true}},
                                {"U16", {16, false}},
                                {"S32", {32, true}},
                                {"U32", {32, false}},
                                {"S64", {64, true}},
                                {"U64", {64, false}}})
      .value_or(IntegerFormat{});
}

FloatFormat take_float_format(Decoder& decoder, FloatFormat otherwise = kFloat) {
  return decoder
      .take_one<FloatFormat>({{"F64", kDouble},
                              {"F32", kFloat},
                              {"TF32", kTensorFloat},
                              {"F16", kHalf},
                              {"BF16", kBrainFloat},
                              {"E5M2", kE5m2},
                              {"E4M3", kE4m3}})
      .value_or(otherwise);
}

unsigned registers_for(int bits) { return bits > 32 ? 2 : 1; }

// The place of a narrow operand in its register.
unsigned take_part_shift(Decoder& decoder) {
  if (decoder.take_suffix(".H1") || decoder.take_suffix(".B2")) return 16;
  return decoder.take_suffix(".B1") ? 8 : decoder.take_suffix(".B3") ? 24 : 0;
}

// One float in, and one value out.
template <typename Convert>
Action convert_float(Decoder& decoder, FloatFormat from, int result_bits, Convert convert) {
  const bool flushes = decoder.take("FTZ");
  const Result out = decoder.result(registers_for(result_bits));
  const unsigned shift = take_part_shift(decoder);
  const Source a = decoder.real(registers_for(from.bits()), from.bits() == 16 ? 0x8000'8000 : 0x8000'0000);
  const Input::Kind kind = from == kDouble ? Input::Kind::Double : Input::Kind::Float;
  const Pair own_bits = first_lanes(from.bits());
  const bool flushes_operand = flushes && from == kFloat;
  return on_each_lane(out, registers_for(result_bits), {{a, kind}, {{a.in_warp, a.place}, kind}},
                      [=](const Inputs& in) {
                        // A NaN keeps its sign.
                        const Pair bits = in[!a.is_plain() && from.is_nan(in[0] >> shift) ? 1 : 0] >> shift & own_bits;
                        return convert(flushes_operand ? kFloat.flushed(bits) : bits, flushes);
                      });
}

Action decode_integer_to_float(Decoder& decoder) {
  const FloatFormat to = take_float_format(decoder);
  const IntegerFormat from = take_integer_format(decoder);
  const Rounding rounding = take_rounding(decoder);
  const Result out = decoder.result(registers_for(to.bits()));
  const unsigned shift = take_part_shift(decoder);
  if (shift != 0 && shift + from.bits > 32) decoder.refuse();
  const Source a = decoder.bits(registers_for(from.bits));
  if (to == kFloat && from.bits == 32 && rounding == Rounding::Nearest) {
    if (!from.is_signed)
      return on_all_lanes(
          out, [](unsigned lane, const Values& x) { return std::bit_cast<Word>(static_cast<float>(x[lane])); }, a);
    return on_all_lanes(
        out,
        [](unsigned lane, const Values& x) {
          return std::bit_cast<Word>(static_cast<float>(static_cast<std::int32_t>(x[lane])));
        },
        a);
  }
  return on_each_lane(
      out, registers_for(to.bits()), {{a, from.bits > 32 ? Input::Kind::LongInteger : Input::Kind::Integer}},
      [=](const Inputs& in) {
        const std::int64_t value = field_of(in[0], shift, from.bits, from.is_signed);
        return Real::from_integer(from.is_signed ? SignedWide{value} : SignedWide{static_cast<Pair>(value)})
            .to(to, rounding);
      });
}

Action decode_float_to_integer(Decoder& decoder) {
  const FloatFormat from = take_float_format(decoder);
  const IntegerFormat to = take_integer_format(decoder);
  const Rounding rounding = take_rounding(decoder);
  const Pair for_nan = decoder.take("NTZ") ? 0 : Pair{1} << (to.bits - 1);
  return convert_float(decoder, from, to.bits, [=](Pair bits, bool) -> Pair {
    // The usual cast of C.
    if (from == kFloat && rounding == Rounding::Zero && to.bits >= 32) {
      const auto value = std::bit_cast<float>(static_cast<Word>(bits));
      if (value >= 0 && value < 0x1p31F) return static_cast<std::int32_t>(value);
    }
    return from.is_nan(bits) ? for_nan
                             : Real::from(bits, from).rounded_to_whole(rounding).clamped(to.least(), to.most());
  });
}

// Where a double is involved, a NaN keeps its sign and what fits of its bits.
Pair converted_nan(Pair bits, FloatFormat from, FloatFormat to) {
  if (from != kDouble && to != kDouble) return to.nan();
  const Pair fraction = bits << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
  return (bits >= from.sign() ? to.sign() : 0) | to.infinity() | to.least_normal() / 2 | fraction;
}

Action decode_float_to_float(Decoder& decoder) {
  const FloatFormat to = take_float_format(decoder), from = take_float_format(decoder);
  const Rounding rounding = take_rounding(decoder);
  const bool widens = to == kDouble && from == kFloat;
  const bool narrows_to_nearest = to == kFloat && from == kDouble && rounding == Rounding::Nearest;
  return convert_float(decoder, from, to.bits(), [=](Pair bits, bool flushes) -> Pair {
    if (from.is_nan(bits)) return converted_nan(bits, from, to);
    if (widens) return std::bit_cast<Pair>(static_cast<double>(std::bit_cast<float>(static_cast<Word>(bits))));
    const Pair result = narrows_to_nearest ? std::bit_cast<Word>(static_cast<float>(std::bit_cast<double>(bits)))
                                           : Real::from(bits, from).to(to, rounding);
    return flushes && to == kFloat ? kFloat.flushed(result) : result;
  });
}

Action decode_rounding_to_whole(Decoder& decoder) {
  const FloatFormat format = take_float_format(decoder);
  const Rounding rounding = take_rounding(decoder);
  return convert_float(decoder, format, format.bits(), [=](Pair bits, bool) {
    return format.is_nan(bits) ? converted_nan(bits, format, format)
                               : Real::from(bits, format).rounded_to_whole(rounding).to(format);
  });
}

// Converts one or two floats, and packs them into a register.
Action decode_packing_floats(Decoder& decoder) {
  enum class Packing : std::uint8_t { Two, OneAndRest, TwoAndRest, One, FromPair, FromPairAndRest };
  const auto packing = decoder.require_one<Packing>({{"PACK_AB", Packing::Two},
                                                     {"MERGE_C", Packing::OneAndRest},
                                                     {"PACK_AB_MERGE_C", Packing::TwoAndRest},
                                                     {"PACK_B", Packing::One},
                                                     {"UNPACK_B", Packing::FromPair},
                                                     {"UNPACK_B_MERGE_C", Packing::FromPairAndRest}});
  const FloatFormat to = take_float_format(decoder, kHalf), from = take_float_format(decoder);
  const Rounding rounding = take_rounding(decoder);
  if (to == kDouble || from == kDouble) decoder.refuse();
  const bool rectifies = decoder.take("RELU"), stays_finite = decoder.take("SATFINITE");
  const auto convert = [=](Pair bits) {
    Pair result = Real::from(bits & first_lanes(from.bits()), from).to(to, rounding);
    if (stays_finite && to.has_infinity && to.magnitude(result) == to.infinity()) --result;
    return rectifies ? to.rectified(result) : result;
  };
  const Result out = decoder.result();
  const bool unpacks = packing == Packing::FromPair || packing == Packing::FromPairAndRest;
  const unsigned shift = unpacks ? take_part_shift(decoder) : 0;
  std::vector<Input> inputs;
  while (decoder.operands_left() > 0 && inputs.size() < Inputs().size()) {
    inputs.push_back({unpacks ? decoder.bits() : decoder.real(), Input::Kind::Float});
  }
  if (packing == Packing::Two && inputs.size() == 2 && rounding == Rounding::Nearest && !rectifies && !stays_finite) {
    return on_all_lanes(
        out,
        [is_brain = to == kBrainFloat](unsigned lane, const Values& x, const Values& y) {
          return narrowed_float(std::bit_cast<float>(x.real(lane)), is_brain) << 16 |
                 narrowed_float(std::bit_cast<float>(y.real(lane)), is_brain);
        },
        inputs[0].source, inputs[1].source);
  }
  return on_each_lane(out, 1, inputs, [=](const Inputs& in) {
    if (packing == Packing::One) return convert(in[0]) << (32 - to.bits());
    if (packing == Packing::OneAndRest) return convert(in[0]) | in[1] << 16;
    if (unpacks) return convert(in[0] >> shift) | convert(in[0] >> shift >> from.bits()) << to.bits() | in[1] << 16;
    return convert(in[1]) | convert(in[0]) << to.bits() | in[2] << 16;
  });
}

Action decode_narrowing(Decoder& decoder) {
  const IntegerFormat to = take_integer_format(decoder);
  decoder.require("S32");
  decoder.require("SAT");
  const Result out = decoder.result();
  return on_each_lane(out, 1, {{decoder.bits()}}, [=](const Inputs& in) {
    return std::clamp<SignedWide>(static_cast<std::int32_t>(in[0]), to.least(), to.most());
  });
}

// Puts two narrow integers below the bits of a third operand.
template <bool FromFloats>
Action decode_packing_integers(Decoder& decoder) {
  const IntegerFormat to = take_integer_format(decoder);
  const Rounding rounding = FromFloats ? take_rounding(decoder) : Rounding::Nearest;
  if (to.bits > 16) decoder.refuse();
  decoder.require(FromFloats ? "F32" : "S32");
  decoder.require(FromFloats ? "NTZ" : "SAT");
  const Result out = decoder.result();
  const Source a = decoder.bits(), b = decoder.bits();
  // It only says how many of its bits remain.
  decoder.take_suffix(to.bits == 2 ? ".28" : ".24");
  return on_each_lane(out, 1, {{a}, {b}, {decoder.bits()}}, [=](const Inputs& in) {
    const auto narrow = [&](Pair bits) {
      if (!FromFloats) return to.clamped(static_cast<std::int32_t>(bits));
      return kFloat.is_nan(bits)
                 ? 0
                 : to.clamped(Real::from(bits, kFloat).rounded_to_whole(rounding).clamped(to.least(), to.most()));
    };
    return narrow(in[1]) | narrow(in[0]) << to.bits | in[2] << 2 * to.bits;
  });
}

}  // namespace

Family conversion_family() {
  static constexpr Opcode kOpcodes[] = {
      {"I2F I2FP", decode_integer_to_float},    {"F2I", decode_float_to_integer},       {"F2F", decode_float_to_float},
      {"FRND", decode_rounding_to_whole},       {"F2FP", decode_packing_floats},        {"I2I", decode_narrowing},
      {"I2IP", decode_packing_integers<false>}, {"F2IP", decode_packing_integers<true>}};
  return kOpcodes;
}

}  // namespace warpline::machine
