#include "sim/exercises/work/run_with_values.h"

#include <bit>
#include <utility>

#include "sim/exercises/work/valued_warp.h"

namespace warpline::exercises {
namespace {

constexpr Bytes kMostRegisterBytes = 128 * kMiB;
constexpr Bytes kClearedInAStep = 256;

std::vector<Number> constants_of(const pattern::Module& module, Algebra& algebra) {
  std::vector<Number> numbers;
  numbers.reserve(module.constants.size());
  const auto earlier = [&](pattern::Operand operand) { return operand == 0 ? Number{} : numbers[-operand - 1]; };
  for (const pattern::Constant& constant : module.constants) {
    if (is_integer(constant.type)) {
      numbers.push_back(Number::known(constant.bits));
    } else if (constant.a == 0) {
      numbers.push_back(Number::real(std::bit_cast<double>(constant.bits)));
    } else {
      numbers.push_back(algebra.compute(constant.op, constant.type, earlier(constant.a), earlier(constant.b)));
    }
  }
  return numbers;
}

void run_launch(const ValuedLaunch& valued) {
  const Launch& launch = valued.kernel.launch;
  const std::uint32_t warp_count = launch.warps_per_block();
  // With no barrier, each warp ends before the next starts.
  const std::uint32_t at_once = valued.plan.has_barrier ? warp_count : 1;
  const Bytes bytes = ValuedWarp::bytes_for(valued) * at_once;
  if (bytes > kMostRegisterBytes) fault(0, "The kernel '{}' is too long to check. Unroll less of it.", launch.name);
  valued.budget.spend(bytes / kClearedInAStep);
  std::vector<ValuedWarp> warps(at_once, ValuedWarp(valued));

  valued.races.begin_kernel(launch, valued.plan.barriers_in_branches);
  valued.memory.begin_kernel(valued.kernel.written);
  for (std::uint64_t block = 0; block < launch.grid.count(); ++block) {
    valued.races.begin_block();
    valued.memory.begin_block();
    bool is_waiting = false;
    for (std::uint32_t warp = 0; warp < warp_count; ++warp) {
      warps[warp % at_once].start(block, warp);
      is_waiting |= warps[warp % at_once].run();
    }
    while (std::exchange(is_waiting, false)) {
      valued.races.pass_barrier();
      for (ValuedWarp& warp : warps) is_waiting |= warp.run();
    }
    valued.memory.end_block();
  }
  valued.memory.end_kernel();
}

}  // namespace

Outcome run_with_values(const pattern::Module& module, std::span<const pattern::CompiledKernel> kernels,
                        const Inputs& inputs, Budget& budget) {
  Races races(module.source.dialect());
  Algebra algebra(budget);
  const std::vector<Number> constants = constants_of(module, algebra);
  Memory memory(module, inputs, races, algebra, budget);
  for (const pattern::CompiledKernel& kernel : kernels) {
    const Plan plan = plan_of(module, kernel.written);
    run_launch({module, kernel, plan, constants, memory, races, algebra, budget});
  }
  return memory.outcome();
}

}  // namespace warpline::exercises
