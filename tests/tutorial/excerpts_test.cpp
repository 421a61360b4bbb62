// Some pages show only part of a command's output. Each of those lines is one that the command prints today.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/base/text.h"
#include "sim/process/process.h"
#include "tests/tutorial/up_to_date.h"

namespace warpline::test {
namespace {

// A line without its figures, by which it is found again when they change.
std::string words_of(std::string_view line) {
  std::string words(line);
  std::erase_if(words,
                [](char letter) { return std::string_view(" 0123456789+-.,#").find(letter) != std::string::npos; });
  return words;
}

// Moves `unread` past the line.
std::string_view printed_form(std::string_view line, std::span<const std::string_view>& unread) {
  auto found = std::ranges::find(unread, line);
  if (found == unread.end()) found = std::ranges::find(unread, words_of(line), words_of);
  if (found == unread.end()) {
    ADD_FAILURE() << "the command no longer prints: " << line;
    return line;
  }
  const std::string_view printed = *found;
  unread = {found + 1, unread.end()};
  return printed;
}

// A whole suite takes minutes, and a benchmark prints other times in each run.
bool can_rerun(std::string_view command) {
  const bool has_toolkit = find_cuda_tool("nvcc") && find_cuda_tool("nvdisasm");
  return command.starts_with("warpline ") && command.find("--suite") == std::string::npos &&
         (has_toolkit || command.find(".cu") == std::string::npos);
}

std::string with_fresh_excerpts(const Workspace& work, const std::string& page) {
  std::string fresh, command, output;
  std::vector<std::string_view> printed;
  std::span<const std::string_view> unread;
  bool in_console = false;
  for (std::string_view line : split(trim(page), '\n')) {
    if (line.starts_with("```")) {
      in_console = line == "```console";
    } else if (in_console && (line.starts_with("$ ") || command.ends_with('\\'))) {
      command = line.starts_with("$ ") ? std::string(line.substr(2)) : fmt::format("{}\n{}", command, line);
      if (!command.ends_with('\\') && can_rerun(command)) {
        output = work.shell(command).out;
        unread = printed = split(output, '\n');
      }
    } else if (in_console && !line.empty() && can_rerun(command)) {
      line = printed_form(line, unread);
    }
    fresh += std::string(line) + '\n';
  }
  return fresh;
}

TEST(Docs, ExcerptsAreOfWhatTheirCommandsPrint) {
  const Workspace work;
  for (const char* folder : {"examples", "traces"}) create_directory_symlink(source_path(folder), work.path(folder));
  const std::string reports = read_text_file(source_path("docs/reports.md"));
  const std::size_t code = reports.find('\n', reports.find("```c\n"));
  work.write("halve.pattern", reports.substr(code + 1, reports.find("```", code) - code - 1));
  for (const char* file : {"README.md", "docs/levels.md", "docs/reports.md", "docs/studies.md"})
    expect_up_to_date(file, with_fresh_excerpts(work, read_text_file(source_path(file))));
}

}  // namespace
}  // namespace warpline::test
