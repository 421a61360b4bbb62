#include "sim/sweep/sweep.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {

void Sweep::lay_out() {
  auto count = static_cast<double>(inputs.size());
  for (const Axis& axis : axes) count *= static_cast<double>(axis.values.size());
  if (count > kMostPoints) {
    fail("the sweep has {:.0f} points, past the limit of {}; vary fewer values, or split it", count,
         format_count(kMostPoints));
  }
  points.assign(static_cast<std::size_t>(count), {.choice = std::vector<std::size_t>(axes.size())});
  for (std::size_t index = 0; index < points.size(); ++index) {
    std::size_t rest = index;
    for (std::size_t axis = axes.size(); axis-- > 0; rest /= axes[axis].values.size()) {
      points[index].choice[axis] = rest % axes[axis].values.size();
    }
    points[index].input = rest;
  }
}

std::size_t Sweep::index_of(std::size_t input, const std::vector<std::size_t>& choice) const {
  std::size_t index = input;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) index = index * axes[axis].values.size() + choice[axis];
  return index;
}

const SweepPoint* Sweep::baseline_of(std::size_t input) const {
  const SweepPoint& baseline = points.at(inputs[input].baseline);
  if (baseline.error.empty()) return baseline.done() ? &baseline : nullptr;
  const auto first =
      std::ranges::find_if(points, [&](const SweepPoint& point) { return point.input == input && point.done(); });
  return first == points.end() ? nullptr : &*first;
}

std::string Sweep::label_of(const SweepPoint& point) const {
  std::vector<std::string> parts;
  if (inputs.size() > 1 || axes.empty()) parts.push_back(inputs[point.input].name);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    parts.push_back(axes[axis].name + "=" + axes[axis].values[point.choice[axis]].text);
  }
  return join(parts, ", ");
}

}  // namespace warpline
