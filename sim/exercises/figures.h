#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/exercises/quantity.h"
#include "sim/model/counters.h"

namespace warpline::exercises {

// Sums over the kernels of a run.
struct Totals {
  Counters counters;
  double cycles = 0;
  double seconds = 0;
  double bytes_in_l2 = 0;  // at the end
};

// What an exercise can ask about: an amount, or an amount for each of something.
struct Measure {
  std::string_view name;   // that of the lessons' column, where there is one
  std::string_view title;  // another name, as it heads that column
  Unit unit;
  std::string_view after_value;  // "sectors for each load"
  std::string_view question;     // "the number of sectors for each load"
  double (*amount)(const Totals&);
  double (*divisor)(const Totals&) = nullptr;
  std::string_view counted = {};                // what the divisor counts
  double (*unwasted)(const Totals&) = nullptr;  // the part of the amount that perfect accesses would have too

  // Empty if the divisor is 0.
  std::optional<double> of(const Totals& totals) const;

  // "4 sectors for each load", "1 sector for each load".
  std::string phrase(const std::string& value) const;
};

std::span<const Measure> measures();

// By its name or title, in any case and with any punctuation. Null if there is none.
const Measure* find_measure(std::string_view name);

// Throws an Error that is a clause, with the nearest name.
const Measure& measure_named(std::string_view name);

}  // namespace warpline::exercises
