#include "sim/compare/matching.h"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <list>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/trace/demangle.h"

namespace warpline {
namespace {

// The tools differ in where they put spaces and `const`, and in whether they print a return type.
std::string full_kernel_name(const std::string& name) {
  std::string text = demangle(name);
  if (text.starts_with("void ")) text.erase(0, 5);
  for (const char* noise : {"(anonymous namespace)::", "<unnamed>::", "const", " "}) boost::erase_all(text, noise);
  return text;
}

std::string exact_kernel_name(const std::string& name) { return name; }

std::string any_kernel_name(const std::string& name) { return name.empty() ? "" : "named"; }

std::string shape_text(const Dim3& size) { return fmt::format("({}, {}, {})", size.x, size.y, size.z); }

std::string launch_text(const std::string& input, const std::string& name, const std::optional<Dim3>& grid,
                        const std::optional<Dim3>& block) {
  const std::string shape =
      grid && block ? fmt::format(", grid {}, block {}", shape_text(*grid), shape_text(*block)) : "";
  return fmt::format("{}: {}{}", input, name.empty() ? "a row with no name" : bare_kernel_name(name), shape);
}

bool same_shape(const Launch& launch, const MeasuredKernel& measured) {
  return measured.grid.value_or(launch.grid) == launch.grid && measured.block.value_or(launch.block) == launch.block;
}

class KernelMatcher {
 public:
  KernelMatcher(const std::vector<PredictedKernel>& predicted, const std::vector<MeasuredKernel>& measured)
      : predicted_(predicted), measured_(measured), launches_of_(measured.size()), taken_(predicted.size()) {}

  // With any_kernel_name, rows that have no name take the launches that are left.
  void match_by(std::string (*spelling)(const std::string&)) {
    std::map<std::string, std::list<std::size_t>> waiting;
    for (std::size_t i = 0; i < predicted_.size(); ++i) {
      const Launch& launch = predicted_[i].launch;
      const std::string& name = launch.mangled_name.empty() ? launch.name : launch.mangled_name;
      if (!taken_[i]) waiting[spelling == any_kernel_name ? "" : spelling(name)].push_back(i);
    }
    for (std::size_t row = 0; row < measured_.size(); ++row) {
      if (launches_of_[row].empty()) take(row, waiting[spelling(measured_[row].name)]);
    }
  }

  Comparison result(const std::string& input) {
    const bool is_lone_pair = predicted_.size() == 1 && measured_.size() == 1 && !taken_[0];
    if (is_lone_pair) {
      launches_of_[0] = {0};
      taken_[0] = true;
    }
    Comparison comparison;
    std::map<std::size_t, std::size_t> row_by_first_launch;
    for (std::size_t row = 0; row < measured_.size(); ++row) {
      if (launches_of_[row].empty()) {
        comparison.only_measured.push_back(
            launch_text(input, measured_[row].name, measured_[row].grid, measured_[row].block));
      } else {
        row_by_first_launch[launches_of_[row].front()] = row;
      }
    }
    for (const auto& [launch, row] : row_by_first_launch) comparison.pairs.push_back(pair_of(input, row));
    for (std::size_t i = 0; i < predicted_.size(); ++i) {
      const Launch& launch = predicted_[i].launch;
      if (!taken_[i]) comparison.only_predicted.push_back(launch_text(input, launch.name, launch.grid, launch.block));
    }
    if (is_lone_pair) {
      const MeasuredKernel& other = measured_[0];
      comparison.pairs[0].notes.push_back(launch_text("Its name or shape differs from the only kernel in the counters",
                                                      other.name, other.grid, other.block) +
                                          ".");
    }
    return comparison;
  }

 private:
  void take(std::size_t row, std::list<std::size_t>& candidates) {
    for (auto candidate = candidates.begin(); candidate != candidates.end();) {
      if (!same_shape(predicted_[*candidate].launch, measured_[row])) {
        ++candidate;
        continue;
      }
      launches_of_[row].push_back(*candidate);
      taken_[*candidate] = true;
      candidate = candidates.erase(candidate);
      if (!measured_[row].is_average) return;
    }
  }

  KernelPair pair_of(const std::string& input, std::size_t row) const {
    const std::vector<std::size_t>& launches = launches_of_[row];
    const Launch& first = predicted_[launches.front()].launch;
    KernelPair pair{input, first.name, launches.size(), {}, measured_[row].metrics, first.notes};
    for (const std::size_t launch : launches) {
      for (const auto& [name, value] : predicted_[launch].metrics) pair.predicted[name] += value;
    }
    for (auto& [name, value] : pair.predicted) value /= static_cast<double>(launches.size());
    return pair;
  }

  const std::vector<PredictedKernel>& predicted_;
  const std::vector<MeasuredKernel>& measured_;
  std::vector<std::vector<std::size_t>> launches_of_;
  std::vector<bool> taken_;
};

}  // namespace

std::string bare_kernel_name(const std::string& name) {
  std::string text = demangle(name);
  for (const char* noise : {"(anonymous namespace)::", "<unnamed>::"}) boost::erase_all(text, noise);
  // The return type may have template arguments of its own.
  std::string outside;
  int depth = 0;
  for (const char letter : text) {
    if (depth == 0 && (letter == '(' || letter == '[')) break;
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) outside += letter;
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  const std::string_view trimmed = trim(outside);
  const std::string_view bare = trimmed.substr(trimmed.find_last_of(": ") + 1);
  return bare.empty() ? text : std::string(bare);
}

void Comparison::append(const Comparison& other) {
  pairs.insert(pairs.end(), other.pairs.begin(), other.pairs.end());
  only_predicted.insert(only_predicted.end(), other.only_predicted.begin(), other.only_predicted.end());
  only_measured.insert(only_measured.end(), other.only_measured.begin(), other.only_measured.end());
}

Comparison match_kernels(const std::string& input, const std::vector<PredictedKernel>& predicted,
                         const std::vector<MeasuredKernel>& measured) {
  KernelMatcher matcher(predicted, measured);
  for (const auto spelling : {exact_kernel_name, full_kernel_name, bare_kernel_name, any_kernel_name}) {
    matcher.match_by(spelling);
  }
  return matcher.result(input);
}

}  // namespace warpline
