#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>
#include <new>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/huge_pages.h"
#include "sim/base/text.h"
#include "sim/base/version.h"
#include "sim/output/output_file.h"
#include "sim/process/process.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/manual.h"

namespace warpline::cli {
namespace {

constexpr int kBadUsageOrInput = 2;

std::string overview(const std::vector<Command>& commands) {
  std::string text = "warpline simulates the memory hierarchy of a GPU.\n\nUsage: warpline COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) text += wrap(command.summary, fmt::format("  {:<11}", command.name));
  return text +
         "\nExamples:\n"
         "  warpline explain 'a[threadIdx.x * 2]'\n"
         "  warpline run copy.pattern --config a100\n"
         "\nNew to GPU memory? Start with 'warpline lesson'. A pattern is a short file of\n"
         "arrays and kernels; 'warpline lesson stride --source' prints one.\n"
         "\n'warpline COMMAND --help' lists a command's options; --version prints the\n"
         "release, --man the manual page and --completion a script for bash.\n";
}

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

int print_answer(const Command& command, const Arguments& arguments) {
  const Answer answer = command.answer(arguments);
  const std::string form = arguments.has("json") ? "json" : arguments.has("csv") ? "csv" : "text";
  if (!answer.forms.empty()) answer.forms.at(arguments.has("means") ? "means " + form : form).write_to(print);
  if (answer.failure) fail("{}", *answer.failure);
  return answer.status;
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty() || words[0] == "help" || asks_for_help(words[0])) {
    print(overview(commands));
    return words.empty() ? kBadUsageOrInput : 0;
  }
  if (words[0] == "--version") {
    print(fmt::format("warpline {}\n", version()));
    return 0;
  }
  if (words[0] == "--man" || words[0] == "--completion") {
    print(words[0] == "--man" ? man_page(commands) : bash_completion(commands));
    return 0;
  }
  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    fail("unknown command '{}'; the nearest is '{}'; see 'warpline --help'", words[0], nearest_name(words[0], names));
  }
  words.erase(words.begin());
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
    print(help_text(*command));
    return 0;
  }
  Caller caller(this_program().parent_path(), [](const CommandLine& program, const Environment& added) {
    return run_in_foreground(program, added, true);
  });
  caller.wants_colour = wants_colour();
  const Arguments arguments = parse_arguments(*command, std::move(words), caller);
  const InputGuard guard;
  for (const std::string& word : arguments.program()) protect_input(word);
  const int status = command->answer ? print_answer(*command, arguments) : command->main(arguments);
  // What had finished has been reported by now.
  if (const auto failure = caller.programs.first_failure()) fail("{}", *failure);
  return status;
}

void end_cleanly(int signal) {
  remove_unfinished_files();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // What nohup or a shell asked us to ignore stays ignored.
    if (std::signal(signal, end_cleanly) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file-size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace
}  // namespace warpline::cli

int main(int argc, char** argv) {
  using namespace warpline::cli;
  warpline::keep_heaps_whole();
  warpline::put_heap_on_huge_pages();
  send_messages_to([](const std::string& text) { spdlog::info("{}", text); });
  try {
    spdlog::set_default_logger(spdlog::stderr_logger_mt("warpline"));
    spdlog::set_pattern("%n: %v");
    handle_signals();
    return dispatch({argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    inform("error: out of memory; try fewer --jobs or a smaller cache, or raise the limit");
  } catch (const std::exception& error) {
    inform(std::string("error: ") + error.what());
  }
  return kBadUsageOrInput;
}
