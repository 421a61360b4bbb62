#include "sim/exercises/work/valued_warp.h"

#include <algorithm>
#include <bit>

#include "sim/pattern/interpreter/coordinates.h"

namespace warpline::exercises {
namespace {

using pattern::Code;
using pattern::Op;
using pattern::Operand;
using pattern::Scalar;

unsigned row_width(const Launch& launch) { return std::min<std::uint64_t>(launch.warp_size, launch.block.count()); }

// Integers of 32 bits are held with their sign extended, whatever their type.
struct WholeRow {
  template <pattern::Operator kOp, typename T>
  static void run(std::uint64_t* out, const std::uint64_t* a, const std::uint64_t* b, unsigned lanes) {
    for (unsigned lane = 0; lane < lanes; ++lane)
      out[lane] = static_cast<std::make_signed_t<T>>(pattern::apply<kOp, T>(a[lane], b[lane]));
  }
};

}  // namespace

ValuedWarp::ValuedWarp(const ValuedLaunch& launch)
    : launch_(launch),
      plan_(launch.plan),
      width_(row_width(launch.kernel.launch)),
      integers_(plan_.integer_rows * width_),
      data_(plan_.data_rows * width_),
      unset_(plan_.rows.size()) {}

Bytes ValuedWarp::bytes_for(const ValuedLaunch& launch) {
  const Plan& plan = launch.plan;
  return Bytes{row_width(launch.kernel.launch)} *
             (plan.integer_rows * Bytes{8} + plan.data_rows * Bytes{sizeof(Number)}) +
         plan.rows.size() * sizeof(LaneMask);
}

void ValuedWarp::start(std::uint64_t block, std::uint32_t warp) {
  const Launch& launch = launch_.kernel.launch;
  block_ = pattern::coordinates_of(block, launch.grid);
  first_thread_ = warp * launch.warp_size;
  active_ = first_lanes(std::min<std::uint64_t>(width_, launch.block.count() - first_thread_));
  next_ = 0;
}

const std::uint64_t* ValuedWarp::integers(Operand operand, Integers& scratch) {
  if (operand > 0) return integer_row(operand);
  std::fill_n(scratch.begin(), width_, operand == 0 ? 0 : launch_.module.constant(operand).bits);
  return scratch.data();
}

Number ValuedWarp::number(Operand operand, unsigned lane) {
  if (operand <= 0) return operand == 0 ? Number{} : launch_.constants[-operand - 1];
  return plan_.is_data[operand] ? data_row(operand)[lane] : Number::known(integer_row(operand)[lane]);
}

LaneMask ValuedWarp::lanes_where(Operand condition) {
  Integers scratch;
  const std::uint64_t* const values = integers(condition, scratch);
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < width_; ++lane) lanes |= LaneMask{values[lane] != 0} << lane;
  return lanes & active_;
}

std::string ValuedWarp::who(LaneMask lanes) const {
  return launch_.races.who(launch_.races.stamp(first_thread_ + std::countr_zero(lanes), 0));
}

bool ValuedWarp::run() {
  while (next_ < plan_.steps.size()) {
    const Step& step = plan_.steps[next_++];
    const Op& op = step.op;
    launch_.budget.spend(1);
    if (op.code == Code::Assign || op.code == Code::Select)
      unset_[op.result] = step.unsets ? ~LaneMask{0} : unset_[op.result] & ~active_;
    switch (op.code) {
      case Code::Access:
        access(step);
        break;
      case Code::Mix:
        call(step);
        break;
      case Code::CheckIndex:
        check_index(step);
        break;
      case Code::CheckSet:
        check_set(step);
        break;
      case Code::Order:
        launch_.races.sync_lanes(first_thread_, active_);
        break;
      case Code::Sync:
        if (launch_.kernel.written.sites[op.detail].kind == Kind::Barrier) return true;
        break;
      case Code::NeverEnds:
        fault(step.line, "The loop on line {} never ends, because nothing in it changes its condition.", step.line);
      default:
        op.is_control() ? control(step) : is_data(op.result) ? compute_data(step) : compute_integers(op);
    }
  }
  return false;
}

void ValuedWarp::control(const Step& step) {
  const Op& op = step.op;
  if (step.runs_both_sides) {
    open_.push_back({next_, step.next, active_, active_});
  } else if (op.opens()) {
    const LaneMask entering = op.code == Code::If ? lanes_where(op.a) : active_;
    open_.push_back({next_, step.next, active_, active_ & ~entering});
    active_ = entering;
  } else if (op.code == Code::Else) {
    active_ = open_.back().otherwise;
    open_.back().next = step.next;
  } else if (op.code == Code::Test) {
    active_ = lanes_where(op.a);
  } else if (op.code == Code::Leave) {
    for (std::size_t inner = op.number + 1; inner < open_.size(); ++inner) open_[inner].resuming &= ~active_;
    active_ = 0;
  } else if (const Step& opening = plan_.steps[open_.back().start - 1]; opening.op.code == Code::Loop && active_ != 0) {
    next_ = open_.back().start;
    launch_.budget.blame(opening.line);
  } else {
    if (opening.op.code == Code::Loop) launch_.budget.blame(0);
    active_ = open_.back().resuming;
    open_.pop_back();
  }
  if (active_ == 0 && !open_.empty()) next_ = open_.back().next;
}

