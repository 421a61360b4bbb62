#include "sim/compare/suite.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/metric_labels.h"

namespace warpline {
namespace {

namespace fs = std::filesystem;

// A table saved on Windows parts folders with a backslash.
fs::path table_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

std::vector<ComparedInput> grouped_by_input(const CounterFile& table) {
  std::vector<ComparedInput> inputs;
  std::map<std::string, std::size_t> positions;
  for (const MeasuredKernel& kernel : table.kernels) {
    const auto [position, is_new] = positions.try_emplace(kernel.input, inputs.size());
    if (is_new) inputs.push_back({.name = kernel.input, .path = table_path(kernel.input)});
    inputs[position->second].measured.push_back(kernel);
  }
  return inputs;
}

ComparedInput rows_for_file(std::vector<ComparedInput> inputs, const fs::path& file) {
  const auto has_name = [&](const ComparedInput& input) { return input.path.filename() == file.filename(); };
  // A program may stand in for the trace that was captured of it.
  const bool goes_by_stem = file.extension() == ".cu" && std::ranges::none_of(inputs, has_name);
  if (inputs.size() > 1) {
    std::erase_if(inputs, [&](const ComparedInput& input) {
      return goes_by_stem ? input.path.stem() != file.stem() : !has_name(input);
    });
  }
  if (inputs.size() > 1) {
    const std::string whole = absolute(file).lexically_normal().string();
    std::erase_if(inputs, [&](const ComparedInput& input) {
      return !whole.ends_with('/' + input.path.lexically_normal().string());
    });
  }
  if (inputs.size() != 1)
    fail("{}: the table has no row, or no clear one, for this file; check its column 'input'", file.string());
  inputs[0].path = file;
  return inputs[0];
}

}  // namespace

void ComparedInput::set_prediction(const RunResult& result) {
  config = result.config.name;
  if (!result.config.changes.empty()) config += fmt::format(" ({})", join(result.config.changes, ", "));
  notes = result.config.notes;
  for (const std::string& note : result.source.notes) notes.push_back(fmt::format("{}: {}", name, note));
  for (const KernelResult& kernel : result.kernels) {
    PredictedKernel prediction{kernel.launch, ncu_metrics(kernel)};
    prediction.metrics.merge(nvprof_metrics(kernel, result.config));
    std::vector<std::string>& all_notes = prediction.launch.notes;
    for (const std::string& note : kernel.notes) {
      if (std::ranges::find(all_notes, note) == all_notes.end()) all_notes.push_back(note);
    }
    predicted.push_back(std::move(prediction));
  }
}

std::vector<ComparedInput> inputs_of(const CounterFile& counters, const fs::path& place) {
  if (counters.format != CounterFormat::Table)
    return {{.name = place.string(), .path = place, .measured = counters.kernels}};
  std::vector<ComparedInput> inputs = grouped_by_input(counters);
  std::error_code ignored;
  if (!is_directory(place, ignored)) return {rows_for_file(std::move(inputs), place)};
  for (ComparedInput& input : inputs) {
    const fs::path beside = place / input.path.filename();
    input.path = place / input.path;
    if (!exists(input.path, ignored) && exists(beside, ignored)) input.path = beside;
  }
  return inputs;
}

std::vector<ComparedInput> patterns_in(const std::vector<std::string>& places) {
  std::vector<ComparedInput> inputs;
  for (const std::string& place : places) {
    if (std::error_code ignored; !fs::is_directory(place, ignored)) {
      inputs.push_back({.name = place, .path = place});
      continue;
    }
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(place)) {
      if (to_lower(entry.path().extension().string()) == ".pattern") files.push_back(entry.path());
    }
    if (files.empty()) fail("{}: this folder holds no .pattern file; name another, or a program after --", place);
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      inputs.push_back({.name = (places.size() == 1 ? file.lexically_relative(place) : file).string(), .path = file});
    }
  }
  return inputs;
}

std::string request_mismatch(const KernelPair& pair, bool fewer) {
  const auto total = [](const Metrics& metrics, const std::vector<std::string>& names) {
    double sum = 0;
    for (const std::string& name : names) sum += metric_in(metrics, name).value_or(0);
    return static_cast<std::uint64_t>(sum);
  };
  const std::string global = "l1tex__t_requests_pipe_lsu_mem_global_op_";
  const std::string shared = "smsp__inst_executed_op_shared_";
  // The compiler may turn an atomic whose result is unused into a reduction.
  const std::vector<std::string> kinds[] = {{global + "ld.sum"},
                                            {global + "st.sum"},
                                            {global + "atom.sum", global + "red.sum"},
                                            {shared + "ld.sum"},
                                            {shared + "st.sum"}};
  for (const std::vector<std::string>& names : kinds) {
    const std::uint64_t written = total(pair.predicted, names);
    const std::uint64_t made = total(pair.measured, names);
    // The count of shared requests includes those with no active lane, so more of them means nothing.
    const bool departs = fewer ? made < written : made > written && names[0].starts_with(global);
    if (pair.measured.contains(names[0]) && departs) {
      return fmt::format("the GPU made {} {} where the pattern has {}", format_count(made),
                         to_lower(metric_label(names[0])), format_count(written));
    }
  }
  return "";
}

}  // namespace warpline
