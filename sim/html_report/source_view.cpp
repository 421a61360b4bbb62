#include "sim/html_report/source_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/base/text.h"
#include "sim/config/config.h"
#include "sim/html/page.h"
#include "sim/html_report/terms.h"
#include "sim/report/source_file.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::size_t kMostCostedLines = 150;
constexpr std::uint32_t kContextLines = 4;

struct LineCost {
  Counters counters;
  const SiteResult* costliest = nullptr;
};

using CostedLines = std::map<std::uint64_t, LineCost>;  // by line, or by pc where there are no lines

std::string code_cell(std::string_view code) {
  std::string spaced;
  for (const char letter : code) spaced += letter == '\t' ? "    " : letter == '\r' ? "" : std::string(1, letter);
  return html::element("td", shorten(spaced, 160), "code");
}

std::string cost_cells(const Counters& counters, std::uint64_t most_wasted) {
  const auto cell = [](const std::string& text) { return html::element("td", text, "r"); };
  const std::optional<double> used = figure("efficiency", counters);
  const std::uint64_t wasted = wasted_bytes(counters);
  return cell(format_count(counters.requests() + counters.shared_requests() + counters.prefetch_requests)) +
         cell(used ? fmt::format("{:.0f}%", *used) : "") +
         cell(used || counters.dram_sectors() > 0 ? sector_bytes(counters.dram_sectors()) : "") +
         cell(counters.shared_requests() > 0 ? format_count(counters.shared_conflicts()) : "") +
         fmt::format(R"(<td class="r cost" style="background-size:{}% 100%">{}</td>)",
                     wasted > 0 ? 100 * wasted / most_wasted : 0, format_bytes(wasted));
}

// The rows that make the DRAM column add up to the kernel's, and what has not got there yet.
std::string closing_rows(const KernelResult& kernel, std::uint64_t left_out_sectors) {
  const auto row = [](const char* name, std::uint64_t sectors) {
    return fmt::format(
        R"(<tr class="sum"><td></td><td>{}</td><td></td><td></td><td class="r">{}</td><td></td><td></td></tr>)", name,
        sector_bytes(sectors));
  };
  const std::uint64_t write_backs = earlier_write_back_sectors(kernel);
  return (left_out_sectors > 0 ? row("Lines that are left out", left_out_sectors) : "") +
         (write_backs > 0 ? row("Write-backs of what earlier kernels stored", write_backs) : "") +
         row("Whole kernel", kernel.total.dram_sectors()) +
         (kernel.dirty_sectors > 0 ? row("Still dirty in L2, so not counted above", kernel.dirty_sectors) : "");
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
  std::uint64_t left_out_sectors = 0;
  std::uint64_t most_wasted = 0;
  for (const SiteResult& result : kernel.sites) {
    const Site& site = result.site;
    const std::pair file(site.line == 0, site.line > 0 ? site.file : "");
    const std::uint64_t place = site.line > 0 ? site.line : site.pc;
    if (costed == kMostCostedLines && !(files.contains(file) && files[file].contains(place))) {
      ++left_out;
      left_out_sectors += result.counters.dram_sectors();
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
    std::vector<const Site*> sites;
    for (const auto& entry : costs) sites.push_back(&entry.second.costliest->site);
    const SourceFile source = file.first ? SourceFile{} : find_source_file(sites, input);
    if (!source.note.empty()) page += html::element("p", source.note, "note");
    page += R"(<div class="scroll"><table class="source"><tr><th class="r">Line</th>)" +
            html::element("th", shorten(std::filesystem::path(file.second).filename().string(), 80));
    for (const char* title : {"requests", "used", "DRAM", "conflicts", "wasted"})
      page += html::element("th", title, "r");
    page += "</tr>\n" +
            (source.text.empty() ? table.rows_of_sites(costs) : table.rows_of_file(costs, split(source.text, '\n')));
    if (file == files.rbegin()->first) page += closing_rows(kernel, left_out_sectors);
    page += "</table></div>\n";
  }
  if (left_out > 0)
    page += html::element(
        "p", fmt::format("{} cheaper instructions are left out; --csv lists all.", format_count(left_out)), "note");
  return page + define_terms({"Request", "Used", "DRAM", "Dirty", "Conflict", "Wasted"});
}

}  // namespace warpline
