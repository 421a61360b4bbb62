#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/explain/advice.h"

namespace warpline {

// What the terminal, the report page and the playground all say of advice.

// "simulated", or "a bound".
std::string_view evidence_of(const Fix& fix);

// How to make the fix, and for a bound what it leaves out.
std::string fix_paragraph(const Fix& fix);

// A header, then a row for the time and each kind of traffic that the fix changes: name, before, after, change.
std::vector<std::vector<std::string>> before_and_after(const Advice& advice, const Fix& fix);

// A header, then each rejected change with what it did to the time. Empty if there are none.
std::vector<std::vector<std::string>> rejected_rows(const Advice& advice);

// The sentence to print where there are no fixes.
std::string why_no_advice(const Advice& advice, const KernelResult& kernel);

}  // namespace warpline
