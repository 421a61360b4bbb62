#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/loop_ends.h"
#include "sim/pattern/compiler/steps.h"
#include "sim/pattern/lowering/dataflow.h"

namespace warpline::pattern {
namespace {

// Data that a deciding comparison reads gets a stand-in: a hash of where it came from. So lanes that loaded the same
// element go the same way, and `x < y` and `x >= y` never both hold.
class CoinTosser {
 public:
  explicit CoinTosser(const Compilation& compilation)
      : compilation_(compilation),
        builder_(compilation.builder),
        routine_(compilation.kernel.routine),
        outline_(routine_),
        editor_(routine_),
        raw_(find_raw_data(routine_)),
        decides_(find_deciding()),
        decides_barrier_(find_deciding_barriers()),
        stand_ins_(routine_.registers.size()) {}

  std::set<Position> run() {
    std::set<Position> places;
    for (std::size_t i = 0; i < routine_.ops.size(); ++i) {
      const Op& op = routine_.ops[i];
      if (!decides_[op.result]) continue;
      editor_.before(i + 1);
      if (is_raw(op.result)) stand_in_for(op);
      if (!compares(op) || !(is_raw(op.a) || is_raw(op.b) || op.code == Code::Mix)) continue;
      const Operand compared = editor_.add(op, Scalar::Int);
      editor_.add({.code = Code::Decide, .result = op.result, .a = compared, .b = coin_for(op)});
      editor_.erase(i);
      places.insert(op.at);
    }
    editor_.apply();
    return places;
  }

 private:
  static constexpr std::uint64_t kMedian = 1U << 30;  // of hashes

  bool is_raw(Operand operand) const { return operand > 0 && raw_[operand] != nullptr; }

  // The registers that an address depends on, or whether an access is made.
  std::vector<bool> find_deciding() const {
    const std::vector<Op>& ops = routine_.ops;
    const auto writers = writers_of(routine_);
    std::vector<bool> decides(routine_.registers.size());
    std::vector<Operand> found;
    const auto need = [&](Operand operand) {
      if (operand <= 0 || decides[operand]) return;
      decides[operand] = true;
      found.push_back(operand);
    };
    const auto need_conditions = [&](std::size_t index, std::size_t since) {
      for (std::size_t open = outline_.parent[index]; open > since; open = outline_.parent[open]) need(ops[open].a);
    };
    for (std::size_t i = 0; i < ops.size(); ++i) {
      if (ops[i].has_effect()) need_conditions(i, 0);
      if (ops[i].code != Code::Access && ops[i].code != Code::CheckIndex && ops[i].code != Code::Test) continue;
      need(ops[i].a);
      need(ops[i].b);
    }
    while (!found.empty()) {
      const Operand next = found.back();
      found.pop_back();
      for (const Op* writer : writers[next]) {
        const bool is_atomic = compilation_.is(*writer, Kind::Atomic);
        std::ranges::for_each(writer->code == Code::Decide ? Inputs{writer->b}
                              : is_atomic                  ? Inputs{}
                                                           : writer->inputs(),
                              need);
        if (writer->code == Code::Assign) need_conditions(writer - ops.data(), outline_.definition[next]);
      }
    }
    return decides;
  }

  // The conditions of branches that send lanes past a barrier. In a correct kernel a whole block goes one way.
  std::vector<bool> find_deciding_barriers() const {
    const std::vector<Op>& ops = routine_.ops;
    std::vector<bool> holds_barrier(ops.size());
    for (std::size_t i = 0; i < ops.size(); ++i) {
      if (ops[i].code != Code::Sync || compilation_.site_of(ops[i]).kind != Kind::Barrier) continue;
      for (std::size_t open = outline_.parent[i]; open != 0; open = outline_.parent[open]) holds_barrier[open] = true;
    }
    std::vector<bool> is_root = holds_barrier;
    for (std::size_t i = 0; i < ops.size(); ++i) {
      if (ops[i].code == Code::Test) is_root[i] = holds_barrier[outline_.parent[i]];
      if (ops[i].code != Code::Leave || !holds_barrier[outline_.target[i]]) continue;
      for (std::size_t open = outline_.parent[i]; open > outline_.target[i]; open = outline_.parent[open])
        is_root[open] = true;
    }
    return find_needed(routine_, [&](const Op& op, bool is_read) {
      const bool is_followed =
          is_read ? op.code != Code::Access && !is_raw(op.a) && !is_raw(op.b) : is_root[&op - ops.data()];
      return is_followed ? op.inputs() : Inputs{};
    });
  }

