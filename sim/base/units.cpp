#include "sim/base/units.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>

#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::array<std::string_view, 5> kSizeUnits = {"B", "KiB", "MiB", "GiB", "TiB"};

std::string three_figures(double value, std::string_view unit) {
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

}  // namespace

// Emscripten's library has no std::from_chars for doubles.
std::optional<std::pair<double, std::size_t>> leading_number(const std::string& text) {
  static auto* const c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  errno = 0;
  const double value = strtod_l(text.c_str(), &end, c_locale);
  if (end == text.c_str() || !std::isfinite(value) || (errno == ERANGE && value == 0)) return std::nullopt;
  return std::pair(value, static_cast<std::size_t>(end - text.c_str()));
}

std::optional<double> parse_number(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  const auto number = leading_number(digits);
  return number && number->second == digits.size() ? std::optional(number->first) : std::nullopt;
}

std::optional<Bytes> parse_size(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  std::string_view number = lower;
  double scale = 1;
  if (!lower.starts_with("0x")) {
    const bool binary_prefix = number.ends_with("ib") || number.ends_with('i');
    if (number.ends_with('b')) number.remove_suffix(1);
    if (binary_prefix) number.remove_suffix(1);
    const std::size_t prefix = number.empty() ? std::string_view::npos : std::string_view("kmgt").find(number.back());
    if (prefix != std::string_view::npos) {
      scale = std::ldexp(1.0, 10 * static_cast<int>(prefix + 1));
      number.remove_suffix(1);
    } else if (binary_prefix) {
      return std::nullopt;
    }
  }
  const std::optional<double> value = parse_number(number);
  if (!value) return std::nullopt;
  const double bytes = *value * scale;
  const bool fraction_of_a_byte = scale == 1 && bytes != std::floor(bytes);
  if (bytes < 0 || bytes > 0x1p53 || fraction_of_a_byte) return std::nullopt;
  return static_cast<Bytes>(bytes);
}

std::string format_bytes(double bytes) {
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kSizeUnits.size(); ++unit) bytes /= 1024;
  return unit == 0 ? fmt::format("{:.0f} B", bytes) : three_figures(bytes, kSizeUnits[unit]);
}

std::string format_size(Bytes bytes) {
  std::size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < kSizeUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, kSizeUnits[unit]);
}

std::string format_count(std::uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_seconds(double seconds) {
  if (seconds < 1e-3) return three_figures(seconds * 1e6, "us");
  return seconds < 1 ? three_figures(seconds * 1e3, "ms") : three_figures(seconds, "s");
}

}  // namespace warpline
