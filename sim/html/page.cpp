#include "sim/html/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/base/text.h"
#include "sim/base/version.h"

namespace warpline::html {
namespace {

// The series are Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --page: #fff; --panel: #f4f5f7; --text: #1c2026; --muted: #5b6470; --rule: #d5d9df;
  --accent: #0072b2; --good: #007a59; --bad: #c24a00; --series0: #0072b2; --series1: #d55e00; --series2: #009e73;
  --series3: #cc79a7; --series4: #e69f00; --series5: #56b4e9; --series6: #9a9000; --series7: #666; }
@media (prefers-color-scheme: dark) { :root { --page: #15181c; --panel: #1f242a; --text: #e4e7eb; --muted: #9aa4b0;
  --rule: #3a414b; --accent: #56b4e9; --good: #3fcf9f; --bad: #ff8f4d; --series0: #56b4e9; --series1: #ff8f4d;
  --series2: #3fcf9f; --series5: #5b83f0; --series6: #f0e442; --series7: #aaa; } }
body { margin: 0 auto; padding: 1rem 1.5rem 3rem; max-width: 72rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.2rem; margin-top: 2rem; } h3 { font-size: 1rem; }
body { overflow-wrap: break-word; }
a { color: var(--accent); }
code, pre { font: 13px/1.4 ui-monospace, monospace; }
pre { background: var(--panel); padding: .75rem; overflow-x: auto; }
.note { color: var(--muted); font-size: .87rem; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--rule); text-align: left; }
.r { text-align: right; } td.r { white-space: nowrap; } td.long { overflow-wrap: anywhere; min-width: 10rem; }
.panels { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); }
.panels > * { min-width: 0; } .panels > .broad { grid-column: 1 / -1; }
figure { margin: 0 0 1rem; } figcaption { font-weight: 600; }
.chart { width: 100%; max-width: 30rem; height: auto; }
.chart text { fill: var(--text); font-size: 14px; }
.map { display: flex; } .map svg { flex: none; } .map text { fill: var(--text); font-size: 13px; }
.map svg:first-child { position: sticky; left: 0; background: var(--page); }
.chart .grid { stroke: var(--rule); }
.legend span { margin-right: 1rem; font-size: .87rem; }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .3em; border-radius: 50%; }
@media (max-width: 800px) {
  body { padding-inline: .75rem; } ol { padding-left: 1.4rem; }
  table { font-size: .87rem; } th, td { padding-inline: .3rem; }
  .cards, .cards tbody { display: block; } .cards tr:first-child { display: none; }
  .cards tr { display: flex; flex-wrap: wrap; padding-block: .3rem; border-bottom: 1px solid var(--rule); }
  .cards td { min-width: 4.9rem; border: 0; padding-block: .1rem; text-align: left; white-space: normal; }
  .cards td::before { content: attr(data-name); display: block; color: var(--muted); font-size: .8rem; }
}
)";

bool fits_a_phone(std::size_t columns, const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t kLettersAcross = 46;
  std::vector<std::size_t> widths(columns);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), display_width(row[column]) + 2);
    }
  }
  return std::reduce(widths.begin(), widths.end()) <= kLettersAcross;
}

}  // namespace

std::string escape(std::string_view text) {
  std::string safe;
  for (const std::string_view line : split(text, '\n')) {
    for (const char letter : printable(line)) {
      const std::size_t special = std::string_view("&<>\"'").find(letter);
      constexpr const char* kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
      if (special == std::string_view::npos) {
        safe += letter;
      } else {
        safe += kEntities[special];
      }
    }
    safe += '\n';
  }
  // XML has no way to write these two.
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = safe.find(forbidden, at)) != std::string::npos;) safe.replace(at, 3, "\uFFFD");
  }
  if (!safe.empty()) safe.pop_back();
  return safe;
}

std::string element(std::string_view tag, std::string_view text, std::string_view css_class) {
  const std::string attribute = css_class.empty() ? "" : fmt::format(" class=\"{}\"", escape(css_class));
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attribute, escape(text));
}

std::string table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows) {
  const bool has_cards = !fits_a_phone(alignment.size(), rows);
  std::string text = fmt::format("<div class=\"scroll\"><table{}>\n", has_cards ? " class=\"cards\"" : "");
  for (const auto& row : rows) {
    text += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      const bool is_long = display_width(row[column]) > 30;
      const std::string name = has_cards ? fmt::format(R"( data-name="{}")", escape(rows.front().at(column))) : "";
      text += fmt::format("<{0}{1}{2}>{3}</{0}>", &row == rows.data() ? "th" : "td",
                          alignment.at(column) == 'r' ? R"( class="r")"
                          : is_long                   ? R"( class="long")"
                                                      : "",
                          name, escape(row[column]));
    }
    text += "</tr>\n";
  }
  return text + "</table></div>\n";
}

std::string page(std::string_view title, std::string_view body, std::string_view style) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}{2}</style>
</head>
<body>
<h1>{0}</h1>
{3}
<p class="note">Simulated by warpline {4}.</p>
</body>
</html>
)",
                     escape(title), kStyle, style, body, version());
}

}  // namespace warpline::html
