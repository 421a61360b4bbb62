#pragma once

#include <memory>
#include <string_view>

#include "sim/stream/source.h"
#include "sim/trace/io/file.h"
#include "sim/trace/read_options.h"

namespace warpline::wlt {

// Whether a file that starts so is a .wlt, even with its magic number cut short or one byte of it damaged.
bool starts_trace(std::string_view start);

// Reads the index. A kernel's records are read, and checked, only as its cursors come to them, unless salvaging.
std::unique_ptr<Source> open_trace(File file, const ReadOptions& options = {});

}  // namespace warpline::wlt
