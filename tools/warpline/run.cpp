#include <algorithm>

#include "sim/analysis/analysis_report.h"
#include "sim/base/error.h"
#include "sim/explain/shortlist.h"
#include "sim/html_report/html_report.h"
#include "sim/output/output_file.h"
#include "sim/overview/overview_report.h"
#include "sim/run/packed_rows.h"
#include "sim/sampling/sample.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/dram_trace_options.h"
#include "tools/warpline/progress.h"

namespace warpline::cli {
namespace {

constexpr std::uint64_t kDefaultTop = 10;
// What --all lets a page hold.
constexpr std::size_t kAllKernelsOfAPage = 64;
constexpr std::size_t kAllLaunchesOfAPage = 10'000;

std::vector<Option> analysis_options() {
  return {{"miss-classes", "", "Say why reads miss, such as a first touch, a full cache or a conflict within a set"},
          {"working-sets", "", "Give the bytes of each array that a kernel touches, and leaves in L2"},
          {"miss-curves", "", "Give the misses of L1 and L2 at every size, and the size past which more helps little"}};
}

AnalysisChoice chosen_analyses(const Arguments& arguments) {
  return {arguments.has("miss-classes"), arguments.has("working-sets"), arguments.has("miss-curves")};
}

std::optional<Sampling> chosen_sampling(const Arguments& arguments) {
  const std::optional<std::uint64_t> blocks = arguments.whole_number("sample-blocks", 1, 1000000000);
  if (!blocks && !arguments.has("sample")) return std::nullopt;
  if (arguments.has("html") || arguments.has("dram-trace") || chosen_analyses(arguments).any()) {
    fail(
        "--sample cannot go with --html, --dram-trace, --miss-classes, --miss-curves or --working-sets, which need "
        "every block; leave out one or the other");
  }
  return Sampling{blocks};
}

// The parts refer to each other, so they stay in one place.
struct FinishedRun {
  RunRequest request;
  std::optional<Analyzer> analyzer;
  RunResult result;
  Overview overview;
};

Answer answer_of(const std::shared_ptr<FinishedRun>& run, const ProgramStyle& style) {
  const auto text = [run, style](const TextSink& write) {
    write_program_text(run->result, run->overview, style,
                       analysis_text(*run->analyzer, run->result, style.top.value_or(kDefaultTop)), write);
  };
  const auto json = [run](const TextSink& write) {
    write_run_json(run->result, with_overview(analysis_json(*run->analyzer, run->result), run->overview, run->result),
                   write);
  };
  const auto csv = [run](const TextSink& write) {
    write_run_csv(run->result, with_overview(analysis_csv(*run->analyzer, run->result), run->overview, run->result),
                  write);
  };
  const auto html = [run] { return brief_html(run->result, run->overview, run->request.input); };
  return {{{"text", text}, {"json", json}, {"csv", csv}, {"html", html}}};
}

Answer answer_run(const Arguments& arguments) {
  if (arguments.has("html") && arguments.text("html") == arguments.text("dram-trace")) {
    fail("--html and --dram-trace name one file; give each its own");
  }
  const ProgramStyle style = {arguments.whole_number("top", 0, 1000000), arguments.has("all")};
  PageOptions page_options = {.advises = !arguments.has("no-fixes")};
  if (style.shows_all) page_options.most_launches = kAllLaunchesOfAPage;
  const std::string path = arguments.operands().front();
  OpenedInput input = open_with_config(arguments, path);
  const auto run = std::make_shared<FinishedRun>();
  auto& request = run->request = std::move(input.request);
  request.marks = chosen_marks(arguments);
  request.jobs = chosen_threads(arguments);
  request.sampling = chosen_sampling(arguments);
  request.cold = arguments.has("cold");
  request.follows_flows = true;

  ProgressLine progress(arguments.caller());
  progress.set_input(input.source->info());
  if (!request.sampling && keys_needing_future(request.config).empty()) {
    progress.offer_sampling([&](const Kernel& kernel) { return plan_sample(kernel, request.config).samples(); });
  }
  const auto dram_trace = chosen_dram_trace(arguments, request.config);
  std::optional<OutputFile> page;
  if (const auto file = arguments.text("html")) page.emplace(*file, kPageFile);
  std::optional<Recorder> recorder;
  std::optional<Shortlist> shortlist;
  const auto add_watchers = [&](RunOptions& options) {
    if (dram_trace) options.observers.push_back(dram_trace.get());
    if (page) recorder.emplace(request.config, options, style.shows_all ? kAllKernelsOfAPage : Recorder::kMostKernels);
    if (!arguments.has("no-fixes")) shortlist.emplace(options);
    run->analyzer.emplace(request.config, chosen_analyses(arguments), options);
    pack_rows(options);
  };
  const RunResult& result = run->result =
      run_request(request, std::move(input.source), {.progress = progress.callback(), .add_watchers = add_watchers});
  progress.erase();
  if (result.kernels.empty()) {
    for (const std::string& note : result.source.notes) warn(note);
    fail_for_no_kernel(arguments, path);
  }
  Overview& overview = run->overview = overview_of(result);
  if (shortlist && overview.has_many_launches()) shortlist->try_fixes(overview, result, request.jobs);
  // The page reads source files, so it is made before anything is replaced.
  if (page) page->write(run_html(result, *recorder, path, progress.callback(), page_options));
  progress.erase();
  if (dram_trace) dram_trace->commit();
  if (page) page->commit();
  return answer_of(run, style);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Simulate a CUDA program, a pattern or a trace, and report hit rates, traffic and time",
          .usage = "INPUT [OPTIONS] [-- ARGUMENTS]",
          .description =
              "Replays each kernel of INPUT (a pattern, a CUDA kernel or a trace; - is standard input) through "
              "warps, L1, L2 and DRAM. Reports on the kernel, and then on its instructions and arrays, with "
              "the most wasteful first. With more than four launches, the report opens with a summary of the whole "
              "program, and only the top kernels follow.\n"
              "A .cu file with a main is compiled with nvcc and run on this computer, host code and all. Its kernels "
              "execute on the CPU, so no GPU is needed.",
          .examples = {"warpline run app.cu -D N=1024 -- input.dat", "warpline run copy.pattern",
                       "warpline run app.wlt --kernel gemm --set l2.size=25MiB --json"},
          .options = options_of(
              {config_options(),
               input_options(),
               mark_options(),
               analysis_options(),
               {{"cold", "", "Empty L2 before each kernel, as Nsight Compute does"},
                {"warm", "", "Keep L2's contents between kernels (the default)"},
                {"sample", "", "Estimate each large kernel from a few seconds' worth of its blocks and loops"},
                {"sample-blocks", "N", "As --sample, from about N whole blocks"},
                threads_option(),
                {"top", "N", "Rows in each list (default 10, or fewer after a program's summary)"},
                {"all", "", "After a program's summary, report every launch and not only the top kernels"},
                {"no-fixes", "", "Try no fixes for the summary or the page; each is another simulation"},
                {"json", "", "Print everything as JSON"},
                {"csv", "", "Print everything as one table"},
                {"html", "FILE", "Also write a page with charts, pictures and advice, which opens offline"}},
               dram_trace_options()}),
          .least_operands = 1,
          .most_operands = 1,
          .compiles = Compiles::OneInput,
          .answer = answer_run};
}

}  // namespace warpline::cli
