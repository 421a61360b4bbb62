#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/parallel.h"
#include "sim/base/text.h"
#include "sim/capture/driver.h"
#include "sim/compare/metric_labels.h"
#include "sim/output/output_file.h"
#include "sim/pattern/emit_cuda.h"
#include "sim/process/scratch_folder.h"
#include "sim/toolkit/profiler.h"
#include "tools/warpline/capture.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/compare.h"
#include "tools/warpline/progress.h"

namespace warpline::cli {
namespace {

ProfileOptions chosen_profile_options(const Arguments& arguments) {
  constexpr std::uint64_t kMostRuns = 99;
  ProfileOptions options{.metrics = labelled_metrics(),
                         .warm = arguments.has("warm"),
                         .skip = arguments.whole_number("skip", 0, UINT64_MAX).value_or(0),
                         .count = arguments.whole_number("count", 1, UINT64_MAX),
                         .runs = static_cast<unsigned>(arguments.whole_number("runs", 1, kMostRuns).value_or(1))};
  for (const std::string& list : arguments.all("metrics")) {
    for (const std::string_view name : split(list, ',')) options.metrics.push_back(to_lower(trim(name)));
  }
  // Better to fail now than after the measuring.
  if (arguments.has("save")) const OutputFile trial(*arguments.text("save"));
  return options;
}

void save_counters(const Arguments& arguments, const ComparedInputs& compared) {
  if (!arguments.has("save")) return;
  CounterFile table{.device = compared.counters.device};
  for (const ComparedInput& input : compared.inputs) {
    for (const MeasuredKernel& kernel : input.measured) table.kernels.emplace_back(kernel).input = input.name;
  }
  write_file(*arguments.text("save"), counter_table(table));
}

void profile_pattern(const std::filesystem::path& program, ProfileOptions options, ComparedInput& input) {
  // The program has other kernels, which fill its arrays.
  options.names_are_mangled = false;
  options.decoy = kDecoyKernel;
  for (const PredictedKernel& kernel : input.predicted) options.kernels.push_back(bare_kernel_name(kernel.launch.name));
  input.measured = profile_program({program.string()}, options).kernels;
  for (const KernelPair& pair : match_kernels(input.name, input.predicted, input.measured).pairs) {
    if (const std::string lost = request_mismatch(pair, true); !lost.empty()) {
      fail("the compiler dropped or merged accesses of {}: {}; make every value that is loaded reach a store",
           pair.name, lost);
    }
    if (const std::string added = request_mismatch(pair, false); !added.empty()) {
      input.notes.push_back(fmt::format("{}: in {}, {}.", input.name, pair.name, added));
    }
  }
}

}  // namespace

ComparedInputs measure_program(const Arguments& arguments) {
  ProfileOptions options = chosen_profile_options(arguments);
  options.compute_capability = present_device().compute_capability;
  require_cuda_tool("ncu");
  const ScratchFolder scratch;
  const std::filesystem::path trace = arguments.text("save-trace").value_or(scratch / "capture.wlt");
  const Captured captured = capture_program(arguments, trace, true);
  if (captured.status != 0)
    fail("{} ended with status {}; make it succeed first", arguments.program()[0], captured.status);

  for (const auto& [name, matches] : captured.summary.matching) {
    if (matches && arguments.has("kernel")) options.kernels.push_back(name);
  }
  inform(fmt::format("captured {} launches; running the program again under ncu", captured.summary.kernels));
  ComparedInputs compared{.counters = {.device = captured.summary.device}};
  ComparedInput& input =
      compared.inputs.emplace_back(ComparedInput{.name = trace.filename().string(),
                                                 .path = trace,
                                                 .measured = profile_program(arguments.program(), options).kernels});
  save_counters(arguments, compared);
  ProgressLine line(arguments.caller());
  predict_input(arguments, compared.counters, input, line.callback());
  return compared;
}

ComparedInputs measure_patterns(const Arguments& arguments) {
  ProfileOptions options = chosen_profile_options(arguments);
  std::vector<ComparedInput> inputs = patterns_in(arguments.operands());
  keep_chosen_inputs(arguments, inputs);
  ComparedInputs compared{.counters = {.device = present_device()}};
  options.compute_capability = compared.counters.device.compute_capability;
  for (const char* tool : {"nvcc", "ncu"}) require_cuda_tool(tool);

  // One bad pattern must not cost the measurements of the others.
  std::vector<std::string> failures(inputs.size());
  const auto attempt = [&](std::size_t i, const auto& step) {
    try {
      if (failures[i].empty()) step();
    } catch (const Error& error) {
      const std::string file = inputs[i].path.string();
      failures[i] =
          std::string_view(error.what()).starts_with(file) ? error.what() : fmt::format("{}: {}", file, error.what());
    }
  };
  const ScratchFolder scratch;
  const auto program = [&](std::size_t i) { return scratch / fmt::format("pattern{}", i); };
  parallel_for(inputs.size(), chosen_jobs(arguments), [&](std::size_t i) {
    attempt(i, [&] {
      const std::string file = inputs[i].path.string();
      predict_input(arguments, compared.counters, inputs[i]);
      if (inputs[i].predicted.empty()) fail_for_no_kernel(arguments, file);
      const PatternOptions target{.defines = chosen_defines(arguments),
                                  .compute_capability = compared.counters.device.compute_capability,
                                  .data = chosen_data(arguments)};
      compile_cuda(pattern_to_cuda(read_text_file(file), file, target), program(i), compared.counters.device);
    });
  });
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs.size() > 1) inform(fmt::format("measuring {} of {}: {}", i + 1, inputs.size(), inputs[i].name));
    attempt(i, [&] { profile_pattern(program(i), options, inputs[i]); });
    if (!failures[i].empty()) {
      compared.failures.push_back(failures[i]);
      continue;
    }
    compared.inputs.push_back(std::move(inputs[i]));
    save_counters(arguments, compared);
  }
  return compared;
}

}  // namespace warpline::cli
