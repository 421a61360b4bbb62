#include "sim/pattern/lowering/dataflow.h"
#include "sim/pattern/lowering/passes.h"
#include "sim/pattern/lowering/types.h"

namespace warpline::pattern {
namespace {

class OpaqueFinder {
 public:
  OpaqueFinder(const Module& module, CompiledKernel& kernel)
      : module_(module), kernel_(kernel), causes_(find_data(kernel.routine)) {}

  void run() {
    for (std::size_t i = 0; i < causes_.size(); ++i) kernel_.routine.registers[i].opaque = causes_[i] != nullptr;
    std::vector<const Op*> open;  // for each open structure, the outermost If on data around it
    for (const Op& op : kernel_.routine.ops) {
      const Op* on_data = open.empty() ? nullptr : open.back();
      check(op, on_data);
      if (op.opens()) open.push_back(on_data == nullptr && op.code == Code::If && is_opaque(op.a) ? &op : on_data);
      if (op.code == Code::End) open.pop_back();
    }
  }

 private:
  bool is_opaque(Operand operand) const { return operand > 0 && causes_[operand] != nullptr; }

  void require_known(Operand operand, Position at, std::string_view use) const {
    if (is_opaque(operand)) fail_for_data(module_, kernel_, *causes_[operand], at, use);
  }

  // In pasted CUDA, data may choose between values, as in `if (x > best) best = x`, and a coin has made its other
  // choices.
  void check(const Op& op, const Op* on_data) const {
    if (op.code == Code::Access || op.code == Code::CheckIndex || op.code == Code::Sync) {
      require_known(op.a, op.at, "index");
      require_known(op.b, op.at, "index");
    }
    if (op.code == Code::Test) require_known(op.a, op.at, "loop's end");
    if (op.code == Code::If && !kernel_.is_pasted) require_known(op.a, op.at, "condition");
    if (op.code == Code::Select && !kernel_.is_pasted) require_known(op.c, op.at, "condition");
    if (on_data != nullptr && op.has_effect()) require_known(on_data->a, on_data->at, "condition");
  }

  const Module& module_;
  CompiledKernel& kernel_;
  std::vector<const Op*> causes_;
};

}  // namespace

void find_opaque(const Module& module, CompiledKernel& kernel) { OpaqueFinder(module, kernel).run(); }

void fail_for_data(const Module& module, const CompiledKernel& kernel, const Op& cause, Position at,
                   std::string_view use) {
  if (cause.code != Code::Access) fail_opaque(module, at, use, "a floating-point value or another lane's value");
  const Site& site = kernel.sites[cause.detail];
  const Array& array = module.arrays[kernel.details[cause.detail].array];
  const bool is_atomic = site.kind == Kind::Atomic;
  const std::string data =
      fmt::format("data {} '{}' at line {}", is_atomic ? "from an atomic on" : "loaded from", site.array, site.line);
  if (array.holds_structures && !is_atomic && !module.is_expression) {
    module.source.fail_at(
        array.at,
        "an array of structures or vectors takes no contents, yet the {} at line {} depends on {}; keep "
        "that member in an array of its own, as in `int first[32] = i * 2;`, or add --compile to send it through nvcc",
        use, module.source.line_of(at), data);
  }
  const bool takes_formula = !is_atomic && (array.space == Space::Global || array.space == Space::Constant) &&
                             array.table.empty() && array.formula.ops.empty() &&
                             (array.holds_integers || module.is_expression);
  fail_opaque(module, at, use, data, takes_formula ? &array : nullptr);
}

void fail_opaque(const Module& module, Position at, std::string_view use, std::string_view cause, const Array* array) {
  std::string remedy =
      "take it from an integer array in global memory instead, and give the array a formula, as in `int values[1024] = "
      "hash(i) % 32;`";
  if (array != nullptr) {
    const Bytes count = array->is_sized ? array->size / array->scalar_size : 1 << 20;
    const Bytes bytes = module.is_expression ? 4 : array->scalar_size;
    remedy = fmt::format("give the array a formula, as in `{} {}[{}] = hash(i) % 32;`{}{}", integer_of_size(bytes),
                         array->name, count,
                         module.is_expression ? " before the expression"
                         : array->is_sized    ? ""
                                              : " before the launch",
                         module.keeps_written ? "" : ", or contents with --data");
  } else if (module.keeps_written && use == "condition") {
    remedy =
        "make each access in any case, and choose between values with fminf or fmaxf, or with ?: in a __global__ "
        "function";
  } else if (module.is_expression) {
    remedy =
        "index with integers, and give any array that is read for one a formula first, as in `int b[1024] = hash(i) % "
        "32; a[b[i]]`";
  }
  module.source.fail_at(
      at, "this {} depends on {}, which a pattern does not compute; {}, or add --compile to send it through nvcc", use,
      cause, remedy);
}

}  // namespace warpline::pattern
