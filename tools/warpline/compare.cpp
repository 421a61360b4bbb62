#include "tools/warpline/compare.h"

#include <algorithm>
#include <set>

#include "sim/base/error.h"
#include "sim/base/parallel.h"
#include "sim/base/text.h"
#include "sim/compare/compared_gpu.h"
#include "sim/compare/comparison_report.h"
#include "sim/toolkit/read_counters.h"
#include "tools/warpline/capture.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/progress.h"

namespace warpline::cli {
namespace {

constexpr int kOverTolerance = 1;

std::vector<Option> measure_options() {
  std::vector<Option> capture = launch_choice_options();
  for (Option& option : capture)
    option.help = "With --measure and a program: " + to_lower(option.help.substr(0, 1)) + option.help.substr(1);
  return options_of({{{"save", "FILE", "With --measure: keep the counters as a table that compare reads"},
                      {"save-trace", "FILE", "With --measure and a program: keep its trace"},
                      {"runs", "N", "With --measure: take the median of N runs (default 1)"},
                      {"metrics", "A,B,...", "With --measure: collect these metrics as well", true}},
                     capture});
}

void check_compare_usage(const Arguments& arguments) {
  const std::size_t operands = arguments.operands().size();
  const bool has_program = !arguments.program().empty();
  if (arguments.has("measure")) {
    if (has_program == (operands > 0)) fail("--measure takes either patterns, or a program after two dashes: -- ./app");
    for (const char* option : {"skip", "count", "save-trace"}) {
      if (!has_program && arguments.has(option)) fail("--{} is for a program, not for patterns; leave it out", option);
    }
    return;
  }
  for (const Option& option : measure_options()) {
    if (arguments.has(option.name)) fail("--{} needs --measure", option.name);
  }
  if (has_program) fail("to run a program, add --measure");
  if (operands < 1 || operands > 2) fail("give an input and its counters: warpline compare INPUT COUNTERS");
}

ComparedInputs read_and_predict(const Arguments& arguments) {
  const std::vector<std::string> operands = arguments.operands();
  const std::filesystem::path file = operands.back();
  ComparedInputs compared{.counters = read_counters(file)};
  if (operands.size() == 1 && compared.counters.format != CounterFormat::Table) {
    fail("{}: name the pattern or trace that these counters are of: warpline compare INPUT COUNTERS", file.string());
  }
  const auto folder_of_table = file.has_parent_path() ? file.parent_path() : ".";
  compared.inputs =
      inputs_of(compared.counters, operands.size() == 1 ? folder_of_table : std::filesystem::path(operands[0]));
  keep_chosen_inputs(arguments, compared.inputs);
  if (arguments.has("kernel") && compared.counters.kernels.front().name.empty()) {
    fail("{}: --kernel needs a column 'kernel' in the table; choose rows with --only", file.string());
  }
  ProgressLine line(arguments.caller());
  const ProgressCallback progress =
      compared.inputs.size() == 1 ? line.callback() : [&](const Progress&) { arguments.caller().throw_if_stopped(); };
  parallel_for(compared.inputs.size(), chosen_jobs(arguments),
               [&](std::size_t i) { predict_input(arguments, compared.counters, compared.inputs[i], progress); });
  return compared;
}

ComparisonReport report_of(const ComparedInputs& compared, const Arguments& arguments) {
  ComparisonReport report{.gpu = compared.counters.device.name,
                          .format = compared.counters.format,
                          .warm = arguments.has("warm"),
                          .has_rounded_units = compared.counters.has_rounded_units,
                          .has_measured_clock = compared.counters.has_measured_clock && !arguments.has("config"),
                          .compute_capability = compared.counters.device.compute_capability,
                          .notes = compared.counters.notes};
  std::set<std::string> configs;
  for (const ComparedInput& input : compared.inputs) {
    if (input.predicted.empty() && !arguments.has("kernel")) fail_for_no_kernel(arguments, input.path.string());
    report.comparison.append(match_kernels(input.name, input.predicted, input.measured));
    configs.insert(input.config);
    for (const std::string& note : input.notes) {
      if (std::ranges::find(report.notes, note) == report.notes.end()) report.notes.push_back(note);
    }
  }
  report.config = join(std::vector(configs.begin(), configs.end()), " and ");

  Comparison& comparison = report.comparison;
  if (comparison.pairs.empty() && comparison.only_predicted.empty())
    fail_for_no_kernel(arguments, compared.inputs.front().name);
  if (comparison.pairs.empty()) {
    fail("no kernel has the same name and shape on both sides; the first predicted is {}, and the first measured is {}",
         shorten(comparison.only_predicted.front(), 200), shorten(comparison.only_measured.front(), 200));
  }
  if (metric_measures(comparison.pairs).empty()) {
    fail("the counters hold no metric that is predicted; collect some with: {}", command_for_missing_counters(report));
  }
  // The user left the others out.
  if (arguments.has("kernel")) comparison.only_measured.clear();
  return report;
}

Answer answer_compare(const Arguments& arguments) {
  check_compare_usage(arguments);
  const Tolerances tolerances(arguments.all("tolerance"));
  chosen_config(arguments);  // refuses a bad one before any measuring
  const ComparedInputs compared = !arguments.has("measure")     ? read_and_predict(arguments)
                                  : arguments.program().empty() ? measure_patterns(arguments)
                                                                : measure_program(arguments);
  Answer answer;
  if (!compared.failures.empty()) answer.failure = join(compared.failures, "\n");
  if (compared.inputs.empty()) return answer;
  const auto report = std::make_shared<ComparisonReport>(report_of(compared, arguments));
  report->checks = tolerances.check(report->comparison.pairs);
  answer.status = std::ranges::all_of(report->checks, &ToleranceCheck::passed) ? 0 : kOverTolerance;
  answer.forms = {{"text", [report, details = arguments.has("details")] { return comparison_text(*report, details); }},
                  {"json", [report] { return comparison_json(*report); }},
                  {"csv", [report] { return comparison_csv(*report); }},
                  {"svg", [report] { return comparison_svg(*report); }}};
  return answer;
}

}  // namespace

void keep_chosen_inputs(const Arguments& arguments, std::vector<ComparedInput>& inputs) {
  const std::vector<std::string> wanted = arguments.all("only");
  if (wanted.empty()) return;
  std::erase_if(inputs, [&](const ComparedInput& input) {
    return std::ranges::none_of(wanted,
                                [&](const std::string& text) { return input.name.find(text) != std::string::npos; });
  });
  if (inputs.empty()) fail("--only: no input has '{}' in its name", join(wanted, "' or '"));
}

void predict_input(const Arguments& arguments, const CounterFile& counters, ComparedInput& input,
                   const ProgressCallback& progress) {
  RunRequest request = chosen_request(arguments, input.path.string(), chosen_config(arguments));
  std::unique_ptr<Source> source = Programs::compiles(request) ? nullptr : open_request(request);
  if (!arguments.has("config")) {
    request.config =
        with_settings(config_for_comparison(source ? source->info().device : Device{}, counters), arguments);
    // Pasted CUDA is compiled for the GPU, as a program is.
    if (source && source->info().format == "pattern" && std::filesystem::is_regular_file(input.path)) source.reset();
  }
  if (!source) source = arguments.caller().programs.open(request);
  request.cold = !arguments.has("warm");
  input.set_prediction(run_request(request, std::move(source), {.progress = progress}));
}

Command compare_command() {
  // Counters do not say which range a launch was in, so the two sides could not be paired.
  std::vector<Option> inputs = input_options();
  std::erase_if(inputs, [](const Option& option) { return option.name == std::string_view("range"); });
  return {
      .name = "compare",
      .summary = "Set predictions beside a GPU's own counters",
      .usage = "INPUT COUNTERS [OPTIONS]\n--measure PATTERN... [OPTIONS]\n--measure [OPTIONS] -- PROGRAM [ARGUMENTS]",
      .description =
          "Simulates INPUT and shows each metric as predicted and as measured. COUNTERS is the output of ncu or "
          "nvprof, as text or CSV, or a .ncu-rep file. INPUT may also be a folder, and COUNTERS "
          "a table whose column 'input' names files in it.\n"
          "--measure collects the counters itself, on this machine's GPU: it captures and profiles a program, or "
          "compiles and profiles patterns or folders of them.",
      .examples = {"warpline compare app.wlt counters.csv",
                   "warpline compare suite/ table.csv --tolerance 5 --tolerance cycles=15",
                   "warpline compare --measure --kernel gemm --count 1 -- ./app",
                   "warpline compare --measure patterns/ --save table.csv"},
      .options = options_of(
          {config_options("the GPU that the counters are from"),
           inputs,
           {{"cold", "", "Empty L2 before each kernel, as Nsight Compute does (the default)"},
            {"warm", "", "Keep L2's contents between kernels"},
            {"only", "TEXT", "Take only the inputs with this in their name", true},
            {"tolerance", "[NAME=]LIMIT",
             "Exit with 1 if a mean error is over the limit, which is in percent, or in points for a hit rate. NAME "
             "is a profiler's metric, or one of global_counts, l1_load_hit_rate, l1_hit_rate, l2_read_hit_rate, "
             "l2_hit_rate, l2_reads, dram_reads, dram_writes and cycles. With no NAME, it holds for each of those",
             true},
            {"details", "", "Show every metric of every kernel, however many there are"},
            {"json", "", "Print everything as JSON"},
            {"csv", "", "Print a row for each kernel and metric"},
            {"jobs,j", "N", "Inputs to simulate or compile at once (default: the cores)"},
            {"measure", "", "Collect the counters on this machine's GPU, with ncu"}},
           measure_options()}),
      .most_operands = SIZE_MAX,
      .runs_a_program = true,
      .compiles = Compiles::EachInput,
      .answer = answer_compare};
}

}  // namespace warpline::cli
