// Matrices that are spread over a warp: lane 4g + t holds pieces of row g, and t says which.
#include <charconv>

#include "sim/base/text.h"
#include "sim/machine/instructions/lanewise.h"
#include "sim/machine/instructions/matrix_product.h"
#include "sim/machine/instructions/memory.h"
#include "sim/machine/sass_opcode.h"
#include "sim/machine/tensor_map.h"

namespace warpline::machine {
namespace {

constexpr unsigned kTileRows = 8;
constexpr ElementType kHalfElement = {16, kHalf};
constexpr ElementType kFloatElement = {32, kFloat};

std::optional<ElementType> take_element_type(Decoder& decoder) {
  return decoder.take_one<ElementType>({{"BF16", {16, kBrainFloat}},
                                        {"TF32", {32, kTensorFloat}},
                                        {"E4M3", {8, kE4m3}},
                                        {"E5M2", {8, kE5m2}},
                                        {"S8", {8}},
                                        {"U8", {8, {}, false}},
                                        {"S4", {4}},
                                        {"U4", {4, {}, false}}});
}

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

// "16816" or "16x8x16".
Shape take_shape(Decoder& decoder) {
  const std::vector<std::string_view> parts = split(decoder.listed().opcode, '.');
  if (parts.size() < 2) decoder.refuse();
  std::vector<std::string_view> sizes = split(parts[1], 'x');
  const std::size_t m_digits = parts[1].starts_with("16") ? 2 : 1;
  if (sizes.size() == 1 && parts[1].size() > m_digits)
    sizes = {parts[1].substr(0, m_digits), parts[1].substr(m_digits, 1), parts[1].substr(m_digits + 1)};
  std::array<unsigned, 3> values{};
  for (std::size_t i = 0; i < 3 && sizes.size() == 3; ++i)
    std::from_chars(sizes[i].data(), sizes[i].data() + sizes[i].size(), values[i]);
  const Shape shape{values[0], values[1], values[2]};
  if (shape.m == 0 || shape.n == 0 || shape.n % kTileRows != 0 || shape.n > 256 || shape.k == 0 ||
      shape.k > Strip::kLongest)
    decoder.refuse();
  decoder.require(parts[1]);
  return shape;
}

// The types, from the first letter of the opcode and its modifiers.
DotProduct take_dot_product(Decoder& decoder, unsigned length) {
  const char family = decoder.listed().opcode[0];
  const unsigned architecture = decoder.code().architecture();
  DotProduct dot{.length = length, .kept_bits = family == 'Q' ? 13 : architecture >= 90 ? 25 : 24};
  if (family == 'D') {
    dot.a = dot.b = dot.c = {64, kDouble};
    dot.rounding = take_rounding(decoder);
  } else if (family == 'B') {
    decoder.require("POPC");
    dot.counts_differences = decoder.require_one<bool>({{"XOR", true}, {"AND", false}});
    dot.a = dot.b = {1, {}, false};
    dot.c = {32};
  } else {
    dot.c = family == 'I' ? ElementType{32}
                          : decoder.require_one<ElementType>({{"F32", kFloatElement}, {"F16", kHalfElement}});
    dot.a = take_element_type(decoder).value_or(kHalfElement);
    dot.b = take_element_type(decoder).value_or(dot.a);
    dot.saturates = family == 'I' && decoder.take("SAT");
  }
  const bool is_float = dot.c.format.has_value();
  const bool types_agree =
      dot.a.bits == dot.b.bits && dot.a.format.has_value() == is_float && dot.b.format.has_value() == is_float;
  // Four lanes share a strip, and each has whole registers and whole elements of it.
  const bool fills_registers = length * dot.a.bits % (4 * std::max(dot.a.bits, 32U)) == 0;
  if (!types_agree || !fills_registers || (is_float && length > Strip::kLongestOfFloats)) decoder.refuse();
  return dot;
}

unsigned registers_of(unsigned elements, const ElementType& type) { return elements * type.bits / 32 / kLanes; }

// The strips lie in `tiles` tiles of eight. A lane's registers go through the tiles first, and then along the strip.
void read_strip(const DotProduct& dot, const ElementType& type, const Values& values, unsigned tiles, unsigned number,
                Strip& strip) {
  const unsigned packed = std::max(32 / type.bits, 1U);
  for (unsigned i = 0; i < dot.length; ++i) {
    const unsigned lane = number % kTileRows * 4 + i / packed % 4;
    const unsigned index = i / packed / 4 * tiles + number / kTileRows;
    strip.bits[i] = type.bits == 64 ? Values{values, values.rows + 2 * index}.long_real(lane)
                                    : values.rows[index][lane] >> i % packed * type.bits & first_lanes(type.bits);
  }
  dot.prepare(strip, type);
}

using Strips = std::array<Strip, 2 * kTileRows>;

// One tile of eight columns of the result. `start` is null for zeros.
void multiply_tile(const DotProduct& dot, const Strips& a, unsigned tiles, const Strips& b, const Row* start,
                   Row* result) {
  for (unsigned index = 0; index < 2 * tiles; ++index) {
    const unsigned first = index * dot.c.bits / 32, shift = index * dot.c.bits % 32;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const auto word = [&](unsigned i) -> Pair { return start == nullptr ? 0 : start[first + i][lane]; };
      const Pair before = dot.c.bits == 64 ? word(0) | word(1) << 32 : word(0) >> shift & first_lanes(dot.c.bits);
      const Pair value = dot(a[index / 2 * kTileRows + lane / 4], b[lane % 4 * 2 + index % 2], before);
      result[first][lane] = (shift != 0 ? result[first][lane] : 0) | value << shift;
      if (dot.c.bits == 64) result[first + 1][lane] = value >> 32;
    }
  }
}

void require_whole_warp(Warp& warp, Mask lanes) {
  if (lanes != kAllLanes)
    warp.fault(first_lane(lanes),
               "runs a matrix instruction without the rest of its warp; all 32 threads must reach it");
}

Action decode_warp_product(Decoder& decoder) {
  const Shape shape = take_shape(decoder);
  const DotProduct dot = take_dot_product(decoder, shape.k);
  if (shape.n != kTileRows || (shape.m != kTileRows && shape.m != 2 * kTileRows)) decoder.refuse();
  const unsigned registers = registers_of(shape.m * shape.n, dot.c);
  const Result out = decoder.result(registers);
  // Only doubles can be negated.
  const auto factor = [&](unsigned elements, const ElementType& type) {
    return type.bits == 64 ? decoder.real(registers_of(elements, type)) : decoder.bits(registers_of(elements, type));
  };
  decoder.take_suffix(".ROW");
  const Source a = factor(shape.m * shape.k, dot.a);
  decoder.take_suffix(".COL");
  const Source b = factor(shape.n * shape.k, dot.b), c = decoder.bits(registers);
  return [=](Warp& warp, Mask lanes) {
    require_whole_warp(warp, lanes);
    Strips rows, columns;
    for (unsigned i = 0; i < shape.m; ++i) read_strip(dot, dot.a, warp.read(a), shape.m / kTileRows, i, rows[i]);
    for (unsigned i = 0; i < shape.n; ++i) read_strip(dot, dot.b, warp.read(b), 1, i, columns[i]);
    std::array<Row, 8> result;
    multiply_tile(dot, rows, shape.m / kTileRows, columns, warp.read(c).rows, result.data());
    std::copy_n(result.begin(), registers, &warp[out]);
  };
}

// An operand of a warp group's product that lies in shared memory.
struct SharedOperand {
  bool is_transposed = false;
  bool is_negated = false;

