#include "sim/html_report/html_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/explain/shortlist.h"
#include "sim/html/page.h"
#include "sim/html_report/kernel_charts.h"
#include "sim/html_report/memory_chart.h"
#include "sim/html_report/overview_view.h"
#include "sim/html_report/request_pictures.h"
#include "sim/html_report/source_view.h"
#include "sim/html_report/terms.h"
#include "sim/report/findings.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

constexpr Bytes kPictureBudget = 10 * kMiB;  // shared among the kernels

// Type grows with the window, so that the page reads from the back of a room.
constexpr std::string_view kReportStyle = R"(
html { font-size: clamp(15px, 1.15vw, 24px); }
body { font-size: 1rem; }
h2 { border-top: 2px solid var(--rule); padding-top: 1rem; } h3 { font-size: 1.1rem; margin: 1.6rem 0 .5rem; }
.picture { width: 100%; max-width: 66rem; } .narrow { display: none; max-width: 30rem; }
dfn { font-style: normal; font-weight: 600; }
.source { width: 100%; } .source th.r { white-space: nowrap; } .source td { padding-block: .05rem; border: 0; }
.code, summary code { font: .87rem/1.5 ui-monospace, monospace; } .code { white-space: pre-wrap; overflow-wrap: anywhere; width: 100%; min-width: 16rem; }
.source tr:has(.cost) { background: var(--panel); }
.cost { background: linear-gradient(#d55e0066, #d55e0066) no-repeat right; }
.fixes li { margin-bottom: 1rem; } .fixes p { margin: .2rem 0; } .fixes pre { font-size: .87rem; }
details { border-bottom: 1px solid var(--rule); padding: .35rem 0; }
summary { cursor: pointer; }
button { font: inherit; padding: .15rem .8rem; }
.source .sum td { border-top: 1px solid var(--rule); }
@media (max-width: 800px) {
  .wide { display: none; } .narrow { display: block; }
  .source, .source tbody { display: block; }
  .source tr { display: grid; grid-template-columns: 3.4rem 1.4rem repeat(4, minmax(0, 1fr)); }
  .source tr > * { padding-inline: .15rem; } .source tr > :first-child { text-align: left; }
  .source tr > :nth-child(2) { grid-column: 2 / -1; min-width: 0; width: auto; }
  .source tr > :nth-child(3) { grid-column: 1 / 3; }
  .source td.r { white-space: normal; } .source td[colspan] { display: none; }
  .source th:nth-child(-n + 2), .source .sum td:nth-child(n + 3) { border: 0; }
}
)";

constexpr std::string_view kReportScript = R"(<script>
for (const instruction of document.querySelectorAll('details')) {
  const samples = [...instruction.querySelectorAll('.sample')];
  for (const button of instruction.querySelectorAll('button')) {
    button.onclick = () => {
      const shown = samples.findIndex(sample => !sample.hidden);
      const next = (shown + Number(button.value) + samples.length) % samples.length;
      samples.forEach((sample, index) => { sample.hidden = index !== next; });
    };
  }
}
for (const link of document.querySelectorAll('.source a')) {
  link.onclick = () => { document.getElementById(link.hash.slice(1)).open = true; };
}
</script>
)";

std::string kernel_heading(const Launch& launch, const std::string& short_name) {
  constexpr std::size_t kLongestHeading = 80;
  const bool fits = display_width(launch.name) <= kLongestHeading || launch.name == short_name;
  std::string text = html::element("h2", shorten(fits ? launch.name : short_name, 300));
  if (!fits) text += html::element("p", shorten(launch.name, 300), "note");
  if (!launch.ranges.empty()) text += html::element("p", "In " + shorten(join(launch.ranges, " / "), 300) + ".");
  return text;
}

std::string notes_html(const std::vector<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) text += html::element("p", shorten(note, 1000), "note");
  return text;
}

std::string launches_html(const RunResult& run, const Overview& overview, const std::vector<ExplainedKernel>& explained,
                          std::size_t most) {
  if (run.kernels.size() < 2) return "";
  const auto short_name = [&](std::size_t launch) {
    return shorten(overview.kernels[overview.kernel_of[launch]].short_name, 60);
  };
  std::string text = "<p>Explained below:";
  for (const ExplainedKernel& kernel : explained) {
    text += fmt::format(R"( <a href="#launch{}">{}</a>)", kernel.launch + 1,
                        html::escape(fmt::format("{}. {}", kernel.launch + 1, short_name(kernel.launch))));
  }
  std::vector<std::vector<std::string>> rows = {{"Launch", "Kernel", "time", "used", "DRAM", "limited by"}};
  for (std::size_t launch = 0; launch < std::min(run.kernels.size(), most); ++launch) {
    const KernelResult& kernel = run.kernels[launch];
    const std::optional<double> used = figure("efficiency", kernel.total);
    const std::string called = operator_of(kernel.launch);
    rows.push_back({std::to_string(launch + 1),
                    short_name(launch) + (called.empty() ? "" : " (" + shorten(called, 60) + ")"),
                    format_seconds(kernel.seconds), used ? fmt::format("{:.0f}%", *used) : "",
                    sector_bytes(kernel.total.dram_sectors()), brief_limit(kernel)});
  }
  text += "</p>" + html::table("rlrrrl", rows) + define_terms({"Used", "DRAM"});
  if (run.kernels.size() > most) {
    text += notes_html({fmt::format("These are the first {} of {} launches; --csv lists all.", format_count(most),
                                    format_count(run.kernels.size()))});
  }
  if (overview.has_many_launches())
    return R"(<details class="launches"><summary>The launches in order</summary>)" + text + "</details>";
  return overview.flows.empty() ? text : text + flows_html(overview) + define_terms({"Fusion bound"});
}

