#include "sim/programs/programs.h"

#include <algorithm>
#include <csignal>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/input/open_request.h"
#include "sim/output/output_file.h"
#include "sim/pattern/emit_cuda.h"
#include "sim/programs/code_cache.h"
#include "sim/programs/source_file.h"
#include "sim/programs/toolchain.h"
#include "sim/stream/memory_kernel.h"

namespace warpline {
namespace {

struct Built {
  CompiledProgram program;
  std::string note;
};

// What runs as a pasted kernel goes on doing so, even if it has a main.
bool runs_as_pattern(const RunRequest& request) {
  try {
    pattern_constants(read_text_file(request.input, kLargestSourceFile), request.input, request.pattern_options());
    return true;
  } catch (const Error&) {
    return false;
  }
}

CompiledProgram compile_as(const RunRequest& request, const std::string& main_source,
                           const std::map<std::string, std::string>& defines, std::vector<std::string> flags = {}) {
  Compilation compilation{request.input, {main_source}, std::move(flags), architecture_for(request.config)};
  compilation.sources.insert(compilation.sources.end(), request.program.sources.begin(), request.program.sources.end());
  compilation.flags.insert(compilation.flags.end(), request.program.nvcc_flags.begin(),
                           request.program.nvcc_flags.end());
  for (const auto& [name, value] : defines) compilation.flags.push_back(fmt::format("-D{}={}", name, value));
  for (std::string& source : compilation.sources) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(source, ignored))
      fail("{}: there is no such file; check its name", source);
    if (source.starts_with('-')) source.insert(0, "./");
  }
  return compile_program(compilation);
}

CompiledProgram compile_generated(const RunRequest& request, const std::string& text,
                                  const std::map<std::string, std::string>& defines) {
  const std::filesystem::path file = cache_folder(text) / "generated.cu";
  if (!exists(file)) write_file(file, text);
  const std::filesystem::path beside = std::filesystem::absolute(request.input).parent_path();
  CompiledProgram program = compile_as(request, file, defines, {"-I" + beside.string()});
  std::ranges::replace(program.files, file.string(), request.input);
  return program;
}

// The user's own text is best. What only the pattern language has must be written out as CUDA.
Built build_pasted(const RunRequest& request) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(request.input, ignored)) {
    fail("{}: --compile takes a pattern or CUDA source in a file; check its name", request.input);
  }
  const std::string text = read_text_file(request.input, kLargestSourceFile);
  std::map<std::string, std::string> defines = request.defines;
  std::string note = "nvcc compiled the pattern's accesses and integers, with stand-ins for its other arithmetic.";
  try {
    const std::string program =
        text.find("__global__") != text.npos ? program_from_pasted(text, request.input, defines) : "";
    if (!program.empty()) {
      return {compile_generated(request, program, defines),
              "Arrays that the file gives no contents hold zeros, so what depends on them may differ with real data."};
    }
  } catch (const Error&) {
    if (!runs_as_pattern(request)) throw;
    note.insert(0, "The file is not plain CUDA, so it was read as a pattern. ");
  }
  if (open_request(request)->info().format != "pattern")
    fail("{}: a trace cannot be compiled; leave out --compile", request.input);
  return {compile_generated(request, pattern_to_cuda(text, request.input, request.pattern_options(), true), {}), note};
}

Built build(const RunRequest& request) {
  if (!request.data.empty()) {
    fail(
        "{}: --data fills the arrays of a pattern or a pasted kernel, not of a compiled program; let the program read "
        "the file",
        request.input);
  }
  const bool has_main =
      looks_like_program(request.input) || std::ranges::any_of(request.program.sources, looks_like_program);
  Built built = has_main || !request.program.compile ? Built{compile_as(request, request.input, request.defines)}
                                                     : build_pasted(request);
  for (const std::string& file : built.program.files) protect_input(file);
  return built;
}

}  // namespace

