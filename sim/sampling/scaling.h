#pragma once

#include <cstdint>
#include <span>

#include "sim/model/result.h"

// Sums and multiples of the results of a kernel's parts.
namespace warpline {

// Sectors of stores and atomics that reach L2.
std::uint64_t sectors_written(const Counters& counters);

// The simulator charges the write-backs of an earlier part's stores to no row, as it does those of an earlier kernel.
// This gives them to the rows that write.
void share_out_write_backs(KernelResult& result);

// Scales the time, less its launch.
void scale_time(KernelResult& result, double factor, std::uint64_t launch_cycles);

// Scales each instruction's counts by its entry in `of_site`, and the rest to agree. What belongs to no listed
// instruction, or all if `of_site` is empty, is scaled by `factor`.
void scale_counts(KernelResult& result, double factor, std::span<const double> of_site = {});

void add_counts(KernelResult& result, const KernelResult& part);

// Sectors that found no line in L2, as a share of its size.
double share_of_l2_filled(const KernelResult& result);

}  // namespace warpline
