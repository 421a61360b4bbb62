#include <fmt/core.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/explain/lane_words.h"
#include "sim/html_report/cache_picture.h"
#include "sim/html_report/request_pictures.h"
#include "sim/playground/views.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline::playground {

// The grid's first request has the shortest addresses, so it is shown unless it is unlike the others.
std::size_t opening_sample(const Instruction& instruction, const Config& config) {
  const Access first = name_access(instruction.samples.front(), instruction.site(), config, instruction.context);
  return first.moved == instruction.access.moved && first.passes == instruction.access.passes ? 0 : instruction.typical;
}

Json request_view(const Instruction& instruction, const Request& request, const Config& config, double width) {
  const Access access = name_access(request, instruction.site(), config, instruction.context);
  const Journey journey = follow(request, instruction.site(), config);
  return {
      {"which", request_label(request)},
      {"sentence", access.sentence},
      {"cost", access.cost},
      {"totals", instruction_totals(instruction)},
      {"lanes", lane_sentences(instruction, request, config)},
      {"lanes_html", svg::live_picture(draw_lanes(instruction, request, config, width), access.sentence)},
      {"journey", journey.sentence},
      {"journey_html", journey.legs.empty() ? "" : svg::live_picture(draw_journey(journey, width), journey.sentence)}};
}

Json copy_view(const ExplainedCopy& copy) {
  return {{"sentence", copy.sentence}, {"totals", copy.totals}, {"box", join(copy.picture, "\n")}};
}

Json step_view(const Walk& walk, std::size_t step, const ExplainedKernel& kernel, const Config& config, double width) {
  Json view = {{"steps", walk.steps.size()}, {"is_cut", walk.is_cut}};
  if (walk.steps.empty()) return view;
  step = std::min(step, walk.steps.size() - 1);
  const Step& now = walk.steps[step];
  const auto instruction =
      std::ranges::find(kernel.instructions, now.site, [](const Instruction& one) { return one.result.index; });
  const auto result = std::ranges::find(kernel.result.sites, now.site, &SiteResult::index);
  if (result == kernel.result.sites.end()) fail("this request cannot be drawn; step on to the next");
  const std::string sentence = step_sentence(now, result->site);
  view["step"] = {
      {"number", step},
      {"label", shorten(site_label(result->site), 80)},
      {"line", result->site.line},
      {"sentence", sentence},
      {"contents", fmt::format("The L1 of SM {} now holds {}, counting those of other warps.", walk.sm,
                               counted(now.lines_in_l1, "line"))},
      {"cache_html",
       now.lines.empty() ? "" : svg::live_picture(draw_cache(now, kernel.result, config, width), sentence)}};
  // A prefetch has no lanes to draw.
  if (instruction != kernel.instructions.end())
    view["step"]["request"] = request_view(*instruction, now.request, config, width);
  return view;
}

}  // namespace warpline::playground
