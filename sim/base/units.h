#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace warpline {

constexpr unsigned kMostAddedLevels = 4;  // caches beyond L1 and L2

using Address = std::uint64_t;
using Bytes = std::uint64_t;

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

constexpr std::uint64_t divide_rounding_up(std::uint64_t value, std::uint64_t unit) {
  return value / unit + (value % unit != 0 ? 1 : 0);
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return divide_rounding_up(value, unit) * unit;
}

// The number that starts `text`, as C writes one, and how many bytes it has. Empty if there is none, or it overflows.
std::optional<std::pair<double, std::size_t>> leading_number(const std::string& text);

// A finite number as people type it: "12", "+1.5e3", "0x40", "1_000". Empty if it is anything else.
std::optional<double> parse_number(std::string_view text);

// A whole number of bytes, with an optional unit in any case: "96KiB", "1.5 MB", "64k", "128".
// As is usual for caches, KB and MB are powers of 1024.
std::optional<Bytes> parse_size(std::string_view text);

std::string format_bytes(double bytes);         // "1.50 MiB": three figures, for people
std::string format_size(Bytes bytes);           // "1536KiB": exact, and read back by parse_size
std::string format_count(std::uint64_t count);  // "1,048,576"
std::string format_seconds(double seconds);     // "12.3 us"

}  // namespace warpline
