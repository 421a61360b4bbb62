#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"
#include "sim/pattern/lowering/dataflow.h"

namespace warpline::pattern {
namespace {

constexpr Bytes kLargestSelectedArray = 128;

class ArraySelector {
 public:
  explicit ArraySelector(const Compilation& compilation)
      : compilation_(compilation),
        builder_(compilation.builder),
        routine_(compilation.kernel.routine),
        outline_(routine_),
        data_(find_data(routine_)),
        editor_(routine_) {}

  bool run() {
    std::map<std::int32_t, std::vector<std::size_t>> accesses;  // by array
    for (std::size_t i = 0; i < routine_.ops.size(); ++i) {
      const Op& op = routine_.ops[i];
      if (op.code == Code::Access && compilation_.site_of(op).space == Space::Local)
        accesses[compilation_.kernel.details[op.detail].array].push_back(i);
    }
    for (const auto& [array, indices] : accesses) {
      if (can_select_from(compilation_.module.arrays[array], indices)) select_from(array, indices);
    }
    return editor_.apply();
  }

 private:
  // The element that a store names outright.
  std::optional<Bytes> element_of(const Op& store, const Array& array) const {
    const Module& module = compilation_.module;
    if (!module.is_literal(store.a) || !module.is_literal(store.b)) return std::nullopt;
    const Bytes offset = module.constant(store.a).bits + module.constant(store.b).bits * store.number;
    return offset < array.size && offset % array.scalar_size == 0 ? std::optional(offset / array.scalar_size)
                                                                  : std::nullopt;
  }

  bool can_select_from(const Array& array, const std::vector<std::size_t>& accesses) const {
    const Scalar type = compilation_.kernel.details[routine_.ops[accesses.back()].detail].type;
    return array.size <= kLargestSelectedArray && !array.holds_structures && array.scalar_size == 4 &&
           std::ranges::all_of(accesses, [&](std::size_t index) {
             const Op& op = routine_.ops[index];
             if (compilation_.site_of(op).width != array.scalar_size) return false;
             if (!compilation_.is_plain(op, Kind::Store))
               return compilation_.is_plain(op, Kind::Load) && compilation_.kernel.details[op.detail].type == type;
             const Op& packed = routine_.ops[outline_.definition[op.c]];
             return element_of(op, array) && packed.code == Code::Pack && packed.detail == array.scalar_size &&
                    is_integer(compilation_.module.type_of(packed.b, routine_)) == is_integer(type);
           });
  }

  Operand compute(Operator op, Operand a, Operand b, std::uint16_t cost = 0) {
    return editor_.add({.op = op, .type = Scalar::Long, .a = a, .b = b, .cost = cost}, Scalar::Long);
  }
  Operand number(Bytes value) { return builder_.constant(Scalar::Long, value); }

  void select_from(std::int32_t array_index, const std::vector<std::size_t>& accesses) {
    const Array& array = compilation_.module.arrays[array_index];
    const Scalar type = compilation_.kernel.details[routine_.ops[accesses.back()].detail].type;
    std::vector<Operand> elements(array.size / array.scalar_size);
    for (Operand& element : elements) element = editor_.before(1).add_variable(type, builder_.constant(type, 0));
    for (const std::size_t index : accesses) {
      const Op& op = routine_.ops[index];
      editor_.before(index);
      if (compilation_.is(op, Kind::Store)) {
        editor_.add_assignment(elements[element_of(op, array).value_or(0)], routine_.ops[outline_.definition[op.c]].b);
        editor_.erase(index);
        continue;
      }
      const Operand wide =
          is_wide(op.type) ? op.b : editor_.add({.code = Code::Resize, .type = op.type, .a = op.b}, Scalar::Long);
      const Operand offset = compute(Operator::Add, op.a, compute(Operator::Multiply, wide, number(op.number)));
      const Operand chosen = compute(Operator::ShiftRight, offset, number(2));
      if ((op.a < 0 || data_[op.a] == nullptr) && (op.b < 0 || data_[op.b] == nullptr)) {
        editor_.add({.code = Code::CheckIndex,
                     .type = Scalar::Long,
                     .a = chosen,
                     .number = std::ssize(elements),
                     .detail = static_cast<std::uint32_t>(array_index),
                     .at = op.at});
      }
      Operand value = editor_.add({.code = Code::Copy, .a = elements[0]}, type);
      for (std::size_t element = 1; element < elements.size(); ++element) {
        const Operand is_it = editor_.add(
            {.code = Code::Resize, .type = Scalar::Long, .a = compute(Operator::Equal, chosen, number(element), 1)},
            Scalar::Int);
        const Operand held = editor_.add({.code = Code::Copy, .a = elements[element]}, type);
        value = editor_.add(
            {.code = Code::Select, .type = type, .a = held, .b = value, .c = is_it, .at = op.at, .cost = 1}, type);
      }
      const Operand bits = editor_.add(
          {.code = Code::Pack, .b = value, .detail = static_cast<std::uint32_t>(array.scalar_size)}, Scalar::Bits);
      editor_.replace_load(index, bits, 0, array.scalar_size);
    }
  }

  const Compilation& compilation_;
  Builder& builder_;
  Routine& routine_;
  const Outline outline_;
  const std::vector<const Op*> data_;
  Editor editor_;
};

}  // namespace

bool select_from_small_arrays(const Compilation& compilation) { return ArraySelector(compilation).run(); }

}  // namespace warpline::pattern
