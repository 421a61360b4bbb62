#include <utility>

#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"

namespace warpline::pattern {
namespace {

class Rebuilder {
 public:
  explicit Rebuilder(const Compilation& compilation)
      : builder_(compilation.builder),
        old_(std::move(compilation.kernel.routine)),
        outline_(old_),
        values_(old_.registers.size()),
        depths_(old_.ops.size()),
        is_left_(old_.ops.size()) {
    for (std::size_t i = 0; i < old_.ops.size(); ++i) {
      if (old_.ops[i].code == Code::Leave && !is_idle_leave(i)) is_left_[outline_.target[i]] = true;
    }
  }

  Routine run() {
    builder_.begin_routine();
    depths_[0] = builder_.depth();
    visit(1, outline_.end[0]);
    return builder_.end_routine();
  }

 private:
  // What an old register is in the new routine.
  struct Meaning {
    Operand operand = 0;
    std::int64_t shift = 0;  // of bits: where they begin in `operand`
    Operand home = 0;        // of a variable, whose value is `operand` while `known_in` is open
    Builder::Stamp known_in;
  };

  bool is_idle_leave(std::size_t index) const { return outline_.end[outline_.target[index]] == index + 1; }
  Operand mapped(Operand operand) const { return operand > 0 ? values_[operand].operand : operand; }

  void visit(std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      const Op& old = old_.ops[i];
      builder_.mode = {.ghost = old.ghost, .free = old.cost == 0};
      if (old.opens()) {
        structure(i);
        i = outline_.end[i];
      } else if (old.code == Code::Leave) {
        if (is_idle_leave(i)) continue;
        builder_.emit(
            {.code = Code::Leave, .number = static_cast<std::int64_t>(depths_[outline_.target[i]]) - 1, .at = old.at});
      } else if (old.code == Code::Assign) {
        assign(i);
      } else if (old.code == Code::Extract) {
        extract(old);
      } else {
        const Operand result = old.code == Code::Copy ? read(old.a) : operation(old);
        if (old.result != 0) values_[old.result] = {result};
      }
    }
  }

  void structure(std::size_t index) {
    Op opener = old_.ops[index];
    opener.a = mapped(opener.a);
    const std::size_t middle = opener.code == Code::If ? outline_.middle[index] : outline_.end[index];
    const std::size_t end = outline_.end[index];
    if (const auto known = builder_.known(opener.a); opener.code == Code::If && known) {
      return *known != 0 ? visit(index + 1, middle) : visit(middle + 1, end);
    }
    if (opener.code == Code::Scope && !is_left_[index]) return visit(index + 1, end);
    opener.code == Code::Loop ? open_loop(index) : builder_.open(opener);
    depths_[index] = builder_.depth();
    visit(index + 1, middle);
    if (middle != end) {
      builder_.begin_else();
      visit(middle + 1, end);
    }
    builder_.close();
  }

  // A variable from outside is read before the loop if the loop leaves it alone, and else first in each iteration.
  void open_loop(std::size_t loop) {
    std::map<Operand, bool> is_changed;
    for (std::size_t i = loop; i < outline_.end[loop]; ++i) {
      const Op& op = old_.ops[i];
      const Operand variable = op.code == Code::Copy ? op.a : op.code == Code::Assign ? op.result : 0;
      if (variable != 0 && !outline_.is_made_in(variable, loop)) is_changed[variable] |= op.code == Code::Assign;
    }
    for (const auto& [variable, changes] : is_changed) {
      if (changes) values_[variable].operand = 0;
      if (!changes) read(variable);
    }
    builder_.open(old_.ops[loop]);
    for (const auto& entry : is_changed) read(entry.first);
  }

  Operand read(Operand variable) {
    Meaning& meaning = values_[variable];
    if (meaning.operand == 0 || !builder_.is_open(meaning.known_in)) {
      meaning.operand = builder_.emit({.code = Code::Copy, .a = meaning.home}, old_.registers[variable].type);
      meaning.known_in = builder_.here();
    }
    return meaning.operand;
  }

  void assign(std::size_t index) {
    Op op = old_.ops[index];
    Meaning& variable = values_[op.result];
    op.a = mapped(op.a);
    if (variable.home == 0 || builder_.depth_of(variable.home) == builder_.depth()) {
      variable.home =
          builder_.emit({.code = Code::Assign, .a = op.a, .number = kAllLanes}, old_.registers[op.result].type);
    } else {
      op.result = variable.home;
      if (op.number != kAllLanes) op.number = static_cast<std::int64_t>(builder_.depth_of(variable.home));
      builder_.emit(op);
    }
    variable.operand = op.a;
    variable.known_in = builder_.here();
  }

  void extract(Op op) {
    const Scalar type = old_.registers[op.result].type;
    const Meaning whole = values_[op.a];
    op.a = whole.operand;
    op.number += whole.shift;
    Meaning& result = values_[op.result];
    if (type == Scalar::Bits) {
      result = {op.a, op.number};
      return;
    }
    for (auto pack = packs_.find(op.a); pack != packs_.end(); pack = packs_.find(pack->second.a)) {
      const Op& part = pack->second;
      if (part.number != op.number || part.detail != op.detail) continue;
      // A short integer may have been stored with the other signedness.
      const Scalar stored = builder_.type_of(part.b);
      const bool is_same = is_integer(type) ? is_integer(stored) && op.detail >= 4 : stored == type;
      result = {is_same ? part.b : builder_.mix(type, part.b, 0, op.at, 0)};
      return;
    }
    result = {builder_.pure(op, type)};
  }

  Operand operation(Op op) {
    const Scalar type = old_.registers[op.result].type;
    op.a = mapped(op.a);
    op.b = mapped(op.b);
    op.c = mapped(op.c);
    switch (op.code) {
      case Code::Compute:
        builder_.mode.guard = op.c;
        return builder_.compute(op.op, op.type, op.a, op.b, op.at);
      case Code::Resize:
        return builder_.resize(op.a, op.type, type);
      case Code::Select:
        return builder_.select(op.c, op.a, op.b, op.at);
      case Code::Builtin:
        return builder_.builtin(static_cast<Builtin>(op.detail), type);
      case Code::Lookup:
        return builder_.from_launch(builder_.lookup(op.detail, op.a));
      default:
        break;
    }
    if (op.code == Code::Decide) return formula_values_[op.a] == op.b ? op.a : builder_.pure(op, type, false);
    if (op.code == Code::AllTrue && op.a < 0) return op.a;
    const std::optional<std::int64_t> known = builder_.known(op.a, op.type);
    if (op.code == Code::CheckIndex && known >= 0 && known < op.number) return 0;
    if (op.code == Code::CheckSet && known == 1) return 0;
    const Operand result = builder_.emit(op, op.result != 0 ? std::optional(type) : std::nullopt);
    if (op.code == Code::Pack) packs_[result] = op;
    if (op.code == Code::Access && result != 0 && type != Scalar::Bits) formula_values_[result] = op.c;
    return result;
  }

  Builder& builder_;
  const Routine old_;
  const Outline outline_;
  std::vector<Meaning> values_;
  std::vector<std::size_t> depths_;  // of each old structure in the new routine
  std::vector<bool> is_left_;
  std::unordered_map<Operand, Op> packs_;
  std::unordered_map<Operand, Operand> formula_values_;  // of loads
};

}  // namespace

void rebuild(const Compilation& compilation) { compilation.kernel.routine = Rebuilder(compilation).run(); }

}  // namespace warpline::pattern
