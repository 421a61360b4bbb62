#include <algorithm>
#include <stop_token>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/input/data_file.h"
#include "tools/python/bindings.h"
#include "tools/warpline/commands.h"

namespace warpline::python {
namespace {

// One run of one of the program's commands. Any thread may stop it.
class Job {
 public:
  explicit Job(const std::string& program_folder)
      : caller_(program_folder, std::bind_front(&Job::run_program, this), stop_.get_token()) {}

  // Arrays come as the bytes of .npy files.
  void hold_array(const std::string& label, std::string_view array) {
    caller_.held_data[label] = data_of(parse_npy(array, label), label);
  }

  void hold_matrix(const std::string& label, std::uint64_t columns, std::string_view indptr, std::string_view indices) {
    caller_.held_data[label] =
        data_of(SparseMatrix{columns, parse_npy(indptr, label).values, parse_npy(indices, label).values}, label);
  }

  cli::Answer answer(const std::string& name, std::vector<std::string> words) {
    const std::vector<cli::Command> commands = cli::all_commands();
    const auto command = std::ranges::find(commands, name, &cli::Command::name);
    if (command == commands.end() || !command->answer) fail("Python has no command '{}'", name);
    const InputGuard guard;
    cli::Answer answer = command->answer(parse_arguments(*command, std::move(words), caller_));
    if (!answer.failure) answer.failure = caller_.programs.first_failure();
    return answer;
  }

  void stop() { stop_.request_stop(); }

 private:
  // Python keeps its signal handlers, and a notebook would not show what the program wrote to our own descriptors.
  ProcessResult run_program(const CommandLine& program, const Environment& added) const {
    ProcessResult ended = run_and_collect(program, added, stop_.get_token());
    caller_.throw_if_stopped();
    const py::gil_scoped_acquire locked;
    py::module_::import("warpline._messages").attr("show_output")(py::bytes(ended.output));
    return ended;
  }

  std::stop_source stop_;
  cli::Caller caller_;
};

std::vector<std::string> names_of_forms(const cli::Answer& answer) {
  std::vector<std::string> names;
  names.reserve(answer.forms.size());
  for (const auto& form : answer.forms) names.push_back(form.first);
  return names;
}

py::bytes form_of(const cli::Answer& answer, const std::string& form) {
  std::string text;
  {
    const py::gil_scoped_release unlocked;
    answer.forms.at(form).write_to([&](std::string_view piece) { text += piece; });
  }
  return {text};
}

}  // namespace

void bind_jobs(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> unlocked;
  py::class_<cli::Answer>(module, "Answer")
      .def("form", form_of)
      .def("names", names_of_forms)
      .def_readonly("status", &cli::Answer::status)
      .def_property_readonly("failure",
                             [](const cli::Answer& answer) { return py::bytes(answer.failure.value_or("")); });
  py::class_<Job>(module, "Job")
      .def(py::init<std::string>())
      .def("hold_array", &Job::hold_array, unlocked)
      .def("hold_matrix", &Job::hold_matrix, unlocked)
      .def("answer", &Job::answer, unlocked)
      .def("stop", &Job::stop);
}

}  // namespace warpline::python
