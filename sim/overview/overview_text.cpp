#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/overview/overview_report.h"
#include "sim/overview/overview_words.h"
#include "sim/report/summary.h"
#include "sim/report/text_report.h"
#include "sim/report/words.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

constexpr std::size_t kTopKernels = 3;
constexpr std::size_t kRowsOfALaunch = 10;
constexpr std::size_t kRowsOfATopKernel = 5;

// The length of each list that fits one screen.
struct Rows {
  std::size_t groups = 5;
  std::size_t ranges = 3;
  std::size_t lines = 3;
  std::size_t flows = 3;
  std::size_t changes = 3;
};

std::vector<std::string> after_label(std::string label, std::vector<std::string> cells) {
  cells.insert(cells.begin(), std::move(label));
  return cells;
}

std::vector<std::string> abbreviations(std::vector<std::string> names, std::size_t width, const Overview& overview) {
  for (std::string& name : names) name = name_within(name, width, overview);
  return names;
}

std::size_t widest_of(const std::vector<std::string>& texts) {
  std::size_t widest = 0;
  for (const std::string& text : texts) widest = std::max(widest, display_width(text));
  return widest;
}

const std::string& shown_name(const LaunchGroup& group) { return group.name; }
const std::string& shown_name(const KernelGroup& group) { return group.short_name; }

// Groups that overlap cannot be summed.
template <typename Group>
std::string groups_table(const char* title, const std::vector<Group>& groups, std::size_t most, bool overlap,
                         const Overview& overview) {
  constexpr std::size_t kRoomForNameAndCount = 40;
  if (groups.empty() || most == 0) return "";
  const std::size_t shown = groups.size() <= most + 1 ? groups.size() : most;
  std::vector<std::string> names;
  for (std::size_t place = 0; place < shown; ++place) names.push_back(shown_name(groups[place]));
  const std::size_t count = std::max<std::size_t>(format_count(overview.total.launches).size(), 5);
  names = abbreviations(names, kRoomForNameAndCount - count, overview);
  TextTable table("lrrrrr");
  table.add_row({title, "count", "time", "share", "L2", "DRAM"});
  for (std::size_t place = 0; place < shown; ++place)
    table.add_row(after_label(names[place], cost_cells(groups[place].cost, overview)));
  if (shown < groups.size()) {
    table.add_row(
        after_label(fmt::format("and {} more", format_count(groups.size() - shown)),
                    overlap ? std::vector<std::string>() : cost_cells(cost_of_rest(groups, shown), overview)));
  }
  return "\n" + table.render();
}

std::string lines_table(const Overview& overview, std::size_t most) {
  const std::vector<CostlyLine> lines = notable_lines(overview, most);
  if (most == 0) return "";
  if (lines.empty()) return "\n  No line wastes many bytes.\n";
  std::vector<std::string> accesses;
  std::vector<std::string> kernels;
  for (const CostlyLine& line : lines) {
    accesses.push_back(label_of(line));
    kernels.push_back(overview.kernels[line.kernel].short_name);
  }
  constexpr std::size_t kRoomForBoth = 53;
  kernels = abbreviations(kernels, kRoomForBoth - std::clamp<std::size_t>(widest_of(accesses), 11, 33), overview);
  TextTable table("llrr");
  table.add_row({"Worst lines", "in", "why", "wasted"});
  for (std::size_t place = 0; place < lines.size(); ++place) {
    table.add_row({accesses[place], kernels[place], why_it_wastes(lines[place]),
                   format_bytes(wasted_bytes(lines[place].counters))});
  }
  return "\n" + table.render();
}

std::string flows_table(const Overview& overview, std::size_t most) {
  constexpr std::size_t kRoomForBoth = 42;
  constexpr std::size_t kNarrowest = 12;
  const std::size_t shown = std::min(most, overview.flows.size());
  if (shown == 0) return "";
  std::vector<std::string> writers;
  std::vector<std::string> readers;
  for (const Flow& flow : std::span(overview.flows).first(shown)) {
    writers.push_back(flow.from);
    readers.push_back(flow.to);
  }
  const std::size_t room = std::max(kRoomForBoth / 2, kRoomForBoth - std::min(widest_of(readers), kRoomForBoth));
  writers = abbreviations(writers, std::min(room, kRoomForBoth - kNarrowest), overview);
  const std::size_t left = kRoomForBoth - std::max(widest_of(writers), kNarrowest);
  readers = abbreviations(readers, left, overview);
  for (std::size_t place = 0; place < shown; ++place) {
    const std::string array = array_of(overview.flows[place]);
    const std::string both = fmt::format("{} ({})", readers[place], array);
    if (!array.empty() && display_width(both) <= left) readers[place] = both;
  }
  TextTable table("llrrr");
  table.add_row({"Written by", "read by", "in L2", "via DRAM", "fusion bound"});
  for (std::size_t place = 0; place < shown; ++place) {
    const Flow& flow = overview.flows[place];
    table.add_row({writers[place], readers[place], format_bytes(flow.found_in_l2), format_bytes(flow.read_back),
                   flow.fusion ? format_seconds(flow.fusion->seconds) : "-"});
  }
  if (overview.flows.size() > shown) {
    table.add_row({fmt::format("all {} flows", format_count(overview.flows.size())), "",
                   format_bytes(overview.found_in_l2), format_bytes(overview.read_back)});
  }
  return "\n" + table.render();
}

