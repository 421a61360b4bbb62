#include "sim/exercises/work/inputs.h"

#include <algorithm>
#include <utility>

#include "sim/pattern/lowering/types.h"

namespace warpline::exercises {
namespace {

using pattern::Type;

// An InputId holds an array's number from 1 above this many bits of a cell's. Inputs beyond that go unnamed.
constexpr unsigned kCellBits = 26;

struct Found {
  const Type* type = nullptr;  // null in a structure's padding
  std::int64_t offset = 0;
};

// The number that holds the byte at `offset`. Adds the indices and members that lead there to `name`.
Found number_at(const Type* type, std::int64_t offset, std::string* name) {
  std::int64_t rest = offset;
  while (!type->is_leaf()) {
    if (type->is_array()) {
      type = type->element;
      const auto size = static_cast<std::int64_t>(std::max<Bytes>(type->size, 1));
      const std::int64_t index = rest / size - (rest % size < 0 ? 1 : 0);
      rest -= index * size;
      if (name != nullptr) *name += fmt::format("[{}]", index);
      continue;
    }
    const auto member = std::ranges::find_if(type->members, [&](const Type::Member& candidate) {
      return static_cast<Bytes>(rest) - candidate.offset < candidate.type->size;
    });
    if (member == type->members.end()) return {nullptr, offset};
    type = member->type;
    rest -= static_cast<std::int64_t>(member->offset);
    if (name != nullptr) *name += "." + member->name;
  }
  return {type, offset - rest};
}

bool is_beyond_kernels(const pattern::Array& array) {
  return array.space == Space::Global || array.space == Space::Constant;
}

}  // namespace

Bytes grain_of(const Type& type) {
  if (type.is_array()) return grain_of(*type.element);
  Bytes grain = std::max<Bytes>(type.size, 1);
  const Type* previous = nullptr;
  for (const Type::Member& member : type.members) {
    if (std::exchange(previous, member.type) != member.type) grain = std::min(grain, grain_of(*member.type));
  }
  return grain;
}

std::string element_name(const pattern::Array& array, std::int64_t offset) {
  std::string name = array.name;
  number_at(array.type, offset, &name);
  return name;
}

bool has_contents(const pattern::Array& array) { return !array.table.empty() || !array.formula.ops.empty(); }

Inputs::Inputs(const pattern::Module& starter, const std::vector<std::string>& scratch) {
  for (const pattern::Array& array : starter.arrays) {
    if (is_beyond_kernels(array) && std::ranges::count(scratch, array.name) == 0)
      arrays_.push_back({&array, grain_of(*array.type)});
  }
}

std::optional<std::size_t> Inputs::find(const pattern::Array& array) const {
  const auto found = std::ranges::find_if(arrays_, [&](const Given& given) { return given.array->name == array.name; });
  if (found == arrays_.end() || !is_beyond_kernels(array)) return std::nullopt;
  return found - arrays_.begin();
}

Number Inputs::at(std::size_t input, std::int64_t offset) const {
  const Given& given = arrays_[input];
  if (const auto value = given.values.find(offset); value != given.values.end()) return value->second;
  const Found number = number_at(given.array->type, offset, nullptr);
  const auto size = static_cast<std::uint8_t>(number.type != nullptr ? number.type->size : given.grain);
  Number value = {.bits = field::hash(field::hash(field::kInput, input), number.offset),
                  .form = Number::Form::Data,
                  .is_real = number.type != nullptr && number.type->form == Type::Form::Real,
                  .precision = size,
                  .size = size,
                  .piece = static_cast<std::uint8_t>((offset - number.offset) / given.grain)};
  if (number.type != nullptr && number.type->is_integer()) value.fits = narrow_type(size, number.type->is_signed);
  const std::uint64_t cell = number.offset / given.grain;
  if (cell >> kCellBits == 0 && (input + 1) >> (32 - kCellBits) == 0)
    value.first = value.last = static_cast<InputId>((input + 1) << kCellBits | cell);
  return value;
}

std::string Inputs::name_of(InputId id) const {
  const Given& given = arrays_[(id >> kCellBits) - 1];
  return element_name(*given.array, static_cast<std::int64_t>(id % (1U << kCellBits) * given.grain));
}

}  // namespace warpline::exercises
