#include "tools/warpline/manual.h"

#include <fmt/format.h>

#include "sim/base/text.h"
#include "sim/base/version.h"
#include "sim/config/keys.h"

namespace warpline::cli {
namespace {

// One line that troff prints as it is.
std::string troff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    line += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return line + '\n';
}

std::string man_section(const Command& command) {
  std::string text;
  for (const std::string_view usage : split(command.usage, '\n'))
    text += ".SS " + troff_line(fmt::format("warpline {} {}", command.name, usage));
  for (const std::string_view paragraph : split(command.description, '\n')) text += troff_line(paragraph) + ".PP\n";
  text += ".EX\n";
  for (const std::string& example : command.examples) text += troff_line(example);
  text += ".EE\n";
  for (const Option& option : command.options) {
    text += ".TP\n.B " + troff_line(join(option.spellings(), ", ") + " " + option.value) + troff_line(option.help);
  }
  return text;
}

constexpr const char* kManPage = R"(.TH WARPLINE 1 "" "warpline {version}"
.nh
.ad l
.SH NAME
warpline \- simulate the memory hierarchy of a GPU
.SH SYNOPSIS
.B warpline
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Replays access patterns and traces through warps, L1, L2 and DRAM, and reports hit rates, traffic and time.
Results go to standard output; progress and warnings to standard error.
.SH COMMANDS
{commands}.SH EXIT STATUS
0 on success, 1 when a comparison is over its tolerance or an answer does not pass, 2 for bad usage or input.
capture passes on the status of its program.
.SH FILES
Under the prefix of the installation, share/warpline holds the presets, lessons and sample traces,
and share/doc/warpline the full manual.
)";

// Where it offers nothing, bash offers file names.
constexpr const char* kCompletion = R"sh(_warpline() {{
  local options words
  case ${{COMP_WORDS[1]}} in
{cases}  esac
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *" -- "* ]] || return 0
  case $COMP_CWORD:$3:$2 in
    1:*) words='{commands} --help --version' ;;
    *:--config:* | 2:config:[!-]* | 2:config:) words='{presets}' ;;
    *:--set:* | *:--vary:*) words='{keys}'; compopt -o nospace 2>/dev/null ;;
    *:*:-*) words="$options --help" ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _warpline warpline
)sh";

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string sections;
  for (const Command& command : commands) sections += man_section(command);
  return fmt::format(kManPage, fmt::arg("version", version()), fmt::arg("commands", sections));
}

std::string bash_completion(const std::vector<Command>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::string options;
    for (const Option& option : command.options) options += " " + join(option.spellings(), " ");
    cases += fmt::format("    {}) options='{}' ;;\n", command.name, trim(options));
  }
  std::string keys;
  for (const ConfigKey& key : config_keys()) keys += key.name + "= ";
  return fmt::format(kCompletion, fmt::arg("cases", cases), fmt::arg("commands", join(names, " ")),
                     fmt::arg("presets", join(preset_names(), " ")), fmt::arg("keys", trim(keys)));
}

}  // namespace warpline::cli
