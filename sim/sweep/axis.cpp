#include "sim/sweep/axis.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/keys.h"
#include "sim/sweep/sweep_report.h"

namespace warpline {
namespace {

// A constant is read as a whole number is, but it may also have a unit or a fraction.
KeyType type_of(const Axis& axis) {
  if (axis.kind == AxisKind::Key) return find_key(axis.target).type;
  return axis.kind == AxisKind::Constant ? KeyType::Whole : KeyType::Text;
}

bool is_numeric(KeyType type) { return type == KeyType::Whole || type == KeyType::Number || type == KeyType::Size; }

std::optional<double> quantity(const Axis& axis, std::string_view text) {
  const KeyType type = type_of(axis);
  if (!is_numeric(type)) return std::nullopt;
  if (const std::optional<double> plain = parse_number(text)) return plain;
  if (type != KeyType::Size && axis.kind != AxisKind::Constant) return std::nullopt;
  const std::optional<Bytes> size = parse_size(text);
  return size ? std::optional(static_cast<double>(*size)) : std::nullopt;
}

// Unlike "2", "2.0" keeps a macro from dividing as an integer.
bool is_plain_decimal(std::string_view text) {
  return text.find('.') != text.npos && text.find_first_not_of("-.0123456789") == text.npos;
}

std::string fraction_text(const Axis& axis, double value) {
  const std::string text = fmt::format("{:.12g}", value);
  return axis.kind == AxisKind::Constant && text.find_first_of(".e") == text.npos ? text + ".0" : text;
}

// FROM..TO, FROM..TO:STEP or FROM..TO:xFACTOR.
std::vector<std::string> range_values(const Axis& axis, std::string_view range) {
  const auto refuse = [&](std::string_view reason) {
    fail("{}={}: {}; write a range as 100..500:50 (steps) or 1MiB..64MiB:x2 (doubling)", axis.name, shorten(range, 60),
         reason);
  };
  const std::size_t dots = range.find("..");
  if (dots == range.npos) refuse("a range has '..' between its ends");
  const std::vector<std::string_view> rest = split(range.substr(dots + 2), ':');
  const KeyType type = type_of(axis);
  std::string_view step_text = rest.size() > 1 ? trim(rest[1]) : type == KeyType::Size ? "x2" : "1";
  const bool multiplies = step_text.find_first_of("xX*") == 0;
  if (multiplies) step_text.remove_prefix(1);
  const std::optional<double> from = quantity(axis, range.substr(0, dots));
  const std::optional<double> to = quantity(axis, rest.empty() ? "" : rest[0]);
  const std::optional<double> step = multiplies ? parse_number(step_text) : quantity(axis, step_text);
  if (!from || !to || !step || rest.size() > 2) refuse("its ends and its step must be numbers");
  if (*from > *to) refuse("it must rise");
  if (*step <= (multiplies ? 1 : 0) || (multiplies && *from <= 0)) refuse("it would never reach its end");

  // The tolerance lets 0.1..0.3:0.1 reach its end.
  const double steps = (multiplies ? std::log(*to / *from) / std::log(*step) : (*to - *from) / *step) + 1e-9;
  if (!(steps < kMostPoints)) refuse(fmt::format("it has more than {} values", format_count(kMostPoints)));
  // Only a factor's products are rounded. A fraction that was asked for stays, and what cannot take it says so.
  const bool has_fractions =
      type == KeyType::Number || *from != std::floor(*from) || (!multiplies && *step != std::floor(*step));
  std::vector<std::string> values;
  for (int index = 0; index <= steps; ++index) {
    const double value = multiplies ? *from * std::pow(*step, index) : *from + *step * index;
    values.push_back(has_fractions ? fraction_text(axis, value) : fmt::format("{:.0f}", value));
  }
  return values;
}

}  // namespace

AxisValue Axis::read(std::string_view text) const {
  AxisValue value = {std::string(trim(text)), quantity(*this, text)};
  if (kind == AxisKind::Mark) {
    value.text = name_of(parse_treatment(text));
  } else if (kind == AxisKind::Constant && value.number && std::abs(*value.number) < 0x1p53) {
    if (!is_plain_decimal(value.text)) value.text = fmt::format("{}", *value.number);
  } else if (kind == AxisKind::Config && std::ranges::count(preset_names(), to_lower(value.text)) > 0) {
    value.text = to_lower(value.text);
  } else if (kind == AxisKind::Key) {
    Config scratch;
    if (const ConfigKey& key = find_key(target); key.set(scratch, text)) value.text = value_text(key, scratch);
  }
  return value;
}

std::optional<std::size_t> Axis::find(std::string_view text) const {
  const AxisValue wanted = read(text);
  auto found = std::ranges::find(values, wanted.text, &AxisValue::text);
  if (found == values.end() && wanted.number) found = std::ranges::find(values, wanted.number, &AxisValue::number);
  return found == values.end() ? std::nullopt : std::optional<std::size_t>(found - values.begin());
}

Axis axis_named(std::string_view name) {
  constexpr std::string_view kMarkPrefix = "mark.";
  constexpr std::string_view kDataPrefix = "data.";
  constexpr std::string_view kConstantPrefix = "define.";
  const std::string lower = to_lower(name);
  if (lower == "config") return {lower, AxisKind::Config};
  if (lower.starts_with(kMarkPrefix)) {
    const std::string target(name.substr(kMarkPrefix.size()));
    return {std::string(kMarkPrefix) + target, AxisKind::Mark, target};
  }
  if (lower.starts_with(kDataPrefix)) {
    const std::string target(name.substr(kDataPrefix.size()));
    return {std::string(kDataPrefix) + target, AxisKind::Data, target};
  }
  if (lower.starts_with(kConstantPrefix)) {
    name.remove_prefix(kConstantPrefix.size());
  } else if (name.find('.') != name.npos) {
    return {find_key(name).name, AxisKind::Key, find_key(name).name};
  }
  const std::string constant(name);
  return {is_sweep_column(constant) ? std::string(kConstantPrefix) + constant : constant, AxisKind::Constant, constant};
}

Axis make_axis(const Variation& variation) {
  Axis axis = axis_named(trim(variation.name));
  std::set<std::string> known;
  for (const std::string& item : variation.items) {
    const bool is_range = is_numeric(type_of(axis)) && (item.find("..") != item.npos || item.find(':') != item.npos);
    for (const std::string& text : is_range ? range_values(axis, item) : std::vector{item}) {
      AxisValue value = axis.read(text);
      if (known.insert(value.text).second) axis.values.push_back(std::move(value));
    }
    if (axis.values.size() > kMostPoints) fail("{}: more than {} values; give fewer", axis.name, kMostPoints);
  }
  if (axis.values.empty()) fail("{0}: it has no values; write them as {0}=A,B,C or {0}=FROM..TO", axis.name);
  return axis;
}

}  // namespace warpline
