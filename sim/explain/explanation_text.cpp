#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/explain/explanation_report.h"
#include "sim/explain/text_pictures.h"
#include "sim/report/findings.h"
#include "sim/report/labelled_table.h"
#include "sim/report/source_accesses.h"
#include "sim/report/summary.h"
#include "sim/report/text_report.h"
#include "sim/report/words.h"
#include "sim/stream/abbreviation.h"
#include "sim/stream/kernel_names.h"

namespace warpline {
namespace {

std::string heading(const std::string& title, bool colour) {
  const std::string line(trim(label_lines(title)));
  return colour ? "\n\x1b[1m" + line + "\x1b[0m\n" : "\n" + line + "\n";
}

std::string gpus_table(const ExplainedKernel& kernel, const Instruction& instruction,
                       std::span<const Explanation> gpus) {
  const bool shared = instruction.site().space == Space::Shared;
  TextTable table("llrrrr");
  table.add_row({"GPU", "access", shared ? "passes" : "moved", shared ? "" : "over-fetch", "cycles", "kernel"});
  for (const Explanation& gpu : gpus) {
    const auto [its_kernel, same] = counterpart(gpu, kernel, instruction);
    if (same == nullptr) {
      table.add_row({gpu.config.name, "not among its slowest kernels", "-", "-", "-", "-"});
      continue;
    }
    const Access& access = same->access;
    table.add_row({gpu.config.name, access.name,
                   shared ? std::to_string(access.passes) : fmt::format("{} B", access.moved),
                   shared                                 ? ""
                   : access.type == AccessType::Broadcast ? "none"
                                                          : fmt::format("{:.3g}x", access.overfetch()),
                   fmt::format("{:.0f}", same->request().done - same->request().ready),
                   format_seconds(its_kernel->result.seconds)});
  }
  return "\n" + table.render();
}

// `run` sums them in one row, so its figures are larger.
std::string note_on_like_instructions(const Instruction& instruction, const KernelResult& kernel) {
  for (const SourceAccess& access : source_accesses(kernel)) {
    if (access.sites.size() > 1 && std::ranges::count(access.sites, instruction.result.index) > 0)
      return fmt::format(" That is for one of {} like it on this line.", counted(access.sites.size(), "instruction"));
  }
  return "";
}

std::string instruction_text(const ExplainedKernel& kernel, const Instruction& instruction, const Config& config,
                             const ExplanationStyle& style) {
  const Access& access = instruction.access;
  std::string text =
      heading(style.is_expression ? site_label(instruction.site()) : instruction_label(instruction, kernel.result),
              style.colour);
  text += wrap(access.sentence + " " + access.cost, "  ");
  text +=
      fmt::format("\n  {}:\n", request_label(instruction.request())) + lanes_text(instruction, config, style.colour);
  text += "\n" + journey_text(instruction, config, style.colour);
  text += "\n" + wrap(instruction_totals(instruction) + note_on_like_instructions(instruction, kernel.result), "  ");
  if (!style.beside.empty()) text += gpus_table(kernel, instruction, style.beside);
  return text;
}

std::string copies_text(std::span<const ExplainedCopy> copies, const ExplanationStyle& style) {
  std::string text;
  for (const ExplainedCopy& copy : copies.first(std::min(style.top, copies.size()))) {
    text += heading(copy_label(copy), style.colour) + wrap(copy.sentence, "  ");
    if (!copy.picture.empty()) text += fmt::format("\n  Block {}, warp {}:\n", copy.sample.block, copy.sample.warp);
    for (const std::string& line : copy.picture) text += "  " + line + "\n";
    text += "\n" + wrap(copy.totals, "  ");
  }
  if (copies.size() <= style.top) return text;
  return text +
         fmt::format("\n  Bulk and tensor copies that are not drawn (--top, --line): {}\n", copies.size() - style.top);
}

std::string others_text(std::span<const Instruction> others, const KernelResult& kernel) {
  constexpr std::size_t kMostListed = 10;
  if (others.empty()) return "";
  // The copies that unrolling has made share a row.
  std::vector<std::vector<std::string>> rows;
  for (const Instruction& one : others) {
    std::vector<std::string> row = {instruction_label(one, kernel), one.access.name};
    if (std::ranges::find(rows, row) == rows.end()) rows.push_back(std::move(row));
  }
  const std::string more = rows.size() > kMostListed ? fmt::format("  and {} more\n", rows.size() - kMostListed) : "";
  rows.resize(std::min(rows.size(), kMostListed));
  rows.insert(rows.begin(), {"Not drawn (--top, --line)", "access"});
  return "\n" + labelled_table("ll", rows) + more;
}

std::string advice_text(const Advice& advice, const KernelResult& kernel, bool colour) {
  std::string text =
      advice.fixes.empty() ? "\n" + wrap(why_no_advice(advice, kernel)) : heading("Fixes, best first", colour);
  for (std::size_t place = 0; place < advice.fixes.size(); ++place) {
    const Fix& fix = advice.fixes[place];
    TextTable table("lrrr");
    for (std::vector<std::string>& row : before_and_after(advice, fix)) table.add_row(std::move(row));
    text += (place > 0 ? "\n" : "") +
            wrap(fmt::format("{} ({})", fix.title, evidence_of(fix)), fmt::format("{:>3}. ", place + 1));
    text += wrap(fix_paragraph(fix), "     ");
    for (const std::string& line : fix.sketch) text += "       " + printable(line) + "\n";
    if (!fix.needs.empty()) text += wrap(fix.needs, "     Check: ");
    text += table.render(7);
  }
  if (!advice.rejected.empty()) text += "\n" + labelled_table("lrr", rejected_rows(advice));
  return text + notes_text(advice.notes, "  Note: ");
}

// A name that is too long for its heading gives way to one that still tells the kernel from the others.
std::vector<std::string> names_for_headings(const Explanation& explanation) {
  constexpr std::size_t kRoom = 72;
  std::vector<std::string> names;
  names.reserve(explanation.kernels.size());
  for (const ExplainedKernel& kernel : explanation.kernels) names.push_back(kernel.result.launch.name);
  const std::vector<std::string> shorter = short_names(names);
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (display_width(names[place]) > kRoom) names[place] = abbreviation(shorter[place], kRoom, shorter);
  }
  return names;
}

std::string explained_kernel_text(const ExplainedKernel& kernel, const std::string& name, const Config& config,
                                  const ExplanationStyle& style) {
  const KernelResult& result = kernel.result;
  std::string text;
  if (!style.is_expression) {
    text += heading("Kernel: " + name, style.colour);
    text += wrap(fmt::format("{}, limited by {}", format_seconds(result.seconds), describe_limit(result)), "  ");
    text += findings_text(result, config);
  }
  text += copies_text(kernel.copies, style);
  const std::span<const Instruction> all = kernel.instructions;
  const std::size_t drawn = std::min(style.top, all.size());
  for (const Instruction& one : all.first(drawn)) text += instruction_text(kernel, one, config, style);
  text += others_text(all.subspan(drawn), result);
  if (kernel.advice) text += advice_text(*kernel.advice, result, style.colour);
  return text + notes_text(result.notes, "  Note: ");
}

}  // namespace

std::string setting_label(const Explanation& explanation) {
  std::vector<std::string> parts = chosen_conditions(explanation.conditions);
  parts.insert(parts.begin(), {config_label(explanation.config), "with an empty L2"});
  return join(parts, ", ");
}

std::string request_label(const Request& request) {
  return fmt::format("Block {}, warp {}", request.block, request.warp);
}

std::string explanation_text(const Explanation& explanation, const ExplanationStyle& style) {
  std::string text = wrap(setting_label(explanation), "GPU: ");
  const std::vector<std::string> names = names_for_headings(explanation);
  for (std::size_t place = 0; place < names.size(); ++place)
    text += explained_kernel_text(explanation.kernels[place], names[place], explanation.config, style);
  std::vector<std::string> notes = explanation.notes;
  for (const Explanation& gpu : style.beside) {
    for (const std::string& note : gpu.notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
  return text + notes_text(notes, "Note: ");
}

}  // namespace warpline
