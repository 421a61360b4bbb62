#include <algorithm>
#include <span>

#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

// Sorts straight code into rounds. A round issues every load whose address is ready, then does the rest of its work;
// what reads a load's result is in a later round. Loads pass only stores to other spaces, which cannot overlap them.
class Scheduler {
 public:
  explicit Scheduler(const CompiledKernel& kernel) : kernel_(kernel), registers_(kernel.routine.registers.size()) {}

  void sort(std::span<Op> ops) {
    std::vector<Entry> entries;
    entries.reserve(ops.size());
    const unsigned first_round = ++last_round_;
    unsigned last_access = 0;
    std::array<unsigned, 5> after_stores{};  // by Space
    for (const Op& op : ops) {
      unsigned round = std::max(first_round, registers_[op.result].last_touched);
      for (const Operand input : op.inputs()) round = std::max(round, registers_[std::max(input, 0)].ready);
      const bool is_access = op.code == Code::Access;
      if (is_access) {
        unsigned& after_store = after_stores[static_cast<std::size_t>(kernel_.sites[op.detail].space)];
        round = std::max(round, is_load(op) ? after_store : last_access);
        if (!is_load(op)) after_store = round + 1;
        last_access = std::max(last_access, round);
      }
      if (op.result != 0) registers_[op.result].ready = round + (is_access ? 1 : 0);
      if (op.code == Code::Assign) registers_[op.result].last_touched = round;
      if (op.code == Code::Copy) registers_[op.a].last_touched = std::max(registers_[op.a].last_touched, round);
      last_round_ = std::max(last_round_, round + 1);
      entries.push_back({op, round});
    }
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      const Op& op = entry->op;
      entry->is_early = is_load(op) || op.code == Code::Copy || op.code == Code::CheckIndex ||
                        (op.result != 0 && registers_[op.result].early_in == first_round);
      if (op.code == Code::Access && !is_load(op)) entry->is_early = false;
      for (const Operand input : op.inputs()) {
        if (entry->is_early && input > 0) registers_[input].early_in = first_round;
      }
    }
    std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
      return std::pair(a.round, !a.is_early) < std::pair(b.round, !b.is_early);
    });
    std::transform(entries.begin(), entries.end(), ops.begin(), [](const Entry& entry) { return entry.op; });
  }

 private:
  struct Entry {
    Op op;
    unsigned round = 0;
    bool is_early = false;  // a load, or needed by one
  };
  // Rounds count on through the kernel, so what earlier code left here is harmless.
  struct State {
    unsigned ready = 0;
    unsigned last_touched = 0;  // of a variable
    unsigned early_in = 0;
  };

  bool is_load(const Op& op) const {
    if (op.code != Code::Access) return false;
    const Kind kind = kernel_.sites[op.detail].kind;
    return kind == Kind::Load || kind == Kind::Prefetch || kind == Kind::Unmodelled;
  }

  const CompiledKernel& kernel_;
  std::vector<State> registers_;
  unsigned last_round_ = 0;
};

}  // namespace

void schedule_loads(CompiledKernel& kernel) {
  Scheduler scheduler(kernel);
  std::vector<Op>& ops = kernel.routine.ops;
  for (auto first = ops.begin(); first != ops.end();) {
    const auto last = std::find_if(first, ops.end(), [](const Op& op) { return op.code >= Code::Sync; });
    scheduler.sort({first, last});
    first = last + 1;  // a routine ends with End
  }
}

}  // namespace warpline::pattern
