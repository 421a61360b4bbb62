#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

#include "sim/stream/kernel.h"

namespace warpline {

// Reads the blank-separated words of a line of a text trace. `what` names the field in the ParseError for a bad one.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) {}

  std::string_view rest() const { return rest_; }

  bool done() {
    skip_blanks();
    return rest_.empty();
  }

  // Empty at the end of the line.
  std::string_view next() {
    skip_blanks();
    std::size_t size = 0;
    while (size < rest_.size() && !is_blank(rest_[size])) ++size;
    return take(size);
  }

  std::string_view peek() const { return Words(rest_).next(); }

  std::uint64_t decimal(const char* what, std::uint64_t most = std::numeric_limits<std::uint32_t>::max()) {
    skip_blanks();
    return number<10>(0, what, most);
  }

  // With or without "0x".
  std::uint64_t hex(const char* what, std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) {
    skip_blanks();
    return number<16>(rest_.starts_with("0x") || rest_.starts_with("0X") ? 2 : 0, what, most);
  }

  // A signed decimal, as a number to add to an address.
  std::uint64_t difference(const char* what) {
    constexpr std::uint64_t kMost = std::uint64_t{1} << 63;
    skip_blanks();
    return rest_.starts_with('-') ? 0 - number<10>(1, what, kMost) : number<10>(0, what, kMost);
  }

  // "1,2,3", with or without brackets.
  Dim3 triple(const char* what);

  [[noreturn]] void expected(const char* what) const;

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

  static constexpr auto kDigitValues = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(0xFF);
    for (std::uint8_t digit = 0; digit < 16; ++digit) {
      values[digit < 10 ? '0' + digit : 'a' + digit - 10] = digit;
      if (digit >= 10) values['A' + digit - 10] = digit;
    }
    return values;
  }();

  static bool fits(std::string_view digits, int base);

  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  std::string_view take(std::size_t size) {
    const std::string_view word(rest_.data(), size);
    rest_.remove_prefix(size);
    return word;
  }

  template <unsigned Base>
  std::uint64_t number(std::size_t start, const char* what, std::uint64_t most) {
    std::uint64_t value = 0;
    std::size_t end = start;
    for (; end < rest_.size(); ++end) {
      const unsigned digit = kDigitValues[static_cast<unsigned char>(rest_[end])];
      if (digit >= Base) break;
      value = value * Base + digit;
    }
    constexpr std::size_t kSafeDigits = Base == 16 ? 16 : 19;
    if (end - start > kSafeDigits && !fits(rest_.substr(start, end - start), Base)) expected(what);
    if (end == start || value > most || (end < rest_.size() && !is_blank(rest_[end]))) expected(what);
    rest_.remove_prefix(end);
    return value;
  }

  std::string_view rest_;
};

}  // namespace warpline
