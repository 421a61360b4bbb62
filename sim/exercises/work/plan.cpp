#include "sim/exercises/work/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sim/exercises/work/inputs.h"
#include "sim/pattern/lowering/dataflow.h"

namespace warpline::exercises {
namespace {

using pattern::Code;
using pattern::Op;
using pattern::Operand;

const std::map<std::string, pattern::Operator, std::less<>> kOrderlessAtomics = {
    {"atomicAdd", pattern::Operator::Add}, {"atomicSub", pattern::Operator::Subtract},
    {"atomicMin", pattern::Operator::Min}, {"atomicMax", pattern::Operator::Max},
    {"atomicAnd", pattern::Operator::And}, {"atomicOr", pattern::Operator::Or},
    {"atomicXor", pattern::Operator::Xor}};

class Planner {
 public:
  Planner(const pattern::Module& module, const pattern::WrittenKernel& kernel)
      : module_(module), kernel_(kernel), writers_(writers_of(kernel.routine)) {
    needed_ = find_needed(kernel.routine, [](const Op& op, bool is_read) -> pattern::Inputs {
      if (op.code == Code::CheckSet) return {op.c};
      if (op.code == Code::Use) return {};
      return is_read || op.result == 0 || op.code == Code::Access ? op.inputs() : pattern::Inputs{};
    });
    for (const Op* source : find_data(kernel.routine)) plan_.is_data.push_back(source != nullptr);
    plan_.rows.resize(needed_.size());
    for (std::size_t index = 1; index < needed_.size(); ++index) {
      if (needed_[index] && kernel.routine.registers[index].type != pattern::Scalar::Bits)
        plan_.rows[index] = plan_.is_data[index] ? plan_.data_rows++ : plan_.integer_rows++;
    }
  }

  Plan run() {
    for (const Op& op : kernel_.routine.ops) {
      if (op.code == Code::CheckSet) unset_at_first_.insert(op.b);
    }
    for (const Op& op : kernel_.routine.ops) {
      if (op.code == Code::Extract) {
        if (needed_[op.result]) plan_.steps[loads_.at(op.a)].parts.push_back({op.number, op.detail, op.result});
      } else if (matters(op)) {
        add({.op = op, .line = module_.source.line_of(op.at), .is_used = needed_[op.result]});
      }
    }
    return std::move(plan_);
  }

 private:
  struct Choice {
    Operand condition = 0;
    std::size_t depth = 0;  // of the structures around its If
    bool is_in_else = false;
    std::map<Operand, Operand> first_values;  // by variable: what the first side gave it in all its lanes
  };

  bool is_data(Operand operand) const { return operand > 0 && plan_.is_data[operand]; }

  bool matters(const Op& op) const {
    if (op.code == Code::Pack || op.code == Code::Use) return false;
    if (op.code == Code::CheckSet) return needed_[op.a] && !is_data(op.c);
    return op.result == 0 || op.code == Code::Access || needed_[op.result];
  }

  void add(Step step) {
    const Op& op = step.op;
    follow_branch_on_data(step);
    const bool steers = op.is_control() || op.code == Code::Access || op.code == Code::CheckIndex ||
                        op.code == Code::Lookup || op.code == Code::AllTrue;
    if (steers && (is_data(op.a) || is_data(op.b))) fail_for_data(step);
    if (op.code == Code::Assign) step.unsets = unset_at_first_.erase(op.result) > 0;
    if (op.code == Code::Compute && is_data(op.a)) step.narrowing = narrowing_of(op);
    if (op.code == Code::Mix) mix(step);
    if (op.code == Code::Select) select(step);
    if (op.code == Code::Access) access(step);
    if (op.code == Code::Access) loads_[op.result] = plan_.steps.size();
    if (op.code == Code::Sync) sync(step);
    if (op.code == Code::Else || op.code == Code::End) {
      plan_.steps[open_.back()].next = plan_.steps.size();
      open_.pop_back();
    }
    if (op.opens() || op.code == Code::Else) open_.push_back(plan_.steps.size());
    plan_.steps.push_back(std::move(step));
  }

  Narrowing narrowing_of(const Op& op) const {
    if (op.b >= 0 || op.type != pattern::Scalar::Int) return {};
    const std::uint64_t number = module_.constant(op.b).bits;
    if (op.op == pattern::Operator::And && (number == 0xff || number == 0xffff))
      return {narrow_type(number == 0xff ? 1 : 2, false), op.a};
    const Op& first = *writers_[op.a].front();
    const bool shifts_back = op.op == pattern::Operator::ShiftRight && first.code == Code::Compute &&
                             first.op == pattern::Operator::ShiftLeft && first.b == op.b;
    if (shifts_back && (number == 24 || number == 16)) return {narrow_type(number == 24 ? 1 : 2, true), first.a};
    return {};
  }

