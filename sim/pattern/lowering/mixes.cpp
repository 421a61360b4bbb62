#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

// Trip counts are not known yet. They only weigh a loop against the code around it that leads to the same site.
constexpr double kTrips = 16;
constexpr std::size_t kDeepestWeighed = 8;

struct Work {
  double instructions = 0;
  double jumps = 0;
  std::array<double, kPipes> uses{};

  void add(const Work& more, double times) {
    instructions += more.instructions * times;
    jumps += more.jumps * times;
    for (std::size_t pipe = 0; pipe < kPipes; ++pipe) uses[pipe] += more.uses[pipe] * times;
  }
};

// Only the pipes that are slower than the scheduler on some GPU. A compiler spreads integers over two.
Work work_of(const Module& module, const Routine& routine, const Op& op) {
  Work work{static_cast<double>(op.cost)};
  if (op.code != Code::Mix || op.cost == 0) return work;
  const auto use = [&](Pipe pipe, double times) { work.uses[static_cast<std::size_t>(pipe)] = times; };
  const auto is_double = [&](Operand operand) { return module.type_of(operand, routine) == Scalar::Double; };
  if (op.detail == kCrossesLanes) {
    use(Pipe::Shuffle, 1);
    return work;
  }
  if (is_double(op.result) || (is_comparison(op.op) && is_double(op.a))) use(Pipe::Double, op.cost);
  // A quotient or a function starts from one approximation.
  if (op.cost > 1 && !is_integer(routine.registers[op.result].type)) use(Pipe::Special, 1);
  return work;
}

}  // namespace

void estimate_mixes(const Module& module, CompiledKernel& kernel) {
  struct Structure {
    bool is_loop = false;
    std::optional<std::uint32_t> first_site;
  };
  std::vector<Structure> open;
  std::size_t loops = 0;
  std::vector<Work> leading_to(kernel.sites.size());
  Work pending;
  for (const Op& op : kernel.routine.ops) {
    const double weight = std::pow(kTrips, std::min(loops, kDeepestWeighed));
    pending.add(work_of(module, kernel.routine, op), weight);
    if (op.opens()) {
      open.push_back({op.code == Code::Loop});
      loops += op.code == Code::Loop ? 1 : 0;
    } else if (op.code == Code::Access || op.code == Code::Sync) {
      pending.instructions += weight;
      leading_to[op.detail].add(std::exchange(pending, {}), 1);
      for (Structure& structure : open) structure.first_site = structure.first_site.value_or(op.detail);
    } else if (op.code == Code::End) {
      const Structure ended = open.back();
      open.pop_back();
      loops -= ended.is_loop ? 1 : 0;
      pending.jumps += ended.is_loop ? weight : 0;
      if (!ended.is_loop || !ended.first_site) continue;
      // The end of a loop leads to its start on all trips but the last.
      leading_to[*ended.first_site].add(pending, 1 - 1 / kTrips);
      pending.add(Work(pending), 1 / kTrips - 1);
    }
  }
  pending.instructions += 1;
  leading_to.back().add(pending, 1);

  constexpr std::uint32_t kInstructions = 4096;  // a mix only gives proportions
  for (std::size_t site = 0; site < leading_to.size(); ++site) {
    const Work& work = leading_to[site];
    if (work.jumps == 0 && work.uses == Work{}.uses) continue;
    const auto share = [&](double count) -> std::uint32_t {
      return std::lround(kInstructions * count / work.instructions);
    };
    InstructionMix& mix =
        kernel.sites[site].mixes.emplace_back(InstructionMix{.before = kInstructions - 1, .jumps = share(work.jumps)});
    std::ranges::transform(work.uses, mix.uses.begin(), share);
  }
}

}  // namespace warpline::pattern
