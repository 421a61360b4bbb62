#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/compare/counter_rows.h"
#include "sim/compare/ncu_values.h"

namespace warpline {
namespace {

bool is_rule(std::string_view line) {
  return line.find("--- ") != line.npos && trim(line).find_first_not_of("- ") == line.npos;
}

// Where each run of dashes ends.
std::vector<std::size_t> column_ends(std::string_view rule) {
  std::vector<std::size_t> ends;
  for (std::size_t at = rule.find('-'); at != rule.npos; at = rule.find('-', at)) {
    at = std::min(rule.find(' ', at), rule.size());
    ends.push_back(at);
  }
  return ends;
}

// A word belongs to the column that its middle lies in, since labels have spaces and one space may part two cells.
std::vector<std::string_view> cells_under(const std::vector<std::size_t>& ends, std::string_view line) {
  std::vector<std::string_view> cells(ends.size());
  for (std::size_t at = line.find_first_not_of(' '); at != line.npos; at = line.find_first_not_of(' ', at)) {
    const std::size_t end = std::min(line.find(' ', at), line.size());
    std::string_view& cell = cells[std::upper_bound(ends.begin(), ends.end() - 1, (at + end - 1) / 2) - ends.begin()];
    cell = {cell.empty() ? line.data() + at : cell.data(), line.data() + end};
    at = end;
  }
  return cells;
}

// Takes "(4, 1, 1)" off the end of the text.
std::string_view take_shape(std::string_view& text) {
  const std::string_view shape = text.substr(std::min(text.rfind('('), text.size()));
  text.remove_suffix(shape.size());
  return shape;
}

// One of:
//   k(int) (4, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.6
//   k(int) (4, 1, 1)x(256, 1, 1), Device 0, CC 8.6, Invocations 10
//   k(int), 2022-Jan-01 00:00:00, Context 1, Stream 7
//   k(int), Block Size 256, Grid Size 4, 10 invocations
std::optional<NcuKernel> kernel_named_in(std::string_view line) {
  line = trim(line);
  const bool is_launch = line.find(", Context ") != line.npos && line.find(", Stream ") != line.npos;
  const bool is_old_summary = line.find(", Block Size ") != line.npos && line.find(" invocation") != line.npos;
  if (!is_launch && !is_old_summary && line.find(", Invocations ") == line.npos) return std::nullopt;
  NcuKernel kernel{.is_average = !is_launch};
  if (const std::size_t at = line.rfind(", CC "); at != line.npos) {
    kernel.capability = line.substr(at + 5, line.find(", ", at + 5) - at - 5);
  }
  std::string_view name = line.substr(0, std::min({line.rfind(", Context "), line.rfind(", Block Size "),
                                                   line.rfind(", Device "), line.rfind(", Invocations ")}));
  if (name.ends_with(')') && name.find(")x(") != name.npos) {
    kernel.block = take_shape(name);
    name.remove_suffix(1);
    kernel.grid = take_shape(name);
  } else if (const std::size_t date = name.rfind(", ");
             date != name.npos && name.size() > 3 && name[name.size() - 3] == ':') {
    name = name.substr(0, date);
  }
  kernel.name = trim(name);
  return kernel;
}

class NcuText {
 public:
  NcuText(const std::vector<std::string_view>& lines, CounterCells& cells) : lines_(lines), cells_(cells) {}

  void read() {
    for (; at_ < lines_.size(); ++at_) {
      if (std::optional<NcuKernel> named = kernel_named_in(line(at_))) {
        named->line = at_ + 1;
        named_ = named;
        kernel_.reset();
      } else if (named_ && is_rule(line(at_))) {
        read_table();
      }
    }
  }

 private:
  std::string_view line(std::size_t index) const { return index < lines_.size() ? lines_[index] : std::string_view(); }

  bool ends_table(std::size_t index) const {
    const std::string_view text = trim(line(index));
    return text.empty() || is_rule(text) || text.starts_with("Section: ") || text.starts_with("==") ||
           kernel_named_in(text);
  }

  // The old layout has no headings. The new one has them between two rules or, on the raw page, above one.
  void read_table() {
    const auto names_columns = [&](std::size_t index) { return trim(line(index)).starts_with("Metric Name"); };
    const std::vector<std::size_t> ends = column_ends(line(at_));
    const bool is_new_layout = !named_->grid.empty();
    if (is_rule(line(at_ + 2)) && (is_new_layout ? !names_columns(at_ - 1) : names_columns(at_ + 1))) at_ += 2;
    const bool has_units = names_columns(at_ - 1)
                               ? line(at_ - 1).find("Metric Unit") != std::string_view::npos
                               : !is_new_layout || line(at_ + 1).find("__") != std::string_view::npos;
    const bool has_metrics = has_units && ends.size() == (named_->is_average ? 5 : 3);
    while (!ends_table(at_ + 1)) {
      ++at_;
      if (has_metrics) read_row(ends);
    }
    if (is_rule(line(at_ + 1))) ++at_;
  }

  void read_row(const std::vector<std::size_t>& ends) {
    const std::size_t number = at_ + 1;
    const std::vector<std::string_view> cells = cells_under(ends, line(at_));
    if (number == lines_.size() && line(at_).size() < ends.back()) {
      fail("{}:{}: the row stops short of its table's edge; the file is cut short, so collect it again", cells_.file(),
           number);
    }
    if (cells.back().empty() && cells[0].find(' ') != std::string_view::npos &&
        cells[0].find("__") < cells[0].find(' ')) {
      fail(
          "{}:{}: the row does not line up with the dashes above it; give ncu's output unchanged, or run it with --csv",
          cells_.file(), number);
    }
    // The old layout breaks a name that fills its column.
    std::string label(cells[0]);
    while (named_->grid.empty() && line(at_).size() >= ends[0] && line(at_)[ends[0] - 1] != ' ' &&
           !ends_table(at_ + 1) && trim(line(at_ + 1)).find(' ') == std::string_view::npos) {
      label += trim(line(++at_));
    }
    // A long value goes on in the rows below.
    if (label.empty()) return;
    if (!kernel_) kernel_ = add_ncu_kernel(*named_, cells_);
    add_ncu_row({label, cells[1], cells.back(), number}, *kernel_, cells_);
  }

  const std::vector<std::string_view>& lines_;
  CounterCells& cells_;
  std::size_t at_ = 0;
  std::optional<NcuKernel> named_;
  std::optional<std::size_t> kernel_;  // its index, once it has a row
};

}  // namespace

void read_ncu_text(const std::vector<std::string_view>& lines, CounterCells& cells) { NcuText(lines, cells).read(); }

}  // namespace warpline
