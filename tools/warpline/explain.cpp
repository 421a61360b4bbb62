#include <algorithm>
#include <filesystem>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/html_report/slide.h"
#include "sim/output/output_file.h"
#include "sim/overview/overview_report.h"
#include "sim/pattern/expression.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/progress.h"

namespace warpline::cli {
namespace {

bool is_index_expression(const std::string& operand) {
  std::error_code unreadable;
  return operand.find('[') != std::string::npos && !std::filesystem::exists(operand, unreadable);
}

Dim3 chosen_dimensions(const Arguments& arguments, const std::string& option, Dim3 otherwise) {
  const std::optional<std::string> given = arguments.text(option);
  return given ? parse_dimensions(*given, "--" + option) : otherwise;
}

OpenedInput open_to_explain(const Arguments& arguments, const std::string& operand, const Config& config) {
  const RunRequest request = chosen_request(arguments, operand, config);
  if (!is_index_expression(operand)) return {arguments.caller().programs.open(request), request};
  const ExpressionOptions defaults;
  const ExpressionOptions options = {.type = arguments.text("type").value_or(defaults.type),
                                     .block = chosen_dimensions(arguments, "block", defaults.block),
                                     .grid = chosen_dimensions(arguments, "grid", defaults.grid),
                                     .shared = arguments.has("shared"),
                                     .pattern = request.pattern_options()};
  return {open_expression(operand, options), request};
}

std::function<bool(const Site&)> chosen_instructions(const Arguments& arguments) {
  const std::optional<std::uint64_t> pc = arguments.whole_number("pc", 0, std::uint64_t{1} << 53U);
  const std::optional<std::string> place = arguments.text("line");
  if (!pc && !place) return {};
  const std::size_t colon = place.value_or("").rfind(':');
  const std::string file = colon == std::string::npos ? "" : place->substr(0, colon);
  const std::optional<double> line = place ? parse_number(place->substr(colon + 1)) : std::nullopt;
  if (place && line.value_or(0) < 1)
    fail("--line '{}' is not a line; write it as 12 or kernel.cu:12", shorten(*place, 60));
  return [pc, line, name = std::filesystem::path(file).filename()](const Site& site) {
    return has_lanes(site.kind) && (!pc || site.pc == *pc) && (!line || site.line == *line) &&
           (name.empty() || std::filesystem::path(site.file).filename() == name);
  };
}

std::vector<Config> gpus_side_by_side(const Arguments& arguments, const std::string& operand) {
  std::vector<Config> gpus;
  const std::optional<std::string> list = arguments.text("gpus");
  if (!list) return gpus;
  if (operand == "-")
    fail("--gpus reads the input once for each GPU, so it cannot be standard input; save it to a file");
  for (const std::string_view name : split(*list, ','))
    gpus.push_back(with_settings(load_config(std::string(trim(name))), arguments));
  return gpus;
}

OpenedInput open_first(const Arguments& arguments, const std::string& operand, const std::vector<Config>& gpus) {
  if (!is_index_expression(operand)) {
    for (const char* option : {"type", "block", "grid", "shared"}) {
      if (arguments.has(option))
        fail("--{} describes an index expression, but '{}' is taken as a file; leave it out", option,
             shorten(operand, 60));
    }
    if (gpus.empty() || arguments.has("config")) return open_with_config(arguments, operand);
  }
  const Config config = gpus.empty() || arguments.has("config") ? chosen_config(arguments) : gpus.front();
  return open_to_explain(arguments, operand, config);
}

[[noreturn]] void fail_for_nothing_to_explain(const Arguments& arguments, const std::string& operand) {
  if (arguments.has("line") || arguments.has("pc")) {
    fail("{}: no access runs at that {}; 'warpline run' lists those that do", operand,
         arguments.has("line") ? "--line" : "--pc");
  }
  if (chooses_launches(arguments)) fail_for_no_kernel(arguments, operand);
  fail("{}: no lane accesses global, local or shared memory, so there is nothing to draw; try 'warpline run'", operand);
}

Answer answer_of(Explanation explanation, std::vector<Explanation> beside, ExplanationStyle style) {
  const auto first = std::make_shared<const Explanation>(std::move(explanation));
  const auto others = std::make_shared<const std::vector<Explanation>>(std::move(beside));
  style.beside = *others;
  const auto text = [first, others, style] {
    if (!first->overview) return explanation_text(*first, style);
    Explanation ranked = *first;
    std::ranges::sort(ranked.kernels, {},
                      [&](const ExplainedKernel& one) { return first->overview->kernel_of[one.launch]; });
    return overview_text(*first->overview) + "\n" + explanation_text(ranked, style);
  };
  return {{{"text", text},
           {"json", [first, others, style] { return explanation_json(*first, style); }},
           {"svg", [first] { return explanation_svg(*first); }}}};
}

Answer answer_explain(const Arguments& arguments) {
  const std::string operand = arguments.operands().front();
  ExplanationStyle style = {.colour = arguments.caller().wants_colour, .is_expression = is_index_expression(operand)};
  style.top = arguments.whole_number("top", 1, 1000000).value_or(style.top);
  ProgressLine progress(arguments.caller());
  ExplainOptions options = {
      .wanted = chosen_instructions(arguments), .advises = !arguments.has("no-fixes"), .progress = progress.callback()};
  const std::vector<Config> gpus = gpus_side_by_side(arguments, operand);
  OpenedInput input = open_first(arguments, operand, gpus);
  input.request.jobs = chosen_threads(arguments);
  std::optional<OutputFile> picture;
  if (const auto file = arguments.text("svg")) picture.emplace(*file, kPictureFile);
  progress.set_input(input.source->info());
  Explanation explanation = explain(input.request, std::move(input.source), options);
  if (explanation.kernels.empty()) fail_for_nothing_to_explain(arguments, operand);

  options.advises = false;
  std::vector<Explanation> beside;
  beside.reserve(gpus.size());
  for (const Config& gpu : gpus) {
    OpenedInput other = open_to_explain(arguments, operand, gpu);
    beside.push_back(explain(other.request, std::move(other.source), options));
  }
  progress.erase();
  if (picture) {
    picture->write(explanation_svg(explanation));
    picture->commit();
  }
  return answer_of(std::move(explanation), std::move(beside), style);
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "Draw an access, say what it wastes, and try fixes",
      .usage = "INPUT|'EXPRESSION' [OPTIONS]",
      .description =
          "For each kernel's costliest instructions: names the access, draws a warp's lanes over sectors and lines "
          "or over banks, and follows the request through time. Then it simulates fixes, and ranks those that "
          "help. Each kernel starts with an empty L2.\n"
          "An EXPRESSION indexes arrays as CUDA does, and each thread evaluates it once. The names i, t, tid and idx "
          "all stand for the thread's number in the grid.",
      .examples = {"warpline explain 'a[threadIdx.x * 2]' --gpus fermi,kepler,h100",
                   "warpline explain 'tile[threadIdx.x * N]' -D N=32 --shared",
                   "warpline explain app.wlt --kernel gemm --line 42"},
      .options = options_of({{{"line", "[FILE:]N", "Only the instructions of this source line"},
                              {"pc", "ADDRESS", "Only the instruction at this address, as 0x1a0"},
                              {"top", "N", "Instructions to draw for each kernel (default 3)"},
                              {"gpus", "NAME,...", "Set these presets or config files side by side"},
                              {"no-fixes", "", "Try no fixes, each of which is another simulation"},
                              threads_option(),
                              {"json", "", "Print JSON"},
                              {"svg", "FILE", "Also save the first picture, for a slide"},
                              {"type", "TYPE", "An expression's element type (default float)"},
                              {"block", "X[xY[xZ]]", "An expression's threads in a block (default 256)"},
                              {"grid", "X[xY[xZ]]", "An expression's blocks (default 1)"},
                              {"shared", "", "An expression's arrays are in shared memory"}},
                             config_options(),
                             input_options()}),
      .least_operands = 1,
      .most_operands = 1,
      .compiles = Compiles::OneInput,
      .answer = answer_explain};
}

}  // namespace warpline::cli
