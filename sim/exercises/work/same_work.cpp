#include "sim/exercises/work/same_work.h"

#include <algorithm>

namespace warpline::exercises {
namespace {

const Element* element_at(const std::vector<Element>& elements, std::int64_t offset) {
  const auto found = std::ranges::lower_bound(elements, offset, {}, &Element::offset);
  return found != elements.end() && found->offset == offset ? &*found : nullptr;
}

// The rest of a sentence that begins with the element's name.
std::string why_wrong(const Inputs& inputs, const std::string& element, const Number& wanted, const Number& got) {
  const auto name_of = [&](InputId id) {
    const std::string name = inputs.name_of(id);
    return name == element ? "the value that it had at the start" : name;
  };
  if (wanted.is_known() && got.is_known())
    return fmt::format("should be {}, but is {}", static_cast<std::int64_t>(wanted.bits),
                       static_cast<std::int64_t>(got.bits));
  if (wanted.last != 0 && got.last == 0)
    return fmt::format("should come from {}, but its value comes from no input", name_of(wanted.first));
  if (wanted.first == wanted.last && got.first == got.last && wanted.first != got.first)
    return fmt::format("should come from {}, but comes from {}", name_of(wanted.first), name_of(got.first));
  if (wanted.first < got.first || wanted.last > got.last)
    return fmt::format("should depend on {}, but does not",
                       name_of(wanted.first < got.first ? wanted.first : wanted.last));
  if (wanted.first != got.first || wanted.last != got.last)
    return fmt::format("depends on {}, but should not", name_of(wanted.first != got.first ? got.first : got.last));
  return "does not get the value that the starting code gives it: a term is missing, repeated or worked out "
         "differently";
}

void check_written(const Inputs& inputs, std::size_t input, const ArrayOutcome& wanted, const ArrayOutcome& got,
                   Algebra& algebra) {
  const pattern::Array& array = *inputs.arrays()[input].array;
  for (const Element& element : wanted.written) {
    const Element* const answered = element_at(got.written, element.offset);
    if (algebra.same(element.value, answered != nullptr ? answered->value : inputs.at(input, element.offset))) continue;
    const std::string name = element_name(array, element.offset);
    if (answered == nullptr)
      fault(0, "{} is never written. The answer must write every element that the starting code writes.", name);
    fault(answered->line, "{} {}. It is written on line {}, and must end as it does in the starting code.", name,
          why_wrong(inputs, name, element.value, answered->value), answered->line);
  }
  for (const Element& element : got.written) {
    if (element_at(wanted.written, element.offset) != nullptr ||
        algebra.same(element.value, inputs.at(input, element.offset))) {
      continue;
    }
    fault(element.line,
          "Line {} changes {}, which the starting code leaves alone. Check the index, or declare an array of your own "
          "for values in between.",
          element.line, element_name(array, element.offset));
  }
}

// A formula only stands for data, so an answer may not work its values out instead of loading them.
void check_consulted(const pattern::Array& array, const ArrayOutcome& wanted, const ArrayOutcome& got,
                     Algebra& algebra) {
  for (const Element& element : wanted.consulted) {
    const Element* const loaded = element_at(got.consulted, element.offset);
    if (loaded == nullptr) {
      fault(0,
            "{} is never loaded and used. The formula of '{}' stands for data, so the answer must read it from there.",
            element_name(array, element.offset), array.name);
    }
    if (!algebra.same(element.value, loaded->value)) {
      fault(0, "{} holds another value than in the starting code. Leave the declaration of '{}' as it was.",
            element_name(array, element.offset), array.name);
    }
  }
}

}  // namespace

void check_same_problem(const pattern::Module& starter, const pattern::Module& answer, const Inputs& inputs,
                        const Outcome& wanted) {
  std::vector<bool> is_declared(wanted.size());
  for (const pattern::Array& array : answer.arrays) {
    const std::optional<std::size_t> input = inputs.find(array);
    if (!input) continue;
    is_declared[*input] = true;
    const pattern::Array& given = *inputs.arrays()[*input].array;
    const std::uint32_t line = answer.source.line_of(array.at);
    if (given.is_sized && array.size != given.size) {
      fault(line, "'{}' must keep its size of {} bytes, but has {}. Leave the sizes of the problem as they were.",
            array.name, format_count(given.size), array.is_sized ? format_count(array.size) : "none");
    }
    if (array.space != given.space)
      fault(line, "'{}' must stay in {} memory. Leave its declaration as it was.", array.name, name_of(given.space));
    if (has_contents(array) != has_contents(given))
      fault(line, "'{}' must keep the contents that it was given. Leave its declaration as it was.", array.name);
  }
  for (std::size_t input = 0; input < wanted.size(); ++input) {
    if (!is_declared[input] && !wanted[input].written.empty()) {
      fault(0, "The answer has no array '{}', which the starting code writes. Keep the names of its arrays.",
            inputs.arrays()[input].array->name);
    }
  }
  for (const pattern::CompiledKernel& kernel : answer.kernels) {
    const auto has_as_many = [&](const auto& other) { return other.launch.registers == kernel.launch.registers; };
    if (std::ranges::any_of(starter.kernels, has_as_many)) continue;
    fault(0,
          "A thread of '{}' must use {} registers, as in the starting code. Undo the change to #pragma warpline "
          "registers.",
          kernel.launch.name, starter.kernels.front().launch.registers);
  }
}

void check_same_outcome(const Inputs& inputs, const Outcome& wanted, const Outcome& got, Budget& budget) {
  Algebra algebra(budget);
  for (std::size_t input = 0; input < wanted.size(); ++input)
    check_written(inputs, input, wanted[input], got[input], algebra);
  for (std::size_t input = 0; input < wanted.size(); ++input)
    check_consulted(*inputs.arrays()[input].array, wanted[input], got[input], algebra);
}

}  // namespace warpline::exercises
