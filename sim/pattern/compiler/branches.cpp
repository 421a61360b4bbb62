#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

class BranchMerger {
 public:
  explicit BranchMerger(const Compilation& compilation)
      : compilation_(compilation),
        routine_(compilation.kernel.routine),
        outline_(routine_),
        addresses_(compilation),
        editor_(routine_) {}

  bool run() {
    for (std::size_t i = 0; i < routine_.ops.size(); ++i) {
      if (routine_.ops[i].code != Code::If || outline_.middle[i] == outline_.end[i]) continue;
      const std::vector<std::size_t> first = effects_between(i, outline_.middle[i]);
      const std::vector<std::size_t> second = effects_between(outline_.middle[i], outline_.end[i]);
      if (first.empty() || second.empty()) continue;
      lift_loads(i, first, second);
      sink_stores(i, first, second);
      choose_address(i, first, second);
    }
    return editor_.apply();
  }

 private:
  static constexpr std::size_t kMostEffects = 64;

  // None if lanes can leave, or if there are too many to pair up.
  std::vector<std::size_t> effects_between(std::size_t first, std::size_t last) const {
    std::vector<std::size_t> effects;
    for (std::size_t i = first + 1; i < last; ++i) {
      const Op& op = routine_.ops[i];
      if (op.code == Code::Leave || effects.size() > kMostEffects) return {};
      if (op.has_effect() || op.code == Code::Order) effects.push_back(i);
    }
    return effects;
  }

  bool are_twins(std::size_t branch, std::size_t a, std::size_t b, Kind kind) const {
    const auto qualifies = [&](std::size_t index) {
      return outline_.parent[index] == branch && compilation_.is_plain(routine_.ops[index], kind) &&
             !editor_.is_erased(index);
    };
    if (!qualifies(a) || !qualifies(b) || !addresses_[a].is_same(addresses_[b])) return false;
    const Op& op = routine_.ops[a];
    const Op& twin = routine_.ops[b];
    const auto is_movable = [&](std::size_t index) { return is_pure(routine_.ops[index].code); };
    return compilation_.site_of(op).level == compilation_.site_of(twin).level && (op.c == 0) == (twin.c == 0) &&
           std::ranges::all_of(slice_of(routine_, outline_, branch, {op.a, op.b, kind == Kind::Load ? op.c : 0}),
                               is_movable);
  }

  // The access at the editor's place, with its address computed there.
  Operand add_outside(std::size_t branch, const Op& access, Operand formula) {
    Renaming names;
    for (const std::size_t index : slice_of(routine_, outline_, branch, {access.a, access.b, formula})) {
      editor_.add_copy(routine_.ops[index], names);
    }
    return editor_.add_copy(access, names);
  }

  void lift_loads(std::size_t branch, const std::vector<std::size_t>& first, const std::vector<std::size_t>& second) {
    const auto can_rise = [&](std::size_t load, const std::vector<std::size_t>& side) {
      return std::ranges::none_of(
          side, [&](std::size_t other) { return other < load && addresses_.may_change(load, other); });
    };
    for (const std::size_t a : first) {
      for (const std::size_t b : second) {
        if (!are_twins(branch, a, b, Kind::Load) || !can_rise(a, first) || !can_rise(b, second)) continue;
        editor_.before(branch);
        const Operand loaded = add_outside(branch, routine_.ops[a], routine_.ops[a].c);
        for (const std::size_t load : {a, b}) editor_.replace_load(load, loaded, 0, addresses_[a].width);
      }
    }
  }

  void sink_stores(std::size_t branch, const std::vector<std::size_t>& first, const std::vector<std::size_t>& second) {
    const auto can_sink = [&](std::size_t store, const std::vector<std::size_t>& side) {
      return std::ranges::none_of(
          side, [&](std::size_t other) { return other > store && addresses_.may_observe(store, other); });
    };
    for (const std::size_t a : first) {
      for (const std::size_t b : second) {
        if (!are_twins(branch, a, b, Kind::Store) || !can_sink(a, first) || !can_sink(b, second)) continue;
        const Operand stored = editor_.before(branch).add_bits_variable();
        for (const std::size_t store : {a, b}) {
          editor_.before(store).add_assignment(stored, routine_.ops[store].c);
          editor_.erase(store);
        }
        Op merged = routine_.ops[a];
        merged.c = editor_.before(outline_.end[branch] + 1).add({.code = Code::Copy, .a = stored}, Scalar::Bits);
        add_outside(branch, merged, 0);
      }
    }
  }

