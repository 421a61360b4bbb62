#include "sim/explain/advice_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/explain/rewriting/warp_trace.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

std::string change_cell(double before, double after) {
  const double percent = -100 * share_saved(before, after);
  // Something is left, however little.
  if (percent < -99 && after > 0) return fmt::format("{:.1f}%", std::max(percent, -99.9));
  return fmt::format("{:+}%", std::lround(percent));
}

}  // namespace

std::string_view evidence_of(const Fix& fix) { return fix.is_bound() ? "a bound" : "simulated"; }

std::string fix_paragraph(const Fix& fix) {
  return fix.is_bound() ? fmt::format("{} The bound leaves out {}.", fix.how, fix.leaves_out) : fix.how;
}

std::vector<std::vector<std::string>> before_and_after(const Advice& advice, const Fix& fix) {
  std::vector<std::vector<std::string>> rows = {
      {"Whole kernel", "before", fix.is_bound() ? "at best" : "after", "change"}};
  const auto add = [&](const char* name, double before, double after, auto format) {
    if (std::abs(share_saved(before, after)) >= kNoise)
      rows.push_back({name, format(before), format(after), change_cell(before, after)});
  };
  const auto add_count = [&](const char* name, std::uint64_t (Counters::*count)() const, auto format) {
    add(name, static_cast<double>((advice.before.counters.*count)()),
        static_cast<double>((fix.after.counters.*count)()), format);
  };
  const auto as_bytes = [](double sectors) { return format_bytes(sectors * kSectorBytes); };
  const auto as_count = [](double count) { return format_count(static_cast<std::uint64_t>(count)); };
  add("time", advice.before.seconds, fix.after.seconds, format_seconds);
  add_count("requests", &Counters::requests, as_count);
  add_count("moved at L1", &Counters::sectors, as_bytes);
  add_count("moved at L2", &Counters::l2_sectors, as_bytes);
  if (spreads_l2_load(advice.before, fix.after)) {
    add("busiest L2 bank", static_cast<double>(advice.before.busiest_l2_bank),
        static_cast<double>(fix.after.busiest_l2_bank), as_bytes);
  }
  add_count("moved at DRAM", &Counters::dram_sectors, as_bytes);
  add_count("shared passes", &Counters::shared_passes, as_count);
  return rows;
}

std::vector<std::vector<std::string>> rejected_rows(const Advice& advice) {
  if (advice.rejected.empty()) return {};
  std::vector<std::vector<std::string>> rows = {{"Tried, and not worth the work", "time", "traffic at L1"}};
  for (const Rejection& rejection : advice.rejected) {
    if (!rejection.after) {
      rows.push_back({rejection.title, "", "does not fit"});
      continue;
    }
    rows.push_back({rejection.title, change_cell(advice.before.seconds, rejection.after->seconds),
                    change_cell(1, 1 - traffic_saved(advice.before, *rejection.after))});
  }
  return rows;
}

std::string why_no_advice(const Advice& advice, const KernelResult& kernel) {
  if (advice.is_too_long) {
    return fmt::format(
        "No advice: no fix was tried, because a block makes more than {} accesses. Try a smaller problem.",
        format_count(BlockReader::kMostSteps));
  }
  const bool computes =
      kernel.limit == Limit::Issue || kernel.limit == Limit::Arithmetic || kernel.limit == Limit::TensorCores;
  const std::string beyond =
      computes ? fmt::format(" The kernel is limited by {}, and no change to its arithmetic is tried.",
                             describe_limit(kernel))
               : "";
  if (!advice.rejected.empty())
    return fmt::format("No advice: {} tried, with no saving worth the work.{}",
                       counted(advice.rejected.size(), "change"), beyond);
  if (advice.before.counters.bulk_requests > 0)
    return "No advice: no known fix suits the accesses of lanes, and none is tried on bulk or tensor copies.";
  return "No advice: there is nothing here that a known fix would improve." + beyond;
}

}  // namespace warpline
