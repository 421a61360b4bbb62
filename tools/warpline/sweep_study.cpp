#include "tools/warpline/sweep_study.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/sweep/axis.h"
#include "sim/sweep/metric.h"
#include "sim/sweep/suite_folder.h"
#include "tools/warpline/common_options.h"

namespace warpline::cli {
namespace {

Study study_of_operands(const std::vector<std::string>& operands, const std::vector<std::string>& suites) {
  const auto is_study_file = [](const std::string& path) { return to_lower(path).ends_with(".json"); };
  if (std::ranges::count_if(operands, is_study_file) > 1) fail("two study files are given; run one at a time");
  const auto file = std::ranges::find_if(operands, is_study_file);
  Study study = file != operands.end() ? load_study(*file) : Study{};
  std::vector<std::string> inputs = operands;
  std::erase_if(inputs, is_study_file);
  for (const std::string& suite : suites) {
    for (const std::string& workload : workloads_in(suite)) inputs.push_back(workload);
  }
  if (!inputs.empty()) {
    study.inputs = inputs;
    study.filed.erase({"inputs", ""});
  }
  if (study.inputs.empty()) {
    fail("{}there is no input; name a pattern, a trace or a --suite, or list them under \"inputs\" in a study file",
         place_of(study));
  }
  return study;
}

}  // namespace

std::string place_of(const Study& study) { return study.file.empty() ? "" : study.file + ": "; }

std::vector<Option> study_options() {
  return options_of(
      {{{"vary", "KEY=VALUES",
         "Vary a config key, a constant, the preset (config), a cache hint (mark.TARGET) or a data file (data.NAME). "
         "VALUES is a list (a,b,c), steps (100..500:50) or factors (1MiB..64MiB:x2)",
         true},
        {"suite", "DIR", "Take each program, pattern and trace in DIR as an input", true},
        {"baseline", "KEY=VALUE",
         "The value that changes are measured from (default: the value without --vary if it is listed, else the first)",
         true},
        {"metric", "NAME", "Tabulate and chart this column of --csv (default: time, hit rates, DRAM traffic)", true}},
       config_options(),
       input_options(),
       mark_options(),
       {{"cold", "", "Empty L2 before each kernel"},
        {"sample", "", "Estimate each large kernel from a few seconds' worth of its blocks and loops"}}});
}

Study chosen_study(const Arguments& arguments) {
  Study study = study_of_operands(arguments.operands(), arguments.all("suite"));
  if (arguments.has("config")) study.config = arguments.text("config");
  if (arguments.has("kernel")) study.kernel = arguments.text("kernel");
  if (arguments.has("range")) study.range = arguments.text("range");
  if (arguments.has("metric")) study.metrics = chosen_metrics(arguments);
  for (const auto& [option, field] :
       {std::pair("config", "config"), {"kernel", "kernel"}, {"range", "range"}, {"metric", "metrics"}}) {
    if (arguments.has(option)) study.filed.erase({field, ""});
  }
  study.program = chosen_program_options(arguments);
  study.cold |= arguments.has("cold");
  study.sample |= arguments.has("sample");
  study.salvage |= arguments.has("salvage");
  for (const std::string& text : arguments.all("set")) study.settings.push_back(split_assignment(text, "--set"));
  for (const auto& [name, value] : chosen_defines(arguments)) study.defines[name] = value;
  for (const auto& [name, file] : chosen_data_files(arguments)) study.data[name] = file;
  if (arguments.has("data")) study.filed.erase({"data", ""});
  study.held_data = arguments.caller().held_data;
  for (const Mark& mark : chosen_marks(arguments)) study.marks.push_back(mark);

  std::vector<Variation> variations;
  for (const std::string& text : arguments.all("vary")) {
    const auto [name, values] = split_assignment(text, "--vary");
    variations.push_back(parse_variation(name, values));
    const std::string axis = axis_named(name).name;
    const auto is_that_axis = [&](const std::string& filed) { return axis_named(filed).name == axis; };
    study.blame("vary", "", [&] {
      std::erase_if(study.variations, [&](const Variation& filed) { return is_that_axis(filed.name); });
    });
    study.blame("baseline", "",
                [&] { std::erase_if(study.baseline, [&](const auto& filed) { return is_that_axis(filed.first); }); });
    study.filed.erase({"vary", name});
  }
  study.variations.insert(study.variations.end(), variations.begin(), variations.end());
  for (const std::string& text : arguments.all("baseline")) {
    study.baseline.push_back(split_assignment(text, "--baseline"));
  }
  if (study.variations.empty() && study.inputs.size() == 1) {
    fail("{}nothing is varied; add an option such as --vary l2.size=8MiB..64MiB, or use 'warpline run'",
         place_of(study));
  }
  return study;
}

std::vector<std::string> chosen_metrics(const Arguments& arguments) {
  const std::string all = join(arguments.all("metric"), ",");
  std::vector<std::string> names;
  for (const std::string_view name : split(all, ',')) names.push_back(find_metric(name).name);
  return names;
}

std::vector<std::string> study_words(const Arguments& arguments) {
  std::vector<std::string> words;
  for (const Option& option : study_options()) {
    const std::string name = option.long_name();
    if (option.value.empty()) {
      if (arguments.has(name)) words.push_back("--" + name);
      continue;
    }
    for (const std::string& value : arguments.all(name)) words.insert(words.end(), {"--" + name, value});
  }
  words.emplace_back("--");
  for (const std::string& operand : arguments.operands()) words.push_back(operand);
  return words;
}

}  // namespace warpline::cli
