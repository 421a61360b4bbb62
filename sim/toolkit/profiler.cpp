#include "sim/toolkit/profiler.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/compare/metric_labels.h"
#include "sim/output/output_file.h"
#include "sim/process/scratch_folder.h"

namespace warpline {
namespace {

std::string end_of_output(std::string_view output) {
  constexpr std::size_t kMostShown = 1000;
  return std::string(trim(output.substr(output.size() - std::min(output.size(), kMostShown))));
}

CounterFile profile_once(const CommandLine& program, const ProfileOptions& options) {
  const ScratchFolder folder;
  const std::filesystem::path csv = folder / "counters.csv";
  CommandLine command = ncu_command(options, csv, program);
  command[0] = require_cuda_tool("ncu");
  const ProcessResult ended = run_and_collect(command);
  const std::string log = exists(csv) ? read_file(csv, kGiB) : "";
  if (ended.status != 0 && log.find("ERR_NVGPUCTRPERM") == std::string::npos) {
    const std::size_t first_error = std::min(log.find("==ERROR=="), log.size());
    fail("under ncu the program ended with status {}: {}", ended.status,
         end_of_output(ended.output + log.substr(first_error, 300)));
  }
  return parse_counters(log, "ncu");
}

void require_same_kernels(const CounterFile& one, const CounterFile& other, std::string_view remedy) {
  if (!std::ranges::equal(one.kernels, other.kernels, {}, &MeasuredKernel::name, &MeasuredKernel::name))
    fail("the program launches other kernels from run to run; {}", remedy);
}

// Where ncu replays a kernel, and before the first that it profiles, it leaves lines of its own dirty in L2. The kernel
// then writes them back. One metric needs no replay, and a decoy can be the first.
void count_writes_alone(const CommandLine& program, ProfileOptions options, CounterFile& counters) {
  const std::string writes = "dram__sectors_write.sum";
  if (options.warm || options.metrics.size() == 1 || std::ranges::count(options.metrics, writes) == 0) return;
  options.metrics = {writes};
  if (!options.decoy.empty()) options.kernels.push_back(options.decoy);
  CounterFile alone = profile_once(program, options);
  if (!options.decoy.empty() && !alone.kernels.empty()) alone.kernels.erase(alone.kernels.begin());
  require_same_kernels(counters, alone, "choose some that repeat with --kernel");
  for (std::size_t kernel = 0; kernel < alone.kernels.size(); ++kernel) {
    const Metrics& counted = alone.kernels[kernel].metrics;
    if (counted.contains(writes)) counters.kernels[kernel].metrics[writes] = counted.at(writes);
  }
}

}  // namespace

std::string require_cuda_tool(const std::string& name) {
  const auto tool = find_cuda_tool(name);
  if (!tool) fail("{} was not found; install the CUDA toolkit, and put its bin folder on the PATH", name);
  return *tool;
}

CounterFile profile_program(const CommandLine& program, const ProfileOptions& options) {
  std::vector<CounterFile> runs;
  for (unsigned run = 0; run < options.runs; ++run) {
    runs.push_back(profile_once(program, options));
    require_same_kernels(runs.back(), runs.front(), "use --runs 1");
  }
  CounterFile medians = runs.front();
  for (std::size_t kernel = 0; kernel < medians.kernels.size(); ++kernel) {
    Metrics& metrics = medians.kernels[kernel].metrics;
    metrics.clear();
    for (const std::string& asked : options.metrics) {
      const std::string name = usual_metric_name(asked);
      std::vector<double> values;
      for (CounterFile& run : runs) {
        if (run.kernels[kernel].metrics.contains(name)) values.push_back(run.kernels[kernel].metrics[name]);
      }
      std::ranges::sort(values);
      if (!values.empty()) metrics[name] = values[(values.size() - 1) / 2];
    }
  }
  count_writes_alone(program, options, medians);
  return medians;
}

void compile_cuda(const std::string& source, const std::filesystem::path& program, const Device& device) {
  const std::string file = program.string() + ".cu";
  write_file(file, source);
  const ProcessResult ended =
      run_and_collect({require_cuda_tool("nvcc"), "-std=c++17", "-w",
                       fmt::format("-arch=sm_{}", device.compute_capability), file, "-o", program.string()});
  if (ended.status != 0) fail("nvcc cannot compile it: {}", end_of_output(ended.output));
}

}  // namespace warpline
