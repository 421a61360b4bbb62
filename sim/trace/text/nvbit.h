#pragma once

#include <memory>
#include <string_view>

#include "sim/stream/source.h"
#include "sim/trace/io/input_stream.h"
#include "sim/trace/read_options.h"

namespace warpline {

bool starts_nvbit_trace(std::string_view start);

// The output of NVBit's mem_trace tool, with the traced program's own output mixed in.
std::unique_ptr<Source> open_nvbit_trace(InputStream input, const ReadOptions& options);

}  // namespace warpline
