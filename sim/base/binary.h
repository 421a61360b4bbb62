#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#include "sim/base/parse_error.h"

namespace warpline {

static_assert(std::endian::native == std::endian::little, "stored integers are copied as they lie in memory");

template <typename Integer>
Integer load_fixed(const char* bytes) {
  Integer value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename Integer>
void store_fixed(char* bytes, Integer value) {
  std::memcpy(bytes, &value, sizeof value);
}

// Seven bits a byte, lowest first. Writes at most ten bytes and returns their end.
inline char* store_varint(char* bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *bytes++ = static_cast<char>(value | 0x80);
  *bytes++ = static_cast<char>(value);
  return bytes;
}

// Gives small differences of either sign small numbers.
constexpr std::uint64_t zigzag(std::uint64_t difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
constexpr std::uint64_t unzigzag(std::uint64_t number) { return (number >> 1) ^ (0 - (number & 1)); }

class ByteWriter {
 public:
  template <typename Integer>
  void fixed(Integer value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void number(std::uint64_t value) {
    char digits[10];
    bytes.append(digits, store_varint(digits, value));
  }

  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }

  std::string bytes;
};

// Throws ParseError rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {}) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) reject("a field runs past the end of its data");
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename Integer>
  Integer fixed() {
    return load_fixed<Integer>(take(sizeof(Integer)).data());
  }

  template <typename Integer = std::uint64_t>
  Integer number(std::uint64_t most = std::numeric_limits<Integer>::max()) {
    std::uint64_t value = fixed<std::uint8_t>();
    if (value >= 0x80) {
      const std::uint64_t second = fixed<std::uint8_t>();
      value = (value & 0x7F) | (second & 0x7F) << 7;
      if (second >= 0x80) value = long_number(value);
    }
    if (value > most) reject_above(value, most);
    return static_cast<Integer>(value);
  }

  std::string_view text() { return take(number()); }

 private:
  [[noreturn, gnu::noinline]] static void reject_above(std::uint64_t value, std::uint64_t most) {
    reject("the number {} is above its limit of {}", value, most);
  }

  [[gnu::noinline]] std::uint64_t long_number(std::uint64_t value) {
    for (unsigned shift = 14; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed<std::uint8_t>();
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    reject("a number is longer than 64 bits");
  }

  std::string_view rest_;
};

}  // namespace warpline
