#include "sim/trace/text/tensor_cells.h"

#include <fmt/format.h>

#include <span>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/io/words.h"
#include "sim/trace/text/cell_fields.h"

namespace warpline {
namespace {

constexpr std::string_view kTensorExample = "element=4 sizes=1000x2000 strides=4000 box=32x64";

unsigned pixel_dimensions(const TensorShape& shape) { return shape.pixels != 0 && shape.rank > 2 ? shape.rank - 2 : 0; }

}  // namespace

std::string tensor_cell(const TensorShape& shape) {
  std::string cell = fmt::format("element={}", shape.element_bytes);
  const auto add = [&](std::string_view name, const auto& values, unsigned first, unsigned end) {
    if (first < end) cell += fmt::format(" {}={}", name, fmt::join(values.begin() + first, values.begin() + end, "x"));
  };
  add("sizes", shape.sizes, 0, shape.rank);
  add("strides", shape.strides, 1, shape.rank);
  add("box", shape.box, 0, shape.rank);
  if (shape.steps != TensorShape{}.steps) add("steps", shape.steps, 0, shape.rank);
  if (shape.pixels != 0) cell += fmt::format(" pixels={}", shape.pixels);
  add("lower", shape.lower, 0, pixel_dimensions(shape));
  add("upper", shape.upper, 0, pixel_dimensions(shape));
  if (shape.swizzle != 0) cell += fmt::format(" swizzle={}", shape.swizzle);
  return shape.is_rounded ? cell + " rounded=1" : cell;
}

TensorShape tensor_from_cell(std::string_view cell) {
  CellFields fields(cell, "tensor", kTensorExample);
  TensorShape shape{.rank = static_cast<std::uint32_t>(std::max<std::size_t>(fields.count_of("sizes"), 1))};
  if (shape.rank > kMostDimensions) reject("{}", shape.fault());
  fields.take("sizes", std::span(shape.sizes).first(shape.rank), true);
  fields.take("element", std::span(&shape.element_bytes, 1), true);
  fields.take("strides", std::span(shape.strides).subspan(1, shape.rank - 1), true);
  fields.take("box", std::span(shape.box).first(shape.rank), true);
  fields.take("steps", std::span(shape.steps).first(shape.rank), false);
  fields.take("pixels", std::span(&shape.pixels, 1), false);
  fields.take("lower", std::span(shape.lower).first(pixel_dimensions(shape)), false);
  fields.take("upper", std::span(shape.upper).first(pixel_dimensions(shape)), false);
  fields.take("swizzle", std::span(&shape.swizzle, 1), false);
  fields.take("rounded", std::span(&shape.is_rounded, 1), false);
  fields.finish();
  if (const std::string fault = shape.fault(); !fault.empty()) reject("{}", fault);
  return shape;
}

std::string corner_cell(const TensorShape& shape, const BoxPlace& place) {
  std::vector<std::int32_t> numbers(place.corner.begin(), place.corner.begin() + shape.rank);
  numbers.insert(numbers.end(), place.offsets.begin(), place.offsets.begin() + pixel_dimensions(shape));
  return fmt::format("{}", fmt::join(numbers, " "));
}

BoxPlace corner_from_cell(const TensorShape& shape, std::string_view cell) {
  BoxPlace place;
  Words words(cell);
  for (unsigned i = 0; i < shape.rank; ++i) {
    if (words.done())
      reject("the corner needs an index for each of the tensor's {} dimensions, parted by spaces", shape.rank);
    place.corner[i] = whole_number_from<std::int32_t>(words.next(), "corner");
  }
  for (unsigned i = 0; i < pixel_dimensions(shape) && !words.done(); ++i)
    place.offsets[i] = whole_number_from<std::int32_t>(words.next(), "corner");
  if (!words.done()) reject("the corner '{}' has more numbers than the tensor has dimensions", shorten(cell, 40));
  return place;
}

}  // namespace warpline