bool Programs::compiles(const RunRequest& request) {
  if (request.program.compile || !request.program.sources.empty()) return true;
  if (looks_like_program(request.input) && !runs_as_pattern(request)) return true;
  if (!request.program.nvcc_flags.empty()) {
    const std::string& flag = request.program.nvcc_flags.front();
    if (flag.starts_with("-D") && flag.find('=') == flag.npos)
      fail("-D '{}' needs a name and a value; write it as NAME=VALUE", shorten(flag.substr(2), 60));
    fail("{}: '{}' is for nvcc, and this is not a program with a main; leave it out, or add --compile", request.input,
         shorten(flag, 60));
  }
  if (!request.program.arguments.empty())
    fail("{}: only a program with a main takes arguments; leave them out", request.input);
  return false;
}

std::vector<std::string> Programs::files_of(const RunRequest& request) {
  const std::lock_guard lock(mutex_);
  return build(request).program.files;
}

Execution Programs::execute(const RunRequest& request) {
  if (was_interrupted_) fail("{} was not executed, because of Ctrl-C", request.input);
  for (const char* tool : {"nvcc", "nvdisasm"}) compiler_tool(tool);
  const std::filesystem::path stand_in = hooks_.stand_in();
  hooks_.announce(fmt::format(
      "compiling and running {} on this computer: its host code as it is, and its kernels on the CPU", request.input));
  const Built built = build(request);
  CommandLine command = request.program.arguments;
  command.insert(command.begin(), built.program.executable);
  Execution execution = execute_on_cpu(
      command, stand_in, {.config = request.config, .kernel = request.kernel, .range = request.range}, hooks_.run);
  if (execution.ended.got_our_kill) {
    // Whoever sent it does not want to wait for a simulation, or for the rest of a sweep.
    execution.folder.reset();
    std::raise(SIGTERM);
  }
  was_interrupted_ = execution.ended.signal == SIGINT;
  execution.info.files = built.program.files;
  if (!built.note.empty()) execution.info.notes.push_back(built.note);
  if (!execution.failure && execution.ended.status != 0) {
    execution.info.notes.push_back(
        fmt::format("The program ended with status {}, so it may not have done all its work.", execution.ended.status));
  }
  if (execution.failure && execution.summary.kernels == 0) fail("{}", *execution.failure);
  if (execution.summary.launches == 0 && !execution.info.notes.empty()) {
    fail("{}: no kernel ran. {}", request.input, join(execution.info.notes, " "));
  }
  // The open traces outlive their names, and then not even a kill leaves them behind.
  execution.folder.reset();
  return execution;
}

Programs::Outcome& Programs::outcome_of(const RunRequest& request) {
  const ProgramOptions& program = request.program;
  const Json key = {request.input,
                    request.defines,
                    architecture_for(request.config),
                    request.config.sm.warp_size,
                    request.kernel.value_or(""),
                    request.range ? Json(*request.range) : Json(),
                    program.compile,
                    program.sources,
                    program.nvcc_flags,
                    program.arguments};
  return outcomes_.try_emplace(json_line(key), Outcome{request}).first->second;
}

void Programs::expect(const RunRequest& request) {
  const std::lock_guard lock(mutex_);
  outcome_of(request);
}

const Execution& Programs::execution_of(const RunRequest& request) {
  const std::lock_guard lock(mutex_);
  Outcome& outcome = outcome_of(request);
  try {
    if (!outcome.execution && outcome.error.empty()) outcome.execution = execute(outcome.request);
  } catch (const Error& error) {
    outcome.error = error.what();
  }
  if (!outcome.execution) throw Error(outcome.error);
  if (!first_failure_) first_failure_ = outcome.execution->failure;
  return *outcome.execution;
}

std::unique_ptr<Source> Programs::open(const RunRequest& request) {
  if (!compiles(request)) return open_request(request);
  const Execution& execution = execution_of(request);
  SourceInfo info = execution.info;
  if (execution.asked_about_gpu && info.device != device_of(request.config)) {
    info.notes.emplace_back(
        "The program asked about its GPU, and was executed once for several configs. Its launches are those for the "
        "first.");
  }
  info.device = device_of(request.config);
  return std::make_unique<MemorySource>(execution.events, std::move(info));
}

std::optional<std::string> Programs::failure_of(const RunRequest& request) { return execution_of(request).failure; }

}  // namespace warpline
