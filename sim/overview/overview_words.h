#pragma once

#include <string>
#include <vector>

#include "sim/overview/overview.h"

// What the terminal and the page both say of an overview.
namespace warpline {

// "11 launches of 8 kernels take 58.1 us"
std::string headline_of(const Overview& overview);

// The traffic, who moves most of it, and what limits the time.
std::string totals_paragraph(const Overview& overview);

// Cut so that it is not taken for another kernel, operator or range.
std::string name_within(const std::string& name, std::size_t width, const Overview& overview);

// Launches, time, its share, L2's bytes and DRAM's.
std::vector<std::string> cost_cells(const Cost& cost, const Overview& overview);

// What the groups from `first` on cost together.
template <typename Group>
Cost cost_of_rest(const std::vector<Group>& groups, std::size_t first) {
  Cost rest;
  for (std::size_t place = first; place < groups.size(); ++place) rest += groups[place].cost;
  return rest;
}

// "app.cu:12 load in[i]".
std::string label_of(const CostlyLine& line);

// "12% used", "16 passes" or "over-fetch".
std::string why_it_wastes(const CostlyLine& line);

// The lines whose waste is worth a place in a short list.
std::vector<CostlyLine> notable_lines(const Overview& overview, std::size_t most);

// Empty unless the flow has one array, whose name says more than a position or an address does.
std::string array_of(const Flow& flow);

// The sum of all flows.
std::string flows_sentence(const Overview& overview);

// "saves at most 3.1 us (5%), a bound", or "saves about 12 us (20%), simulated".
std::string saving_label(const Change& change, const Overview& overview);

// The best few. Bounds promise more than they can keep, so they do not crowd out the best change that was simulated.
std::vector<Change> best_changes(const Overview& overview, std::size_t most);

std::string why_no_change(const Overview& overview);

}  // namespace warpline
