#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/base/units.h"

namespace warpline {

// A number, and how a sentence writes it.
struct Fact {
  double number = 0;
  std::string text;
};

// With two figures, or as a whole number from 10 on.
Fact plain_fact(double number);

// "128 bytes", "50 MiB": as a sentence has a size.
Fact size_fact(Bytes size);

// Gets a name such as "l2.size" or "naive[2].time". Throws if it does not know it.
using FactFinder = std::function<Fact(std::string_view name)>;

// Works out a formula of a lesson, such as "tiled.time < 0.9 * naive.time and not l1.caches_loads". A name that stands
// alone keeps the text of its fact. Words in quotes, as in `naive.limit == "dram"`, are compared with such a text.
Fact evaluate_formula(std::string_view formula, const FactFinder& find);

}  // namespace warpline
