#include "sim/html_report/source_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/config/config.h"
#include "sim/html/page.h"
#include "sim/html_report/terms.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

constexpr std::size_t kMostCostedLines = 150;
constexpr std::uint32_t kContextLines = 4;

struct LineCost {
  Counters counters;
  const SiteResult* costliest = nullptr;
};

using CostedLines = std::map<std::uint64_t, LineCost>;  // by line, or by pc where there are no lines

// A trace may come from someone else, so it cannot make the page quote just any file.
std::string source_text(const std::filesystem::path& file, const std::filesystem::path& input) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".inl", ".cl", ".hip", ".pattern"});
  std::error_code unreadable;
  const std::filesystem::path real = canonical(file, unreadable);
  const bool is_source = file == input || std::ranges::count(kExtensions, to_lower(real.extension().string())) > 0;
  if (!is_source || !is_regular_file(real, unreadable)) return "";
  try {
    return read_text_file(real, 4 * kMiB);
  } catch (const Error&) {
    return "";
  }
}

std::string code_cell(std::string_view code) {
  std::string spaced;
  for (const char letter : code) spaced += letter == '\t' ? "    " : letter == '\r' ? "" : std::string(1, letter);
  return html::element("td", shorten(spaced, 160), "code");
}

std::string cost_cells(const Counters& counters, std::uint64_t most_wasted) {
  const auto cell = [](const std::string& text) { return html::element("td", text, "r"); };
  const auto bytes = [](std::uint64_t count) { return format_bytes(static_cast<double>(count)); };
  const std::optional<double> used = figure("efficiency", counters);
  const std::uint64_t wasted = wasted_bytes(counters);
  return cell(format_count(counters.requests() + counters.shared_requests())) +
         cell(used ? fmt::format("{:.0f}%", *used) : "") +
         cell(used ? bytes(counters.dram_sectors() * kSectorBytes) : "") +
         cell(counters.shared_requests() > 0 ? format_count(counters.shared_conflicts()) : "") +
         fmt::format(R"(<td class="r cost" style="background-size:{}% 100%">{}</td>)",
                     wasted > 0 ? 100 * wasted / most_wasted : 0, bytes(wasted));
}

class SourceTable {
 public:
  SourceTable(std::uint64_t most_wasted, const std::function<std::string(std::uint32_t)>& link)
      : most_wasted_(most_wasted), link_(link) {}

  std::string rows_of_sites(const CostedLines& costs) const {
    std::string rows;
    for (const auto& entry : costs) {
      const Site& site = entry.second.costliest->site;
      rows += row(site.line > 0 ? std::to_string(site.line) : location_of(site), site_label(site), &entry.second);
    }
    return rows;
  }

  std::string rows_of_file(const CostedLines& costs, const std::vector<std::string_view>& lines) const {
    std::string rows;
    std::uint64_t next = 1;
    for (const auto& entry : costs) {
      const std::uint64_t from = std::max(next, entry.first - std::min<std::uint64_t>(entry.first, kContextLines));
      if (from > next && !rows.empty()) rows += row("", "...", nullptr);
      for (next = from; next <= std::min<std::uint64_t>(entry.first + 1, lines.size()); ++next) {
        const auto cost = costs.find(next);
        rows += row(std::to_string(next), lines[next - 1], cost != costs.end() ? &cost->second : nullptr);
      }
    }
    return rows;
  }

 private:
  std::string row(const std::string& place, std::string_view code, const LineCost* cost) const {
    const std::string id = cost != nullptr ? link_(cost->costliest->index) : "";
    return fmt::format("<tr><td class=\"r\">{}</td>{}{}</tr>\n",
                       id.empty() ? place : fmt::format(R"(<a href="#{}">{}</a>)", id, place), code_cell(code),
                       cost != nullptr ? cost_cells(cost->counters, most_wasted_) : R"(<td colspan="5"></td>)");
  }

  std::uint64_t most_wasted_;
  const std::function<std::string(std::uint32_t)>& link_;
};

}  // namespace

std::string source_view(const KernelResult& kernel, const std::filesystem::path& input,
                        const std::function<std::string(std::uint32_t)>& link) {
  std::map<std::pair<bool, std::string>, CostedLines> files;  // by whether lines are unknown, and name
  std::size_t costed = 0;
  std::size_t left_out = 0;
  std::uint64_t most_wasted = 0;
  for (const SiteResult& result : kernel.sites) {
    const Site& site = result.site;
    const std::pair file(site.line == 0, site.line > 0 ? site.file : "");
    const std::uint64_t place = site.line > 0 ? site.line : site.pc;
    if (costed == kMostCostedLines && !(files.contains(file) && files[file].contains(place))) {
      ++left_out;
      continue;
    }
    const auto [line, is_new] = files[file].try_emplace(place, LineCost{.costliest = &result});
    costed += is_new ? 1 : 0;
    line->second.counters += result.counters;
    most_wasted = std::max(most_wasted, wasted_bytes(line->second.counters));
  }
  const SourceTable table(most_wasted, link);
  std::string page;
  for (const auto& [file, costs] : files) {
    const std::string text = source_text(file.second, input);
    const std::vector<std::string_view> lines = split(text, '\n');
    const bool has_source = !text.empty() && costs.rbegin()->first <= lines.size();
    page += R"(<div class="scroll"><table class="source"><tr><th class="r">Line</th>)" +
            html::element("th", shorten(std::filesystem::path(file.second).filename().string(), 80));
    for (const char* title : {"requests", "used", "DRAM", "conflicts", "wasted"})
      page += html::element("th", title, "r");
    page +=
        "</tr>\n" + (has_source ? table.rows_of_file(costs, lines) : table.rows_of_sites(costs)) + "</table></div>\n";
    if (!has_source && !file.second.empty()) {
      page += html::element(
          "p",
          fmt::format("{} could not be read as source, so these are the instructions as the input names them.",
                      shorten(file.second, 200)),
          "note");
    }
  }
  if (left_out > 0)
    page += html::element(
        "p", fmt::format("{} cheaper instructions are left out; --csv lists all.", format_count(left_out)), "note");
  return page + define_terms({"Request", "Used", "DRAM", "Conflict", "Wasted"});
}

}  // namespace warpline