std::string advice_html(const Advice& advice, const KernelResult& kernel) {
  const std::string rejected = advice.rejected.empty() ? "" : html::table("lrr", rejected_rows(advice));
  if (advice.fixes.empty()) return html::element("p", why_no_advice(advice, kernel)) + rejected;
  std::string text = "<ol class=\"fixes\">";
  for (const Fix& fix : advice.fixes) {
    text += fmt::format("<li>{} ({}){}{}{}{}</li>\n", html::element("b", fix.title), evidence_of(fix),
                        html::element("p", fix_paragraph(fix)),
                        fix.sketch.empty() ? "" : html::element("pre", join(fix.sketch, "\n")),
                        fix.needs.empty() ? "" : html::element("p", "Check: " + fix.needs),
                        html::table("lrrr", before_and_after(advice, fix)));
  }
  return text + "</ol>" + rejected + notes_html(advice.notes) + define_terms({"Simulated", "Bound"});
}

std::string sample_html(const Instruction& instruction, std::size_t index, std::size_t place, std::size_t places,
                        const Config& config) {
  const Request& request = instruction.samples[index];
  const Access access = name_access(request, instruction.site(), config, instruction.context);
  const Journey journey = follow(request, instruction.site(), config);
  const std::string which = fmt::format("Sample {} of {}. {}.", place + 1, places, request_label(request));
  return fmt::format(
      "<div class=\"sample\"{}><p>{} {}</p>{}{}{}</div>\n", place == 0 ? "" : " hidden", html::element("b", which),
      html::escape(access.sentence + " " + access.cost),
      svg::picture([&](double width) { return draw_lanes(instruction, request, config, width); }, access.sentence),
      html::element("p", journey.sentence),
      journey.legs.empty()
          ? ""
          : svg::picture([&](double width) { return draw_journey(journey, width); }, journey.sentence));
}

// The typical request comes first.
std::string instruction_html(const Instruction& instruction, const KernelResult& kernel, const std::string& id,
                             bool is_open, std::size_t samples, const Config& config) {
  // One line of a trace can have many instructions.
  const Site& site = instruction.site();
  const std::string pc = site.opcode.empty() || site.line == 0 ? "" : fmt::format(" (pc {:#x})", site.pc);
  std::string text =
      fmt::format("<details id=\"{}\"{}><summary>{} {}</summary>{}", id, is_open ? " open" : "",
                  html::element("code", shorten(instruction_label(instruction, kernel), 240) + pc),
                  html::element("b", instruction.access.name), html::element("p", instruction_totals(instruction)));
  if (samples > 1) text += R"(<button value="-1">Previous request</button> <button value="1">Next request</button>)";
  for (std::size_t place = 0; place < samples; ++place) {
    text +=
        sample_html(instruction, (instruction.typical + place) % instruction.samples.size(), place, samples, config);
  }
  return text + "</details>\n";
}

std::string copy_html(const ExplainedCopy& copy, const std::string& id, bool is_open) {
  return fmt::format("<details id=\"{}\"{}><summary>{}</summary>{}{}{}</details>\n", id, is_open ? " open" : "",
                     html::element("code", shorten(copy_label(copy), 160)), html::element("p", copy.totals),
                     html::element("p", copy.sentence), html::element("pre", join(copy.picture, "\n")));
}

std::string kernel_opening(const KernelResult& result, const std::string& short_name, const Config& config) {
  std::string text = kernel_heading(result.launch, short_name);
  text += html::element(
      "p",
      fmt::format("{} ({} cycles), limited by {}. Grid {}, block {}; an SM can hold {} of the blocks at once.",
                  format_seconds(result.seconds), format_count(result.cycles), describe_limit(result),
                  format_dim(result.launch.grid), format_dim(result.launch.block), result.occupancy.blocks_per_sm));
  for (const Finding& finding : findings_of(result, config)) text += html::element("p", finding.sentence);
  text += define_terms({"SM", "Block", "Cycle"}) + notes_html(result.notes);
  return text + "<h3>Where the bytes go</h3>" + memory_chart(result);
}

