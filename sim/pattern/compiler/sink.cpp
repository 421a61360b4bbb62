#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

class Sinker {
 public:
  explicit Sinker(const Compilation& compilation)
      : compilation_(compilation),
        routine_(compilation.kernel.routine),
        ops_(routine_.ops),
        outline_(routine_),
        addresses_(compilation),
        uses_(routine_.registers.size(), {ops_.size(), 0}),
        effects_before_(1) {
    for (const Op& op : ops_) effects_before_.push_back(effects_before_.back() + (op.has_effect() ? 1 : 0));
  }

  bool run() {
    std::vector<std::size_t> places(ops_.size());
    for (std::size_t i = ops_.size(); i-- > 0;) {
      places[i] = can_sink(ops_[i]) ? place_for(i) : i;
      for (const Operand input : ops_[i].inputs()) {
        if (input > 0) uses_[input] = {std::min(uses_[input].first, places[i]), std::max(uses_[input].last, places[i])};
      }
    }
    Editor editor(routine_);
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      if (places[i] == i) continue;
      editor.before(places[i]).add(ops_[i]);
      editor.erase(i);
    }
    return editor.apply();
  }

 private:
  static constexpr std::size_t kFarthest = 2000;  // operations

  struct Uses {
    std::size_t first;
    std::size_t last;
  };

  bool can_sink(const Op& op) const {
    const bool is_data =
        op.code == Code::Mix || op.code == Code::Extract || op.code == Code::Pack || op.code == Code::Decide;
    return is_data || (is_pure(op.code) && !can_fault(compilation_.module, op)) ||
           compilation_.is_plain(op, Kind::Load);
  }

  std::size_t statement_holding(std::size_t index, std::size_t structure) const {
    while (outline_.parent[index] != structure && index > structure) index = outline_.parent[index];
    return index;
  }

  // An If that only chooses between values is no branch.
  bool can_enter(std::size_t branch, Uses uses) const {
    if (ops_[branch].code != Code::If || uses.first == branch) return false;
    const std::size_t side_end = uses.first <= outline_.middle[branch] ? outline_.middle[branch] : outline_.end[branch];
    return uses.last <= side_end && effects_before_[outline_.end[branch]] > effects_before_[branch];
  }

  // Its own, unless fewer lanes would run it further on.
  std::size_t place_for(std::size_t index) const {
    const Uses uses = uses_[ops_[index].result];
    if (uses.first - index > kFarthest || uses.first == ops_.size()) return index;
    std::size_t place = statement_holding(uses.first, outline_.parent[index]);
    if (place <= index) return index;
    bool has_fewer_lanes = false;
    while (can_enter(place, uses)) {
      place = statement_holding(uses.first, place);
      has_fewer_lanes = true;
    }
    for (std::size_t other = index + 1; other < place; ++other) {
      const Op& op = ops_[other];
      if (op.code == Code::Test && outline_.parent[other] < index) return index;
      if (ops_[index].code == Code::Access && addresses_.may_change(index, other)) return index;
      has_fewer_lanes |= op.code == Code::Leave && outline_.target[other] < index;
    }
    return has_fewer_lanes ? place : index;
  }

  const Compilation& compilation_;
  Routine& routine_;
  const std::vector<Op>& ops_;
  const Outline outline_;
  const Addresses addresses_;
  std::vector<Uses> uses_;  // by register, where its readers will be
  std::vector<std::size_t> effects_before_;
};

}  // namespace

bool sink_loads(const Compilation& compilation) { return Sinker(compilation).run(); }

}  // namespace warpline::pattern
