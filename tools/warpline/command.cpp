#include "tools/warpline/command.h"

#include <unistd.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/programs/source_file.h"
#include "tools/warpline/program_options.h"

namespace warpline::cli {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

po::variables_map parse_options(const Command& command, const Words& words) {
  po::options_description options;
  Words names;
  for (const Option& option : command.options) {
    names.push_back("--" + option.long_name());
    if (option.value.empty()) {
      options.add_options()(option.name.c_str(), "");
    } else {
      options.add_options()(option.name.c_str(), po::value<Words>(), "");
    }
  }
  options.add_options()("operands", po::value<Words>(), "");
  po::positional_options_description operands;
  operands.add("operands", -1);
  // An abbreviation that works today would break when a later release adds an option.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  po::variables_map values;
  try {
    po::store(po::command_line_parser(words).options(options).positional(operands).style(style).run(), values);
  } catch (const po::unknown_option& error) {
    const std::string typed(split(error.get_option_name(), '=').front());
    fail("unknown option '{}'; {}see 'warpline {} --help'", typed,
         names.empty() ? "" : fmt::format("the nearest is '{}'; ", nearest_name(typed, names)), command.name);
  } catch (const po::error& error) {
    fail("{}; see 'warpline {} --help'", error.what(), command.name);
  }
  return values;
}

}  // namespace

Words Option::spellings() const {
  Words words;
  for (const std::string_view part : split(name, ','))
    words.push_back((words.empty() ? "--" : "-") + std::string(part));
  return words;
}

std::optional<std::string> Arguments::text(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  return all(option).back();
}

Words Arguments::all(const std::string& option) const { return has(option) ? values_[option].as<Words>() : Words{}; }

std::optional<double> Arguments::number(const std::string& option, double least, double most) const {
  if (!has(option)) return std::nullopt;
  const std::optional<double> value = parse_number(*text(option));
  if (!value || *value < least || *value > most) {
    fail("--{}: '{}' is not a number from {} to {}", option, *text(option), least, most);
  }
  return value;
}

std::optional<std::uint64_t> Arguments::whole_number(const std::string& option, std::uint64_t least,
                                                     std::uint64_t most) const {
  constexpr std::uint64_t kLargestExact = std::uint64_t{1} << 53;
  const auto value = number(option, static_cast<double>(least), static_cast<double>(std::min(most, kLargestExact)));
  if (!value) return std::nullopt;
  if (*value != std::floor(*value)) fail("--{}: '{}' is not a whole number", option, *text(option));
  return static_cast<std::uint64_t>(*value);
}

Arguments parse_arguments(const Command& command, Words words, Caller& caller) {
  if (command.compiles != Compiles::Nothing) words = with_program_options(command, words);
  Words program;
  if (const auto dashes = std::ranges::find(words, "--"); command.runs_a_program && dashes != words.end()) {
    program.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  Arguments arguments(parse_options(command, words), std::move(program), caller);
  for (const Option& option : command.options) {
    if (!option.value.empty() && !option.repeats && arguments.all(option.long_name()).size() > 1) {
      fail("--{} is given more than once; keep one", option.long_name());
    }
  }
  if (arguments.has("json") && arguments.has("csv")) fail("--json and --csv both write to standard output; give one");
  if (arguments.has("cold") && arguments.has("warm")) fail("--cold and --warm contradict each other; give one");
  const Words operands = arguments.operands();
  const std::string usage = fmt::format("usage: warpline {} {}", command.name, split(command.usage, '\n').front());
  if (operands.size() < command.least_operands) fail("an argument is missing; {}", usage);
  if (operands.size() > command.most_operands) {
    const bool follows_program = command.compiles != Compiles::Nothing && looks_like_program(operands.front());
    fail("unexpected '{}'; {}", operands[command.most_operands],
         follows_program ? "put the program's arguments last, after two dashes" : usage);
  }
  return arguments;
}

std::string help_text(const Command& command) {
  constexpr std::size_t kHelpColumn = 26;
  std::string text;
  for (const std::string_view usage : split(command.usage, '\n'))
    text += wrap(usage, fmt::format("{} warpline {} ", text.empty() ? "Usage:" : "   or:", command.name));
  for (const std::string_view paragraph : split(command.description, '\n')) text += '\n' + wrap(paragraph);
  if (!command.options.empty()) text += "\nOptions:\n";
  for (const Option& option : command.options) {
    const Words names = option.spellings();
    std::string label = fmt::format("  {}{} {}", names.size() > 1 ? names[1] + ", " : "", names[0], option.value);
    if (label.size() >= kHelpColumn) text += std::exchange(label, "") + '\n';
    label.resize(kHelpColumn, ' ');
    text += wrap(option.help, label);
  }
  text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += "  " + example + '\n';
  return text;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write the output ({}); make room, or send it elsewhere", std::strerror(errno));
  }
}

bool wants_colour() {
  const char* forbidden = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (forbidden == nullptr || *forbidden == '\0');
}

}  // namespace warpline::cli
