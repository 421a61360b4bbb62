#pragma once

#include "sim/trace/accelsim/kernel_decoder.h"
#include "sim/trace/io/file.h"

namespace warpline::accelsim {

// Reads what follows the header of a .tracez: a zstd dictionary, each warp's compressed lines, and an index.
KernelPtr read_packed_body(const File& file, Bytes header_size, KernelDecoder& decoder);

}  // namespace warpline::accelsim
