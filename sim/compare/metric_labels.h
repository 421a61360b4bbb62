#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// A few words for a metric of Nsight Compute; any other name stays as it is.
std::string metric_label(std::string_view metric);

// Orders metrics from the SM down to DRAM.
std::size_t metric_rank(std::string_view metric);

// What --measure collects.
std::vector<std::string> labelled_metrics();

}  // namespace warpline