std::string changes_text(const Overview& overview, std::size_t most) {
  if (most == 0) return "";
  if (overview.changes.empty()) return "\n" + wrap(why_no_change(overview), "  ");
  std::string text = "\n  Changes that would save most\n";
  for (std::size_t number = 0; const Change& change : best_changes(overview, most)) {
    std::string what = shorten(change.title, 160);
    if (change.kernel) {
      what += fmt::format(", in {}{}", shorten(overview.kernels[*change.kernel].short_name, 60),
                          change.location.empty() ? "" : " at " + shorten(change.location, 40));
    }
    text += wrap(shorten_words(what, 74) + ": " + saving_label(change, overview), fmt::format("{:>3}. ", ++number));
  }
  return text;
}

std::string heading_name(const Overview& overview, std::size_t launch) {
  const std::size_t room = 80 - fmt::format("Kernel {}: ", launch + 1).size();
  return name_within(overview.kernels[overview.kernel_of[launch]].short_name, room, overview);
}

// What the launches that are not shown have to say, each thing once.
std::vector<std::string> notes_of_others(const RunResult& result, const std::vector<std::size_t>& shown) {
  constexpr std::size_t kMostNotes = 3;
  std::map<std::string_view, std::size_t> launches;
  std::vector<std::string_view> in_order;
  for (std::size_t launch = 0; launch < result.kernels.size(); ++launch) {
    if (std::ranges::count(shown, launch) > 0) continue;
    for (const std::string& note : result.kernels[launch].notes) {
      if (launches[note]++ == 0) in_order.push_back(note);
    }
  }
  std::vector<std::string> notes;
  for (const std::string_view note : std::span(in_order).first(std::min(in_order.size(), kMostNotes))) {
    notes.push_back(fmt::format("In {}: {}", counted(launches[note], "other launch"), note));
  }
  if (in_order.size() > kMostNotes)
    notes.push_back(fmt::format("--all prints {} more of their notes.", format_count(in_order.size() - kMostNotes)));
  return notes;
}

}  // namespace

std::string overview_text(const Overview& overview, std::optional<std::size_t> rows) {
  const Rows most = rows ? Rows{*rows, *rows, *rows, *rows, *rows} : Rows{};
  std::string text = wrap(headline_of(overview), "Program: ") + wrap(totals_paragraph(overview), "  ");
  text += groups_table("Operator", overview.operators, most.groups, false, overview);
  text += groups_table("Range", overview.ranges, most.ranges, true, overview);
  text += groups_table("Kernel", overview.kernels, most.groups, false, overview);
  text += lines_table(overview, most.lines) + flows_table(overview, most.flows) + changes_text(overview, most.changes);
  return text + notes_text(overview.notes, "  Note: ");
}

void write_program_text(const RunResult& result, const Overview& overview, const ProgramStyle& style,
                        const std::function<std::string(std::size_t)>& addition, const TextSink& write) {
  const bool shows_all = style.shows_all || !overview.has_many_launches();
  const std::size_t rows = style.top.value_or(shows_all ? kRowsOfALaunch : kRowsOfATopKernel);
  std::vector<std::size_t> shown(shows_all ? result.kernels.size() : std::min(kTopKernels, overview.kernels.size()));
  for (std::size_t place = 0; place < shown.size(); ++place)
    shown[place] = shows_all ? place : overview.kernels[place].slowest;

  std::string text = setting_text(result);
  if (overview.has_many_launches()) text += "\n" + overview_text(overview, style.top);
  if (!shows_all) {
    text += "\n" + wrap(fmt::format(
                       "The slowest launch of {} follows. --all prints every launch, and --top N makes "
                       "the lists longer.",
                       shown.size() == 1 ? "the kernel" : fmt::format("each of the top {} kernels", shown.size())));
  }
  write(text);
  for (const std::size_t launch : shown) {
    text = launch_heading(result, launch, heading_name(overview, launch));
    text += kernel_text(with_rows(result.kernels[launch]), rows, &result.config);
    if (addition) text += addition(launch);
    write(text);
  }
  text = all_kernels_text(result);
  if (!overview.has_many_launches()) text += flows_table(overview, rows);
  std::vector<std::string> notes = shows_all ? std::vector<std::string>() : notes_of_others(result, shown);
  if (!overview.has_many_launches()) notes = overview.notes;
  for (std::string& note : run_notes(result)) notes.push_back(std::move(note));
  write(text + notes_text(notes));
}

}  // namespace warpline
