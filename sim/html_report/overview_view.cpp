#include "sim/html_report/overview_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/html/page.h"
#include "sim/html_report/terms.h"
#include "sim/overview/overview_words.h"

namespace warpline {

// On a phone the names of a row stand above its numbers.
const std::string_view kOverviewStyle = R"(
.overview { columns: 2 31rem; gap: 2rem; font-size: .87rem; }
.overview > div { break-inside: avoid; padding-bottom: .9rem; } .overview h3 { margin: 0 0 .2rem; font-size: 1rem; }
.overview ol, .overview p { margin: .2rem 0; } .overview li { margin-bottom: .2rem; overflow-wrap: anywhere; }
.brief { width: 100%; } .brief th, .brief td { padding: .12rem .3rem; } .brief th { white-space: nowrap; }
.brief td:not(.r) { overflow-wrap: anywhere; }
.bar { background: linear-gradient(#0072b244, #0072b244) no-repeat right; }
.headline { font-size: 1.25rem; margin: 0; } .headline + p { margin-top: .2rem; }
@media (max-width: 800px) {
  .brief, .brief tbody { display: block; }
  .brief tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid var(--rule); }
  .brief tr > * { flex: 1 0 45%; border: 0; box-sizing: border-box; } .brief tr > .r { flex: 1 0 19%; }
  .ranked tr > :first-child { flex-basis: 100%; } .ranked th:first-child { display: none; }
}
)";

namespace {

constexpr std::size_t kRowsOfAPanel = 5;
constexpr std::size_t kShortList = 4;
constexpr std::size_t kLoneName = 31;  // letters that fit one line of a panel
constexpr std::size_t kPairedName = 21;

std::string panel(std::string_view title, const std::string& content) {
  return content.empty() ? "" : fmt::format("<div>{}{}</div>\n", html::element("h3", title), content);
}

// The whole name shows under the pointer.
std::string name_html(const std::string& name, std::size_t width, const Overview& overview) {
  return fmt::format(R"(<span title="{}">{}</span>)", html::escape(shorten(name, 300)),
                     html::escape(name_within(name, width, overview)));
}

// `names` are HTML and `numbers` are text.
std::string brief_row(std::string_view tag, const std::vector<std::string>& names,
                      const std::vector<std::string>& numbers) {
  std::string row = "<tr>";
  for (const std::string& name : names) row += fmt::format("<{0}>{1}</{0}>", tag, name);
  for (const std::string& number : numbers) row += html::element(tag, number, "r");
  return row + "</tr>\n";
}

// Each bar is the cell's share of its column.
std::string cost_row(const std::string& label, const Cost& cost, const Overview& overview) {
  const Cost& total = overview.total;
  const auto share = [](Bytes part, Bytes whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<Bytes>(whole, 1));
  };
  const std::array bars = {0.0, overview.share_of_time(cost.seconds), 0.0, share(cost.l2_bytes, total.l2_bytes),
                           share(cost.dram_bytes(), total.dram_bytes())};
  std::string row = "<tr><td>" + label + "</td>";
  for (std::size_t column = 0; const std::string& cell : cost_cells(cost, overview)) {
    row += fmt::format(R"(<td class="r bar" style="background-size: {:.0f}% 100%">{}</td>)", 100 * bars.at(column++),
                       html::escape(cell));
  }
  return row + "</tr>\n";
}

// Groups that overlap cannot be summed.
template <typename Group, typename Label>
std::string ranked_table(const std::vector<Group>& groups, bool overlap, const Overview& overview, Label label_of) {
  if (groups.empty()) return "";
  const std::size_t shown = groups.size() <= kRowsOfAPanel + 1 ? groups.size() : kRowsOfAPanel;
  std::string text =
      R"(<table class="brief ranked">)" + brief_row("th", {"Name"}, {"count", "time", "share", "L2", "DRAM"});
  for (std::size_t place = 0; place < shown; ++place) text += cost_row(label_of(place), groups[place].cost, overview);
  if (shown == groups.size()) return text + "</table>";
  const std::string more = fmt::format("and {} more", format_count(groups.size() - shown));
  return overlap ? text + "</table>" + html::element("p", more, "note")
                 : text + cost_row(more, cost_of_rest(groups, shown), overview) + "</table>";
}

template <typename Link>
std::string lines_html(const Overview& overview, Link link_to) {
  std::string rows;
  for (const CostlyLine& line : notable_lines(overview, kShortList)) {
    rows += brief_row("td",
                      {html::escape(shorten(label_of(line), 70)),
                       link_to(line.kernel, line.location.empty() ? kLoneName : kPairedName)},
                      {why_it_wastes(line), format_bytes(wasted_bytes(line.counters))});
  }
  if (rows.empty()) return "<p>No line wastes many bytes.</p>";
  return R"(<table class="brief">)" + brief_row("th", {"Access", "in"}, {"why", "wasted"}) + rows + "</table>";
}

template <typename Link>
std::string changes_html(const Overview& overview, Link link_to) {
  if (overview.changes.empty()) return html::element("p", why_no_change(overview));
  std::string text = "<ol>";
  for (const Change& change : best_changes(overview, kShortList)) {
    text += fmt::format(R"(<li title="{}">{}{}: {}.</li>)", html::escape(change.how),
                        html::element("b", shorten(change.title, 200)),
                        change.kernel ? ", in " + link_to(*change.kernel, 2 * kLoneName) : "",
                        html::escape(saving_label(change, overview)));
  }
  return text + "</ol>";
}

}  // namespace

