#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpline::exercises {

// Values are in bytes, seconds, or shares of 1.
enum class Unit : std::uint8_t { Count, Mean, Factor, Share, Size, Time };

// Whether it begins with a number.
bool starts_with_number(std::string_view text);

// One number as people type it: "4,0", "4 sectors", "25 %", "2 MiB". Throws an Error that is a clause, such as "'many'
// is not a number; write a plain number in digits".
double read_quantity(std::string_view text, Unit unit);

// "4", "4.25", "8x", "25%", "2 MiB".
std::string quantity_text(double value, Unit unit);

// How to write one, as "a size in B, KiB or MiB".
std::string_view form_of(Unit unit);

}  // namespace warpline::exercises
