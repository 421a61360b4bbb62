// Arrays and constants whose contents come from outside the pattern.
#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lowering.h"

namespace warpline::pattern {
namespace {

bool can_hold(const Type& type, std::int64_t value) {
  if (type.size == sizeof value) return true;
  const std::int64_t values = std::int64_t{1} << (8 * type.size);
  return type.is_signed ? value >= -values / 2 && value < values / 2 : value >= 0 && value < values;
}

}  // namespace

void Lowering::take_data() {
  defines_ = options_.defines;
  for (const auto& [name, data] : options_.data) {
    for (const auto& [ending, array] : data->arrays) {
      if (!given_arrays_.emplace(name + ending, GivenArray{&array, data.get(), !ending.empty()}).second)
        fail("{}: the array '{}' is given data twice; give it once", source_.file(), shorten(name + ending, 60));
    }
    for (const auto& [ending, value] : data->constants) {
      const std::string constant = name + ending;
      if (options_.defines.contains(constant) ||
          std::ranges::count(preprocessed_.macros, constant, &SettableMacro::name) > 0) {
        fail("{}: {} gives '{}' its value; leave out its -D or #define", source_.file(), data->origin,
             shorten(constant, 60));
      }
      defines_[constant] = std::to_string(value);
      if (defined_keys_.contains(constant)) continue;
      file_variable(made_declarations_.emplace_back(Declaration{{.name = "int", .is_const = true}, constant}));
    }
  }
}

bool Lowering::declare_given_array(const Declaration& written, const Type* type) {
  const auto found = given_arrays_.find(written.key());
  if (found == given_arrays_.end()) return false;
  GivenArray& given = found->second;
  const auto& [count, values] = *given.array;
  const std::string& origin = given.data->origin;
  const Type* element = type != nullptr && (type->is_array() || type->is_pointer()) ? type->element : nullptr;
  if (element == nullptr || !element->innermost()->is_number() || element->size == 0) {
    source_.fail_at(written.at, "{0} can only fill an array of numbers; declare it as in `int {1}[];`", origin,
                    written.name);
  }
  const Type* scalar = element->innermost();
  if (type->is_pointer() || type->size == 0) type = types_.array_of(element, count * scalar->size / element->size);
  if (type->size != count * scalar->size) {
    source_.fail_at(written.at,
                    "{0} has {1} values for '{2}', which has {3} elements; leave out its size, as in `{4} {2}[];`",
                    origin, format_count(count), written.name, format_count(type->size / scalar->size), scalar->name);
  }
  if (scalar->is_integer() && values.empty() && !given.is_part) {
    source_.fail_at(written.at, "'{}' holds integers, but the values of {} are not whole numbers; convert them",
                    written.name, origin);
  }
  const auto misfit = std::ranges::find_if(
      values, [&](std::int64_t value) { return scalar->is_integer() && !can_hold(*scalar, value); });
  if (misfit != values.end()) {
    source_.fail_at(written.at, "element {} of {} is {}, which does not fit the type {} of '{}'; use a wider type",
                    misfit - values.begin(), origin, *misfit, scalar->name, written.name);
  }

  Declaration& plain = made_declarations_.emplace_back(written);
  plain.value = {};
  const Space space = written.storage == Storage::Constant ? Space::Constant : Space::Global;
  bind(written.key(), written.at, {declare_array(plain, type, space, true)});
  if (scalar->is_integer()) module_.arrays.back().table = values;
  given.is_taken = true;
  return true;
}

void Lowering::check_that_data_is_taken() const {
  std::vector<std::string> names;
  for (const Array& array : module_.arrays) {
    if (array.space == Space::Global || array.space == Space::Constant) names.push_back(array.name);
  }
  for (const auto& [given_name, data] : options_.data) {
    const std::string name = shorten(given_name, 60);
    bool is_taken = false;
    for (const auto& part : data->arrays) is_taken |= given_arrays_.at(given_name + part.first).is_taken;
    if (is_taken) continue;
    if (!data->constants.empty()) {
      fail(
          "{0}: {1} is a sparse matrix, and fills the arrays {2}_indptr and {2}_indices; give the pattern's arrays "
          "those names",
          source_.file(), data->origin, name);
    }
    fail("{}: there is no array '{}' for {} to fill; {}", source_.file(), name, data->origin,
         names.empty() ? "declare it" : fmt::format("the nearest is '{}'", nearest_name(name, names)));
  }
}

}  // namespace warpline::pattern