  Operand number(std::uint64_t value) { return builder_.constant(Scalar::Unsigned, value); }

  Operand ghost(Op op, Scalar result = Scalar::Unsigned) {
    op.ghost = true;
    return editor_.add(op, result);
  }

  Operand compute(Operator op, Operand a, Operand b) {
    return ghost({.op = op, .type = Scalar::Unsigned, .a = a, .b = b});
  }

  Operand blend(Operand a, Operand b) {
    const Operand sum = compute(Operator::Add, compute(Operator::Multiply, a, number(0x9e3779b1)), b);
    return compute(Operator::Hash, sum, sum);
  }

  Operand blend_indices(Operand value, Builtin first) {
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      value = blend(value, ghost({.code = Code::Builtin, .detail = static_cast<std::uint32_t>(first) + axis}));
    }
    return value;
  }

  // 32 bits that follow from the operand's value.
  Operand bits_of(Operand operand) {
    if (is_raw(operand)) return stand_ins_[operand];
    if (operand <= 0) return number(operand == 0 ? 0 : compilation_.module.constant(operand).bits % 0xfffffffb);
    const Scalar type = routine_.registers[operand].type;
    return is_wide(type) ? ghost({.code = Code::Resize, .type = type, .a = operand}) : operand;
  }

  // Half of all data is below any number that is known.
  Operand rank_of(Operand operand) { return is_raw(operand) ? stand_ins_[operand] : number(kMedian); }

  Operand loaded_by(const Op& op) {
    const Space space = compilation_.site_of(op).space;
    const Operand address =
        compute(Operator::Add, bits_of(op.a), compute(Operator::Multiply, bits_of(op.b), number(op.number)));
    Operand value = blend(number(compilation_.kernel.details[op.detail].array + 1), address);
    const bool is_own = space == Space::Local || compilation_.is(op, Kind::Atomic);
    if (is_own || space == Space::Shared) value = blend_indices(value, Builtin::BlockX);
    return is_own ? blend_indices(value, Builtin::ThreadX) : value;
  }

  void stand_in_for(const Op& op) {
    Operand& stand_in = stand_ins_[op.result];
    if (op.code == Code::Access) {
      stand_in = loaded_by(op);
    } else if (op.code == Code::Assign) {
      if (stand_in == 0) stand_in = routine_.add_register(Scalar::Unsigned);
      editor_.add({.code = Code::Assign, .result = stand_in, .a = rank_of(op.a), .number = op.number, .ghost = true});
    } else if (op.code == Code::Copy) {
      stand_in = ghost({.code = Code::Copy, .a = stand_ins_[op.a]});
    } else if (op.code == Code::Select) {
      stand_in =
          ghost({.code = Code::Select, .type = Scalar::Unsigned, .a = rank_of(op.a), .b = rank_of(op.b), .c = op.c});
    } else if (op.code == Code::Mix && op.detail == kSameInAllLanes) {
      stand_in = blend_indices(number(op.at), Builtin::BlockX);
    } else if (op.code == Code::Extract) {
      stand_in = blend(stand_ins_[op.a], number(op.number));
    } else {
      const Operand a = bits_of(op.a);
      stand_in = blend(a, bits_of(op.b));
    }
  }

  Operand coin_for(const Op& comparison) {
    const bool is_for_block = decides_barrier_[comparison.result];
    Operand a = is_for_block ? blend_indices(number(comparison.at), Builtin::BlockX) : rank_of(comparison.a);
    Operand b = is_for_block ? number(kMedian) : rank_of(comparison.b);
    if (comparison.op == Operator::Equal || comparison.op == Operator::NotEqual) {
      a = compute(Operator::And, a, number(1));
      b = compute(Operator::And, b, number(1));
    }
    return compute(comparison.op, a, b);
  }

  const Compilation& compilation_;
  Builder& builder_;
  Routine& routine_;
  const Outline outline_;
  Editor editor_;
  const std::vector<const Op*> raw_;
  const std::vector<bool> decides_;
  const std::vector<bool> decides_barrier_;
  std::vector<Operand> stand_ins_;
};

}  // namespace

std::set<Position> toss_coins(const Compilation& compilation) {
  check_loop_ends(compilation);
  return CoinTosser(compilation).run();
}

}  // namespace warpline::pattern
