#include "sim/exercises/program.h"

#include <bit>
#include <charconv>

#include "sim/pattern/lowering/lower.h"
#include "sim/pattern/pattern_source.h"
#include "sim/pattern/syntax/headers.h"
#include "sim/run/run_request.h"

namespace warpline::exercises {
namespace {

using pattern::Token;

constexpr std::uint64_t kMostSimulatedLanes = 50'000'000;
constexpr std::size_t kMostLaunches = 64;

// Takes out each #include of a header that is built in, and refuses all else that would look at the disk.
pattern::Tokens without_includes(const pattern::SourceText& source, const pattern::Tokens& tokens) {
  pattern::Tokens kept;
  for (std::size_t at = 0; at < tokens.size();) {
    // A header in angle brackets is never read, and may tell the dialect.
    const auto has = [&](std::size_t ahead, std::string_view text) {
      return at + ahead < tokens.size() && tokens[at + ahead].is(text);
    };
    const bool includes = has(0, "#") && has(1, "include") && !has(2, "<");
    if (!includes && !tokens[at].is("__has_include")) {
      kept.push_back(tokens[at++]);
      continue;
    }
    const Token& name = tokens[std::min(at + 2, tokens.size() - 1)];
    const bool is_built_in =
        name.kind == Token::Kind::String && pattern::is_system_header(name.text.substr(1, name.text.size() - 2));
    if (!includes || !is_built_in)
      source.fail_at(tokens[at].begin, "an exercise or an answer cannot use other files; paste in what it needs");
    for (++at; at < tokens.size() && !tokens[at].starts_line && tokens[at].kind != Token::Kind::End;) ++at;
  }
  return kept;
}

}  // namespace

std::shared_ptr<pattern::Module> compile_alone(std::string_view text, const std::string& file, const Config& config) {
  auto module = std::make_shared<pattern::Module>(pattern::Module{.source = {text, file}, .keeps_written = true});
  module->source.rule_out_nvcc();
  pattern::lower(*module, without_includes(module->source, pattern::tokenize(module->source)),
                 RunRequest{.config = config}.pattern_options());
  if (module->kernels.size() > kMostLaunches)
    fail("{}: {} launches are too many to check; use {} at most", file, module->kernels.size(), kMostLaunches);
  return module;
}

PlacedError parts_of_error(std::string_view message, const std::string& file) {
  std::uint32_t line = 0;
  if (message.starts_with(file + ":")) {
    message.remove_prefix(file.size() + 1);
    std::from_chars(message.data(), message.data() + message.size(), line);
    message.remove_prefix(message.find(' ') + 1);
  }
  return {line, message.substr(0, message.find('\n'))};
}

void check_is_small(const pattern::Module& module) {
  const auto source = pattern::source_of(std::make_shared<pattern::Module>(module));
  std::uint64_t lanes = 0;
  while (const std::optional<Event> event = source->next()) {
    const auto* kernel = std::get_if<KernelPtr>(&*event);
    if (kernel == nullptr) continue;
    for_each_chunk(**kernel, [&](std::uint64_t, std::uint32_t, const Chunk& chunk) {
      for (const Record& record : chunk.records)
        lanes += 4 + std::popcount(record.mask) + (std::uint64_t{record.before} + record.after) / 4;
      if (lanes > kMostSimulatedLanes)
        fail("{}: this kernel does too much work for an exercise; make the problem smaller",
             (*kernel)->launch().origin);
    });
  }
}

Totals simulate_totals(const pattern::Module& module, const Config& config, const std::string& kernel,
                       const ProgressCallback& progress) {
  Totals totals;
  const auto run_and_add = [&](Simulator& simulator, const KernelPtr& launched) {
    KernelResult result = simulator.run(*launched);
    if (!kernel.empty() && result.launch.name != kernel) return result;
    totals.counters += result.total;
    totals.cycles += static_cast<double>(result.cycles);
    totals.seconds += result.seconds;
    totals.bytes_in_l2 = 0;
    simulator.for_each_l2_line(
        [&](Address, SectorMask) { totals.bytes_in_l2 += static_cast<double>(config.l2.line_size); });
    return result;
  };
  // Placing the arrays changes a module, so a copy is placed.
  run_request({.input = module.source.file(), .config = config},
              pattern::source_of(std::make_shared<pattern::Module>(module)),
              {.progress = progress, .in_place_of_model = run_and_add});
  return totals;
}

}  // namespace warpline::exercises
