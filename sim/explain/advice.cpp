#include "sim/explain/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/explain/fixes/proposal.h"
#include "sim/explain/trial_bench.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::size_t kMostTrials = 10;

// Shares of the kernel's time or traffic.
constexpr double kAboutAsGood = 0.08;  // two trials may each be off by a few points
constexpr double kClearlyFaster = 0.1;
constexpr double kSavingOfACure = 0.25;

struct Tried {
  const Proposal* proposal;
  Trial after;
};

class Judge {
 public:
  explicit Judge(const Advice& advice) : before_(advice.before), goes_by_traffic_(advice.goes_by_traffic) {}

  bool is_worth_it(const Tried& one) const {
    const double time = time_saved(before_, one.after);
    if (time >= one.proposal->worth) return true;
    const bool wastes_less =
        traffic_saved(before_, one.after) >= kWorthOtherwise || spreads_l2_load(before_, one.after);
    return goes_by_traffic_ && time > -kNoise && wastes_less;
  }

  // Of fixes that are about as good, the one that was proposed first is the least work.
  std::vector<Tried>::const_iterator best_of(const std::vector<Tried>& tried) const {
    double most = -HUGE_VAL;
    for (const Tried& one : tried) most = std::max(most, merit(one));
    return std::ranges::find_if(tried, [&](const Tried& one) { return merit(one) >= most - kAboutAsGood; });
  }

 private:
  // A fix that reaches beyond the kernel, or whose saving is only a bound, counts for half.
  double merit(const Tried& one) const {
    const double saved =
        std::max(time_saved(before_, one.after), goes_by_traffic_ ? traffic_saved(before_, one.after) : 0);
    return saved * (one.proposal->changes_data ? 0.5 : 1) * (one.proposal->leaves_out.empty() ? 1 : 0.5);
  }

  Trial before_;
  bool goes_by_traffic_;
};

// Padding or a tile may need more shared memory than an SM has.
std::optional<Trial> run_if_it_fits(const TrialBench& bench, const std::vector<const Proposal*>& changes) {
  KernelPtr version = bench.kernel();
  for (const Proposal* change : changes) {
    if (change->rebuild) {
      version = change->rebuild();
      continue;
    }
    const auto edited = std::make_shared<RewrittenKernel>(version);
    change->apply(*edited);
    version = edited;
  }
  return bench.run_if_it_fits(version, changes.front()->share_done);
}

bool replaces(const Proposal& cure, const Proposal& other) {
  const auto is_its_own = [&](std::uint32_t site) { return std::ranges::count(cure.sites, site) > 0; };
  return std::ranges::count(cure.replaces, other.kind) > 0 && std::ranges::any_of(other.sites, is_its_own) &&
         (cure.rivalry.empty() || cure.rivalry != other.rivalry);
}

// Of two rivals the later stays only if it is clearly faster.
void add_unless_outdone(const Tried& tried, std::vector<Tried>& worthy) {
  const auto rival =
      std::ranges::find(worthy, tried.proposal->rivalry, [](const Tried& one) { return one.proposal->rivalry; });
  if (tried.proposal->rivalry.empty() || rival == worthy.end()) return worthy.push_back(tried);
  if (time_saved(rival->after, tried.after) >= kClearlyFaster) *rival = tried;
}

using Failure = std::pair<const Proposal*, std::optional<Trial>>;

// Changes may have one title: two sizes of the same fix, or the same fix for two arrays that have no names. Each place
// gets one row, for its best trial, and none if that was advised.
std::vector<Rejection> rejections_of(const std::vector<Failure>& failures, const Proposals& proposals,
                                     const std::vector<Tried>& worthy, const Kernel& kernel) {
  const auto title_of = [&](const Proposal& proposal) {
    const auto place = [&](const Proposal& one) { return place_of(kernel.sites()[one.sites.front()]); };
    const auto is_elsewhere = [&](const Proposal& other) {
      return other.title == proposal.title && place(other) != place(proposal);
    };
    return std::ranges::any_of(proposals, is_elsewhere) ? proposal.title + ", at " + place(proposal) : proposal.title;
  };
  std::vector<Rejection> rejected;
  for (const auto& [proposal, after] : failures) {
    const std::string title = title_of(*proposal);
    if (std::ranges::any_of(worthy, [&](const Tried& one) { return title_of(*one.proposal) == title; })) continue;
    const auto same = std::ranges::find(rejected, title, &Rejection::title);
    if (same == rejected.end()) {
      rejected.push_back({proposal->kind, title, after});
    } else if (after && after->seconds < same->after.value_or(Trial{.seconds = HUGE_VAL}).seconds) {
      same->after = after;
    }
  }
  return rejected;
}

