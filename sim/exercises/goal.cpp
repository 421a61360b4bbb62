#include "sim/exercises/goal.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline::exercises {
namespace {

struct Comparison {
  std::string_view spelling;
  bool is_upper_bound;
  bool is_strict;
};

// One that holds another comes before it.
constexpr auto kComparisons = std::to_array<Comparison>({{"<=", true, false},
                                                         {"=<", true, false},
                                                         {"\u2264", true, false},
                                                         {"at most", true, false},
                                                         {"no more than", true, false},
                                                         {">=", false, false},
                                                         {"=>", false, false},
                                                         {"\u2265", false, false},
                                                         {"at least", false, false},
                                                         {"<", true, true},
                                                         {"less than", true, true},
                                                         {"fewer than", true, true},
                                                         {"below", true, true},
                                                         {"under", true, true},
                                                         {">", false, true},
                                                         {"more than", false, true},
                                                         {"above", false, true}});

// An answer may bring in a kind of access that the starting code lacks, up to so many for each of its requests.
constexpr double kNewAccessesForEach = 4;

// Further accesses that waste nothing, as of a tile's border, are forgiven up to this share of what the goal allows.
constexpr double kForgivenShare = 0.5;

// So is this share of it, whatever the accesses are, so that one more for an element at the edge does not fail.
constexpr double kSlack = 0.01;

// How many of what the figure divides by an answer may have.
double allowed_count(const Measure& measure, const Totals& starter) {
  const double before = measure.divisor(starter);
  return before > 0 ? before : kNewAccessesForEach * static_cast<double>(starter.counters.requests());
}

bool is_rate(const Measure& measure) { return measure.name == "bandwidth" || measure.name == "l2_rate"; }

// A float4 has four times the sectors or passes of a float, but a quarter as many such accesses do the same work.
bool is_met_by_wider_accesses(const Goal& goal, const Totals& starter, const Totals& answer) {
  const Measure& measure = *goal.measure;
  if (!goal.is_upper_bound || measure.unwasted == nullptr) return false;
  const double amount = measure.amount(answer);
  return amount <= measure.unwasted(answer) && goal.admits(amount / allowed_count(measure, starter));
}

// The figure as it would be if the answer made no more of what it divides by than the starting code does.
double undiluted(const Goal& goal, const Totals& starter, const Totals& answer) {
  const Measure& measure = *goal.measure;
  const double amount = measure.amount(answer);
  if (measure.divisor == nullptr) return amount;
  const double divisor = measure.divisor(answer);
  const double allowed = std::min(divisor, allowed_count(measure, starter));
  if (goal.is_upper_bound) {
    const bool forgives = measure.unwasted != nullptr && measure.divisor(starter) > 0;
    const double added = forgives ? measure.unwasted(answer) - measure.unwasted(starter) : 0;
    const double total = goal.bound * allowed;
    return (amount - std::min(std::max(added, kSlack * total), kForgivenShare * total)) / allowed;
  }
  if (measure.unit == Unit::Share) return 1 - (divisor - amount) / allowed;
  return (is_rate(measure) ? std::min(amount, measure.amount(starter)) : amount) / divisor;
}

// A sentence on why a figure that looks good does not count.
std::string dilution(const Measure& measure, const Totals& starter, const Totals& answer) {
  if (is_rate(measure)) return "But it moves more data than the starting code, and that does not count.";
  return fmt::format(
      "But it has {} {}, where the starting code has {}, and the goal must hold for their total too. Accesses that are "
      "repeated, not needed or made by only a few lanes all add to that.",
      quantity_text(measure.divisor(answer), Unit::Count), measure.counted,
      quantity_text(measure.divisor(starter), Unit::Count));
}

// Accesses that the figure does not count, but that can do the work of those that it does.
std::string hidden_work(const Goal& goal, const Counters& starter, const Counters& answer) {
  const std::string_view name = goal.measure->name;
  const bool counts_stores = name == "stores" || name == "store_sectors";
  if (counts_stores && answer.l2_atomic_sectors > starter.l2_atomic_sectors) return "atomics";
  if (name == "store_passes" && answer.shared_atomic_conflicts > starter.shared_atomic_conflicts) return "atomics";
  const bool counts_misses = goal.measure->unit == Unit::Share || name == "latency" || name == "l2_read";
  return counts_misses && answer.prefetch_requests > starter.prefetch_requests ? "prefetches" : "";
}

}  // namespace

std::string Goal::words() const {
  const char* const start = is_strict        ? (is_upper_bound ? "Less than" : "More than")
                            : is_upper_bound ? "At most"
                                             : "At least";
  return fmt::format("{} {}", start, measure->phrase(quantity_text(bound, measure->unit)));
}

bool Goal::admits(double value) const {
  const double rounding = 1e-9 * bound;
  const double margin = is_upper_bound ? bound - value : value - bound;
  return is_strict ? margin > rounding : margin >= -rounding;
}

Goal parse_goal(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  const auto comparison = std::ranges::find_if(
      kComparisons, [&](const Comparison& one) { return lower.find(one.spelling) != std::string::npos; });
  if (comparison == kComparisons.end())
    fail("the goal '{}' sets no bound; write it as in `sectors <= 4` or `l1_hit >= 50%`", shorten(trim(text), 40));
  const std::size_t at = lower.find(comparison->spelling);
  std::string_view name = trim(std::string_view(lower).substr(0, at));
  std::string_view bound = trim(std::string_view(lower).substr(at + comparison->spelling.size()));
  if (name.empty()) {
    std::size_t cut = bound.find(' ');
    while (cut != std::string_view::npos && find_measure(bound.substr(cut)) == nullptr) cut = bound.find(' ', cut + 1);
    if (cut == std::string_view::npos) cut = std::min(bound.rfind(' '), bound.size());
    name = bound.substr(cut);
    bound = bound.substr(0, cut);
  }
  const Measure& measure = measure_named(name);
  return {&measure, comparison->is_upper_bound, comparison->is_strict, read_quantity(bound, measure.unit)};
}

Judgement judge(const Goal& goal, const Totals& starter, const Totals& answer) {
  const Measure& measure = *goal.measure;
  std::string words = goal.words();
  words[0] = static_cast<char>(std::tolower(words[0]));
  const std::optional<double> value = measure.of(answer);
  if (!value) return {"none", fmt::format("The goal is {}, but the code has no {}.", words, measure.counted)};
  std::string text = quantity_text(*value, measure.unit);
  const bool is_wide = !goal.admits(*value) && is_met_by_wider_accesses(goal, starter, answer);
  if (!goal.admits(*value) && !is_wide) {
    if (*value != goal.bound && text == quantity_text(goal.bound, measure.unit))
      text = (goal.is_upper_bound ? "just over " : "just under ") + text;
    return {text, fmt::format("The goal is {}, and this code has {}.", words, text)};
  }
  if (!is_wide && !goal.admits(undiluted(goal, starter, answer))) {
    return {text,
            fmt::format("The goal is {}, and this code has {}. {}", words, text, dilution(measure, starter, answer))};
  }
  if (const std::string hidden = hidden_work(goal, starter.counters, answer.counters); !hidden.empty())
    return {text,
            fmt::format("The figure reads {}, but it does not count the {} that the code adds. Reach {} without them.",
                        text, hidden, words)};
  return {text, "", is_wide};
}

}  // namespace warpline::exercises
