#include "sim/pattern/compiler/compile.h"

#include <numeric>

#include "sim/base/text.h"
#include "sim/pattern/compiler/steps.h"

namespace warpline::pattern {
namespace {

// One step can make work for another: an unrolled loop may give the loop inside it a constant count.
constexpr unsigned kMostRounds = 8;

std::string lines_text(const std::set<std::uint32_t>& lines) {
  constexpr std::size_t kMostShown = 8;
  std::vector<std::string> numbers;
  numbers.reserve(lines.size());
  for (const std::uint32_t line : lines) numbers.push_back(std::to_string(line));
  if (numbers.size() > kMostShown) {
    numbers.resize(kMostShown + 1);
    numbers.back() = "others";
  }
  const std::string last = numbers.back();
  numbers.pop_back();
  return numbers.empty() ? "line " + last : fmt::format("lines {} and {}", join(numbers, ", "), last);
}

std::vector<bool> find_used_sites(const CompiledKernel& kernel) {
  std::vector<bool> is_used(kernel.sites.size());
  for (const Op& op : kernel.routine.ops) {
    if (op.code == Code::Access || op.code == Code::Sync) is_used[op.detail] = true;
  }
  return is_used;
}

// A site that was made from another has its pc, and so takes its place in the order.
void drop_unused_sites(CompiledKernel& kernel) {
  const std::vector<bool> is_used = find_used_sites(kernel);
  std::vector<std::uint32_t> order(kernel.sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::uint32_t site) { return !is_used[site]; });
  std::ranges::stable_sort(order, {}, [&](std::uint32_t site) { return kernel.sites[site].pc; });
  std::vector<std::uint32_t> numbers(kernel.sites.size());
  std::vector<Site> sites;
  std::vector<SiteDetail> details;
  for (const std::uint32_t site : order) {
    numbers[site] = sites.size();
    sites.push_back(std::move(kernel.sites[site]));
    sites.back().pc = Bytes{16} * numbers[site];
    details.push_back(std::move(kernel.details[site]));
  }
  kernel.sites = std::move(sites);
  kernel.details = std::move(details);
  for (Op& op : kernel.routine.ops) {
    if (op.code == Code::Access || op.code == Code::Sync) op.detail = numbers[op.detail];
  }
}

void note_unused_accesses(const Compilation& compilation) {
  CompiledKernel& kernel = compilation.kernel;
  const std::vector<bool> was_used = find_used_sites(kernel);
  remove_dead_code(compilation);
  const std::vector<bool> is_used = find_used_sites(kernel);
  std::set<std::uint32_t> lines;
  for (std::size_t site = 0; site < is_used.size(); ++site) {
    if (was_used[site] && !is_used[site]) lines.insert(kernel.sites[site].line);
  }
  if (lines.empty()) return;
  kernel.note(
      fmt::format("Nothing uses what is loaded or stored at {}, so those accesses are removed, as nvcc removes them. "
                  "To keep them, store their results in global memory.",
                  lines_text(lines)));
}

}  // namespace

void compile_as_nvcc_does(const Compilation& compilation) {
  const auto tidy_after = [&](bool has_changed) {
    if (has_changed) {
      rebuild(compilation);
      note_unused_accesses(compilation);
    }
    return has_changed;
  };
  const auto repeat = [&](const auto& step) {
    unsigned round = 0;
    while (round < kMostRounds && tidy_after(step(compilation))) ++round;
  };
  const auto reuse = [&](bool removes_stores) {
    repeat([&](const Compilation& whole) { return reuse_values(whole, removes_stores); });
  };
  tidy_after(true);
  repeat(unroll_wholly);
  tidy_after(select_from_small_arrays(compilation));
  reuse(true);
  repeat(merge_branches);
  reuse(true);
  repeat(hoist_accesses);
  tidy_after(unroll_partly(compilation));
  reuse(false);
  tidy_after(narrow_loads(compilation));
  tidy_after(widen_accesses(compilation));
  tidy_after(sink_loads(compilation));
  tidy_after(share_addresses(compilation));
  tidy_after(aggregate_atomics(compilation));

  std::set<std::uint32_t> lines;
  for (const Position at : toss_coins(compilation)) lines.insert(compilation.module.source.line_of(at));
  if (!lines.empty()) {
    compilation.kernel.coin_lines = lines_text(lines);
    compilation.kernel.note(fmt::format(
        "A branch at {} depends on data, which is not computed, so lanes go either way by a seeded coin. To decide it, "
        "give an integer array a formula, or give the file a main that supplies the data.",
        lines_text(lines)));
  }
  drop_unused_sites(compilation.kernel);
}

}  // namespace warpline::pattern
