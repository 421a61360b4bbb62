// The reports of RunDiff.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/report/level_figures.h"
#include "sim/report/summary.h"
#include "sim/sweep/diff.h"
#include "sim/sweep/metric.h"
#include "sim/sweep/tidy_table.h"

namespace warpline {
namespace {

constexpr std::array kKernelMetrics = {"seconds",          "requests",        "sectors_per_request", "efficiency",
                                       "l1_read_hit_rate", "l2_bytes",        "l2_read_hit_rate",    "dram_read_bytes",
                                       "dram_write_bytes", "shared_requests", "bank_conflicts"};
constexpr std::array kPartMetrics = {"requests",         "sectors_per_request", "l1_read_hit_rate", "l2_bytes",
                                     "l2_read_hit_rate", "dram_bytes",          "shared_requests",  "bank_conflicts"};

template <typename Item>
std::optional<double> measured(const Metric& metric, const Item* item) {
  return item != nullptr ? metric.of(item->totals) : std::nullopt;
}

// Those of either side.
template <typename Item>
std::set<std::string> levels_in(const Pairing<Item>& pair) {
  std::set<std::string> names;
  for (const Item* item : {pair.a, pair.b}) {
    if (item == nullptr) continue;
    for (const auto& level : item->totals.levels) names.insert(level.first);
  }
  return names;
}

// What both sides call it, or "A -> B".
std::string joint_name(const std::string& a, const std::string& b) {
  return a == b || b.empty() ? a : a.empty() ? b : a + " -> " + b;
}

template <typename Item>
std::string field_of(const Item* item, std::string Item::*field) {
  return item != nullptr ? item->*field : "";
}

template <typename Item>
std::string side_remark(const Pairing<Item>& pair) {
  return pair.a == nullptr ? "only in B: " : pair.b == nullptr ? "only in A: " : "";
}

// Returns whether it added a row.
template <typename Item>
bool add_metric_rows(TextTable& table, const Pairing<Item>& pair, std::span<const char* const> names,
                     bool only_changes) {
  std::vector<std::string> shown(names.begin(), names.end());
  for (const std::string& level : levels_in(pair)) {
    for (const char* figure : {"read_sectors", "read_hit_rate"}) shown.push_back(level_column(level, figure));
  }
  bool added = false;
  for (const std::string& name : shown) {
    const Metric& metric = find_metric(name);
    const std::optional<double> a = measured(metric, pair.a);
    const std::optional<double> b = measured(metric, pair.b);
    if ((a.value_or(0) == 0 && b.value_or(0) == 0) || (only_changes && metric.text(a) == metric.text(b))) continue;
    table.add_row({fmt::format("{:<20}", metric.label), fmt::format("{:>14}", metric.text(a)),
                   fmt::format("{:>14}", metric.text(b)), fmt::format("{:>9}", metric.change_text(a, b))});
    added = true;
  }
  return added;
}

std::string parts_text(const char* title, const std::vector<Pairing<SavedPart>>& pairs, std::size_t top) {
  const auto label = [](const SavedPart* part) {
    return part != nullptr ? std::string(trim(part->location + " " + part->name)) : "";
  };
  std::string text;
  std::size_t changed = 0;
  for (const Pairing<SavedPart>& pair : pairs) {
    TextTable table("lrrr", TextTable::FirstRow::Data);
    if (!add_metric_rows(table, pair, kPartMetrics, true) || ++changed > top) continue;
    const bool paired = pair.a != nullptr && pair.b != nullptr;
    text += "  " + shorten(side_remark(pair) + label(pair.a != nullptr ? pair.a : pair.b), 78) + "\n";
    if (paired && label(pair.a) != label(pair.b)) text += "  " + shorten("-> " + label(pair.b), 78) + "\n";
    text += table.render(4);
  }
  if (pairs.empty()) return "";
  const std::string rest = changed > top ? fmt::format("  and {} more (--top {})\n", changed - top, changed) : "";
  return fmt::format("\n  {}: {} of {} differ\n", title, changed, pairs.size()) + text + rest;
}

std::string totals_text(const Pairing<SavedKernel>& kernel) {
  TextTable table("lrrr");
  table.add_row({"", "A", "B", "change"});
  add_metric_rows(table, kernel, kKernelMetrics, false);
  const std::string a_limit = field_of(kernel.a, &SavedKernel::limited_by);
  const std::string b_limit = field_of(kernel.b, &SavedKernel::limited_by);
  if (!a_limit.empty() || !b_limit.empty()) table.add_row({"limited by", a_limit, b_limit});
  return table.render(4);
}

std::vector<std::string> all_notes(const SavedRun& run) {
  std::vector<std::string> notes = run.notes;
  for (const SavedKernel& kernel : run.kernels) {
    for (const std::string& note : kernel.notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
  return notes;
}

Json diff_row(std::size_t pair, const Pairing<SavedKernel>& kernel, const char* scope, const Pairing<SavedPart>& part) {
  const auto names = [](const auto& pairing, auto field) {
    return joint_name(field_of(pairing.a, field), field_of(pairing.b, field));
  };
  return {{"launch", pair + 1},
          {"kernel", names(kernel, &SavedKernel::name)},
          {"scope", scope},
          {"name", names(part, &SavedPart::name)},
          {"location_a", field_of(part.a, &SavedPart::location)},
          {"location_b", field_of(part.b, &SavedPart::location)},
          {"metric", nullptr},
          {"a", nullptr},
          {"b", nullptr},
          {"change", nullptr}};
}

template <typename Item>
void add_diff_rows(Json& rows, Json row, const Pairing<Item>& pair) {
  const auto add = [&](const Metric& metric) {
    const std::optional<double> a = measured(metric, pair.a);
    const std::optional<double> b = measured(metric, pair.b);
    if (a.value_or(0) == 0 && b.value_or(0) == 0) return;
    row["metric"] = metric.name;
    row["a"] = tidy_number(a);
    row["b"] = tidy_number(b);
    row["change"] = tidy_number(percent_change(a, b));
    rows.push_back(row);
  };
  std::ranges::for_each(all_metrics(), add);
  for (const std::string& level : levels_in(pair)) std::ranges::for_each(level_metrics(level), add);
}

Json diff_rows(const std::vector<KernelDiff>& kernels) {
  Json rows = Json::array();
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const KernelDiff& diff = kernels[index];
    add_diff_rows(rows, diff_row(index, diff.kernel, "kernel", {}), diff.kernel);
    for (const auto& line : diff.lines) add_diff_rows(rows, diff_row(index, diff.kernel, "line", line), line);
    for (const auto& array : diff.arrays) add_diff_rows(rows, diff_row(index, diff.kernel, "array", array), array);
  }
  return rows;
}

// Values that are cut might look the same, so long ones follow the table on lines of their own.
std::string settings_text(const std::vector<SettingDiff>& settings) {
  constexpr std::size_t kLongestInTable = 23;
  const auto shown = [](const std::string& value) { return value.empty() ? "-" : value; };
  TextTable table("lll");
  table.add_row({"Setting", "A", "B"});
  bool has_rows = false;
  std::string long_ones;
  for (const auto& [key, a, b] : settings) {
    if (std::max(display_width(a), display_width(b)) > kLongestInTable) {
      long_ones += wrap(key, "  ") + wrap(shown(a), "    A: ") + wrap(shown(b), "    B: ");
    } else {
      table.add_row({key, shown(a), shown(b)});
      has_rows = true;
    }
  }
  return (settings.empty() ? "" : "\n") + (has_rows ? table.render(2, TextTable::kAnyWidth) : "") + long_ones;
}

std::string conditions_text(const SavedRun& run) { return run.conditions ? conditions_label(*run.conditions) : ""; }

std::string side_text(const std::string& file, const SavedRun& run) {
  return file + " on " + run.config_name + (run.conditions ? ", " : "") + conditions_text(run);
}

}  // namespace

std::string RunDiff::text(std::size_t top) const {
  std::string text = wrap(side_text(a_file_, a_), "A: ") + wrap(side_text(b_file_, b_), "B: ");
  std::vector<SettingDiff> settings = settings_;
  if (a_.version != b_.version) settings.insert(settings.begin(), {"warpline", a_.version, b_.version});
  text += settings_text(settings);
  for (const KernelDiff& diff : kernels_) {
    const std::string name = joint_name(shorten(field_of(diff.kernel.a, &SavedKernel::name), 140),
                                        shorten(field_of(diff.kernel.b, &SavedKernel::name), 140));
    text += "\n" + wrap(side_remark(diff.kernel) + name, "Kernel: ") + totals_text(diff.kernel) +
            parts_text("Lines", diff.lines, top) + parts_text("Arrays", diff.arrays, top);
  }
  if (kernels_.size() > 1) {
    SavedKernel all_a;
    SavedKernel all_b;
    for (const SavedKernel& kernel : a_.kernels) all_a.totals += kernel.totals;
    for (const SavedKernel& kernel : b_.kernels) all_b.totals += kernel.totals;
    text += "\nAll kernels\n" + totals_text({&all_a, &all_b});
  }
  std::string notes;
  for (const std::string& note : all_notes(a_)) notes += wrap(printable(note), "Note on A: ");
  for (const std::string& note : all_notes(b_)) notes += wrap(printable(note), "Note on B: ");
  return notes.empty() ? text : text + "\n" + notes;
}

std::string RunDiff::csv() const {
  std::string text = csv_header(diff_row(0, {}, "", {}));
  for (const Json& row : diff_rows(kernels_)) text += csv_values(row);
  return text;
}

std::string RunDiff::json() const {
  const auto side = [](const std::string& file, const SavedRun& run) -> Json {
    return {{"file", file},
            {"warpline", run.version},
            {"config_name", run.config_name},
            {"conditions", conditions_text(run)},
            {"notes", all_notes(run)}};
  };
  Json settings = Json::array();
  for (const SettingDiff& setting : settings_) {
    settings.push_back({{"key", setting.key}, {"a", setting.a}, {"b", setting.b}});
  }
  return json_text(
      {{"a", side(a_file_, a_)}, {"b", side(b_file_, b_)}, {"settings", settings}, {"rows", diff_rows(kernels_)}});
}

}  // namespace warpline
