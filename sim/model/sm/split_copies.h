#pragma once

#include "sim/model/coalescer.h"

namespace warpline {

// The card allows no other copies, but a table may hold them: each lane needs a target, and an aligned source.
bool can_split_copy(const Record& from, const Record& to, const Chunk& chunk);

// Cuts a 16-byte asynchronous copy that passes L1 by into its requests. A reply goes straight to one line of shared
// memory, and each of its sectors to one sector there. A sector whose halves are bound for two is therefore read twice.
//
// Replaces the lines of the copy's `footprint`. Its count of sectors becomes the profiler's: those of
// shared memory, for each global line. Returns how many sectors the requests read.
std::uint32_t split_copy(const Record& from, const Record& to, const Chunk& chunk, unsigned line_shift,
                         Bytes shared_line, std::uint64_t first_line, Footprint& footprint);

}  // namespace warpline
