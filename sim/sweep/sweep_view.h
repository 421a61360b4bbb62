// What the text and the page of a sweep have in common.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/sweep/metric.h"
#include "sim/sweep/sweep.h"

namespace warpline {

// The names of the levels that any of its points adds.
std::set<std::string> added_levels_of(const Sweep& sweep);

// One table: an input's launches of one kernel, or of all.
struct SweepSection {
  std::string title;
  std::size_t input = 0;
  std::optional<std::string> kernel;
  std::string conditions;  // only in an input's first section

  // Empty if the point has no result, or no such kernel.
  std::optional<Totals> totals_of(const SweepPoint& point) const;
};

// What a finished point ran with, beside the varied values: "warm L2 (kept between kernels), --set l2.ways=8".
std::string fixed_conditions(const Sweep& sweep, const SweepPoint& point);

// For each input with a result: all its kernels together, then the longest few, each alone.
std::vector<SweepSection> sections_of(const Sweep& sweep);

// Those that the study names, else time, hit rates and DRAM traffic.
std::vector<const Metric*> metrics_of(const Sweep& sweep);

struct SectionTable {
  std::string alignment;
  std::vector<std::vector<std::string>> rows;  // the header first
};

SectionTable table_of(const Sweep& sweep, const SweepSection& section);

// Each distinct note of the points once, and what the report leaves out.
std::vector<std::string> notes_of(const Sweep& sweep);

// "label: reason", with points of one reason together.
std::vector<std::string> failures_of(const Sweep& sweep, const std::function<bool(const SweepPoint&)>& wanted = {});

}  // namespace warpline
