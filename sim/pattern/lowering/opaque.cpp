#include <algorithm>

#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

class OpaqueFinder {
 public:
  OpaqueFinder(const Module& module, CompiledKernel& kernel)
      : module_(module), kernel_(kernel), ops_(kernel.routine.ops), causes_(kernel.routine.registers.size()) {}

  void run() {
    spread();
    for (std::size_t i = 0; i < causes_.size(); ++i) kernel_.routine.registers[i].opaque = causes_[i] != nullptr;
    std::vector<const Op*> open;  // for each open structure, the outermost If on data around it
    for (const Op& op : ops_) {
      const Op* on_data = open.empty() ? nullptr : open.back();
      check(op, on_data);
      if (op.opens()) open.push_back(on_data == nullptr && op.code == Code::If && is_opaque(op.a) ? &op : on_data);
      if (op.code == Code::End) open.pop_back();
    }
  }

 private:
  bool is_opaque(Operand operand) const { return operand > 0 && causes_[operand] != nullptr; }

  bool makes_data(const Op& op) const {
    return op.code == Code::Mix || !is_integer(kernel_.routine.registers[op.result].type);
  }

  void spread() {
    std::vector<std::vector<Operand>> dependants(causes_.size());
    std::vector<Operand> found;
    std::vector<Operand> conditions;  // of the open structures
    for (const Op& op : ops_) {
      if (op.opens()) conditions.push_back(op.code == Code::If ? op.a : 0);
      if (op.code == Code::End) conditions.pop_back();
      if (op.result == 0) continue;
      for (const Operand input : op.inputs()) {
        if (input > 0 && (op.code != Code::Access || input == op.c)) dependants[input].push_back(op.result);
      }
      // Which lanes a variable is set in is data too.
      const bool is_masked = op.code == Code::Assign && op.number != kAllLanes;
      for (std::size_t depth = op.number; is_masked && depth < conditions.size(); ++depth) {
        if (conditions[depth] > 0) dependants[conditions[depth]].push_back(op.result);
      }
      if (causes_[op.result] == nullptr && makes_data(op)) {
        causes_[op.result] = &op;
        found.push_back(op.result);
      }
    }
    while (!found.empty()) {
      const Operand from = found.back();
      found.pop_back();
      for (const Operand to : dependants[from]) {
        // A load is the most useful cause to name.
        const bool is_better =
            causes_[to] != nullptr && causes_[to]->code != Code::Access && causes_[from]->code == Code::Access;
        if (causes_[to] != nullptr && !is_better) continue;
        causes_[to] = causes_[from];
        found.push_back(to);
      }
    }
  }

  void require_known(Operand operand, Position at, std::string_view use) const {
    if (!is_opaque(operand)) return;
    const Op& cause = *causes_[operand];
    if (cause.code != Code::Access)
      fail_opaque(module_.source, at, use, "a floating-point value or another lane's value");
    const Site& site = kernel_.sites[cause.detail];
    fail_opaque(module_.source, at, use,
                fmt::format("data {} '{}' at line {}", site.kind == Kind::Atomic ? "from an atomic on" : "loaded from",
                            site.array, site.line));
  }

  // In pasted CUDA, data may choose between values, as in `if (x > best) best = x`, but not between accesses.
  void check(const Op& op, const Op* on_data) const {
    if (op.code == Code::Access || op.code == Code::CheckIndex) {
      require_known(op.a, op.at, "index");
      require_known(op.b, op.at, "index");
    }
    if (op.code == Code::Test || (op.code == Code::If && !kernel_.is_pasted)) require_known(op.a, op.at, "condition");
    if (op.code == Code::Select && !kernel_.is_pasted) require_known(op.c, op.at, "condition");
    const bool has_effect = op.code == Code::Access || op.code == Code::Sync || op.code == Code::Leave;
    if (on_data != nullptr && has_effect) require_known(on_data->a, on_data->at, "condition");
  }

  const Module& module_;
  CompiledKernel& kernel_;
  const std::vector<Op>& ops_;
  std::vector<const Op*> causes_;  // by register; null where it is a known integer
};

}  // namespace

void find_opaque(const Module& module, CompiledKernel& kernel) { OpaqueFinder(module, kernel).run(); }

void fail_opaque(const SourceText& source, Position at, std::string_view use, std::string_view cause) {
  source.fail_at(at,
                 "this {} depends on {}, which a pattern does not compute; give the array a formula, as in "
                 "`int a[N] = hash(i) % N;`, or record the real program with `warpline capture`",
                 use, cause);
}

}  // namespace warpline::pattern
