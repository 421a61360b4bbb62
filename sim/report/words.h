#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sim/base/words.h"
#include "sim/model/result.h"

namespace warpline {

// Phrases that several reports have in common.

// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items);

// "1.50 MiB".
std::string sector_bytes(std::uint64_t sectors);

// A sentence on why DRAM is read for more than L2 is; empty unless it clearly is, by fetching neighbours.
std::string why_dram_moves_more(const Counters& counters);

// As describe_limit(), without the reason that it may add.
std::string brief_limit(const KernelResult& kernel);

}  // namespace warpline
