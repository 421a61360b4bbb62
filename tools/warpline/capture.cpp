#include "tools/warpline/capture.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "sim/base/embedded_file.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/capture/driver.h"
#include "sim/output/output_file.h"
#include "sim/process/scratch_folder.h"
#include "sim/trace/demangle.h"
#include "sim/trace/io/file.h"
#include "sim/trace/wlt/writer.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"

namespace warpline {
std::span<const EmbeddedFile> python_files();
}

namespace warpline::cli {
namespace {

// A PYTHONPATH with which PyTorch gives each operator a range.
std::string python_path_in(const ScratchFolder& folder) {
  const std::filesystem::path ours = folder / "python";
  create_directory(ours);
  for (const EmbeddedFile& file : python_files()) write_file(ours / file.name, file.text);
  const char* users = std::getenv("PYTHONPATH");
  return users != nullptr && *users != '\0' ? fmt::format("{}:{}", ours.string(), users) : ours.string();
}

void warn_of_missing_operators(const CaptureSummary& summary) {
  const auto is_of_pytorch = [](const auto& kernel) {
    return demangle(kernel.first).find("at::native::") != std::string::npos;
  };
  const auto is_operator = [](const std::string& range) { return range.starts_with("aten::"); };
  if (std::ranges::any_of(summary.matching, is_of_pytorch) && std::ranges::none_of(summary.ranges, is_operator)) {
    warn(
        "PyTorch named no operator for its kernels. To get them, run the model inside 'with "
        "torch.autograd.profiler.emit_nvtx():', in the thread that calls it and with no CUDA graph");
  }
}

std::filesystem::path capture_library(const Caller& caller) {
  const auto library = caller.own_library("libwarpline_capture.so");
  if (!library) fail("this build has no capture library; install the CUDA toolkit, then build warpline again");
  // The driver would say nothing if it could not load it.
  if (dlopen(library->c_str(), RTLD_NOW) == nullptr) {
    fail(
        "cannot load the capture library ({}); install the CUDA toolkit, or put its compute-sanitizer folder in "
        "LD_LIBRARY_PATH",
        dlerror());
  }
  return *library;
}

std::string why_nothing_was_captured(const CaptureSummary& summary, const Arguments& arguments) {
  const std::string program = arguments.program().front();
  if (summary.processes == 0) {
    return fmt::format("{} never started CUDA; check that it uses the GPU and passes on its environment", program);
  }
  if (summary.launches == 0) return fmt::format("{} launched no kernel; check its arguments", program);
  if (std::ranges::none_of(summary.matching, [](const auto& entry) { return entry.second; })) {
    std::vector<std::string> names;
    for (const auto& [name, matches] : summary.matching) names.push_back(demangle(name));
    const std::string wanted = arguments.text("kernel").value_or("");
    return fmt::format("no kernel matches '{}'; the nearest of {} is '{}'", wanted, names.size(),
                       shorten(nearest_name(wanted, names), 200));
  }
  if (summary.chosen == 0 && arguments.has("range")) {
    const std::string wanted = shorten(*arguments.text("range"), 60);
    if (summary.ranges.empty())
      return fmt::format("{} launched no kernel inside an NVTX range; leave out --range", program);
    const std::vector names(summary.ranges.begin(), summary.ranges.end());
    return fmt::format("no launch{} is in a range that matches '{}'; the nearest range is '{}'",
                       arguments.has("kernel") ? " of that kernel" : "", wanted,
                       shorten(nearest_name(wanted, names), 200));
  }
  if (!summary.notes.empty()) return "no kernel was recorded; see the warnings above";
  return fmt::format("--skip leaves none of the {} launches of {}; skip fewer", summary.launches, program);
}

void require_program(const Arguments& arguments) {
  if (arguments.program().empty()) fail("no program is named; put it last, after two dashes: -- ./app ARGUMENTS");
}

template <typename Choice>
void choose_launches(const Arguments& arguments, Choice& choice) {
  choice.skip = arguments.whole_number("skip", 0, UINT64_MAX).value_or(choice.skip);
  choice.count = arguments.whole_number("count", 1, UINT64_MAX).value_or(choice.count);
}

void check_for_kernels(const CaptureSummary& summary, const Arguments& arguments, int status) {
  if (summary.kernels > 0) return;
  const std::string reason = "no trace was written: " + why_nothing_was_captured(summary, arguments);
  if (status == 0) fail("{}", reason);
  warn(reason);
}

void write_execution(const Execution& execution, OutputFile& file) {
  if (execution.whole_trace) {
    File trace = File::open(*execution.whole_trace);
    std::vector<char> buffer(kMiB);
    while (const std::size_t size = trace.read(buffer)) file.write({buffer.data(), size});
    return;
  }
  wlt::Writer writer([&](std::string_view bytes) { file.write(bytes); });
  writer.set_device(execution.info.device);
  for (const Event& event : execution.events) writer.add(event);
  for (const std::string& note : execution.info.notes) writer.add_note(note);
  writer.finish();
}

Captured capture_on_cpu(const Arguments& arguments, const std::filesystem::path& trace) {
  require_program(arguments);
  ExecutionSettings settings{
      .config = chosen_config(arguments), .kernel = arguments.text("kernel"), .range = arguments.text("range")};
  chosen_kernels(arguments);  // refuses a bad expression before the program starts
  choose_launches(arguments, settings);
  OutputFile file(trace);
  Execution execution = execute_on_cpu(
      arguments.program(), arguments.caller().runtime_stand_in(), settings,
      [](const CommandLine& program, const Environment& added) { return run_in_foreground(program, added, false); });
  if (execution.summary.kernels > 0) {
    write_execution(execution, file);
    file.commit();
  }
  execution.summary.notes = execution.info.notes;
  std::erase_if(execution.summary.notes,
                [&](const std::string& note) { return execution.failure && note.ends_with(*execution.failure); });
  print_capture_warnings(execution.summary);
  if (!execution.failure) check_for_kernels(execution.summary, arguments, execution.ended.status);
  if (execution.failure) inform("error: " + *execution.failure);
  execution.summary.device.name = "the CPU, as " + execution.summary.device.name;
  return {execution.summary,
          execution.failure && execution.ended.status == 0 ? kStoppedStatus : execution.ended.status};
}

int capture_main(const Arguments& arguments) {
  for (const char* option : {"config", "set"}) {
    if (arguments.has(option) && !arguments.has("cpu"))
      fail("--{} describes the GPU that --cpu pretends to be; add --cpu", option);
  }
  const std::filesystem::path trace = arguments.text("output").value_or("capture.wlt");
  const auto [summary, status] =
      arguments.has("cpu") ? capture_on_cpu(arguments, trace) : capture_program(arguments, trace, false);
  if (summary.kernels > 0) {
    std::error_code not_a_file;
    const Bytes size = file_size(trace, not_a_file);
    inform(fmt::format("{}: {} of {} launches on {}, {} requests{}", trace.string(), format_count(summary.kernels),
                       format_count(summary.launches), summary.device.name, format_count(summary.requests),
                       not_a_file ? "" : " in " + format_bytes(static_cast<double>(size))));
  }
  return status;
}

}  // namespace

void print_capture_warnings(const CaptureSummary& summary) {
  constexpr std::size_t kMostNamed = 3;
  for (const std::string& note : summary.notes) warn(note);
  for (const auto& [note, kernels] : summary.kernels_by_note) {
    std::vector<std::string> names;
    for (const std::string& name : kernels) {
      if (names.size() < kMostNamed) names.push_back(shorten(name, 60));
    }
    const std::size_t others = kernels.size() - names.size();
    warn(fmt::format("{}{}: {}", join(names, ", "), others > 0 ? fmt::format(" and {} more", others) : "", note));
  }
}

std::vector<Option> launch_choice_options() {
  return {{"skip", "N", "Leave out the program's first N launches that match"},
          {"count", "N", "Record at most N launches; the program still runs to its end"},
          {"hooks-only", "",
           "Do not first run each kernel on the CPU. This is quicker, but misses tensor copies and some instructions"},
          {"no-operators", "", "Do not make PyTorch put an NVTX range round each operator"}};
}

Captured capture_program(const Arguments& arguments, const std::filesystem::path& trace, bool output_to_stderr) {
  require_program(arguments);
  CaptureOptions options{.matches = [chosen = kernels_matching(arguments.text("kernel"))](
                                        const std::string& name) { return chosen({.name = name}); },
                         .is_in_range = ranges_matching(arguments.text("range"))};
  choose_launches(arguments, options);
  options.rehearses = !arguments.has("hooks-only");
  present_device();
  const std::string library = capture_library(arguments.caller()).string();

  CaptureServer server(trace, std::move(options));
  Environment environment = {
      {"CUDA_INJECTION64_PATH", library}, {kNvtxVariable, library}, {wire::kSocketVariable, server.socket_path()}};
  const ScratchFolder folder;
  const bool names_operators = !arguments.has("no-operators");
  if (names_operators) environment["PYTHONPATH"] = python_path_in(folder);
  const ProcessResult ended = run_in_foreground(arguments.program(), environment, output_to_stderr);
  CaptureSummary summary = server.finish();
  print_capture_warnings(summary);
  if (names_operators) warn_of_missing_operators(summary);
  if (ended.signal != 0)
    warn(fmt::format("{} was ended by a signal: {}", arguments.program()[0], strsignal(ended.signal)));
  check_for_kernels(summary, arguments, ended.status);
  return {std::move(summary), ended.status};
}

Command capture_command() {
  return {
      .name = "capture",
      .summary = "Record the memory accesses of a CUDA program",
      .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
      .description =
          "Runs any CUDA program as it is, and records each warp's accesses in a trace. It needs an "
          "NVIDIA GPU and the CUDA toolkit, but no permission to read counters. Compile with -lineinfo "
          "to get source lines.\n"
          "With --cpu it needs no GPU: the kernels execute on the CPU. Link the program with nvcc's -cudart shared.\n"
          "The program's output and exit status pass through. If it crashes or you press Ctrl-C, the "
          "kernels that had finished are kept.",
      .examples = {"warpline capture -o app.wlt -- ./app input.dat", "warpline capture --cpu -o app.wlt -- ./app",
                   "warpline capture --kernel softmax --skip 10 --count 1 -- python train.py"},
      .options =
          options_of({{{"output,o", "FILE", "The trace to write (default capture.wlt)"},
                       {"kernel", "REGEX", "Record only the kernels whose name matches"},
                       {"range", "REGEX", "Record only the launches inside an NVTX range or operator that matches"},
                       {"cpu", "", "Execute the kernels on the CPU, with no GPU"},
                       {"config", "NAME|FILE", "With --cpu: the GPU that the program sees (default h100)"},
                       {"set", "KEY=VALUE", "With --cpu: change one key of that config", true}},
                      launch_choice_options()}),
      .runs_a_program = true,
      .main = capture_main};
}

}  // namespace warpline::cli
