#include "sim/sweep/plan.h"

#include <algorithm>
#include <cctype>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/base/version.h"
#include "sim/config/config_json.h"
#include "sim/config/keys.h"
#include "sim/filter/kernel_choice.h"
#include "sim/input/data_file.h"
#include "sim/input/open_request.h"
#include "sim/model/occupancy.h"
#include "sim/model/revision.h"
#include "sim/pattern/pattern.h"
#include "sim/report/json_report.h"
#include "sim/sweep/metric.h"
#include "sim/trace/io/checksum.h"
#include "sim/trace/io/input_stream.h"

namespace warpline {
namespace {

RunResult replay(const RunRequest& request, std::unique_ptr<Source> source, const RunHooks& hooks) {
  RunResult result = run_request(request, std::move(source), hooks);
  if (result.kernels.empty() && request.range) {
    fail("{}: no launch is in a range that matches '{}'; 'warpline info' lists each launch's ranges", request.input,
         shorten(*request.range, 60));
  }
  if (result.kernels.empty() && request.kernel) {
    fail("{}: no kernel matches '{}'; 'warpline info' lists them", request.input, shorten(*request.kernel, 60));
  }
  if (result.kernels.empty()) fail("{}: it launches no kernel, so there is nothing to simulate", request.input);
  return result;
}

}  // namespace

Plan::Plan(Study study, Programs* programs)
    : study_(std::move(study)), programs_(programs), sweep_{study_.title, study_.metrics} {
  study_.blame("kernel", "", [&] { kernels_matching(study_.kernel); });
  study_.blame("range", "", [&] { ranges_matching(study_.range); });
  for (const std::string& metric : study_.metrics) study_.blame("metrics", "", [&] { find_metric(metric); });
  Config config;
  study_.blame("config", "", [&] { config = study_.config ? load_config(*study_.config) : config_for_device({}); });
  config = with_settings(config);
  for (const auto& given : study_.data) study_.blame("data", "", [&] { add_data(given.second); });
  for (const Variation& variation : study_.variations) {
    study_.blame("vary", variation.name, [&] { add_axis(variation); });
  }
  // An input that the command line names can still be refused for a constant that the file gives.
  const char* field = study_.filed.contains({"inputs", ""}) ? "inputs" : "define";
  for (const std::string& path : study_.inputs) study_.blame(field, "", [&] { add_input(path, config); });
  for (std::size_t axis = 0; axis < sweep_.axes.size(); ++axis) {
    study_.blame("vary", study_.variations[axis].name, [&] { refuse_unknown_constant(sweep_.axes[axis]); });
  }
  study_.blame("vary", "", [&] { sweep_.lay_out(); });
  for (std::size_t input = 0; input < inputs_.size(); ++input) sweep_.inputs[input].baseline = find_baseline(input);
  InputCache cache;
  for (SweepPoint& point : sweep_.points) {
    try {
      check(point, cache);
    } catch (const Error& error) {
      point.error = error.what();
    }
  }
}

void Plan::add_data(const std::string& file) {
  if (data_.contains(file)) return;
  const std::shared_ptr<const PatternData> contents = read_data(file, study_.held_data);
  data_[file] = {contents, hash_of(*contents)};
}

std::map<std::string, std::string> Plan::data_files(const std::vector<std::size_t>& choice) const {
  std::map<std::string, std::string> files = study_.data;
  for (std::size_t index = 0; index < sweep_.axes.size(); ++index) {
    if (const Axis& axis = sweep_.axes[index]; axis.kind == AxisKind::Data)
      files[axis.target] = axis.values[choice[index]].text;
  }
  return files;
}

DataByName Plan::data_at(const std::vector<std::size_t>& choice) const {
  DataByName data;
  for (const auto& [name, file] : data_files(choice)) data[name] = data_.at(file).contents;
  return data;
}

void Plan::add_axis(const Variation& variation) {
  const Axis axis = make_axis(variation);
  if (std::ranges::count(sweep_.axes, axis.name, &Axis::name) > 0) {
    fail("{0} is varied twice; give its values in one list, as {0}=A,B", axis.name);
  }
  sweep_.axes.push_back(axis);
  if (axis.kind == AxisKind::Data) {
    for (const AxisValue& value : axis.values) add_data(value.text);
  }
  if (axis.kind != AxisKind::Config) return;
  for (const AxisValue& value : axis.values) {
    try {
      configs_.emplace(value.text, with_settings(load_config(value.text)));
    } catch (const Error& error) {
      config_errors_[value.text] = error.what();
    }
  }
}

Config Plan::with_settings(Config config) const {
  for (const auto& setting : study_.settings) {
    study_.blame("set", setting.first + "=" + setting.second, [&] { set_key(config, setting.first, setting.second); });
  }
  return config;
}

void Plan::add_input(const std::string& path, Config config) {
  std::error_code ignored;
  if (path == "-" || std::filesystem::is_other(path, ignored)) {
    fail("{}: a sweep reads its input many times, so it cannot be a pipe; save it to a file first", path);
  }
  RunRequest first_point = {.input = path,
                            .config = config,
                            .defines = study_.defines,
                            .program = study_.program,
                            .data = data_at(std::vector<std::size_t>(sweep_.axes.size()))};
  for (const Axis& axis : sweep_.axes) {
    if (axis.kind == AxisKind::Constant) first_point.defines[axis.target] = axis.values.front().text;
  }
  if (programs_ != nullptr && Programs::compiles(first_point)) return add_program(first_point);

  InputOptions options = {.defines = study_.defines, .salvage = study_.salvage, .data = first_point.data};
  options.set_gpu(config);
  SourceInfo info;
  try {
    info = open_input(path, options)->info();
  } catch (const Error& first) {
    // A pattern may compile only once the varied constants have a value.
    options.defines = first_point.defines;
    try {
      info = open_input(path, options)->info();
    } catch (const Error&) {
      throw Error(first);
    }
  }
  if (!study_.config && info.device.compute_capability != 0) config = with_settings(config_for_device(info.device));

  Input& input =
      inputs_.emplace_back(Input{InputFiles(info.files.empty() ? std::vector{path} : info.files), config, info});
  sweep_.inputs.push_back({path, input.files.hash()});
  if (info.format != "pattern") return;
  InputStream text(path);
  for (const auto& constant : pattern_constants(text.read_all(kGiB), path, options.for_pattern())) {
    input.constants[constant.name] = std::to_string(constant.value);
  }
}

void Plan::add_program(const RunRequest& request) {
  const SourceInfo info = {.format = kProgramFormat, .files = programs_->files_of(request)};
  Input& input = inputs_.emplace_back(Input{InputFiles(info.files), request.config, info});
  sweep_.inputs.push_back({request.input, input.files.hash()});
  for (const std::string& file : info.files) {
    std::string text = read_file(file, kGiB);
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
    for (const std::string_view name : split(text, ' ')) {
      if (!name.empty()) input.constants.try_emplace(std::string(name));
    }
  }
}

void Plan::refuse_unknown_constant(const Axis& axis) const {
  if (axis.kind != AxisKind::Constant) return;
  std::vector<std::string> names = {"config"};
  for (const Input& input : inputs_) {
    if (input.constants.contains(axis.target)) return;
    for (const auto& constant : input.constants) names.push_back(constant.first);
  }
  for (const ConfigKey& key : config_keys()) names.push_back(key.name);
  fail("'{}' is neither a config key nor a constant of a pattern or program among the inputs; the nearest name is '{}'",
       shorten(axis.target, 60), nearest_name(axis.target.substr(0, 60), names));
}

// On each axis: the value asked for, else the one that the input has with nothing varied, else the first.
std::size_t Plan::find_baseline(std::size_t input) const {
  const std::vector<Axis>& axes = sweep_.axes;
  std::vector<std::optional<std::size_t>> asked(axes.size());
  const auto ask = [&](const std::string& name, const std::string& value) {
    const auto axis = std::ranges::find(axes, axis_named(name).name, &Axis::name);
    if (axis == axes.end() || !axis->find(value)) {
      fail("the baseline {}={} is not a point of the sweep; give one of the varied values", shorten(name, 60),
           shorten(value, 60));
    }
    asked[axis - axes.begin()] = axis->find(value);
  };
  for (const auto& given : study_.baseline) {
    study_.blame("baseline", given.first + "=" + given.second, [&] { ask(given.first, given.second); });
  }
  const Config* config = &inputs_[input].config;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].kind != AxisKind::Config) continue;
    const auto found = configs_.find(axes[axis].values[asked[axis].value_or(0)].text);
    if (found != configs_.end()) config = &found->second;
  }
  std::vector<std::size_t> choice;
  for (const Axis& axis : axes) {
    std::optional<std::size_t> unvaried;
    if (axis.kind == AxisKind::Key) unvaried = axis.find(value_text(find_key(axis.target), *config));
    if (axis.kind == AxisKind::Mark) unvaried = axis.find(name_of(Treatment::None));
    if (axis.kind == AxisKind::Constant && inputs_[input].constants.contains(axis.target)) {
      unvaried = axis.find(inputs_[input].constants.at(axis.target));
    }
    choice.push_back(asked[choice.size()].value_or(unvaried.value_or(0)));
  }
  return sweep_.index_of(input, choice);
}

