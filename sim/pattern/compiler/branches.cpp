#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"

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

  const Compilation& compilation_;
  Routine& routine_;
  const Outline outline_;
  const Addresses addresses_;
  Editor editor_;
};

}  // namespace

bool merge_branches(const Compilation& compilation) { return BranchMerger(compilation).run(); }

}  // namespace warpline::pattern
