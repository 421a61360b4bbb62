#include "sim/lessons/runs.h"

#include <algorithm>
#include <optional>

#include "sim/base/error.h"
#include "sim/report/profiler_metrics.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

Readings readings_of(const KernelResult& result, const Simulator& simulator, const Config& config) {
  const auto metrics = ncu_metrics(result);
  Readings readings(metrics.begin(), metrics.end());
  readings[kBytesLoaded] = static_cast<double>(result.total.load_bytes_used);
  readings[kMeanLatency] = figure("mean_latency", result.total).value_or(0);
  readings[kLimit] = static_cast<double>(result.limit);
  double& held = readings[kBytesInL2];
  simulator.for_each_l2_line([&](Address, SectorMask) { held += static_cast<double>(config.l2.line_size); });
  return readings;
}

}  // namespace

LessonRuns::LessonRuns(const Lesson& lesson, const LessonOptions& options)
    : lesson_(lesson),
      options_(options),
      constants_(pattern_constants(lesson.pattern, lesson.file_name(), {.defines = options.defines})) {
  const auto source = open_pattern(lesson.pattern, lesson.file_name(), {.defines = options.defines});
  while (const std::optional<Event> event = source->next()) {
    if (const auto* kernel = std::get_if<KernelPtr>(&*event)) kernels_.push_back((*kernel)->launch().name);
  }
}

const LessonRun& LessonRuns::of(const std::string& kernel, const Config& config) {
  const std::pair key(kernel, config_label(config));
  const auto found = runs_.find(key);
  return found != runs_.end() ? found->second : runs_.emplace(key, run(kernel, config)).first->second;
}

bool LessonRuns::is_drawn(const std::string& kernel) const {
  return !options_.tables_only && std::ranges::any_of(lesson_.parts, [&](const LessonPart& part) {
    return (part.kind == LessonPart::Kind::Picture || part.kind == LessonPart::Kind::Timeline) &&
           (part.kernels.empty() ? kernels_ : part.kernels).front() == kernel;
  });
}

LessonRun LessonRuns::run(const std::string& kernel, const Config& config) const {
  if (std::ranges::count(kernels_, kernel) == 0) fail("{} has no kernel named '{}'", lesson_.file_name(), kernel);
  const RunRequest request = {.input = lesson_.file_name(),
                              .config = config,
                              .defines = options_.defines,
                              .kernel = "^" + kernel + "$",
                              .cold = true};
  LessonRun run;
  RunHooks hooks = {.progress = options_.progress};
  hooks.in_place_of_model = [&](Simulator& simulator, const KernelPtr& launched) {
    run.result = simulator.run(*launched);
    run.readings = readings_of(run.result, simulator, config);
    return run.result;
  };
  std::optional<Recorder> recorder;
  if (is_drawn(kernel)) hooks.add_watchers = [&](RunOptions& watched) { recorder.emplace(config, watched); };
  run_request(request, open_pattern(lesson_.pattern, request.input, request.pattern_options()), hooks);
  if (recorder) {
    for (const Recording& recording : recorder->take()) run.instructions = instructions_of(recording, config);
  }
  return run;
}

}  // namespace warpline