RunRequest Plan::request_of(const SweepPoint& point) const {
  RunRequest request = {.input = sweep_.inputs[point.input].name,
                        .config = inputs_[point.input].config,
                        .defines = study_.defines,
                        .salvage = study_.salvage,
                        .kernel = study_.kernel,
                        .marks = study_.marks,
                        .cold = study_.cold,
                        .program = study_.program,
                        .range = study_.range,
                        .data = data_at(point.choice)};
  if (study_.sample) request.sampling.emplace();
  const auto for_each_value = [&](AxisKind kind, auto visit) {
    for (std::size_t index = 0; index < sweep_.axes.size(); ++index) {
      const Axis& axis = sweep_.axes[index];
      if (axis.kind == kind) visit(axis.target, axis.values[point.choice[index]].text);
    }
  };
  using Text = const std::string&;
  for_each_value(AxisKind::Config, [&](Text, Text name) {
    if (config_errors_.contains(name)) throw Error(config_errors_.at(name));
    request.config = configs_.at(name);
  });
  for_each_value(AxisKind::Key, [&](Text key, Text value) {
    // A point that equals its preset is as validated as the preset.
    if (value_text(find_key(key), request.config) != value) set_key(request.config, key, value);
  });
  for_each_value(AxisKind::Constant, [&](Text name, Text value) { request.defines[name] = value; });
  for_each_value(AxisKind::Mark, [&](Text target, Text hint) {
    request.marks.push_back({target, parse_treatment(hint)});
  });
  return request;
}

