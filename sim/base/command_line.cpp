#include "sim/base/command_line.h"

#include "sim/base/text.h"

namespace warpline {

std::string shell_line(const CommandLine& command) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=";
  CommandLine words;
  for (const std::string& word : command) {
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    words.push_back(!word.empty() && word.find_first_not_of(kPlain) == std::string::npos ? word : quoted + "'");
  }
  return join(words, " ");
}

}  // namespace warpline
