#include "sim/explain/explanation.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/explain/shortlist.h"
#include "sim/report/summary.h"

namespace warpline {

ExplainedKernel explain_recording(Recording recording, const Config& config, const ExplainOptions& options) {
  ExplainedKernel kernel = {.launch = recording.launch,
                            .instructions = instructions_of(recording, config, options.input)};
  if (options.advises)
    kernel.advice = advise(recording, kernel.instructions, config,
                           {options.wanted, options.progress, options.input, options.work_of_trial, options.jobs});
  if (options.wanted)
    std::erase_if(kernel.instructions, [&](const Instruction& one) { return !options.wanted(one.site()); });
  for (const SiteResult& site : recording.result.sites) {
    const auto sample = recording.copies.find(site.index);
    if (sample != recording.copies.end() && site.site.space == Space::Global &&
        (!options.wanted || options.wanted(site.site)))
      kernel.copies.push_back(explain_copy(site, sample->second));
  }
  kernel.result = std::move(recording.result);
  kernel.activity = std::move(recording.activity);
  return kernel;
}

Explanation explain(RunRequest request, std::unique_ptr<Source> source, ExplainOptions options) {
  options.input = request.input;
  options.jobs = request.jobs;
  request.cold = true;
  request.sampling.reset();
  request.follows_flows = true;
  const Config& config = request.config;
  std::size_t launches = 0;
  RunHooks hooks = {.progress = options.progress};
  hooks.in_place_of_model = [&](Simulator& simulator, const KernelPtr& kernel) {
    if (options.wanted && std::ranges::none_of(kernel->sites(), options.wanted)) return KernelResult{};
    ++launches;
    return simulator.run(*kernel);
  };
  std::optional<Recorder> recorder;
  hooks.add_watchers = [&](RunOptions& run) { recorder.emplace(config, run); };
  const RunResult result = run_request(request, std::move(source), hooks);
  Explanation explanation = {.config = config, .notes = run_notes(result), .conditions = result.conditions};
  for (Recording& recording : recorder->take()) {
    ExplainedKernel kernel = explain_recording(std::move(recording), config, options);
    if (!kernel.instructions.empty() || !kernel.copies.empty()) explanation.kernels.push_back(std::move(kernel));
  }
  if (!options.wanted && result.kernels.size() > kFewLaunches) {
    Overview& overview = explanation.overview.emplace(overview_of(result));
    for (const ExplainedKernel& kernel : explanation.kernels) add_best_fix(overview, kernel, config);
  }
  const std::string others = note_on_other_launches(explanation.kernels.size(), launches);
  if (!others.empty()) explanation.notes.push_back(others);
  return explanation;
}

std::string note_on_other_launches(std::size_t explained, std::size_t launches, std::size_t most_kernels) {
  if (explained == launches) return "";
  return fmt::format(
      "This explains {} of {} launches: the slowest of each kernel that accesses memory, for at most {} kernels. "
      "Choose others with --kernel.",
      explained, format_count(launches), most_kernels);
}

std::pair<const ExplainedKernel*, const Instruction*> counterpart(const Explanation& other,
                                                                  const ExplainedKernel& kernel,
                                                                  const Instruction& instruction) {
  for (const ExplainedKernel& candidate : other.kernels) {
    if (candidate.result.launch.name != kernel.result.launch.name) continue;
    for (const Instruction& one : candidate.instructions) {
      if (one.site() == instruction.site()) return {&candidate, &one};
    }
  }
  return {};
}

}  // namespace warpline
