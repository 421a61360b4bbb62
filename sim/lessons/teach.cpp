#include "sim/lessons/teach.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/base/text.h"
#include "sim/config/keys.h"
#include "sim/lessons/facts.h"
#include "sim/lessons/measured.h"
#include "sim/lessons/prose.h"
#include "sim/lessons/runs.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

// "h100+l2.banks={l2.banks/4}": a formula lets one setting suit any GPU. A setting that changes nothing is left out.
Config lesson_gpu(std::string_view description, const LessonOptions& options) {
  const std::vector<std::string_view> words = split(description, '+');
  Config config = options.config ? *options.config : load_config(std::string(words.front()));
  if (options.adjust) config = options.adjust(config);
  for (const std::string_view setting : std::span(words).subspan(1)) {
    const ConfigKey& key = find_key(setting.substr(0, setting.find('=')));
    std::string value(setting.substr(setting.find('=') + 1));
    if (value.starts_with('{')) {
      const auto find = [&](std::string_view name) { return config_fact(config, name); };
      value = fmt::format("{}", evaluate_formula(value.substr(1, value.size() - 2), find).number);
    }
    Config changed = config;
    set_key(changed, key.name, value);
    if (key.get(changed) != key.get(config)) config = std::move(changed);
  }
  return config;
}

// The costliest load from `array`, or failing that the costliest access to it, with the grid's first request.
std::optional<Instruction> first_request(const LessonRun& run, const std::string& array, const Config& config) {
  std::vector<Instruction> candidates = run.instructions;
  std::erase_if(candidates, [&](const Instruction& one) { return !array.empty() && one.array.name != array; });
  if (candidates.empty()) return std::nullopt;
  const auto load = std::ranges::find_if(candidates, [](const auto& one) { return returns_data(one.site().kind); });
  Instruction chosen = load != candidates.end() ? *load : candidates.front();
  chosen.typical = 0;
  chosen.access = name_access(chosen.request(), chosen.site(), config, chosen.context);
  return chosen;
}

class Teacher {
 public:
  Teacher(const Lesson& lesson, const LessonOptions& options, const std::function<void(const TaughtPart&)>& show)
      : lesson_(lesson), options_(options), show_(show), runs_(lesson, options) {
    const auto first_run = std::ranges::find_if(lesson.parts, [](const auto& part) { return !part.gpus.empty(); });
    look_at(first_run != lesson.parts.end() ? first_run->gpus : std::vector<std::string>{"h100"});
  }

  void present(const LessonPart& part) {
    if (options_.tables_only && part.kind != LessonPart::Kind::Table) return;
    if (!part.gpus.empty()) look_at(part.gpus);
    switch (part.kind) {
      case LessonPart::Kind::Heading:
        return show_({.kind = part.kind, .heading = part.text});
      case LessonPart::Kind::Code:
        return show_({.kind = part.kind, .text = part.text});
      case LessonPart::Kind::Prose:
        return prose(part);
      case LessonPart::Kind::Table:
        return table(part);
      case LessonPart::Kind::Picture:
      case LessonPart::Kind::Timeline:
        return picture(part);
    }
  }

  LessonKey key() const {
    LessonKey key;
    std::set<std::string> known;
    for (const LessonPart& part : lesson_.parts) {
      for (const std::string& name : part.columns) {
        const LessonColumn& column = lesson_column(name);
        if (known.insert(name).second) key.columns.emplace_back(column.title, column.meaning);
      }
    }
    if (shows_measurements_)
      key.columns.emplace_back("measured", "on a real H100, by Nsight Compute; other rows are predicted");
    if (!unvalidated_.empty()) {
      key.notes.push_back("Not validated against hardware counters: " +
                          join(std::vector(unvalidated_.begin(), unvalidated_.end()), "; ") + ".");
    }
    if (!options_.defines.empty() || options_.config)
      key.notes.emplace_back("The figures and the text follow your changes; the code is shown as it is written.");
    if (const Config& gpu = gpus_.front(); !gpu.l2.on() || gpu.l2.perfect || gpu.l1.perfect)
      key.notes.emplace_back(
          "The text assumes a GPU with an L2, and caches that can miss. Here, trust only the tables.");
    return key;
  }

