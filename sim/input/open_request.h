#pragma once

#include <memory>

#include "sim/input/open_input.h"
#include "sim/run/run_request.h"

namespace warpline {

InputOptions input_options_of(const RunRequest& request);

// The request's input, ready for run_request(). The kernels that it leaves out may come without their blocks.
std::unique_ptr<Source> open_request(const RunRequest& request);

}  // namespace warpline