void ValuedWarp::compute_integers(const Op& op) {
  std::array<Integers, 3> scratch;
  const std::uint64_t* const a = integers(op.a, scratch[0]);
  std::uint64_t* const out = integer_row(op.result);
  const auto each_lane = [&](auto value) { for_each_lane(active_, [&](unsigned lane) { out[lane] = value(lane); }); };
  if (op.code == Code::Compute) {
    pattern::dispatch<WholeRow>(op.op, op.type, out, a, integers(op.b, scratch[1]), width_);
  } else if (op.code == Code::Resize) {
    each_lane([&](unsigned lane) { return number_in(is_wide(op.type) ? Scalar::Int : op.type, a[lane]); });
  } else if (op.code == Code::Select) {
    const std::uint64_t* const b = integers(op.b, scratch[1]);
    const std::uint64_t* const c = integers(op.c, scratch[2]);
    each_lane([&](unsigned lane) { return c[lane] != 0 ? a[lane] : b[lane]; });
  } else if (op.code == Code::Builtin) {
    each_lane([&](unsigned lane) {
      return op.detail >= 3 ? block_[op.detail - 3]
                            : pattern::coordinates_of(first_thread_ + lane, launch_.kernel.launch.block)[op.detail];
    });
  } else if (op.code == Code::Lookup) {
    const std::vector<std::int64_t>& table = launch_.module.arrays[op.detail].table;
    each_lane([&](unsigned lane) { return a[lane] < table.size() ? table[a[lane]] : 0; });
  } else if (op.code == Code::AllTrue) {
    std::fill_n(out, width_, lanes_where(op.a) == active_);
  } else {
    each_lane([&](unsigned lane) { return a[lane]; });
  }
}

// `a < b ? a : b` is a minimum, and so may be regrouped.
Number ValuedWarp::choose(const Step& step, unsigned lane) {
  const Op& op = step.op;
  const std::array choice = {number(op.c, lane), number(op.a, lane), number(op.b, lane)};
  if (choice[0].is_known()) return choice[choice[0].bits != 0 ? 1 : 2];
  const auto is = [&](const Number& value, Operand operand) {
    const Number other = number(operand, lane);
    return value.form == other.form && value.bits == other.bits;
  };
  if (step.test != nullptr && is(choice[1], step.test->a) && is(choice[2], step.test->b))
    return launch_.algebra.compute(pattern::Operator::Min, op.type, choice[1], choice[2]);
  if (step.test != nullptr && is(choice[1], step.test->b) && is(choice[2], step.test->a))
    return launch_.algebra.compute(pattern::Operator::Max, op.type, choice[1], choice[2]);
  return launch_.algebra.call(field::kChoice, choice, !is_integer(op.type));
}

void ValuedWarp::compute_data(const Step& step) {
  const Op& op = step.op;
  Algebra& algebra = launch_.algebra;
  const Scalar type = launch_.kernel.written.routine.registers[op.result].type;
  Number* const out = data_row(op.result);
  launch_.budget.spend(std::popcount(active_) / 4);
  for_each_lane(active_, [&](unsigned lane) {
    const Number a = number(op.a, lane);
    const auto [narrow, whole] = step.narrowing;
    if (narrow != Narrow::No && number(whole, lane).fits == narrow) {
      out[lane] = number(whole, lane);
    } else if (op.code == Code::Compute) {
      out[lane] = algebra.compute(op.op, op.type, a, number(op.b, lane));
      if (narrow != Narrow::No) out[lane].fits = narrow;
    } else if (op.code == Code::Resize) {
      out[lane] = algebra.convert(a, op.type, type, is_wide(type) ? 8 : 4);
    } else if (op.code == Code::Select) {
      out[lane] = choose(step, lane);
    } else {
      out[lane] = a;
    }
  });
}