std::string kernel_html(const ExplainedKernel& kernel, const std::string& short_name, const Config& config,
                        const std::filesystem::path& input, Bytes budget) {
  const KernelResult& result = kernel.result;
  const auto id_of = [&](std::uint32_t site) { return fmt::format("launch{}-site{}", kernel.launch + 1, site); };
  std::string pictures;
  std::set<std::uint32_t> drawn;
  for (const ExplainedCopy& copy : kernel.copies) {
    if (pictures.size() > budget / 2) break;
    pictures += copy_html(copy, id_of(copy.result.index), drawn.empty());
    drawn.insert(copy.result.index);
  }
  for (const Instruction& one : kernel.instructions) {
    if (pictures.size() > budget) break;
    const std::size_t samples = pictures.size() < budget / 3 ? one.samples.size() : 1;
    pictures += instruction_html(one, result, id_of(one.result.index), drawn.empty(), samples, config);
    drawn.insert(one.result.index);
  }
  if (const std::size_t all = kernel.copies.size() + kernel.instructions.size(); drawn.size() < all) {
    pictures +=
        notes_html({fmt::format("{} cheaper instructions are not drawn, to keep this page small; 'warpline explain' "
                                "draws any of them with --line or --pc.",
                                format_count(all - drawn.size()))});
  }

  std::string text =
      fmt::format("<section id=\"launch{}\">", kernel.launch + 1) + kernel_opening(result, short_name, config);
  if (kernel.advice) text += "<h3>Advice, best first</h3>" + advice_html(*kernel.advice, result);
  text += "<h3>Cost of each line</h3>" +
          source_view(result, input, [&](std::uint32_t site) { return drawn.contains(site) ? id_of(site) : ""; });
  if (!pictures.empty()) {
    text += "<h3>Lanes of each instruction, costliest first</h3>" +
            define_terms({"Warp", "Sector", "Line", "Coalesced", "Over-fetch", "Transaction", "Crossbar", "Pass"}) +
            pictures;
  }
  return text + "<h3>Over time and across the chip</h3>" + activity_charts(kernel, config) + "</section>\n";
}

std::string setting_html(const RunResult& result) {
  const Config& config = result.config;
  return html::element("p", fmt::format("Predicted for {}{}. Conditions: {}.", config_label(config),
                                        config.gpu.name.empty() ? "" : " (" + config.gpu.name + ")",
                                        conditions_label(result.conditions)));
}

std::string report_page(const std::filesystem::path& input, const std::string& body) {
  const std::string name = input == "-" ? "standard input" : input.filename().string();
  return html::page("Memory report: " + name, body,
                    std::string(kReportStyle) + std::string(kOverviewStyle) + std::string(svg::kStyle));
}

}  // namespace

std::string run_html(const RunResult& result, Recorder& recorder, const std::filesystem::path& input,
                     const ProgressCallback& progress, const PageOptions& options) {
  const Config& config = result.config;
  Overview overview = overview_of(result);
  std::vector<ExplainedKernel> explained;
  for (Recording& recording : recorder.take()) {
    explained.push_back(explain_recording(std::move(recording), config,
                                          {.advises = options.advises, .progress = progress, .input = input}));
    add_best_fix(overview, explained.back(), config);
  }
  const auto rank_of = [&](const ExplainedKernel& kernel) { return overview.kernel_of[kernel.launch]; };

  std::string body = setting_html(result);
  if (overview.has_many_launches()) {
    std::ranges::sort(explained, {}, rank_of);
    body += overview_html(overview, [&](std::size_t rank) {
      const auto kernel = std::ranges::find(explained, rank, rank_of);
      return kernel != explained.end() ? fmt::format("launch{}", kernel->launch + 1) : "";
    });
  }
  body += notes_html(run_notes(result)) + launches_html(result, overview, explained, options.most_launches);
  const std::string others = note_on_other_launches(explained.size(), result.kernels.size(), recorder.most_kernels());
  if (result.kernels.size() > 1 && !others.empty()) body += notes_html({others});
  if (explained.empty()) body += "<p>No kernel accesses memory.</p>";
  for (const ExplainedKernel& kernel : explained)
    body += kernel_html(kernel, overview.kernels[rank_of(kernel)].short_name, config, input,
                        kPictureBudget / explained.size());
  return report_page(input, body + std::string(kReportScript));
}

std::string brief_html(const RunResult& result, const Overview& overview, const std::filesystem::path& input) {
  const auto no_link = [](auto) { return std::string(); };
  std::string body = setting_html(result);
  std::vector<std::size_t> launches(result.kernels.size());
  std::iota(launches.begin(), launches.end(), 0);
  if (overview.has_many_launches()) {
    body += overview_html(overview, no_link);
    launches = {overview.kernels.front().slowest};
  }
  body += notes_html(run_notes(result));
  for (const std::size_t launch : launches) {
    const KernelResult kernel = with_rows(result.kernels[launch]);
    body += kernel_opening(kernel, overview.kernels[overview.kernel_of[launch]].short_name, result.config) +
            "<h3>Cost of each line</h3>" + source_view(kernel, input, no_link);
  }
  return report_page(input, body);
}

}  // namespace warpline
