#include "sim/html/page.h"

#include <fmt/core.h>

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
h1, h2, h3, p, li, figcaption { overflow-wrap: anywhere; }
a { color: var(--accent); }
code, pre { font: 13px/1.4 ui-monospace, monospace; }
pre { background: var(--panel); padding: .75rem; overflow-x: auto; }
.note { color: var(--muted); font-size: .87rem; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--rule); text-align: left; }
th.r, td.r { text-align: right; white-space: nowrap; }
.panels { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); }
figure { margin: 0 0 1rem; } figcaption { font-weight: 600; }
svg { max-width: 100%; height: auto; }
.chart text { fill: var(--text); font-size: 12px; }
.chart .grid { stroke: var(--rule); }
.legend span { margin-right: 1rem; font-size: .87rem; }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .3em; border-radius: 50%; }
)";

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
  if (!safe.empty()) safe.pop_back();
  return safe;
}

std::string element(std::string_view tag, std::string_view text, std::string_view css_class) {
  const std::string attribute = css_class.empty() ? "" : fmt::format(" class=\"{}\"", escape(css_class));
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attribute, escape(text));
}

std::string table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows) {
  std::string text = "<div class=\"scroll\"><table>\n";
  for (const auto& row : rows) {
    text += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += element(&row == rows.data() ? "th" : "td", row[column], alignment.at(column) == 'r' ? "r" : "");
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