void ValuedWarp::call(const Step& step) {
  const DataFunction& function = *step.function;
  const std::vector<Operand>& inputs = function.meaning->inputs;
  const Scalar type = launch_.kernel.written.routine.registers[step.op.result].type;
  Number* const out = data_row(step.op.result);
  launch_.budget.spend(std::popcount(active_) * (inputs.size() + 1) / 4);
  if (function.is_shuffle()) return shuffle(step);
  if (function.shape == DataFunction::Shape::Reduction) {
    Number all = number(inputs[0], std::countr_zero(active_));
    for_each_lane(active_ & (active_ - 1), [&](unsigned lane) {
      all = launch_.algebra.compute(function.op, type, all, number(inputs[0], lane));
    });
    std::fill_n(out, width_, all);
    return;
  }
  std::vector<Number> arguments(inputs.size());
  for_each_lane(active_, [&](unsigned lane) {
    for (std::size_t i = 0; i < inputs.size(); ++i) arguments[i] = number(inputs[i], lane);
    out[lane] = function.apply(launch_.algebra, arguments, type);
  });
}

void ValuedWarp::shuffle(const Step& step) {
  const std::vector<Operand>& inputs = step.function->meaning->inputs;
  const std::uint32_t warp_size = launch_.kernel.launch.warp_size;
  for_each_lane(active_, [&](unsigned lane) {
    const Number argument = number(inputs[1], lane);
    const Number width = inputs.size() > 2 ? number(inputs[2], lane) : Number::known(warp_size);
    if (!argument.is_known() || !width.is_known() || width.bits == 0 || width.bits > warp_size) {
      fault(step.line, "The shuffle on line {} needs a lane that no data decides, and a width from 1 to {}.", step.line,
            warp_size);
    }
    const unsigned source = step.function->source_lane(lane, argument.bits, width.bits);
    const bool is_active = source < width_ && (active_ >> source & 1) != 0;
    data_row(step.op.result)[lane] =
        is_active ? number(inputs[0], source) : launch_.algebra.call(field::kIdleLane, {&argument, 1}, true);
  });
}

void ValuedWarp::access(const Step& step) {
  const Op& op = step.op;
  const pattern::WrittenKernel& kernel = launch_.kernel.written;
  const Site& site = kernel.sites[op.detail];
  const pattern::SiteDetail& detail = kernel.details[op.detail];
  const auto type_of = [&](Operand operand) { return launch_.module.type_of(operand, kernel.routine); };
  Memory& memory = launch_.memory;
  std::array<Integers, 2> scratch;
  const std::uint64_t* const bases = integers(op.a, scratch[0]);
  const std::uint64_t* const indices = integers(op.b, scratch[1]);
  launch_.budget.spend(std::popcount(active_) * std::max<std::size_t>(step.parts.size(), 1));
  for_each_lane(active_, [&](unsigned lane) {
    const std::uint64_t offset =
        bases[lane] + static_cast<std::uint64_t>(number_in(op.type, indices[lane])) * op.number;
    const Touch whole = {static_cast<std::size_t>(detail.array), static_cast<std::int64_t>(offset), site.width,
                         launch_.races.stamp(first_thread_ + lane, step.line)};
    memory.check_bounds(whole);
    if (site.kind == Kind::Load && op.c != 0 && step.is_used) {
      const Number contents = number(op.c, lane);
      memory.consult(whole, contents);
      if (is_data(op.result)) data_row(op.result)[lane] = contents;
      if (!is_data(op.result)) integer_row(op.result)[lane] = contents.bits;
    }
    for (const Part& part : step.parts) {
      const Touch touch = {whole.array, whole.offset + part.offset, part.size, whole.stamp};
      if (site.kind == Kind::Load) {
        data_row(part.operand)[lane] = memory.load(touch, !is_integer(type_of(part.operand)));
      } else if (site.kind == Kind::Store) {
        memory.store(touch, number(part.operand, lane));
      } else {
        memory.update(touch, op.op, is_integer(type_of(part.operand)) ? detail.type : Scalar::Float,
                      number(part.operand, lane));
      }
    }
  });
}

void ValuedWarp::check_index(const Step& step) {
  Integers scratch;
  const std::uint64_t* const indices = integers(step.op.a, scratch);
  for_each_lane(active_, [&](unsigned lane) {
    const std::int64_t index = number_in(step.op.type, indices[lane]);
    if (index >= 0 && index < step.op.number) return;
    fault(step.line, "On line {}, {} uses the index {} in a dimension of '{}' that has {} elements. Check the index.",
          step.line, who(LaneMask{1} << lane), index, launch_.module.arrays[step.op.detail].name, step.op.number);
  });
}

void ValuedWarp::check_set(const Step& step) {
  const Op& op = step.op;
  const LaneMask unset = unset_[op.b] & (op.c != 0 ? lanes_where(op.c) : active_);
  if (unset == 0) return;
  fault(step.line, "On line {}, {} uses '{}' before it has a value. Give it one where it is declared.", step.line,
        who(unset), launch_.module.source.excerpt(op.at, op.at + op.number));
}

}  // namespace warpline::exercises
