#pragma once

#include <memory>
#include <string_view>

#include "sim/stream/source.h"
#include "sim/trace/io/input_stream.h"
#include "sim/trace/read_options.h"

namespace warpline {

bool starts_dinero_trace(std::string_view start);

// Dinero's `din` and extended `din`, as one kernel of one warp.
std::unique_ptr<Source> open_dinero_trace(InputStream input, const ReadOptions& options);

}  // namespace warpline
