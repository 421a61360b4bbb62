#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/report/launch_by_launch.h"
#include "tools/warpline/caller.h"

namespace warpline::cli {

// One option, declared once for the parser, --help, the man page and completion.
struct Option {
  std::string name;   // "config", or "define,D" with a short form
  std::string value;  // what to call its value in help, as "FILE"; empty for a switch
  std::string help;
  bool repeats = false;

  std::string long_name() const { return name.substr(0, name.find(',')); }
  // "--define", then "-D" if it has a short form.
  std::vector<std::string> spellings() const;
};

// What the user typed. Values stay text until asked for, because Boost would wrap "-1" into an unsigned number.
class Arguments {
 public:
  Arguments(boost::program_options::variables_map values, std::vector<std::string> program, Caller& caller)
      : values_(std::move(values)), program_(std::move(program)), caller_(&caller) {}

  bool has(const std::string& option) const { return values_.count(option) > 0; }
  std::optional<std::string> text(const std::string& option) const;
  std::vector<std::string> all(const std::string& option) const;
  std::optional<std::uint64_t> whole_number(const std::string& option, std::uint64_t least, std::uint64_t most) const;
  std::optional<double> number(const std::string& option, double least, double most) const;

  std::vector<std::string> operands() const { return all("operands"); }

  // The words after "--", for a command that runs a program.
  const std::vector<std::string>& program() const { return program_; }

  Caller& caller() const { return *caller_; }

 private:
  boost::program_options::variables_map values_;
  std::vector<std::string> program_;
  Caller* caller_;
};

// One way to write an answer: a function that returns its text, or for a long one, passes it on in pieces.
class Form {
 public:
  template <std::invocable Whole>
  Form(Whole whole) : write_([whole = std::move(whole)](const TextSink& write) { write(whole()); }) {}
  template <std::invocable<const TextSink&> InPieces>
  Form(InPieces in_pieces) : write_(std::move(in_pieces)) {}

  void write_to(const TextSink& write) const { write_(write); }

 private:
  std::function<void(const TextSink&)> write_;
};

// What a command found. Each form is written only if it is asked for.
struct Answer {
  std::map<std::string, Form> forms;   // "text", "json", and such others as it has
  std::optional<std::string> failure;  // of a part, which the forms leave out
  int status = 0;
};

// Whether a command's input may be a CUDA program, and whether several source files then make one.
enum class Compiles : std::uint8_t { Nothing, OneInput, EachInput };

struct Command {
  std::string name;
  std::string summary;      // one line
  std::string usage;        // what follows the name, as "INPUT [OPTIONS]"; a line for each form
  std::string description;  // paragraphs, parted by '\n'
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  bool runs_a_program = false;
  Compiles compiles = Compiles::Nothing;
  std::function<int(const Arguments&)> main;       // returns the exit status; throws Error for bad input
  std::function<Answer(const Arguments&)> answer;  // in place of `main`, so that Python can ask too
};

Arguments parse_arguments(const Command& command, std::vector<std::string> words, Caller& caller);
std::string help_text(const Command& command);

// Writes results to standard output; throws if it is full.
void print(std::string_view text);

// Whether standard output is a terminal, and NO_COLOR does not forbid colour.
bool wants_colour();

}  // namespace warpline::cli