  // The offset of `access` in bytes, computed at the editor's place.
  Operand add_offset(std::size_t branch, const Op& access) {
    Renaming names;
    for (const std::size_t index : slice_of(routine_, outline_, branch, {access.a, access.b}))
      editor_.add_copy(routine_.ops[index], names);
    const Operand index =
        is_wide(access.type)
            ? names(access.b)
            : editor_.add({.code = Code::Resize, .type = access.type, .a = names(access.b)}, Scalar::Long);
    const Operand scale = compilation_.builder.constant(Scalar::Long, access.number);
    const Operand bytes =
        editor_.add({.op = Operator::Multiply, .type = Scalar::Long, .a = index, .b = scale}, Scalar::Long);
    return editor_.add({.type = Scalar::Long, .a = names(access.a), .b = bytes}, Scalar::Long);
  }

  // Two sides that end in a store through one pointer, or only load through it, make one access to a chosen address.
  void choose_address(std::size_t branch, const std::vector<std::size_t>& first,
                      const std::vector<std::size_t>& second) {
    const std::size_t a = first.back();
    const std::size_t b = second.back();
    const std::vector<Op>& ops = routine_.ops;
    const bool is_load = compilation_.is(ops[a], Kind::Load);
    const auto qualifies = [&](std::size_t index, std::size_t end) {
      const Op& op = ops[index];
      const auto is_movable = [&](std::size_t source) {
        return is_pure(ops[source].code) && !can_fault(compilation_.module, ops[source]);
      };
      return outline_.parent[index] == branch && !editor_.is_erased(index) &&
             compilation_.is_plain(op, is_load ? Kind::Load : Kind::Store) &&
             (!is_load || (op.c == 0 &&
                           std::all_of(&ops[index + 1], &ops[end], [](const Op& later) { return later.cost == 0; }))) &&
             std::ranges::all_of(slice_of(routine_, outline_, branch, {op.a, op.b}), is_movable);
    };
    if (!qualifies(a, outline_.middle[branch]) || !qualifies(b, outline_.end[branch]) ||
        (is_load && first.size() + second.size() > 2))
      return;
    const Addresses::Location& one = addresses_[a];
    const Addresses::Location& other = addresses_[b];
    if (one.base.array != other.base.array || one.base.parameter != other.base.parameter || one.width != other.width ||
        compilation_.site_of(ops[a]).level != compilation_.site_of(ops[b]).level) {
      return;
    }
    const Operand stored = is_load ? 0 : editor_.before(branch).add_bits_variable();
    editor_.before(is_load ? branch : outline_.end[branch] + 1);
    const Operand taken = add_offset(branch, ops[a]);
    Op merged = ops[a];
    merged.a = editor_.add({.code = Code::Select,
                            .type = Scalar::Long,
                            .a = taken,
                            .b = add_offset(branch, ops[b]),
                            .c = ops[branch].a,
                            .cost = 1},
                           Scalar::Long);
    merged.b = compilation_.builder.constant(merged.type, 0);
    merged.alignment = std::min(merged.alignment, ops[b].alignment);
    if (is_load) {
      const Operand loaded = editor_.add(merged, Scalar::Bits);
      for (const std::size_t load : {a, b}) editor_.replace_load(load, loaded, 0, one.width);
      return;
    }
    merged.c = editor_.add({.code = Code::Copy, .a = stored}, Scalar::Bits);
    editor_.add(merged);
    for (const std::size_t store : {a, b}) {
      editor_.before(store).add_assignment(stored, ops[store].c);
      editor_.erase(store);
    }
  }

  const Compilation& compilation_;
  Routine& routine_;
  const Outline outline_;
  const Addresses addresses_;
  Editor editor_;
};

}  // namespace

bool merge_branches(const Compilation& compilation) { return BranchMerger(compilation).run(); }

}  // namespace warpline::pattern
