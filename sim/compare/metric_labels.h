#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// A few words for a metric of Nsight Compute; any other name stays as it is.
std::string metric_label(std::string_view metric);

// Orders metrics from the SM down to DRAM.
std::size_t metric_rank(std::string_view metric);

// The RTX 50 series has dram__sectors_op_read where other GPUs have dram__sectors_read, and so on.
std::string usual_metric_name(std::string_view metric);
std::string metric_name_on(std::uint32_t compute_capability, std::string_view metric);

// What --measure collects.
std::vector<std::string> labelled_metrics();

}  // namespace warpline
