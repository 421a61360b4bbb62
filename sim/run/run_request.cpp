#include "sim/run/run_request.h"

#include <utility>

#include "sim/base/error.h"
#include "sim/filter/kernel_choice.h"
#include "sim/filter/peeked_source.h"
#include "sim/filter/read_ahead.h"
#include "sim/sampling/sample.h"

namespace warpline {

PatternOptions RunRequest::pattern_options() const {
  PatternOptions options = {.defines = defines, .warp_size = config.sm.warp_size, .data = data};
  if (config.gpu.compute_capability != 0) options.compute_capability = config.gpu.compute_capability;
  return options;
}

RunResult run_request(const RunRequest& request, std::unique_ptr<Source> source, const RunHooks& hooks) {
  if (const std::vector<std::string> keys = keys_needing_future(request.config); request.sampling && !keys.empty()) {
    fail(
        "{}=optimal needs every access to come, and a sample leaves most out; run without sampling, or choose another "
        "policy",
        keys.front());
  }
  source = with_marks(std::move(source), request.marks);
  if (request.jobs > 1) source = read_ahead(std::move(source));
  // Following flows takes memory for all that is written, and a lone launch has none.
  bool follows_flows = request.follows_flows;
  if (follows_flows) {
    auto peeked = std::make_unique<PeekedSource>(std::move(source));
    follows_flows = peeked->has_several_launches();
    source = std::move(peeked);
  }

  // From the model outwards: each step replaces or wraps the run_kernel of those before it.
  RunOptions options = {.cold = request.cold,
                        .select = launches_matching(request.kernel, request.range),
                        .progress = hooks.progress,
                        .jobs = request.jobs,
                        .follows_flows = follows_flows};
  if (hooks.in_place_of_model) options.run_kernel = hooks.in_place_of_model;
  if (request.sampling) sample_kernels(options, request.config, request.sampling->blocks);
  if (hooks.add_watchers) hooks.add_watchers(options);

  RunResult result = simulate(*source, request.config, options);
  result.conditions = {request.cold, request.defines, request.kernel, request.range};
  for (const auto& [name, data] : request.data) result.conditions.data[name] = data->origin;
  return result;
}

}  // namespace warpline