  void mix(Step& step) const {
    Op& op = step.op;
    const auto meaning = kernel_.meanings.find(op.result);
    if (meaning == kernel_.meanings.end()) {
      op.code = op.detail == pattern::kSameInAllLanes ? Code::Copy : Code::Compute;
      op.type = pattern::Scalar::Float;
      return;
    }
    step.function = find_function(meaning->second);
    if (step.function) return;
    const std::string& name = meaning->second.function;
    fault(step.line, "The check cannot follow the value {} on line {}. Write the same work without it.",
          name.empty() ? "of the call or the change of type" : fmt::format("of '{}'", name), step.line);
  }

  // All lanes run both sides of a branch on data, and what it assigns becomes a choice between the old and the new.
  void follow_branch_on_data(Step& step) {
    Op& op = step.op;
    if (choice_ && open_.size() == choice_->depth + 1 && (op.code == Code::Else || op.code == Code::End)) {
      choice_->is_in_else = true;
      if (op.code == Code::End) choice_.reset();
    } else if (!choice_ && op.code == Code::If && is_data(op.a)) {
      choice_ = {std::exchange(op.a, 0), open_.size()};
      step.runs_both_sides = true;
    } else if (choice_ && op.has_effect()) {
      fail_for_data(step);
    } else if (choice_ && op.code == Code::Assign && op.number != pattern::kAllLanes &&
               static_cast<std::size_t>(op.number) <= choice_->depth) {
      op = as_select(op, *choice_);
    }
  }

  // `if (c) m = x; else m = y;` ends as `c ? x : y`, and not as a choice within a choice.
  Op as_select(const Op& assignment, Choice& choice) const {
    const Operand variable = assignment.result;
    Op chosen = {.code = Code::Select,
                 .type = kernel_.routine.registers[variable].type,
                 .result = variable,
                 .a = assignment.a,
                 .b = variable,
                 .c = choice.condition};
    if (choice.is_in_else) {
      chosen.a = choice.first_values.try_emplace(variable, variable).first->second;
      chosen.b = assignment.a;
    } else {
      choice.first_values[variable] = open_.size() == choice.depth + 1 ? assignment.a : variable;
    }
    return chosen;
  }

  [[noreturn]] static void fail_for_data(const Step& step) {
    fault(step.line,
          "On line {}, loaded data decides an index, an access or more than one branch, which the check cannot follow. "
          "Load and store in any case, and choose between the values with fminf, fmaxf or ?:.",
          step.line);
  }

  void select(Step& step) const {
    if (!is_data(step.op.c)) return;
    const Op& test = *writers_[step.op.c].front();
    if (compares(test) && (test.op == pattern::Operator::Less || test.op == pattern::Operator::LessEqual))
      step.test = &test;
  }

  void access(Step& step) const {
    const Site& site = kernel_.sites[step.op.detail];
    const pattern::SiteDetail& detail = kernel_.details[step.op.detail];
    if (site.kind != Kind::Store && site.kind != Kind::Atomic) return;
    if (const pattern::Array& array = module_.arrays[detail.array];
        has_contents(array) && array.space != Space::Local) {
      fault(step.line,
            "Line {} writes to '{}', whose formula or list fixes what it holds. Write to another array instead.",
            step.line, array.name);
    }
    for (Operand bits = step.op.c; bits > 0; bits = writers_[bits].front()->a) {
      const Op& pack = *writers_[bits].front();
      step.parts.push_back({pack.number, pack.detail, pack.b});
    }
    if (site.kind == Kind::Store) return;
    const auto atomic = kOrderlessAtomics.find(detail.function.substr(0, detail.function.find('_')));
    if (atomic == kOrderlessAtomics.end() || step.is_used) {
      fault(step.line,
            "What {} {} on line {} depends on the order of the threads, so the check cannot follow it. Use an atomic "
            "such as atomicAdd, and leave its result unused.",
            detail.function, step.is_used ? "returns" : "does", step.line);
    }
    step.op.op = atomic->second;
  }

  void sync(const Step& step) {
    const Kind kind = kernel_.sites[step.op.detail].kind;
    plan_.has_barrier |= kind == Kind::Barrier;
    const auto is_branch = [&](std::size_t open) {
      return plan_.steps[open].op.code == Code::If || plan_.steps[open].op.code == Code::Else;
    };
    if (kind == Kind::Barrier && std::ranges::any_of(open_, is_branch)) plan_.barriers_in_branches.push_back(step.line);
    if (has_box(kind))
      fault(step.line, "The check cannot follow the tensor copy on line {}. Use loads and stores.", step.line);
  }

  const pattern::Module& module_;
  const pattern::WrittenKernel& kernel_;
  const std::vector<std::vector<const Op*>> writers_;
  std::vector<bool> needed_;
  std::set<Operand> unset_at_first_;
  std::map<Operand, std::size_t> loads_;  // their steps, by result
  std::vector<std::size_t> open_;
  std::optional<Choice> choice_;  // the branch on data that is open
  Plan plan_;
};

}  // namespace

Plan plan_of(const pattern::Module& module, const pattern::WrittenKernel& kernel) {
  return Planner(module, kernel).run();
}

}  // namespace warpline::exercises
