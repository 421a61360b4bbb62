#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/model/result.h"

namespace warpline {

// An access as the source has it. The compiler may have made several instructions of it, by unrolling a loop.
struct SourceAccess {
  const SiteResult* costliest = nullptr;
  std::vector<std::uint32_t> sites;  // by SiteResult::index
  Counters counters;
};

// Most wasteful first. An instruction whose line is not known stands alone.
std::vector<SourceAccess> source_accesses(const KernelResult& kernel);

// As site_label(), with the array if the same text also accesses others: "load y[i] += x[i]; (x)".
std::string distinct_label(const SiteResult& site, const KernelResult& kernel);

}  // namespace warpline