 private:
  void look_at(const std::vector<std::string>& descriptions) {
    gpus_.clear();
    for (const std::string& description : descriptions) gpus_.push_back(lesson_gpu(description, options_));
  }

  // With a config in place of the lesson's own GPUs, several of those become one.
  std::vector<const Config*> distinct_gpus() const {
    std::vector<const Config*> distinct;
    std::set<std::string> labels;
    for (const Config& config : gpus_) {
      if (labels.insert(config_label(config)).second) distinct.push_back(&config);
    }
    return distinct;
  }

  const std::vector<std::string>& kernels_of(const LessonPart& part) const {
    return part.kernels.empty() ? runs_.kernels() : part.kernels;
  }

  const LessonRun& shown_run(const std::string& kernel, const Config& config) {
    if (config.gpu.validation.empty()) {
      unvalidated_.insert(printable(config.name));
    } else if (!config.changes.empty() && !measured(kernel, config)) {
      unvalidated_.insert(printable(config_label(config)));
    }
    return runs_.of(kernel, config);
  }

  void prose(const LessonPart& part) {
    std::vector<FactFinder> facts;
    for (const Config* gpu : distinct_gpus())
      facts.emplace_back([this, gpu](std::string_view name) { return lesson_fact(name, *gpu, gpus_, runs_); });
    for (std::string& paragraph : paragraphs_of(part.text, facts)) show_({.text = std::move(paragraph)});
  }

  void table(const LessonPart& part) {
    const std::vector<const Config*> gpus = distinct_gpus();
    const bool names_gpus = gpus.size() > 1;
    TaughtPart table = {.kind = part.kind};
    const auto add_row = [&](const std::string& label, const auto& cell_of) {
      std::vector<std::string>& cells = table.rows.emplace_back(1, label);
      for (const std::string& name : part.columns) cells.emplace_back(cell_of(lesson_column(name)));
    };
    add_row(names_gpus ? "" : config_label(*gpus.front()), [](const LessonColumn& column) { return column.title; });
    for (const Config* config : gpus) {
      if (names_gpus) add_row(config_label(*config), [](const LessonColumn&) { return ""; });
      const std::string indent = names_gpus ? "  " : "";
      for (const std::string& kernel : kernels_of(part)) {
        const Readings& predicted = shown_run(kernel, *config).readings;
        add_row(indent + kernel, [&](const LessonColumn& column) { return column.cell(predicted); });
        std::optional<Readings> readings = measured(kernel, *config);
        if (!readings) continue;
        // The profiler does not count the bytes used, which follow from the code alone.
        readings->emplace(kBytesLoaded, predicted.at(kBytesLoaded));
        add_row(indent + "  measured", [&](const LessonColumn& column) { return column.cell(*readings); });
        shows_measurements_ = true;
      }
    }
    show_(table);
  }

  void picture(const LessonPart& part) {
    const Config& config = gpus_.front();
    const std::string& kernel = kernels_of(part).front();
    std::optional<Instruction> instruction = first_request(shown_run(kernel, config), part.array, config);
    if (!instruction) return;
    std::string caption = fmt::format("{} on {}, {}.", kernel, config_label(config), site_label(instruction->site()));
    if (part.kind == LessonPart::Kind::Picture) caption += " " + instruction->access.sentence;
    show_({.kind = part.kind, .text = caption, .instruction = std::move(instruction), .config = config});
  }

  std::optional<Readings> measured(const std::string& kernel, const Config& config) const {
    if (!options_.defines.empty()) return std::nullopt;
    return measured_readings(config.name, lesson_.name, kernel, join(config.changes, " "));
  }

  const Lesson& lesson_;
  const LessonOptions& options_;
  const std::function<void(const TaughtPart&)>& show_;
  LessonRuns runs_;
  std::vector<Config> gpus_;  // of the latest run, which the prose speaks of; before any, of the first
  bool shows_measurements_ = false;
  std::set<std::string> unvalidated_;
};

}  // namespace

LessonKey teach(const Lesson& lesson, const LessonOptions& options,
                const std::function<void(const TaughtPart&)>& show) {
  Teacher teacher(lesson, options, show);
  for (const LessonPart& part : lesson.parts) teacher.present(part);
  return teacher.key();
}

}  // namespace warpline
