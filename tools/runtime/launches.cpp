#include "tools/runtime/launches.h"

#include <algorithm>
#include <cstring>

#include "sim/base/text.h"
#include "tools/runtime/api.h"
#include "tools/runtime/device.h"
#include "tools/runtime/kernel_run.h"

namespace warpline::runtime {
namespace {

thread_local std::vector<LaunchShape> pushed_shapes;

bool fits_within(Dim3 shape, Dim3 limit) {
  return shape.x - 1 < limit.x && shape.y - 1 < limit.y && shape.z - 1 < limit.z;
}

// What is wrong with a launch, and the status that says so.
std::pair<Status, std::string> fault_of(const Runtime& runtime, const Function& function, const machine::Job& job) {
  const Launch& launch = job.launch;
  const Status invalid = runtime.version >= 13 ? Status::InvalidValue : Status::InvalidConfiguration;
  const std::uint64_t most_threads = job.facts.most_threads != 0 ? job.facts.most_threads : kLargestBlock.x;
  if (!fits_within(launch.grid, kLargestGrid))
    return {invalid, fmt::format("a grid of {}x{}x{} blocks", launch.grid.x, launch.grid.y, launch.grid.z)};
  if (!fits_within(launch.block, kLargestBlock) || launch.block.count() > most_threads) {
    return {invalid, fmt::format("a block of {}x{}x{} threads", launch.block.x, launch.block.y, launch.block.z)};
  }
  if (launch.dynamic_shared > most_dynamic_shared_of(function)) {
    return {Status::InvalidValue,
            fmt::format("{} bytes of dynamic shared memory", format_count(launch.dynamic_shared))};
  }
  if (job.blocks_per_sm == 0) return {Status::LaunchOutOfResources, "a block that does not fit in an SM"};
  if (job.is_cooperative && launch.grid.count() > std::uint64_t{job.sms} * job.blocks_per_sm) {
    return {Status::CooperativeLaunchTooLarge, "more cooperative blocks than fit at once"};
  }
  const Dim3 cluster = launch.cluster;
  if (cluster.count() - 1 >= (job.program.architecture < 90 ? 1 : largest_cluster_of(function)) ||
      launch.grid.x % cluster.x + launch.grid.y % cluster.y + launch.grid.z % cluster.z != 0) {
    return {Status::InvalidClusterSize, fmt::format("clusters of {}x{}x{} blocks", cluster.x, cluster.y, cluster.z)};
  }
  return {Status::Success, ""};
}

Status launch(const void* function, const LaunchShape& shape, void** arguments) {
  return serve([&](Runtime& runtime) {
    Work work;
    const Status status = prepare_launch(runtime, function, shape, arguments, work);
    return status == Status::Success ? runtime.enqueue(shape.stream, std::move(work)) : status;
  });
}

}  // namespace

Status prepare_launch(Runtime& runtime, const void* host, const LaunchShape& shape, void** arguments, Work& work) {
  const Function* function = runtime.registry.function(host);
  if (function == nullptr) return Status::InvalidDeviceFunction;
  const Config& config = runtime.settings.config;
  const std::optional<Dim3> cluster = shape.cluster       ? shape.cluster
                                      : function->cluster ? function->cluster
                                                          : function->facts->cluster;
  machine::Job job{.launch = launch_of(*function, shape),
                   .program = function->unit->module->program_of(function->mangled_name),
                   .facts = *function->facts,
                   .names_cluster = cluster.has_value(),
                   .is_cooperative = shape.is_cooperative,
                   .sms = config.sm.count,
                   .extra_stack = runtime.stack_limit,
                   .clock_mhz = config.gpu.clock_mhz};
  job.launch.cluster = cluster.value_or(Dim3{});
  job.launch.code_size = job.program.code_at(job.program.entry)->size();
  job.blocks_per_sm = blocks_per_sm(runtime, job.launch);
  if (const auto [status, what] = fault_of(runtime, *function, job); status != Status::Success) {
    runtime.journal.report_note(fmt::format("A launch of {} failed, as it would on the GPU: it asks for {}.",
                                            shorten(job.launch.name, 60), what));
    return status;
  }
  if (const Stream* stream = runtime.stream_of(shape.stream)) job.launch.stream = stream->number;
  job.parameters.resize(job.facts.parameter_bytes());
  if (arguments == nullptr && !job.parameters.empty()) return Status::InvalidValue;
  for (const auto& [offset, size] : job.facts.parameters) std::memcpy(&job.parameters[offset], *arguments++, size);
  work = [&runtime, job = std::move(job)] {
    run_kernel(runtime, job);
    return Status::Success;
  };
  return Status::Success;
}

extern "C" unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t dynamic_shared, const void* stream) {
  pushed_shapes.push_back({grid, block, dynamic_shared, stream});
  return 0;
}

extern "C" Status __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* dynamic_shared, const void** stream) {
  if (pushed_shapes.empty()) return last_error = Status::InvalidConfiguration;
  const LaunchShape& shape = pushed_shapes.back();
  std::tie(*grid, *block, *dynamic_shared, *stream) =
      std::tie(shape.grid, shape.block, shape.dynamic_shared, shape.stream);
  pushed_shapes.pop_back();
  return Status::Success;
}

// A kernel's handle is the address of its stand-in on the host.
CUDA_FUNCTION(__cudaGetKernel, const void** handle, const void* function) { return give(handle, function); }
CUDA_FUNCTION(cudaGetKernel, const void** handle, const void* function) { return give(handle, function); }

CUDA_FUNCTION(cudaLaunchKernel, const void* function, Dim3 grid, Dim3 block, void** arguments, size_t dynamic_shared,
              const void* stream) {
  return launch(function, {grid, block, dynamic_shared, stream}, arguments);
}

CUDA_FUNCTION(__cudaLaunchKernel, const void* function, Dim3 grid, Dim3 block, void** arguments, size_t dynamic_shared,
              const void* stream) {
  return launch(function, {grid, block, dynamic_shared, stream}, arguments);
}

CUDA_FUNCTION(cudaLaunchCooperativeKernel, const void* function, Dim3 grid, Dim3 block, void** arguments,
              size_t dynamic_shared, const void* stream) {
  return launch(
      function,
      {.grid = grid, .block = block, .dynamic_shared = dynamic_shared, .stream = stream, .is_cooperative = true},
      arguments);
}

CUDA_FUNCTION(cudaLaunchKernelExC, const LaunchConfig* config, const void* function, void** arguments) {
  return serve([&](Runtime& runtime) { return launch(function, shape_from(runtime, *config), arguments); });
}

}  // namespace warpline::runtime
