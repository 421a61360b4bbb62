#include "sim/exercises/baseline.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/exercises/program.h"
#include "sim/exercises/work/run_with_values.h"

namespace warpline::exercises {
namespace {

constexpr std::uint64_t kMostStarterSteps = 30'000'000;

Budget starter_budget() {
  return {kMostStarterSteps, "It does too much work for an exercise. Make the problem smaller."};
}

void check_scratch_is_declared(const Exercise& exercise, const pattern::Module& module) {
  for (const std::string& name : exercise.scratch) {
    const auto is_named = [&](const pattern::Array& array) {
      return array.name == name && array.space == Space::Global;
    };
    if (std::ranges::none_of(module.arrays, is_named))
      fail("{}: 'Scratch:' names '{}', but the code has no such global array; check the name", exercise.file,
           shorten(name, 40));
  }
}

void give_all(Inputs& inputs, const Outcome& outcome, std::vector<Element> ArrayOutcome::*elements) {
  for (std::size_t input = 0; input < outcome.size(); ++input) {
    for (const Element& element : outcome[input].*elements) inputs.give(input, element.offset, element.value);
  }
}

// The setup is the body of a kernel with one thread.
void run_setup(const Exercise& exercise, pattern::Dialect dialect, Inputs& inputs) {
  const std::string kernel =
      dialect == pattern::Dialect::OpenCl
          ? fmt::format("__kernel void warpline_setup() {{\n{};\n}}\nenqueue warpline_setup() global(1) local(1);",
                        exercise.setup)
          : fmt::format("kernel warpline_setup<<<1, 1>>> {{\n{};\n}}", exercise.setup);
  try {
    const auto module = compile_alone(exercise.source + "\n" + kernel, exercise.file, exercise.config);
    Budget budget = starter_budget();
    give_all(inputs, run_with_values(*module, {&module->kernels.back(), 1}, inputs, budget), &ArrayOutcome::written);
  } catch (const Error& error) {
    // The places in its message are those of the kernel that was made up.
    std::string_view message = parts_of_error(error.what(), exercise.file).reason;
    if (message.starts_with("On line ")) message.remove_prefix(message.find(',') + 2);
    fail("{}:{}: the setup cannot run: {}", exercise.file, exercise.setup_line, message);
  }
}

void run_starter_with_values(const Exercise& exercise, Baseline& baseline) {
  const pattern::Module& module = *baseline.module;
  check_scratch_is_declared(exercise, module);
  Inputs& inputs = baseline.inputs.emplace(module, exercise.scratch);
  if (!exercise.setup.empty()) run_setup(exercise, module.source.dialect(), inputs);
  Budget budget = starter_budget();
  try {
    baseline.outcome = run_with_values(module, module.kernels, inputs, budget);
  } catch (const Fault& failure) {
    fail("{}{}: the starting code cannot be checked. {}", exercise.file,
         failure.line != 0 ? fmt::format(":{}", failure.line) : "", failure.what());
  }
  baseline.steps = budget.spent();
  // A vector load does not work out a formula, so it finds the values here.
  give_all(inputs, baseline.outcome, &ArrayOutcome::consulted);
  if (std::ranges::all_of(baseline.outcome, [](const ArrayOutcome& array) { return array.written.empty(); })) {
    fail(
        "{}: the starting code stores no result, so an empty kernel would do the same work; store one in a global "
        "array",
        exercise.file);
  }
}

void check_is_unsolved(const Exercise& exercise, const Totals& totals) {
  std::vector<std::string> values;
  for (const Goal& goal : exercise.bounds) {
    const Judgement judgement = judge(goal, totals, totals);
    if (!judgement.objection.empty()) return;
    values.push_back(fmt::format("{} is {}", goal.measure->name, judgement.value));
  }
  fail("{}:{}: the starting code already meets the goal, since {}; set a stricter goal, or start from worse code",
       exercise.file, exercise.bounds.front().line, join(values, " and "));
}

void check_kernel_exists(const Exercise& exercise, const pattern::Module& module) {
  std::vector<std::string> names;
  names.reserve(module.kernels.size());
  for (const pattern::CompiledKernel& kernel : module.kernels) names.push_back(kernel.launch.name);
  const std::string& wanted = exercise.question.kernel;
  if (!wanted.empty() && std::ranges::count(names, wanted) == 0)
    fail("{}: 'Kernel:' names '{}', but the code launches only {}", exercise.file, shorten(wanted, 40),
         join(names, ", "));
}

}  // namespace

const Baseline& baseline_of(const Exercise& exercise, const ProgressCallback& progress) {
  if (exercise.baseline != nullptr) return *exercise.baseline;
  const auto baseline = std::make_shared<Baseline>();
  baseline->module = compile_alone(exercise.source, exercise.file, exercise.config);
  const bool changes = exercise.kind == Exercise::Kind::Change;
  if (changes) {
    run_starter_with_values(exercise, *baseline);
  } else {
    check_kernel_exists(exercise, *baseline->module);
    check_is_small(*baseline->module);
  }
  baseline->totals = simulate_totals(*baseline->module, exercise.config, exercise.question.kernel, progress);
  if (changes) check_is_unsolved(exercise, baseline->totals);
  if (const Measure* measure = exercise.question.measure; !changes && !measure->of(baseline->totals)) {
    fail("{}:{}: {} cannot be predicted, since the code has no {}; choose another figure", exercise.file,
         exercise.question.line, measure->name, measure->counted);
  }
  exercise.baseline = baseline;
  return *baseline;
}

}  // namespace warpline::exercises
