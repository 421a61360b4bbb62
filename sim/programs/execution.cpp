#include "sim/programs/execution.h"

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/process/scratch_folder.h"
#include "sim/programs/code_cache.h"
#include "sim/programs/toolchain.h"
#include "sim/trace/wlt/reader.h"

namespace warpline {
namespace {

std::string search_path(std::vector<std::string> first, const char* variable, const std::vector<std::string>& last) {
  if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') first.emplace_back(value);
  first.insert(first.end(), last.begin(), last.end());
  return join(first, ":");
}

// True if the process finished its trace.
bool read_process_log(const std::filesystem::path& log, Execution& execution) {
  bool is_finished = false;
  const std::string text = read_file(log, kLargestBuiltFile);
  for (const std::string_view line : split(text, '\n')) {
    const Json entry = Json::parse(line, nullptr, false);
    if (entry.contains("launch")) {
      ++execution.summary.launches;
      execution.summary.matching[entry["launch"]] = entry["matches"];
      execution.summary.count_launch(entry["ranges"], entry["chosen"]);
    }
    if (entry.contains("requests")) execution.summary.requests += entry["requests"].get<std::uint64_t>();
    if (entry.contains("failure") && !execution.failure) execution.failure = entry["failure"];
    execution.asked_about_gpu |= entry.contains("asked");
    is_finished |= entry.contains("finished");
  }
  return is_finished;
}

void read_process_trace(const std::filesystem::path& trace, bool is_whole, Execution& execution) {
  const auto source = wlt::open_trace(File::open(trace), {.salvage = !is_whole});
  while (std::optional<Event> event = source->next()) {
    if (const auto* kernel = std::get_if<KernelPtr>(&*event)) {
      ++execution.summary.kernels;
      for (const std::string& note : (*kernel)->launch().notes)
        execution.summary.kernels_by_note[note].insert((*kernel)->launch().name);
    }
    execution.events.push_back(std::move(*event));
  }
  for (const std::string& note : source->info().notes) {
    // Those of salvage speak of a file that the user never sees.
    if (note.find(trace.string()) == note.npos) execution.info.notes.push_back(note);
  }
}

}  // namespace

Execution execute_on_cpu(const CommandLine& program, const std::filesystem::path& stand_in,
                         const ExecutionSettings& settings, const ProgramRunner& run) {
  const Config& config = settings.config;
  if (config.sm.warp_size != 32) {
    fail("a CUDA program has warps of 32 lanes, and {} has {}; choose an NVIDIA GPU", config.name, config.sm.warp_size);
  }
  compiler_tool("nvdisasm");
  Execution execution{.info = {.format = kProgramFormat, .device = device_of(config)},
                      .folder = std::make_shared<ScratchFolder>()};
  const ScratchFolder& folder = *execution.folder;
  write_execution_settings(folder / "", settings);
  // The loader cannot take a path with a space in it, and ours may have one.
  if ((folder / "").string().find_first_of(" :") != std::string::npos)
    fail("TMPDIR has a space or a colon in it, which the loader cannot take; set another");
  create_symlink(stand_in, folder / "libcuda.so.1");
  execution.ended = run(program, {{kExchangeVariable, folder / ""},
                                  {kNvtxVariable, folder / "libcuda.so.1"},
                                  {"LD_PRELOAD", search_path({folder / "libcuda.so.1"}, "LD_PRELOAD", {})},
                                  {"LD_LIBRARY_PATH", search_path({}, "LD_LIBRARY_PATH", toolkit_library_folders())}});

  CaptureSummary& summary = execution.summary;
  for (; exists(folder / fmt::format("{}/process.wlt", summary.processes)); ++summary.processes) {
    const std::filesystem::path process = folder / std::to_string(summary.processes);
    const bool is_whole = read_process_log(process / "process.log", execution);
    read_process_trace(process / "process.wlt", is_whole, execution);
    execution.whole_trace = is_whole && summary.processes == 0 ? std::optional(process / "process.wlt") : std::nullopt;
  }
  const std::size_t notes_in_trace = execution.info.notes.size();
  const std::string name = std::filesystem::path(program[0]).filename();
  if (execution.ended.signal != 0 && !execution.failure) {
    execution.failure = fmt::format("{} was ended by a signal: {}", name, strsignal(execution.ended.signal));
    if (execution.ended.signal == SIGSEGV)
      *execution.failure += "; check that its host code follows no pointer from cudaMalloc";
  }
  std::vector<std::string>& notes = execution.info.notes;
  if (execution.failure)
    notes.push_back("Only the kernels that had finished are here, because the program failed: " + *execution.failure);
  if (summary.processes > 1)
    notes.push_back(fmt::format(
        "Kernels of {} processes are here, one process after another; equal addresses in two are taken as one.",
        summary.processes));
  if (architecture_for(config) != config.gpu.compute_capability) {
    notes.push_back(fmt::format("Machine code for {} cannot run with no GPU, so that for sm_{} stands in for it.",
                                config.name, architecture_for(config)));
  }
  if (notes.size() > notes_in_trace) execution.whole_trace.reset();
  summary.device = execution.info.device;
  return execution;
}

}  // namespace warpline
