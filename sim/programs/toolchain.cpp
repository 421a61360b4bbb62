#include "sim/programs/toolchain.h"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <set>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/machine/disassembly.h"
#include "sim/machine/source_lines.h"
#include "sim/output/output_file.h"
#include "sim/process/process.h"
#include "sim/process/scratch_folder.h"
#include "sim/programs/code_cache.h"
#include "sim/trace/io/checksum.h"

namespace warpline {
namespace {

// The first of a tool's complaints, which cause the rest.
std::string first_complaints(std::string_view output) {
  constexpr std::size_t kMostLines = 25;
  std::vector<std::string> lines;
  for (const std::string_view line : split(trim(output), '\n')) {
    if (lines.size() < kMostLines && !line.empty()) lines.push_back(shorten(line, 400));
  }
  return join(lines, "\n");
}

// The n of sm_n. Only sm_90a has the products of a warp group.
std::string target_for(unsigned architecture) { return std::to_string(architecture) + (architecture == 90 ? "a" : ""); }

bool names_architecture(const std::string& flag) {
  return flag.starts_with("-arch") || flag.starts_with("-gencode") || flag.starts_with("--gpu-architecture") ||
         flag.starts_with("--generate-code");
}

CommandLine compiler_command(const Compilation& compilation) {
  CommandLine command = {compiler_tool("nvcc"), "-Xcompiler", "-g1"};
  std::ranges::copy_if(compilation.flags, back_inserter(command), [](const std::string& flag) {
    // There is no native GPU, and the runtime must be one that can be replaced.
    return !(names_architecture(flag) && flag.ends_with("=native")) && !flag.starts_with("-cudart=") &&
           !flag.starts_with("--cudart=");
  });
  const auto has = [&](auto test) { return std::any_of(command.begin() + 1, command.end(), test); };
  if (!has([](const std::string& flag) { return flag == "-G" || flag == "--device-debug"; }))
    command.emplace_back("-lineinfo");
  if (!has([](const std::string& flag) { return flag.starts_with("-O") || flag == "-g"; })) command.emplace_back("-O2");
  if (!has(names_architecture)) {
    command.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", target_for(compilation.architecture)));
  }
  return command;
}

CommandLine with_words(CommandLine command, const std::vector<std::string>& words) {
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

bool is_compiled_already(const std::filesystem::path& file) {
  return file.extension() == ".o" || file.extension() == ".a" || file.extension() == ".so";
}

// Each source, and each header that it includes, with its checksum.
Json files_read(const CommandLine& compiler, const std::vector<std::string>& sources) {
  std::vector<std::string> files = sources;
  for (const std::string& source : sources) {
    if (is_compiled_already(source)) continue;
    const ScratchFolder scratch;
    const std::string rule_file = scratch / "rule";
    if (run_and_collect(with_words(compiler, {"-M", "-MT", "program", source, "-o", rule_file})).status != 0) continue;
    const std::string rule = boost::replace_all_copy(read_text_file(rule_file), "\\ ", " ");
    for (std::string_view line : split(std::string_view(rule).substr(rule.find(':') + 1), '\n')) {
      line = trim(line.substr(0, line.size() - (line.ends_with('\\') ? 1 : 0)));
      if (std::filesystem::is_regular_file(line)) files.emplace_back(line);
    }
  }
  Json checksums = Json::object();
  for (const std::string& file : files) checksums[file] = checksum_text(read_file(file, kLargestBuiltFile));
  return checksums;
}

bool are_unchanged(const Json& checksums) {
  return std::ranges::all_of(checksums.items(), [](const auto& entry) {
    return std::filesystem::is_regular_file(entry.key()) &&
           checksum_text(read_file(entry.key(), kLargestBuiltFile)) == entry.value();
  });
}

// The name that follows `lead` in the output, up to a quotation mark.
std::string quoted_after(std::string_view output, std::string_view lead) {
  const std::size_t start = output.find(lead);
  if (start == output.npos) return "";
  output.remove_prefix(start + lead.size());
  return std::string(output.substr(0, output.find('\'')));
}

void check_compiler_output(const Compilation& compilation, const ProcessResult& result) {
  for (const std::string& flag : compilation.flags) {
    const std::string name = flag.starts_with("-D") ? flag.substr(2, flag.find('=') - 2) : "";
    if (name.empty() || result.output.find(fmt::format("\"{}\" redefined", name)) == std::string::npos) continue;
    fail("{0}: its own #define of {1} would override -D; put that line between '#ifndef {1}' and '#endif'",
         compilation.name, name);
  }
  if (result.status == 0) return;
  const std::string missing = quoted_after(result.output, "undefined reference to `");
  const bool is_nvidia_library =
      std::ranges::any_of(split("cublas cufft curand cusparse cusolver cudnn npp nccl", ' '),
                          [&](std::string_view prefix) { return missing.starts_with(prefix); });
  const std::string advice =
      is_nvidia_library
          ? fmt::format(
                "it calls {}, which cannot run with no GPU; record the program on a GPU with 'warpline capture'",
                missing)
      : !missing.empty()
          ? fmt::format("{} is not defined; name the file that has it with --source, or its library with -l",
                        shorten(missing, 80))
          : "nvcc cannot compile it; mend the first error below, or give nvcc the flags that it needs, such as -I";
  fail("{}: {}\n{}", compilation.name, advice, first_complaints(result.output));
}

// A program that calls the driver links with a stub of it, and the stand-in takes the driver's place when it runs.
std::vector<std::string> linker_words() {
  std::vector<std::string> words = {"-cudart", "shared", "-Xlinker", "-z,lazy"};
  for (const std::string& folder : toolkit_library_folders()) {
    if (std::filesystem::exists(folder + "/stubs/libcuda.so"))
      return with_words(words, {"-L" + folder + "/stubs", "-lcuda"});
  }
  return words;
}

}  // namespace

std::string compiler_tool(const std::string& name) {
  if (const auto tool = find_cuda_tool(name)) return *tool;
  fail(
      "{} was not found; it needs no GPU, so install it with 'micromamba create -p ~/cuda -c conda-forge cuda-nvcc "
      "cuda-nvdisasm cuda-version=13.0' (or with conda), and add ~/cuda/bin to the PATH",
      name);
}

std::vector<std::string> toolkit_library_folders() {
  std::vector<std::string> folders;
  for (const char* name : {"nvcc", "nvdisasm"}) {
    const auto tool = find_cuda_tool(name);
    if (!tool) continue;
    const std::filesystem::path root = std::filesystem::canonical(*tool).parent_path().parent_path();
    for (const char* below : {"lib64", "targets/x86_64-linux/lib", "targets/sbsa-linux/lib"}) {
      if (exists(root / below)) folders.push_back(root / below);
    }
  }
  return folders;
}

CompiledProgram compile_program(const Compilation& compilation) {
  const CommandLine compiler = compiler_command(compilation);
  std::string key = stamp_of_tool(compiler[0]) + shell_line(with_words(compiler, compilation.sources)) +
                    std::filesystem::current_path().string();
  for (const char* variable :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    if (const char* value = std::getenv(variable)) key += fmt::format(" {}={}", variable, value);
  }
  const std::filesystem::path list = cache_folder(key) / "files.json";
  Json files = exists(list) ? parse_json(read_text_file(list), list.string()) : Json();
  if (files.is_null() || !are_unchanged(files)) {
    files = files_read(compiler, compilation.sources);
    rewrite_file(list, json_text(files));
  }

  CompiledProgram program{cache_folder(key + json_line(files)) / std::filesystem::path(compilation.name).stem()};
  if (!exists(program.executable)) {
    prune_cache();
    const std::string unfinished = fmt::format("{}.{}", program.executable.string(), getpid());
    const ProcessResult result = run_and_collect(
        with_words(with_words(with_words(compiler, compilation.sources), linker_words()), {"-o", unfinished}));
    // A header that is missing now is not among the files, so the list must not outlive a failure.
    if (std::error_code ignored; result.status != 0) remove(list, ignored);
    check_compiler_output(compilation, result);
    std::filesystem::rename(unfinished, program.executable);
  }
  for (const auto& entry : files.items()) {
    if (!entry.key().starts_with("/usr/") && !is_toolkit_header(entry.key())) program.files.push_back(entry.key());
  }
  return program;
}

std::string assemble_ptx(std::string_view ptx, unsigned architecture) {
  const std::string ptxas = compiler_tool("ptxas");
  const std::string target = "-arch=sm_" + target_for(architecture);
  return cached_bytes(stamp_of_tool(ptxas) + target + std::string(ptx), [&](const std::filesystem::path& scratch) {
    write_file(scratch / "code.ptx", ptx);
    const ProcessResult result =
        run_and_collect({ptxas, target, "-lineinfo", scratch / "code.ptx", "-o", scratch / "code.cubin"});
    if (result.status != 0)
      fail("ptxas cannot assemble the program's PTX; build it with -arch=sm_{}\n{}", architecture,
           first_complaints(result.output));
    return read_file(scratch / "code.cubin", kLargestBuiltFile);
  });
}

std::string list_machine_code(std::string_view cubin) {
  const std::string nvdisasm = compiler_tool("nvdisasm");
  return cached_bytes(stamp_of_tool(nvdisasm) + std::string(cubin), [&](const std::filesystem::path& scratch) {
    write_file(scratch / "code.cubin", cubin);
    const ProcessResult result = run_and_collect({nvdisasm, "-c", "-gi", "-hex", "-ndf", scratch / "code.cubin"});
    if (result.status != 0)
      fail("nvdisasm cannot read the program's code; use one as new as its nvcc\n{}", first_complaints(result.output));
    // Most of a listing is spaces that align it.
    std::string listing;
    std::ranges::unique_copy(result.output, back_inserter(listing),
                             [](char a, char b) { return a == ' ' && b == ' '; });
    return listing;
  });
}

}  // namespace warpline
