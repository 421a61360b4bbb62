#include "tools/warpline/capture.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/capture/driver.h"
#include "sim/trace/demangle.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"

namespace warpline::cli {
namespace {

std::filesystem::path capture_library() {
  const auto program_folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& folder : {program_folder, program_folder / WARPLINE_LIB_FROM_BIN / "warpline"}) {
    auto library = (folder / "libwarpline_capture.so").lexically_normal();
    if (!exists(library)) continue;
    // The driver would say nothing if it could not load it.
    if (dlopen(library.c_str(), RTLD_NOW) == nullptr) {
      fail(
          "cannot load the capture library ({}); install the CUDA toolkit, or put its compute-sanitizer folder in "
          "LD_LIBRARY_PATH",
          dlerror());
    }
    return library;
  }
  fail("this build has no capture library; install the CUDA toolkit, then build warpline again");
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
  if (!summary.notes.empty()) return "no kernel was recorded; see the warnings above";
  return fmt::format("--skip leaves none of the {} launches of {}; skip fewer", summary.launches, program);
}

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

int capture_main(const Arguments& arguments) {
  const std::filesystem::path trace = arguments.text("output").value_or("capture.wlt");
  const auto [summary, status] = capture_program(arguments, trace, false);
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

std::vector<Option> launch_choice_options() {
  return {{"skip", "N", "Leave out the program's first N launches that match --kernel"},
          {"count", "N", "Record at most N launches; the program still runs to its end"}};
}

Captured capture_program(const Arguments& arguments, const std::filesystem::path& trace, bool output_to_stderr) {
  if (arguments.program().empty()) fail("no program is named; put it last, after two dashes: -- ./app ARGUMENTS");
  CaptureOptions options{
      .matches = [chosen = chosen_kernels(arguments)](const std::string& name) { return chosen({.name = name}); }};
  options.skip = arguments.whole_number("skip", 0, UINT64_MAX).value_or(options.skip);
  options.count = arguments.whole_number("count", 1, UINT64_MAX).value_or(options.count);
  present_device();
  const std::string library = capture_library().string();

  CaptureServer server(trace, std::move(options));
  const ProcessResult ended = run_in_foreground(
      arguments.program(), {{"CUDA_INJECTION64_PATH", library}, {wire::kSocketVariable, server.socket_path()}},
      output_to_stderr);
  CaptureSummary summary = server.finish();
  print_capture_warnings(summary);
  if (ended.signal != 0)
    warn(fmt::format("{} was ended by a signal: {}", arguments.program()[0], strsignal(ended.signal)));
  if (summary.kernels == 0) {
    const std::string reason = "no trace was written: " + why_nothing_was_captured(summary, arguments);
    if (ended.status == 0) fail("{}", reason);
    warn(reason);
  }
  return {std::move(summary), ended.status};
}

Command capture_command() {
  return {.name = "capture",
          .summary = "Record the memory accesses of a CUDA program",
          .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
          .description =
              "Runs any CUDA program as it is, and records each warp's accesses in a trace. It needs an "
              "NVIDIA GPU and the CUDA toolkit, but no permission to read counters. Compile with -lineinfo "
              "to get source lines.\n"
              "The program's output and exit status pass through. If it crashes or you press Ctrl-C, the "
              "kernels that had finished are kept.",
          .examples = {"warpline capture -o app.wlt -- ./app input.dat",
                       "warpline capture --kernel softmax --skip 10 --count 1 -- python train.py"},
          .options = options_of({{{"output,o", "FILE", "The trace to write (default capture.wlt)"},
                                  {"kernel", "REGEX", "Record only the kernels whose name matches"}},
                                 launch_choice_options()}),
          .runs_a_program = true,
          .main = capture_main};
}

}  // namespace warpline::cli
