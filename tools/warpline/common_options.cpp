#include "tools/warpline/common_options.h"

#include <algorithm>
#include <thread>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline::cli {
namespace {

std::map<std::string, std::string> assignments(const Arguments& arguments, const char* option, const char* spelling) {
  std::map<std::string, std::string> values;
  for (const std::string& text : arguments.all(option)) {
    const auto [name, value] = split_assignment(text, spelling);
    values[name] = value;
  }
  return values;
}

}  // namespace

std::vector<Option> config_options(std::string_view default_gpu) {
  return {
      {"config", "NAME|FILE", fmt::format("A preset or a config file (default: {})", default_gpu)},
      {"set", "KEY=VALUE", "Change one key of the config, as l2.size=25MiB; 'warpline config h100' lists them", true}};
}

std::vector<Option> input_options() {
  return options_of({{{"define,D", "NAME=VALUE", "Give a pattern's constant, or a program's macro, a value", true},
                      {"data", "NAME=FILE",
                       "Fill a pattern's array from a .npy file, or its sparse matrix from a Matrix Market file", true},
                      {"kernel", "REGEX", "Take only the kernels whose name matches"},
                      {"range", "REGEX", "Take only the launches inside an NVTX range or operator that matches"},
                      {"salvage", "", "Go on with a damaged trace, and take the kernels that are intact"}},
                     program_options()});
}

std::vector<Option> mark_options() {
  return {{"mark", "TARGET=HINT",
           "Treat an array, a line (kernel.cu:12) or an instruction (pc:0x40) as uncached, streaming or read_only",
           true}};
}

Option threads_option() {
  return {"jobs,j", "N", "Threads to use; the results are the same (default: the cores, up to 8)"};
}

unsigned chosen_jobs(const Arguments& arguments) {
  constexpr std::uint64_t kMostJobs = 1024;
  return arguments.whole_number("jobs", 1, kMostJobs).value_or(std::max(std::thread::hardware_concurrency(), 1U));
}

unsigned chosen_threads(const Arguments& arguments) {
  // The memory side has no more slices than this, so more threads gain little.
  constexpr unsigned kMostByDefault = 8;
  return arguments.has("jobs") ? chosen_jobs(arguments) : std::min(chosen_jobs(arguments), kMostByDefault);
}

std::vector<Option> options_of(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> options;
  for (const auto& group : groups) options.insert(options.end(), group.begin(), group.end());
  return options;
}

std::pair<std::string, std::string> split_assignment(const std::string& text, const char* option) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    fail("{} '{}' needs a name and a value; write it as NAME=VALUE", option, shorten(text, 60));
  }
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

Config chosen_config(const Arguments& arguments, const Device& device) {
  return with_settings(arguments.has("config") ? load_config(*arguments.text("config")) : config_for_device(device),
                       arguments);
}

Config with_settings(Config config, const Arguments& arguments) {
  for (const std::string& setting : arguments.all("set")) {
    const auto [key, value] = split_assignment(setting, "--set");
    set_key(config, key, value);
  }
  validate(config);
  return config;
}

std::map<std::string, std::string> chosen_defines(const Arguments& arguments) {
  return assignments(arguments, "define", "-D");
}

std::map<std::string, std::string> chosen_data_files(const Arguments& arguments) {
  return assignments(arguments, "data", "--data");
}

DataByName chosen_data(const Arguments& arguments) {
  DataByName data;
  for (const auto& [name, file] : chosen_data_files(arguments)) data[name] = arguments.caller().data_in(file);
  return data;
}

std::vector<Mark> chosen_marks(const Arguments& arguments) {
  std::vector<Mark> marks;
  for (const std::string& text : arguments.all("mark")) {
    const auto [target, treatment] = split_assignment(text, "--mark");
    marks.push_back({target, parse_treatment(treatment)});
  }
  return marks;
}

InputOptions chosen_input_options(const Arguments& arguments) {
  return {.defines = chosen_defines(arguments),
          .salvage = arguments.has("salvage"),
          .wanted = chosen_kernels(arguments),
          .data = chosen_data(arguments)};
}

std::function<bool(const Launch&)> chosen_kernels(const Arguments& arguments) {
  return launches_matching(arguments.text("kernel"), arguments.text("range"));
}

RunRequest chosen_request(const Arguments& arguments, const std::string& input, Config config) {
  return {.input = input,
          .config = std::move(config),
          .defines = chosen_defines(arguments),
          .salvage = arguments.has("salvage"),
          .kernel = arguments.text("kernel"),
          .program = chosen_program_options(arguments),
          .range = arguments.text("range"),
          .data = chosen_data(arguments)};
}

OpenedInput open_with_config(const Arguments& arguments, const std::string& path) {
  RunRequest request = chosen_request(arguments, path, chosen_config(arguments));
  auto source = arguments.caller().programs.open(request);
  const Device& device = source->info().device;
  const bool is_trace = device.compute_capability != 0 && source->info().format != kProgramFormat;
  if (!arguments.has("config") && is_trace) request.config = chosen_config(arguments, device);
  return {std::move(source), std::move(request)};
}

std::unique_ptr<Source> open_to_read(const Arguments& arguments, const std::string& path, const InputOptions& options) {
  const RunRequest request = chosen_request(arguments, path, chosen_config(arguments));
  return Programs::compiles(request) ? arguments.caller().programs.open(request) : open_input(path, options);
}

bool chooses_launches(const Arguments& arguments) { return arguments.has("kernel") || arguments.has("range"); }

void fail_for_no_kernel(const Arguments& arguments, const std::string& path) {
  if (const auto range = arguments.text("range")) {
    fail("{}: no launch{} is in a range that matches --range '{}'; 'warpline info' lists each launch's ranges", path,
         arguments.has("kernel") ? " of that --kernel" : "", shorten(*range, 60));
  }
  if (!arguments.has("kernel")) fail("{}: it launches no kernel; check that it is the right file, and whole", path);
  fail("{}: no kernel matches --kernel '{}'; 'warpline info' lists them", path, shorten(*arguments.text("kernel"), 60));
}

}  // namespace warpline::cli
