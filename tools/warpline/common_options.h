#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/filter/kernel_choice.h"
#include "sim/filter/marks.h"
#include "sim/input/open_request.h"
#include "tools/warpline/command.h"
#include "tools/warpline/program_options.h"

namespace warpline::cli {

// Options that several commands take, and what they mean.

std::vector<Option> config_options(
    std::string_view default_gpu = "the GPU that a trace was captured on, else h100");  // --config, --set
std::vector<Option> input_options();  // --define, --data, --kernel, --range, --salvage, and program_options()
std::vector<Option> mark_options();   // --mark

Option threads_option();  // --jobs

// --jobs as the runs that go on at once, and as the threads of one run. They differ in their defaults.
unsigned chosen_jobs(const Arguments& arguments);
unsigned chosen_threads(const Arguments& arguments);

// All of them in order, as one list.
std::vector<Option> options_of(std::initializer_list<std::vector<Option>> groups);

// "KEY=VALUE" as its two parts. `option` is for the error.
std::pair<std::string, std::string> split_assignment(const std::string& text, const char* option);

// With every --set, and validated.
Config with_settings(Config config, const Arguments& arguments);

// --config, else the config for `device`, with_settings().
Config chosen_config(const Arguments& arguments, const Device& device = {});

std::map<std::string, std::string> chosen_defines(const Arguments& arguments);
std::map<std::string, std::string> chosen_data_files(const Arguments& arguments);
DataByName chosen_data(const Arguments& arguments);
std::vector<Mark> chosen_marks(const Arguments& arguments);
InputOptions chosen_input_options(const Arguments& arguments);

// Accepts the launches that --kernel and --range match; all without them.
std::function<bool(const Launch&)> chosen_kernels(const Arguments& arguments);

// The run of `input` on `config` that input_options() describe.
RunRequest chosen_request(const Arguments& arguments, const std::string& input, Config config);

struct OpenedInput {
  std::unique_ptr<Source> source;
  RunRequest request;
};

// Opens an input, and settles the config with it: a pattern takes the GPU's warp size, and a trace names its GPU.
OpenedInput open_with_config(const Arguments& arguments, const std::string& path);

// Opens an input that will not be simulated.
std::unique_ptr<Source> open_to_read(const Arguments& arguments, const std::string& path, const InputOptions& options);

bool chooses_launches(const Arguments& arguments);

// Says why no kernel ran.
[[noreturn]] void fail_for_no_kernel(const Arguments& arguments, const std::string& path);

}  // namespace warpline::cli
