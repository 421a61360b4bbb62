#include "sim/trace/arrays/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct ElementType {
  char kind = 0;  // as NumPy has it: b, i, u, f or c
  std::size_t bytes = 0;
  bool is_big_endian = false;
};

std::uint64_t bits_in(std::string_view bytes, bool is_big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index)
    bits = bits << 8U | static_cast<unsigned char>(bytes[is_big_endian ? index : bytes.size() - 1 - index]);
  return bits;
}

// The header is a Python dictionary. This is its text from a key's value on.
std::string_view value_in(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == header.npos) reject("its header lacks '{}'; save the array again with numpy.save", key);
  return trim(header.substr(colon + 1));
}

ElementType element_type_in(std::string_view header) {
  const std::string_view value = value_in(header, "descr");
  const std::string_view text = value.empty() ? value : split(value, value.front())[1];
  const double bytes = text.size() > 2 ? parse_number(text.substr(2)).value_or(0) : 0;
  const auto is_of = [&](std::string_view kinds, std::initializer_list<double> sizes) {
    return std::ranges::count(sizes, bytes) > 0 && kinds.find(text[1]) != kinds.npos;
  };
  if (!is_of("biu", {1, 2, 4, 8}) && !is_of("fc", {2, 4, 8, 16}))
    reject("its elements are not plain numbers; save an array of integers, as from astype('int64')");
  return {text[1], static_cast<std::size_t>(bytes), text[0] == '>'};
}

void read_shape(std::string_view header, NumberArray& array) {
  const std::string_view value = value_in(header, "shape");
  if (!value.starts_with('(')) reject("its header has no shape; save the array again with numpy.save");
  double count = 1;
  for (const std::string_view part : split(value.substr(1, value.find(')') - 1), ',')) {
    if (trim(part).empty()) continue;
    const std::optional<double> size = parse_number(trim(part));
    if (!size || *size < 0) reject("its header has no shape; save the array again with numpy.save");
    if (*size < 1) reject("the array is empty; save one with at least one element");
    count *= std::floor(*size);
    if (count > kMostArrayElements)
      reject("it has more than {} elements; save a part of it", format_count(kMostArrayElements));
    array.shape.push_back(static_cast<std::uint64_t>(*size));
  }
  array.count = static_cast<std::uint64_t>(count);
}

std::optional<std::int64_t> whole_number_in(std::string_view element, const ElementType& type) {
  const bool is_real = type.kind == 'f' && (type.bytes == sizeof(float) || type.bytes == sizeof(double));
  if (!is_real && (type.kind == 'f' || type.kind == 'c')) return std::nullopt;
  const std::uint64_t bits = bits_in(element, type.is_big_endian);
  if (is_real) {
    const double value = type.bytes == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                                     : std::bit_cast<double>(bits);
    const bool is_exact = value == std::floor(value) && std::abs(value) <= 0x1p53;
    return is_exact ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
  }
  const std::size_t spare_bits = type.kind == 'i' ? 64 - 8 * type.bytes : 0;
  return static_cast<std::int64_t>(bits << spare_bits) >> spare_bits;
}

// Where the element that comes `index`-th in Fortran's order comes in C's.
std::uint64_t place_in_rows(std::uint64_t index, const std::vector<std::uint64_t>& shape) {
  std::uint64_t place = 0;
  for (const std::uint64_t size : shape) {
    place = place * size + index % size;
    index /= size;
  }
  return place;
}

NumberArray parse_npy_bytes(std::string_view bytes) {
  const auto take = [&bytes](std::uint64_t size) {
    if (size > bytes.size()) reject("the file is cut short; check that it was written whole");
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
  };
  if (!starts_npy(bytes)) reject("it is not a NumPy array; write it with numpy.save");
  const bool is_first_version = take(kNpyMagic.size() + 2)[kNpyMagic.size()] == 1;
  const std::string_view header = take(bits_in(take(is_first_version ? 2 : 4), false));
  const ElementType type = element_type_in(header);
  const bool is_by_columns = value_in(header, "fortran_order").starts_with("True");
  NumberArray array{.is_unsigned = type.kind == 'u'};
  read_shape(header, array);
  const std::string_view elements = take(array.count * type.bytes);
  if (!bytes.empty()) reject("more follows its first array; save each array to a file of its own");

  array.values.resize(array.count);
  for (std::uint64_t index = 0; index < array.count; ++index) {
    const std::optional<std::int64_t> value = whole_number_in(elements.substr(index * type.bytes, type.bytes), type);
    if (!value) return {array.shape, array.count};
    array.values[is_by_columns ? place_in_rows(index, array.shape) : index] = *value;
  }
  return array;
}

}  // namespace

bool starts_npy(std::string_view start) { return start.starts_with(kNpyMagic); }

NumberArray parse_npy(std::string_view bytes, const std::string& name) {
  try {
    return parse_npy_bytes(bytes);
  } catch (const ParseError& error) {
    fail("{}: {}", name, error.what());
  }
}

}  // namespace warpline
