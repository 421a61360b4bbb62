#pragma once

#include <memory>

#include "sim/stream/source.h"

namespace warpline {

// Gives the same events and errors at the same points, but reads the next kernel on a thread of its own while the
// caller works on the current one. Notes that reading adds reach info() at the end of the input.
std::unique_ptr<Source> read_ahead(std::unique_ptr<Source> source);

}  // namespace warpline
