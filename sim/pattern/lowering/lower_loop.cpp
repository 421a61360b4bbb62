#include <utility>

#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

void Lowering::loop(const Stmt& loop) {
  constexpr std::int64_t kDefaultUnroll = 4;  // nvcc's, where it cannot count the trips
  const Stmt& body = loop.children[1];
  const Names names(*this);
  const std::size_t outer_break = frame_.break_depth;
  if (body.breaks) {
    builder_.open({.code = Code::Scope, .at = loop.at});
    frame_.break_depth = builder_.depth();
  }
  const std::size_t first_counter = live_.size();
  for (const Stmt& start : loop.children[0].children) statement(start);
  const std::vector<Object*> counters(live_.begin() + first_counter, live_.end());

  if (builder_.depth() == 0) {  // in a function that works out a constant
    if (loop.tests_last) iteration(loop, counters);
    while (!frame_.has_returned && builder_.known(loop_condition(loop)) == 1) iteration(loop, counters);
    return;
  }
  const bool has_count = !loop.unroll.operands.empty();
  std::int64_t copies = loop.unroll.empty() ? 1 : kDefaultUnroll;
  if (has_count) copies = constant_integer(loop.unroll.operands[0], "the count after #pragma unroll");
  if (copies < 0 || copies > kMaxUnroll)
    source_.fail_at(loop.unroll.at, "unroll by 1 to {}, not {}", kMaxUnroll, copies);
  const bool can_count = !loop.value.empty() && !loop.step.empty() && is_plain(loop.value) && is_plain(loop.step, true);
  const bool wants_all = (!loop.unroll.empty() && !has_count) || findings_.unrolled.contains(&loop);

  if (can_count && wants_all && has_few_trips(loop)) {
    for (std::int64_t trip = 0; trip < kMaxUnroll && builder_.known(loop_condition(loop)) == 1; ++trip) {
      iteration(loop, counters);
    }
  } else if (copies > 1 && can_count && !findings_.rolled.contains(&loop)) {
    overlapped_loop(loop, copies, counters);
  } else if (copies > 1 && kernel_ != nullptr) {
    kernel_->note(fmt::format("The loop at line {} is not unrolled: only a `for` that counts in its header can be.",
                              source_.line_of(loop.at)));
  }

  if (!can_count || builder_.known(loop_condition(loop, true)) != 0) {
    open_loop(loop);
    if (loop.tests_last) iteration(loop, counters);
    const Operand condition = loop_condition(loop);
    builder_.emit(
        {.code = Code::Test, .a = condition, .at = loop.value.empty() ? loop.at : loop.value.begin, .cost = 1});
    if (!body.breaks && !body.returns && builder_.depth_of(condition) < builder_.depth()) {
      builder_.emit({.code = Code::NeverEnds, .at = loop.at});
    }
    if (!loop.tests_last) iteration(loop, counters);
    close_loop();
  }
  frame_.break_depth = outer_break;
  if (body.breaks) builder_.close();
}

void Lowering::iteration(const Stmt& loop, std::span<Object* const> counters) {
  const Stmt& body = loop.children[1];
  const std::size_t outer_continue = frame_.continue_depth;
  if (body.continues) {
    builder_.open({.code = Code::Scope, .at = loop.at});
    frame_.continue_depth = builder_.depth();
  }
  statement(body);
  if (body.continues) builder_.close();
  frame_.continue_depth = outer_continue;

  for (Object* counter : counters) counter->stepped_at = builder_.depth();
  discard(loop.step);
  for (Object* counter : counters) counter->stepped_at = 0;
}

// A mere look at the condition cannot fault.
Operand Lowering::loop_condition(const Stmt& loop, bool only_looking) {
  if (loop.value.empty()) return integer(1).operand();
  return truth(only_looking ? guarded(loop.value, integer(0).operand()) : evaluate(loop.value), loop.value.begin);
}

void Lowering::open_loop(const Stmt& loop) {
  spend(loop.at, live_.size() / 8);
  for (Object* object : live_) {
    if (!findings_.changed_by_loop.contains({&loop, object->origin})) continue;
    for (auto& entry : object->slots) entry.second.is_known = false;
  }
  builder_.open({.code = Code::Loop, .detail = loop.unroll.empty() ? 0 : kUnrolledByPragma, .at = loop.at});
  open_loops_.push_back({&loop, builder_.depth()});
}

void Lowering::close_loop() {
  open_loops_.pop_back();
  builder_.close();
}

void Lowering::undo_look_ahead() {
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) *change->first = change->second;
  changes_.clear();
  looking_ahead_ = false;
}

bool Lowering::has_few_trips(const Stmt& loop) {
  looking_ahead_ = true;
  std::int64_t trips = 0;
  for (; trips <= kMaxUnroll && builder_.known(loop_condition(loop, true)) == 1; ++trips) discard(loop.step);
  const Operand last = loop_condition(loop, true);
  const bool ends = builder_.known(last) == 0 && module_.is_literal(last);
  undo_look_ahead();
  return ends && trips <= kMaxUnroll;
}

// Runs `copies` iterations as straight code for as long as every lane has that many left, so the requests are those
// of the plain loop that follows it.
void Lowering::overlapped_loop(const Stmt& loop, std::int64_t copies, std::span<Object* const> counters) {
  open_loop(loop);
  const Builder::Mode outer_mode = builder_.mode;
  std::vector<Operand> expected;
  Operand all_hold = integer(1).operand();
  looking_ahead_ = builder_.mode.free = true;
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    if (copy > 0) discard(loop.step);
    expected.push_back(loop_condition(loop, true));
    all_hold = builder_.compute(Operator::And, Scalar::Int, all_hold, expected.back());
  }
  undo_look_ahead();
  builder_.mode = outer_mode;
  const Operand go_on = builder_.emit({.code = Code::AllTrue, .a = all_hold, .cost = 1}, Scalar::Int);
  builder_.emit({.code = Code::Test, .a = go_on, .at = loop.value.begin, .cost = 1});
  for (const Operand condition : expected) {
    // Equal operations share a register, so another register means that the body moved the counter or its bound.
    if (loop_condition(loop, true) != condition && findings_.rolled.insert(&loop).second) learnt_ = true;
    iteration(loop, counters);
  }
  // The plain loop reports a condition that never changes.
  if (!learnt_ && builder_.depth_of(all_hold) < builder_.depth()) learnt_ = findings_.rolled.insert(&loop).second;
  close_loop();
}

}  // namespace warpline::pattern
