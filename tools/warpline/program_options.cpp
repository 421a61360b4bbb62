#include "tools/warpline/program_options.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/words.h"
#include "sim/programs/source_file.h"

namespace warpline::cli {
namespace {

// Their values may follow as the next word.
constexpr std::string_view kNvccFlagsWithValue =
    "-I -L -l -U -O -arch -code -gencode -std -ccbin -cudart -include -isystem -maxrregcount -rdc -ftz -fmad "
    "-prec-div -prec-sqrt -default-stream -diag-suppress -Xcompiler -Xptxas -Xlinker -Xcudafe --gpu-architecture "
    "--gpu-code --generate-code --std --compiler-bindir --cudart --include-path --library --library-path "
    "--maxrregcount --relocatable-device-code --ftz --fmad --prec-div --prec-sqrt --default-stream --diag-suppress "
    "--compiler-options --ptxas-options --linker-options --optimize";
constexpr std::string_view kNvccSwitches =
    "-G -g -w -m64 -lineinfo -use_fast_math -restrict -extended-lambda -expt-extended-lambda "
    "-expt-relaxed-constexpr -extra-device-vectorization -Wno-deprecated-gpu-targets --device-debug "
    "--generate-line-info --use_fast_math --restrict --extended-lambda --expt-extended-lambda "
    "--expt-relaxed-constexpr --extra-device-vectorization";

bool is_whole_nvcc_flag(std::string_view word) {
  const bool has_value_attached = word.size() > 2 && is_among("-I -L -l -U -O", word.substr(0, 2));
  return has_value_attached || is_among(kNvccSwitches, word) ||
         is_among(kNvccFlagsWithValue, word.substr(0, word.find('=')));
}

bool is_source_name(const std::string& word) {
  return !word.starts_with('-') &&
         is_among(".cu .cpp .cc .cxx .c .o .a", to_lower(std::filesystem::path(word).extension().string()));
}

bool takes_value(const Command& command, const std::string& word) {
  return std::ranges::any_of(command.options, [&](const Option& option) {
    return !option.value.empty() && std::ranges::count(option.spellings(), word) > 0;
  });
}

// A word that is meant for another program must not be taken as one of our options.
void add_option(std::vector<std::string>& words, const std::string& option, const std::string& value) {
  if ((option == "--arg" || option == "--nvcc") && !value.empty()) return words.push_back(option + "=" + value);
  words.insert(words.end(), {option, value});
}

// As "-DNDEBUG", which a pattern's constants do not allow.
bool is_bare_macro(const std::string& word) {
  return word.size() > 2 && word.starts_with("-D") && word.find('=') == word.npos;
}

}  // namespace

std::vector<Option> program_options() {
  return {{"compile", "", "Send a pattern or a pasted kernel through nvcc, as a program with a main is"},
          {"source", "FILE", "Compile or link this file with the program", true},
          {"nvcc", "FLAG", "Pass this to nvcc; common flags such as -I, -O3 and -arch need no --nvcc", true},
          {"arg", "WORD", "An argument for the program; so is each word after --", true}};
}

std::vector<std::string> with_program_options(const Command& command, const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> spelt, operands;
  for (auto word = words.begin(); word != dashes; ++word) {
    const bool has_next = word + 1 != dashes;
    if (*word == "-o" && std::ranges::any_of(operands, looks_like_program))
      fail("warpline keeps the compiled program itself; leave out -o");
    if (has_next && (is_among(kNvccFlagsWithValue, *word) || (*word == "-D" && is_bare_macro(*word + word[1])))) {
      spelt.push_back(fmt::format("--nvcc={}{}{}", word[0], word->size() == 2 ? "" : "=", word[1]));
      ++word;
    } else if (has_next && takes_value(command, *word)) {
      add_option(spelt, word[0], word[1]);
      ++word;
    } else if (is_whole_nvcc_flag(*word) || is_bare_macro(*word)) {
      spelt.push_back("--nvcc=" + *word);
    } else {
      const bool is_further = command.compiles == Compiles::OneInput && is_source_name(*word) &&
                              std::ranges::any_of(operands, is_source_name);
      spelt.push_back(is_further ? "--source=" + *word : *word);
      if (*word == "-" || !word->starts_with('-')) operands.push_back(*word);
    }
  }
  // Without a program before them, the dashes only end the options.
  const bool has_program =
      std::ranges::any_of(operands, looks_like_program) ||
      std::ranges::any_of(spelt, [](const std::string& word) { return word.starts_with("--source"); });
  if (!has_program || operands.empty() || std::ranges::count(spelt, "--measure") > 0) {
    spelt.insert(spelt.end(), dashes, words.end());
    return spelt;
  }
  for (auto word = dashes; word != words.end() && ++word != words.end();) add_option(spelt, "--arg", *word);
  return spelt;
}

ProgramOptions chosen_program_options(const Arguments& arguments) {
  return {arguments.has("compile"), arguments.all("source"), arguments.all("nvcc"), arguments.all("arg")};
}

}  // namespace warpline::cli