// The fixes that are worth it, best first.
std::vector<Tried> try_each(const Proposals& proposals, const TrialBench& bench, Advice& advice) {
  const Judge judge(advice);
  std::vector<Tried> worthy;
  std::vector<Failure> failures;
  std::size_t trials = 0;
  std::size_t untried = 0;
  for (const Proposal& proposal : proposals) {
    const auto is_replaced = [&](const Tried& one) {
      return (time_saved(advice.before, one.after) >= kSavingOfACure || one.proposal->kind == proposal.kind) &&
             replaces(*one.proposal, proposal);
    };
    if (std::ranges::any_of(worthy, is_replaced)) continue;
    if (++trials > kMostTrials) {
      ++untried;
      continue;
    }
    const std::optional<Trial> after = run_if_it_fits(bench, {&proposal});
    if (after && judge.is_worth_it({&proposal, *after})) {
      add_unless_outdone({&proposal, *after}, worthy);
    } else {
      failures.emplace_back(&proposal, after);
    }
  }
  advice.rejected = rejections_of(failures, proposals, worthy, *bench.kernel());
  if (untried > 0) {
    advice.notes.push_back(
        fmt::format("Only the first {} of {} possible changes were tried, the costliest arrays' first.", kMostTrials,
                    kMostTrials + untried));
  }
  std::vector<Tried> ranked;
  while (!worthy.empty()) {
    const Proposal& best = *ranked.emplace_back(*judge.best_of(worthy)).proposal;
    std::erase_if(worthy, [&](const Tried& one) { return one.proposal == &best || replaces(best, *one.proposal); });
  }
  return ranked;
}

// The best simulated edit of each array, all at once.
void try_together(const std::vector<Tried>& ranked, const TrialBench& bench, Advice& advice) {
  std::vector<const Proposal*> chosen;
  std::vector<std::string> numbers;
  std::set<std::string> arrays;
  Fix all = {.kind = "together"};
  for (std::size_t place = 0; place < ranked.size(); ++place) {
    const Proposal* proposal = ranked[place].proposal;
    if (!proposal->apply || !proposal->leaves_out.empty() || !arrays.insert(proposal->array).second) continue;
    chosen.push_back(proposal);
    numbers.push_back(std::to_string(place + 1));
    all.sites.insert(all.sites.end(), proposal->sites.begin(), proposal->sites.end());
  }
  const std::optional<Trial> after = chosen.size() > 1 ? run_if_it_fits(bench, chosen) : std::nullopt;
  if (!after) return;
  all.title = fmt::format("Fixes {} together", listed(numbers));
  all.how = "They change different arrays.";
  all.after = *after;
  advice.fixes.push_back(std::move(all));
}

// With too few warps, the fix that a reader expects is to share a loop's turns.
void note_unshared_loop(const Subject& subject, Advice& advice) {
  if (subject.result.limit != Limit::Latency) return;
  for (const Passage* loop : subject.outline.global_loops()) {
    if (subject.form_of(*loop) != LoopForm::Carries) continue;
    advice.notes.push_back(
        fmt::format("No fix gives {} to more threads, because its turns depend on each other or it may end early.",
                    subject.loop_name(*loop)));
    return;
  }
}

Advice try_fixes(const Recording& recording, const std::vector<Instruction>& instructions, const Config& config,
                 const AdviceOptions& options) {
  Advice advice = {.before = {recording.result.seconds, recording.result.total}};
  if (instructions.empty()) return advice;
  TrialBench bench(recording, config, options);
  const Subject subject(bench, recording, instructions, options.input);
  Proposals proposals = propose(subject);
  std::erase_if(proposals, [&](const Proposal& proposal) {
    return options.wanted && std::ranges::none_of(proposal.sites, [&](std::uint32_t site) {
             return options.wanted(recording.kernel->sites()[site]);
           });
  });
  note_unshared_loop(subject, advice);
  if (proposals.empty()) return advice;

  advice.before = bench.unchanged();
  // A small pattern stands for a larger one. A real program's kernel has the size that it has.
  const auto is_machine_code = [](const Site& site) {
    return site.opcode.starts_with("LD") || site.opcode.starts_with("ST");
  };
  advice.goes_by_traffic =
      recording.result.limit == Limit::Launch && std::ranges::none_of(recording.kernel->sites(), is_machine_code);
  const std::vector<Tried> ranked = try_each(proposals, bench, advice);
  for (const auto& [proposal, after] : ranked) {
    advice.fixes.push_back({proposal->kind, proposal->title, proposal->how, proposal->leaves_out, proposal->sites,
                            after, proposal->sketch, proposal->needs});
  }
  const auto is_much_slower = [&](const Tried& first, const Tried& next) {
    return time_saved(advice.before, next.after) - time_saved(advice.before, first.after) > kAboutAsGood;
  };
  if (!advice.goes_by_traffic && std::ranges::adjacent_find(ranked, is_much_slower) != ranked.end())
    advice.notes.emplace_back("A bound, or a fix that other code must follow, counts for half in this order.");
  try_together(ranked, bench, advice);
  if (advice.fixes.empty()) return advice;
  if (const std::string note = bench.note(); !note.empty()) advice.notes.push_back(note);
  if (!config.l2.persist_window.empty()) advice.notes.emplace_back("Before and after leave l2.persist_window out.");
  if (advice.goes_by_traffic) {
    advice.notes.emplace_back(
        "This kernel is so small that its launch is most of its time. The fixes are judged by their traffic, which "
        "counts in a larger one.");
  }
  return advice;
}

}  // namespace

std::uint64_t simulation_work(const KernelResult& result) {
  return result.total.requests() + result.total.sectors() / 4 + result.total.shared_requests();
}

Advice advise(const Recording& recording, const std::vector<Instruction>& instructions, const Config& config,
              const AdviceOptions& options) {
  try {
    return try_fixes(recording, instructions, config, options);
  } catch (const BlockTooLong&) {
    return {.before = {recording.result.seconds, recording.result.total}, .is_too_long = true};
  }
}

}  // namespace warpline