  void read(Warp& warp, const DotProduct& dot, const ElementType& type, Pair descriptor, unsigned number,
            Strip& strip) const {
    const auto field = [&](unsigned start) { return static_cast<Word>(descriptor >> start & 0x3fff) * 16; };
    const Word leading = field(16), striding = field(32), bytes = type.bits / 8;
    const Word row_bytes = descriptor >> 62 == 0 ? 16 : 256 >> (descriptor >> 62);
    if ((descriptor >> 49 & 7) != 0) warp.refuse("a matrix descriptor with a base offset");
    // Rows come in tiles of eight. Without a swizzle, a transposed operand swaps the meaning of the two offsets.
    const bool swaps = is_transposed && row_bytes == 16;
    for (unsigned i = 0; i < dot.length; ++i) {
      const Word row = is_transposed ? i : number, along = (is_transposed ? number : i) * bytes;
      const Word address = field(0) + row % kTileRows * row_bytes + row / kTileRows * (swaps ? leading : striding) +
                           along % row_bytes + along / row_bytes * (swaps ? striding : leading);
      strip.bits[i] = 0;
      std::memcpy(
          &strip.bits[i],
          bytes_at(warp, 0, swizzled(address, row_bytes) | warp.block.rank << kRankShift, {Space::Shared, bytes}, 1),
          bytes);
      strip.bits[i] ^= is_negated ? Pair{1} << (type.bits - 1) : 0;
    }
    dot.prepare(strip, type);
  }
};

// Each of the group's four warps works out its own 16 rows.
Action decode_group_product(Decoder& decoder) {
  const Shape shape = take_shape(decoder);
  const DotProduct dot = take_dot_product(decoder, shape.k);
  constexpr unsigned kDepthBits = 256;
  if (shape.m != 64 || dot.a.bits < 8 || shape.k * dot.a.bits != kDepthBits) decoder.refuse();
  const unsigned registers = registers_of(2 * kTileRows * shape.n, dot.c);
  const Result out = decoder.result(registers);
  const bool a_is_shared = decoder.peek().starts_with("gdesc");
  const Source a = a_is_shared ? Source{} : decoder.bits(4);
  SharedOperand shared_a, shared_b;
  for (unsigned suffix = 0; suffix < 4; ++suffix) {
    shared_b.is_transposed |= decoder.take_suffix(".tnspB");
    shared_b.is_negated |= decoder.take_suffix(".negB");
    shared_a.is_transposed |= a_is_shared && decoder.take_suffix(".tnspA");
    shared_a.is_negated |= a_is_shared && decoder.take_suffix(".negA");
  }
  const Source descriptors = decoder.register_list("gdesc", 4);
  const bool has_start = !decoder.take_operand("RZ");
  const Source c = has_start ? decoder.bits(registers) : Source{};
  const Condition adds = decoder.optional_condition({});
  Record work = group_product_record(decoder.listed().opcode, a_is_shared).value_or(Record{});
  work.mask = kAllLanes;
  work.stride = decoder.take_operand("gsb0") ? 1 : 0;
  return [=](Warp& warp, Mask lanes) {
    require_whole_warp(warp, lanes);
    warp.recorder.add(*warp.current, {Kind::GroupProduct, Space::Shared}, work);
    // Code relies on the four warps keeping in step.
    if (work.stride != 0) warp.meet_group(false);
    if (warp.unknowns) return;
    const Row* words = warp.read(descriptors).rows;
    const auto descriptor = [&](unsigned i) { return words[2 * i][0] | Pair{words[2 * i + 1][0]} << 32; };
    Strips rows, columns;
    for (unsigned i = 0; i < rows.size(); ++i) {
      if (a_is_shared) shared_a.read(warp, dot, dot.a, descriptor(0), warp.number % 4 * rows.size() + i, rows[i]);
      if (!a_is_shared) read_strip(dot, dot.a, warp.read(a), 2, i, rows[i]);
    }
    const unsigned tile_registers = registers * kTileRows / shape.n;
    for (unsigned tile = 0; tile < shape.n / kTileRows; ++tile) {
      for (unsigned i = 0; i < kTileRows; ++i)
        shared_b.read(warp, dot, dot.b, descriptor(1), tile * kTileRows + i, columns[i]);
      std::array<Row, 4> result;
      const Row* start = has_start && warp.test(adds) != 0 ? warp.read(c).rows + tile * tile_registers : nullptr;
      multiply_tile(dot, rows, 2, columns, start, result.data());
      std::copy_n(result.begin(), tile_registers, &warp[out + tile * tile_registers]);
    }
  };
}

// Loads and stores of 8 by 8 matrices of 16-bit elements; eight lanes name the rows of each.
template <bool Loads>
Action decode_matrix_access(Decoder& decoder) {
  decoder.require("16");
  const bool transposes = decoder.require_one<bool>({{"MT88", true}, {"M88", false}});
  const unsigned count = decoder.take_one<unsigned>({{"2", 2}, {"4", 4}}).value_or(1);
  const Result out = Loads ? decoder.result(count) : Result{};
  const Locator locate(decoder.address(false), {Space::Shared, 16, Loads ? Touch::Read : Touch::Write});
  const Source data = Loads ? Source{} : decoder.bits(count);
  return [=](Warp& warp, Mask lanes) {
    require_whole_warp(warp, lanes);
    const Places rows = locate(warp, first_lanes(count * kTileRows));
    warp.grid.changes += Loads ? 0 : 1;
    for (unsigned matrix = 0; matrix < count; ++matrix) {
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const auto element = [&](unsigned half) {
          const unsigned row = lane / 4, column = lane % 4 * 2 + half;
          return rows[matrix * kTileRows + (transposes ? column : row)] + 2 * (transposes ? row : column);
        };
        if (Loads)
          warp[out + matrix][lane] = load_from<std::uint16_t>(element(0)) | Word{load_from<std::uint16_t>(element(1))}
                                                                                << 16;
        for (unsigned half = 0; !Loads && half < 2; ++half)
          store_to<std::uint16_t>(element(half), warp.read(data).rows[matrix][lane] >> 16 * half);
      }
    }
  };
}

Action decode_transposition(Decoder& decoder) {
  decoder.require("16");
  decoder.require("MT88");
  const Result out = decoder.result();
  return on_all_lanes(
      out,
      [](unsigned lane, const Values& x) {
        const auto element = [&](unsigned half) {
          return x[(lane % 4 * 2 + half) * 4 + lane / 8] >> lane / 4 % 2 * 16 & 0xffff;
        };
        return element(0) | element(1) << 16;
      },
      decoder.bits());
}

}  // namespace

Family matrix_family() {
  static constexpr Opcode kOpcodes[] = {{"HMMA IMMA DMMA BMMA QMMA", decode_warp_product},
                                        {"HGMMA IGMMA QGMMA", decode_group_product},
                                        {"LDSM", decode_matrix_access<true>},
                                        {"STSM", decode_matrix_access<false>},
                                        {"MOVM", decode_transposition}};
  return kOpcodes;
}

}  // namespace warpline::machine