std::string flows_html(const Overview& overview) {
  if (overview.flows.empty()) return "";
  std::string text =
      R"(<table class="brief">)" + brief_row("th", {"Written by", "read by"}, {"in L2", "via DRAM", "fusion bound"});
  for (const Flow& flow : std::span(overview.flows).first(std::min(overview.flows.size(), kShortList))) {
    const std::string array = array_of(flow);
    text +=
        brief_row("td",
                  {name_html(flow.from, kPairedName, overview),
                   name_html(flow.to, kPairedName, overview) + (array.empty() ? "" : html::escape(" (" + array + ")"))},
                  {format_bytes(flow.found_in_l2), format_bytes(flow.read_back),
                   flow.fusion ? format_seconds(flow.fusion->seconds) : "-"});
  }
  return panel("Passed between kernels", text + "</table>" + html::element("p", flows_sentence(overview), "note"));
}

std::string overview_html(const Overview& overview, const std::function<std::string(std::size_t)>& anchor_of) {
  const auto link_to = [&](std::size_t kernel, std::size_t width = kLoneName) {
    const std::string name = name_html(overview.kernels[kernel].short_name, width, overview);
    const std::string anchor = anchor_of(kernel);
    return anchor.empty() ? name : fmt::format(R"(<a href="#{}">{}</a>)", anchor, name);
  };
  const auto groups_html = [&](const std::vector<LaunchGroup>& groups, bool overlap) {
    return ranked_table(groups, overlap, overview,
                        [&](std::size_t place) { return name_html(groups[place].name, kLoneName, overview); });
  };
  std::string text = fmt::format(R"(<p class="headline">{}</p>)", html::element("b", headline_of(overview) + ".")) +
                     html::element("p", totals_paragraph(overview)) + R"(<div class="overview">)";
  text +=
      panel("Operators", groups_html(overview.operators, false)) + panel("Ranges", groups_html(overview.ranges, true));
  text += panel("Kernels", ranked_table(overview.kernels, false, overview, link_to));
  text += panel("Worst lines", lines_html(overview, link_to));
  text += panel("Changes that would save most", changes_html(overview, link_to)) + flows_html(overview) + "</div>";
  for (const std::string& note : overview.notes) text += html::element("p", note, "note");
  return text + define_terms({"L2", "DRAM", "Wasted", "Fusion bound"});
}

}  // namespace warpline