// With the config and the release, all that decides a point's result.
Json Plan::identity_of(const SweepPoint& point, const RunRequest& request) const {
  Json marks = Json::object();
  for (const Mark& mark : request.marks) {
    // Their order matters, and the later of two wins.
    marks.erase(mark.target);
    marks[mark.target] = name_of(mark.treatment);
  }
  Json identity = {{"input_hash", sweep_.inputs[point.input].hash},
                   {"define", request.defines},
                   {"mark", marks},
                   {"kernel", request.kernel ? Json(*request.kernel) : Json()},
                   {"cold", request.cold},
                   {"salvage", request.salvage}};
  if (request.sampling) identity["sample"] = true;
  if (request.range) identity["range"] = *request.range;
  for (const auto& [name, file] : data_files(point.choice)) identity["data_hash"][name] = data_.at(file).hash;
  if (const ProgramOptions& program = request.program; program != ProgramOptions{}) {
    identity["program"] = {
        {"compile", program.compile}, {"nvcc", program.nvcc_flags}, {"arguments", program.arguments}};
  }
  return identity;
}

// A run in which each kernel is only fitted onto the GPU. A program is executed only once a point needs it.
void Plan::check(SweepPoint& point, InputCache& cache) const {
  const RunRequest request = request_of(point);
  point.config_name = request.config.name;
  const auto fit = [&](Simulator& /*simulator*/, const KernelPtr& kernel) {
    return KernelResult{.occupancy = occupancy_of(kernel->launch(), request.config)};
  };
  RunRequest fitting = request;
  fitting.cold = true;
  fitting.sampling.reset();
  if (is_program(point)) {
    validate(request.config);
    programs_->expect(request);
  } else {
    replay(fitting, cache.open(request.input, input_options_of(request)), {.in_place_of_model = fit});
  }
  point.id = checksum_text(json_text(
      Json::array({version(), kModelRevision, identity_of(point, request), config_identity_json(request.config)})));
}

Json Plan::run(const SweepPoint& point, InputCache& cache, const ProgressCallback& progress) const {
  const RunRequest request = request_of(point);
  if (const auto failure = is_program(point) ? programs_->failure_of(request) : std::nullopt) throw Error(*failure);
  auto source = is_program(point) ? programs_->open(request) : cache.open(request.input, input_options_of(request));
  Json json = run_json(replay(request, std::move(source), {.progress = progress}));
  inputs_[point.input].files.refuse_if_changed();
  json["point"] = {{"id", point.id}, {"input", sweep_.inputs[point.input].name}};
  json["point"].update(identity_of(point, request));
  if (!request.data.empty()) json["point"]["data"] = data_files(point.choice);
  return json;
}

}  // namespace warpline
