#include "sim/input/open_request.h"

#include "sim/filter/kernel_choice.h"

namespace warpline {

InputOptions input_options_of(const RunRequest& request) {
  InputOptions options = {.defines = request.defines, .salvage = request.salvage, .data = request.data};
  options.set_gpu(request.config);
  return options;
}

std::unique_ptr<Source> open_request(const RunRequest& request) {
  InputOptions options = input_options_of(request);
  options.wanted = launches_matching(request.kernel, request.range);
  return open_input(request.input, options);
}

}  // namespace warpline
