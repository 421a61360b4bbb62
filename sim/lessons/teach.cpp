#include "sim/lessons/teach.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/explain/explanation.h"
#include "sim/explain/text_pictures.h"
#include "sim/lessons/columns.h"
#include "sim/lessons/measured.h"
#include "sim/pattern/pattern.h"
#include "sim/report/profiler_metrics.h"
#include "sim/report/summary.h"
#include "sim/run/run_request.h"

namespace warpline {
namespace {

class Teacher {
 public:
  Teacher(const Lesson& lesson, const LessonOptions& options) : lesson_(lesson), options_(options) {}

  std::string table(const LessonPart& part) {
    const std::vector<Config> gpus = configs(part);
    const bool names_gpus = gpus.size() > 1;
    TextTable table("l" + std::string(part.columns.size(), 'r'));
    std::vector<std::string> header = {names_gpus ? "" : config_label(gpus.front())};
    for (const std::string& column : part.columns) header.emplace_back(lesson_column(column).title);
    table.add_row(header);
    const auto add_row = [&](std::string label, const Readings& readings) {
      std::vector<std::string> cells = {std::move(label)};
      for (const std::string& column : part.columns) cells.push_back(lesson_column(column).cell(readings));
      table.add_row(cells);
    };
    for (const Config& config : gpus) {
      if (names_gpus) table.add_row({config_label(config)});
      const std::string indent = names_gpus ? "  " : "";
      for (const auto& [kernel, predicted] : predict(part, config)) {
        add_row(indent + kernel, predicted);
        std::optional<Readings> readings = measured(kernel, config);
        if (!readings) continue;
        // The profiler does not count the bytes used, which follow from the code alone.
        readings->emplace(kBytesLoaded, predicted.at(kBytesLoaded));
        add_row(indent + "  measured", *readings);
        shows_measurements_ = true;
      }
    }
    return table.render();
  }

  std::string picture(const LessonPart& part) {
    const Config config = configs(part).front();
    const RunRequest request = request_of(part, config);
    const Explanation explanation = explain(request, open(request), {.advises = false});
    if (explanation.kernels.empty()) return "";
    const ExplainedKernel& kernel = explanation.kernels.front();
    const Instruction& worst = kernel.instructions.front();
    const std::string title =
        fmt::format("{} on {}, {}.", kernel.result.launch.name, config_label(config), site_label(worst.site()));
    if (part.kind == LessonPart::Kind::Timeline)
      return wrap(title, "  ") + journey_text(worst, config, options_.colour);
    return wrap(title + " " + worst.access.sentence, "  ") + "\n" + lanes_text(worst, config, options_.colour);
  }

  std::string key() const {
    TextTable table("ll");
    std::set<std::string> known;
    for (const LessonPart& part : lesson_.parts) {
      for (const std::string& name : part.columns) {
        const LessonColumn& column = lesson_column(name);
        if (known.insert(name).second) table.add_row({std::string(column.title), std::string(column.meaning)});
      }
    }
    if (shows_measurements_) table.add_row({"measured", "on a real H100, by Nsight Compute; other rows are predicted"});
    std::string text = "In the tables:\n" + table.render();
    if (!unvalidated_.empty()) {
      text += "\n" + wrap("Not validated against hardware counters: " +
                          join(std::vector(unvalidated_.begin(), unvalidated_.end()), ", ") + ".");
    }
    return text;
  }

 private:
  std::vector<Config> configs(const LessonPart& part) {
    std::vector<Config> gpus;
    for (const std::string& gpu : part.gpus) {
      const std::vector<std::string_view> words = split(gpu, '+');
      Config config = options_.config ? *options_.config : load_config(std::string(words.front()));
      for (const std::string_view setting : std::span(words).subspan(1)) {
        set_key(config, setting.substr(0, setting.find('=')), setting.substr(setting.find('=') + 1));
      }
      if (options_.adjust) config = options_.adjust(config);
      if (config.gpu.validation.empty() || !config.changes.empty())
        unvalidated_.insert(printable(config_label(config)));
      if (gpus.empty() || config_label(gpus.back()) != config_label(config)) gpus.push_back(std::move(config));
    }
    return gpus;
  }

  RunRequest request_of(const LessonPart& part, const Config& config) const {
    RunRequest request = {
        .input = lesson_.name + ".pattern", .config = config, .defines = options_.defines, .cold = true};
    if (!part.kernels.empty()) request.kernel = fmt::format("^({})$", join(part.kernels, "|"));
    return request;
  }

  std::unique_ptr<Source> open(const RunRequest& request) const {
    return open_pattern(lesson_.source, request.input, request.pattern_options());
  }

  std::vector<std::pair<std::string, Readings>> predict(const LessonPart& part, const Config& config) const {
    std::vector<std::pair<std::string, Readings>> rows;
    const auto run_and_read = [&](Simulator& simulator, const KernelPtr& kernel) {
      KernelResult result = simulator.run(*kernel);
      const auto metrics = ncu_metrics(result);
      Readings readings(metrics.begin(), metrics.end());
      readings[kBytesLoaded] = static_cast<double>(result.total.load_bytes_used);
      readings[kMeanLatency] = figure("mean_latency", result.total).value_or(0);
      double& held = readings[kBytesInL2];
      simulator.for_each_l2_line([&](Address, SectorMask) { held += static_cast<double>(config.l2.line_size); });
      rows.emplace_back(result.launch.name, std::move(readings));
      return result;
    };
    const RunRequest request = request_of(part, config);
    run_request(request, open(request), {.in_place_of_model = run_and_read});
    return rows;
  }

  std::optional<Readings> measured(const std::string& kernel, const Config& config) const {
    if (!config.changes.empty() || !options_.defines.empty()) return std::nullopt;
    return measured_readings(config.name, lesson_.name, kernel);
  }

  const Lesson& lesson_;
  const LessonOptions& options_;
  bool shows_measurements_ = false;
  std::set<std::string> unvalidated_;
};

}  // namespace

std::string lesson_text(const Lesson& lesson, const LessonOptions& options) {
  Teacher teacher(lesson, options);
  std::vector<std::string> paragraphs;
  if (!options.tables_only) paragraphs.push_back(wrap(lesson.question));
  for (const LessonPart& part : lesson.parts) {
    if (part.kind == LessonPart::Kind::Table) {
      paragraphs.push_back(teacher.table(part));
    } else if (!options.tables_only) {
      paragraphs.push_back(part.text.empty() ? teacher.picture(part) : part.text);
    }
  }
  if (options.tables_only) return join(paragraphs, "\n");
  paragraphs.push_back(teacher.key());
  if (!options.defines.empty() || options.config) {
    paragraphs.emplace_back("The runs have your changes; the text describes the lesson as it is written.\n");
  }
  paragraphs.push_back(fmt::format(
      "To experiment:\n  warpline lesson {0} --source > {0}.pattern\n  warpline explain {0}.pattern\n", lesson.name));
  return join(paragraphs, "\n");
}

std::string lesson_list() {
  std::string text;
  std::size_t number = 0;
  for (const Lesson& lesson : all_lessons())
    text += wrap(lesson.question, fmt::format("{:>2} {:<13}", ++number, lesson.name));
  return text + "\nTake one with 'warpline lesson NAME'.\n";
}

}  // namespace warpline
