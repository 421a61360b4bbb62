#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"

namespace warpline::pattern {
namespace {

class Hoister {
 public:
  explicit Hoister(const Compilation& compilation)
      : compilation_(compilation),
        routine_(compilation.kernel.routine),
        ops_(routine_.ops),
        outline_(routine_),
        addresses_(compilation),
        editor_(routine_) {}

  bool run() {
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      if (ops_[i].code == Code::Loop) hoist_from(i);
    }
    return editor_.apply();
  }

 private:
  static constexpr std::size_t kMostEffects = 512;

  void hoist_from(std::size_t loop) {
    effects_.clear();
    entered_ = 0;
    std::size_t first_exit = outline_.end[loop];
    for (std::size_t i = loop; i < outline_.end[loop]; ++i) {
      if (ops_[i].code == Code::Access || ops_[i].code == Code::Sync || ops_[i].code == Code::Order)
        effects_.push_back(i);
      if (ops_[i].code == Code::Leave && outline_.target[i] < loop) first_exit = std::min(first_exit, i);
    }
    if (effects_.size() > kMostEffects) return;
    const std::size_t test = outline_.middle[loop];
    const std::vector<std::size_t> condition = slice_of(routine_, outline_, loop, {ops_[test].a});
    const bool can_foresee = std::ranges::all_of(condition, [&](std::size_t index) {
      const Op& op = ops_[index];
      return is_pure(op.code) || op.code == Code::AllTrue ||
             (op.code == Code::Copy && outline_.parent[index] == loop && is_at_start(loop, index));
    });
    for (const std::size_t index : effects_) {
      const Op& op = ops_[index];
      if (index > first_exit || (index > test && !can_foresee)) break;
      const bool is_load = compilation_.is_plain(op, Kind::Load);
      const bool is_fixed = !outline_.is_made_in(op.a, loop) && !outline_.is_made_in(op.b, loop) &&
                            !(is_load && outline_.is_made_in(op.c, loop));
      if (outline_.parent[index] != loop || editor_.is_erased(index) || !is_fixed) continue;
      if (is_load || compilation_.is_plain(op, Kind::Store))
        promote(loop, index, index > test ? condition : std::optional<std::vector<std::size_t>>(),
                first_exit == outline_.end[loop]);
    }
  }

  bool is_at_start(std::size_t loop, std::size_t index) const {
    return std::all_of(&ops_[loop + 1], &ops_[index], [](const Op& op) { return op.code == Code::Copy; });
  }

  // Whether a lane makes the first iteration, as a value from before the loop.
  Operand entered(std::size_t loop, const std::vector<std::size_t>& condition) {
    if (entered_ != 0) return entered_;
    Renaming names;
    for (const std::size_t index : condition) editor_.before(loop).add_copy(ops_[index], names);
    return entered_ = names(ops_[outline_.middle[loop]].a);
  }

  // `leader` is an access that every lane makes in its first iteration, if that gets past `condition`.
  void promote(std::size_t loop, std::size_t leader, const std::optional<std::vector<std::size_t>>& condition,
               bool has_one_exit) {
    const Site& site = compilation_.site_of(ops_[leader]);
    std::vector<std::size_t> loads;
    std::vector<std::size_t> stores;
    bool can_sink = has_one_exit;
    for (const std::size_t index : effects_) {
      const Op& op = ops_[index];
      const bool is_load = compilation_.is_plain(op, Kind::Load);
      const bool is_member = (is_load || compilation_.is_plain(op, Kind::Store)) && is_alike(leader, index);
      if (is_member && (index < leader || editor_.is_erased(index))) return;
      if (is_member) (is_load ? loads : stores).push_back(index);
      if (!is_member && addresses_.may_change(leader, index)) return;
      if (!is_member && addresses_.may_observe(leader, index)) can_sink = false;
    }
    can_sink &= std::ranges::any_of(stores, [&](std::size_t store) {
      return outline_.parent[store] == loop && (condition || store < outline_.middle[loop]);
    });
    const bool is_read_first = !loads.empty() && loads.front() == leader;
    if (!is_read_first && !can_sink) return;

    const Operand guard = condition ? entered(loop, *condition) : compilation_.builder.constant(Scalar::Int, 1);
    const Op opener{.code = Code::If, .a = guard, .at = ops_[loop].at};
    const Operand kept = editor_.before(loop).add_bits_variable();
    if (is_read_first) {
      editor_.add(opener);
      editor_.add_assignment(kept, editor_.add(at_address_of(leader, loads.front(), 0), Scalar::Bits));
      editor_.add({.code = Code::End});
    }
    for (const std::size_t load : loads) {
      editor_.replace_load(load, editor_.before(load).add({.code = Code::Copy, .a = kept}, Scalar::Bits), 0,
                           site.width);
    }
    for (const std::size_t store : stores) {
      editor_.before(store).add_assignment(kept, ops_[store].c);
      if (can_sink) editor_.erase(store);
    }
    if (!can_sink) return reuse_after(loop, leader, guard, kept);
    editor_.before(outline_.end[loop] + 1).add(opener);
    editor_.add(at_address_of(leader, stores.back(), editor_.add({.code = Code::Copy, .a = kept}, Scalar::Bits)));
    editor_.add({.code = Code::End});
  }

  // A load just after the loop is needed only by the lanes that never entered it.
  void reuse_after(std::size_t loop, std::size_t leader, Operand guard, Operand kept) {
    for (std::size_t i = outline_.end[loop] + 1; !ops_[i].is_control() && !addresses_.may_change(leader, i); ++i) {
      if (!compilation_.is_plain(ops_[i], Kind::Load) || !is_alike(leader, i) || editor_.is_erased(i)) continue;
      editor_.before(i).add({.code = Code::If, .a = guard, .at = ops_[i].at});
      editor_.add({.code = Code::Else});
      editor_.add_assignment(kept, editor_.add(at_address_of(leader, i, 0), Scalar::Bits));
      editor_.add({.code = Code::End});
      return editor_.replace_load(i, editor_.add({.code = Code::Copy, .a = kept}, Scalar::Bits), 0,
                                  addresses_[i].width);
    }
  }

  bool is_alike(std::size_t access, std::size_t other) const {
    const Site& first = compilation_.site_of(ops_[access]);
    const Site& second = compilation_.site_of(ops_[other]);
    return addresses_[access].is_same(addresses_[other]) && first.level == second.level &&
           first.priority == second.priority;
  }

  Op at_address_of(std::size_t leader, std::size_t access, Operand data) const {
    Op op = ops_[leader];
    op.detail = ops_[access].detail;
    op.result = 0;
    op.c = data;
    return op;
  }

  const Compilation& compilation_;
  Routine& routine_;
  const std::vector<Op>& ops_;
  const Outline outline_;
  const Addresses addresses_;
  Editor editor_;
  std::vector<std::size_t> effects_;  // of the loop in hand
  Operand entered_ = 0;
};

}  // namespace

bool hoist_accesses(const Compilation& compilation) { return Hoister(compilation).run(); }

}  // namespace warpline::pattern
