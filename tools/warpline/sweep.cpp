#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/output/output_file.h"
#include "sim/sweep/means_report.h"
#include "sim/sweep/runner.h"
#include "sim/sweep/sweep_report.h"
#include "sim/sweep/sweep_view.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/progress.h"
#include "tools/warpline/slurm.h"
#include "tools/warpline/sweep_study.h"

namespace warpline::cli {
namespace {

constexpr std::size_t kMostFailuresListed = 20;

Shard chosen_shard(const Arguments& arguments) {
  const std::string text = arguments.text("shard").value_or("1/1");
  const std::vector<std::string_view> parts = split(text, '/');
  const double index = parts.size() == 2 ? parse_number(parts[0]).value_or(0) : 0;
  const double count = parts.size() == 2 ? parse_number(parts[1]).value_or(0) : 0;
  if (index < 1 || index > count || count > 1e9 || index != std::floor(index) || count != std::floor(count)) {
    fail("--shard '{}' is not I/N with I from 1 to N; the first of eight is 1/8", shorten(text, 40));
  }
  return {static_cast<std::size_t>(index), static_cast<std::size_t>(count)};
}

void refuse_contradictions(const Arguments& arguments) {
  if (arguments.has("slurm") && !arguments.has("out")) {
    fail("--slurm needs a folder that the nodes share; name it with --out DIR");
  }
  if (arguments.has("slurm") && arguments.has("shard")) fail("--slurm makes its own shards; leave out --shard");
  for (const Option& option : slurm_options()) {
    if (arguments.has(option.name) && !arguments.has("slurm")) fail("--{} is for Slurm; add --slurm", option.name);
  }
  if (arguments.has("html") && arguments.text("html") == arguments.text("svg"))
    fail("--html and --svg name one file; give each its own");
  if (!arguments.has("report")) return;
  for (const Option& option : sweep_command().options) {
    const std::string name = option.long_name();
    const bool is_for_reports = name == "report" || name == "metric" || name == "json" || name == "csv" ||
                                name == "html" || name == "svg" || name == "means";
    if ((arguments.has(name) && !is_for_reports) || !arguments.operands().empty()) {
      fail("--report shows a saved sweep as it is; give it only --metric, --means, --csv, --json, --html or --svg");
    }
  }
}

void warn_of_failures(const Sweep& sweep, bool invalid, const std::string& place = "") {
  const std::vector<std::string> failures =
      failures_of(sweep, [&](const SweepPoint& point) { return point.id.empty() == invalid; });
  for (std::size_t index = 0; index < std::min(failures.size(), kMostFailuresListed); ++index) {
    inform(fmt::format("error: {}{} point {}", place, invalid ? "invalid" : "failed", failures[index]));
  }
  if (failures.size() > kMostFailuresListed) {
    inform(fmt::format("error: and {} more reasons; --csv has them all", failures.size() - kMostFailuresListed));
  }
}

void run_here(const Caller& caller, const Plan& plan, const std::vector<SweepPoint*>& points, std::size_t jobs,
              const SweepFolder* folder) {
  const auto show = [&, on_terminal = isatty(STDERR_FILENO) != 0](std::size_t finished) {
    const std::string line = finished < points.size() ? fmt::format("{} of {} points", finished, points.size()) : "";
    if (on_terminal) fmt::print(stderr, "\r{:40}\r", line);
  };
  std::atomic<bool> warned = false;
  const auto watch = [&](const SweepPoint& point) -> ProgressCallback {
    const auto line = std::make_shared<ProgressLine>(caller, warned);
    line->set_input(plan.input_of(point));
    return [line, report = line->callback()](const Progress& progress) { report(progress); };
  };
  show(0);
  run_points(plan, points, jobs, folder, show, watch);
}

void refuse_means_of_one(const Arguments& arguments, const Sweep& sweep) {
  if ((arguments.has("means") || arguments.has("svg")) &&
      (sweep.inputs.size() < 2 || sweep.points.size() == sweep.inputs.size()))
    fail("--means and --svg need at least two inputs and two varied values; add inputs, a --suite or a --vary");
}

Sweep run_study(const Arguments& arguments) {
  const Shard shard = chosen_shard(arguments);
  const unsigned jobs = chosen_jobs(arguments);
  const Study study = chosen_study(arguments);
  Plan plan(study, &arguments.caller().programs);
  Sweep& sweep = plan.sweep();
  refuse_means_of_one(arguments, sweep);
  warn_of_failures(sweep, true, place_of(study));

  const SweepFolder folder(arguments.text("out").value_or(""));
  if (arguments.has("out")) {
    folder.save_list(sweep);
    const std::vector<SweepPoint*> points = waiting_points(sweep, shard);
    for (SweepPoint* point : points) folder.load_result(*point);
    if (const std::size_t left = waiting_points(sweep, shard).size(); left < points.size()) {
      inform(fmt::format("{} of {} points are already saved; {} to run", points.size() - left, points.size(), left));
    }
  }
  if (arguments.has("slurm")) {
    run_on_slurm(arguments, sweep, folder);
  } else {
    run_here(arguments.caller(), plan, waiting_points(sweep, shard), jobs, arguments.has("out") ? &folder : nullptr);
  }
  // Each invalid point is one shard's to report, so that the shards' tables add up to the whole.
  for (std::size_t index = 0; index < sweep.points.size(); ++index) {
    if (!shard.has(index)) sweep.points[index].error.clear();
  }
  warn_of_failures(sweep, false, place_of(study));
  return std::move(sweep);
}

Sweep load_report(const Arguments& arguments) {
  Sweep sweep = SweepFolder(*arguments.text("report")).load();
  if (arguments.has("metric")) sweep.metrics = chosen_metrics(arguments);
  refuse_means_of_one(arguments, sweep);
  warn_of_failures(sweep, true);
  if (const std::size_t waiting = waiting_points(sweep).size(); waiting > 0) {
    warn(fmt::format("{} of {} points are missing; the sweep's own command runs them", waiting, sweep.points.size()));
  }
  warn_of_failures(sweep, false);
  return sweep;
}

Answer answer_of(Sweep finished) {
  const auto sweep = std::make_shared<const Sweep>(std::move(finished));
  const auto form = [&](auto write) { return [sweep, write] { return write(*sweep); }; };
  Answer answer = {{{"text", [sweep] { return sweep_text(*sweep); }},
                    {"json", form(sweep_json)},
                    {"csv", form(sweep_csv)},
                    {"html", form(sweep_html)},
                    {"svg", form(means_svg)},
                    {"means text", [sweep] { return sweep_text(*sweep, true); }},
                    {"means json", form(means_json)},
                    {"means csv", form(means_csv)}}};
  const auto failed =
      std::ranges::count_if(sweep->points, [](const SweepPoint& point) { return !point.error.empty(); });
  if (failed > 0)
    answer.failure = fmt::format("{} of {} points have no result, for the reasons above", failed, sweep->points.size());
  return answer;
}

Answer answer_sweep(const Arguments& arguments) {
  refuse_contradictions(arguments);
  // A page that cannot be written should not be found out after hours.
  std::optional<OutputFile> page;
  std::optional<OutputFile> picture;
  if (std::error_code ignored; arguments.has("out") && (arguments.has("html") || arguments.has("svg")))
    std::filesystem::create_directories(*arguments.text("out"), ignored);
  if (const auto file = arguments.text("html")) page.emplace(*file, kPageFile);
  if (const auto file = arguments.text("svg")) picture.emplace(*file, kPictureFile);
  Sweep sweep = arguments.has("report") ? load_report(arguments) : run_study(arguments);
  if (page && std::ranges::any_of(sweep.points, &SweepPoint::done)) {
    page->write(sweep_html(sweep));
    page->commit();
  }
  if (const std::string chart = picture ? means_svg(sweep) : ""; !chart.empty()) {
    picture->write(chart);
    picture->commit();
  }
  return answer_of(std::move(sweep));
}

}  // namespace

Command sweep_command() {
  return {
      .name = "sweep",
      .summary = "Run what-if studies over config keys, presets and pattern constants",
      .usage = "INPUT... --vary KEY=VALUES... [OPTIONS]\nSTUDY.json [OPTIONS]\n--report DIR [OPTIONS]",
      .description =
          "Runs each INPUT with every combination of the varied values, on all cores, and shows the change from "
          "the baseline. An INPUT that ends in .json is a study file, which names the inputs and options.\n"
          "A point is one input with one combination. Every point is checked first. One that is invalid or fails is "
          "reported, the rest go on, and the exit "
          "status is then 2.",
      .examples = {"warpline sweep app.wlt --vary l2.size=8MiB..128MiB --html l2.html",
                   "warpline sweep copy.pattern --vary config=a100,h100 --vary N=1M..64M:x4 --csv",
                   "warpline sweep app.wlt --vary mark.table=none,streaming,uncached",
                   "warpline sweep --suite traces/workloads --vary l2.size=25MiB,50MiB --means",
                   "warpline sweep study.json --out results --slurm --sbatch=--time=30",
                   "warpline sweep --report results --html results.html"},
      .options = options_of(
          {study_options(),
           {{"jobs,j", "N", "Points to run at once (default: the cores)"},
            {"out", "DIR", "Save each point as it ends, and run only those that DIR lacks"},
            {"shard", "I/N", "Run only the I-th of N parts, counting from 1"},
            {"report", "DIR", "Run nothing; show what --out saved in DIR"}},
           slurm_options(),
           {{"json", "", "Print a list with a record for each point and kernel"},
            {"csv", "", "Print the same as a table"},
            {"means", "", "Print only each input's change and their geometric mean, as text or with --json or --csv"},
            {"html", "FILE", "Also write a page: a line chart for one key, a heat map for two"},
            {"svg", "FILE", "Also save the inputs' changes and their mean as one bar chart"}}}),
      .most_operands = kMostPoints,
      .compiles = Compiles::EachInput,
      .answer = answer_sweep};
}

}  // namespace warpline::cli
