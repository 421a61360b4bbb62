// Keeps in a register what a loop writes to one address again and again.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/explain/fixes/operation.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

// How far nvcc unrolls a short loop that only loads.
constexpr std::size_t kTurnsOfShortLoop = 8;

bool is_of_same_array(const Statement& left, const Statement& right) {
  return left.site().space == right.site().space && left.instruction->array.name == right.instruction->array.name;
}

// Whether another thread of the block uses one of a thread's sums while the loop runs.
bool is_seen_by_others(const Subject& subject, const Passage& loop, const Statement& sum) {
  std::map<Address, std::size_t> owners;
  bool is_seen = false;
  for (const bool finds_owners : {true, false}) {
    for (std::size_t index = 0; index < subject.sample->size(); ++index) {
      const WarpTrace& warp = (*subject.sample)[index];
      for (auto [step, end] = subject.outline.span_in(warp, loop); step < end; ++step) {
        const Statement* statement = subject.outline.statement_at(warp[step].site);
        if (statement == nullptr || !is_of_same_array(*statement, sum) || finds_owners != (statement == &sum)) continue;
        for_each_lane(warp[step].mask, [&, at = step](unsigned lane) {
          const std::size_t thread = index * kMaxLanes + lane;
          const Address address = warp.address(at, lane);
          const auto found = finds_owners ? owners.emplace(address, thread).first : owners.find(address);
          // Atomics commute, but no load may look at their unfinished sum.
          is_seen |=
              found != owners.end() && (sum.site().kind == Kind::Store ? found->second != thread : !finds_owners);
        });
      }
    }
  }
  return is_seen;
}

// The value that each lane holds for a statement, in place of writing it.
struct Held {
  LaneMask known = 0;
  LaneMask unwritten = 0;
  LaneAddresses addresses{};

  LaneMask lanes_at(LaneMask mask, const LaneAddresses& others) const {
    LaneMask same = 0;
    for_each_lane(mask & known,
                  [&](unsigned lane) { same |= addresses[lane] == others[lane] ? LaneMask{1} << lane : 0; });
    return same;
  }
};

class RegisterLoop {
 public:
  RegisterLoop(const Subject& subject, const Passage& loop, std::vector<const Statement*> sums)
      : subject_(subject), loop_(loop), sums_(std::move(sums)) {
    // A store might change what the next turn loads, so a compiler moves no load across one.
    const bool stores = std::ranges::any_of(loop.statements, [&](const Statement* statement) {
      return statement->writes() && std::ranges::count(sums_, statement) == 0;
    });
    turns_unrolled_ = stores ? 1 : kTurnsOfShortLoop;
  }

  void write(const WarpTrace& trace, WarpWriter& writer) const {
    const auto [first, end] = subject_.outline.span_in(trace, loop_);
    Copier(trace, writer).copy(0, first);
    LoopWriter loop(writer);
    std::vector<Held> held(sums_.size());
    std::size_t turns = 0;
    for (std::size_t step = first; step < end; ++step) {
      const Statement* statement = subject_.outline.statement_at(trace[step].site);
      loop.compute(trace.work(step));
      const std::size_t sum = std::ranges::find(sums_, statement) - sums_.begin();
      if (statement == nullptr || statement->site().kind == Kind::Atomic) {
        loop.flush();
        writer.repeat(trace, step);
      } else if (sum < sums_.size()) {
        hold(trace, step, held[sum], loop);
        if (sum == 0 && ++turns % turns_unrolled_ == 0) loop.flush();
      } else {
        add_unless_held(trace, step, *statement, held, loop);
      }
    }
    for (std::size_t sum = 0; sum < sums_.size(); ++sum)
      loop.add(LoopWriter::Role::Write, sums_[sum]->number(), held[sum].unwritten, held[sum].addresses);
    loop.flush();
    Copier(trace, writer).copy(end, trace.size());
  }

 private:
  static void hold(const WarpTrace& trace, std::size_t step, Held& held, LoopWriter& loop) {
    const LaneMask mask = trace[step].mask;
    const LaneAddresses addresses = trace.addresses(step);
    loop.add(LoopWriter::Role::Write, trace[step].site, held.unwritten & mask & ~held.lanes_at(mask, addresses),
             held.addresses);
    for_each_lane(mask, [&](unsigned lane) { held.addresses[lane] = addresses[lane]; });
    held.known |= mask;
    held.unwritten |= mask;
  }

  void add_unless_held(const WarpTrace& trace, std::size_t step, const Statement& statement,
                       const std::vector<Held>& held, LoopWriter& loop) const {
    LaneMask mask = trace[step].mask;
    const LaneAddresses addresses = trace.addresses(step);
    for (std::size_t sum = 0; sum < sums_.size() && !statement.writes(); ++sum) {
      if (is_of_same_array(statement, *sums_[sum])) mask &= ~held[sum].lanes_at(mask, addresses);
    }
    loop.add(statement.role(), trace[step].site, mask, addresses);
  }

  const Subject& subject_;
  const Passage& loop_;
  std::vector<const Statement*> sums_;
  std::size_t turns_unrolled_;
};

Proposal register_proposal(const Subject& subject, const Passage& loop, const std::vector<const Statement*>& sums) {
  const Statement& sum = *sums.front();
  const ArrayResult& array = sum.instruction->array;
  const bool is_store = sum.site().kind == Kind::Store;
  const bool is_sum = operation_at(subject.source, sum.site()).is_sum;
  const std::string names = sum.is_global() ? arrays_of(sums) : array_label(*sum.instruction);
  Proposal proposal = {
      .kind = "keep_in_register",
      .title = fmt::format("Keep the {} for {} in a register", is_sum ? "sum" : "value", names),
      .how =
          fmt::format("At {}, each turn of a loop {} the same element. {}", place_of(sum.site()),
                      is_store ? "stores to" : "makes an atomic on",
                      is_store ? "The compiler must make every store, and can start no later load early, because the "
                                 "arrays might overlap. Read the element into a variable before the loop, use that "
                                 "in the loop, and store it once afterwards."
                      : is_sum ? "Sum in a variable, and make one atomic after the loop."
                               : "Work in a variable, and make one atomic after the loop."),
      .needs =
          is_store ? fmt::format("The loop must not reach that element of {} through another pointer.", names) : "",
      .array = array.name,
      .replaces = {"privatise", "combine"},
      .rebuild = [&subject, rewriter = RegisterLoop(subject, loop, sums)] {
        return rebuilt_by_warp(
            subject, Blueprint(subject.kernel),
            [rewriter](std::size_t, const WarpTrace& old, WarpWriter& writer) { rewriter.write(old, writer); });
      }};
  for (const Statement* one : sums) proposal.sites.insert(proposal.sites.end(), one->sites.begin(), one->sites.end());
  return proposal;
}

}  // namespace

void propose_registers(const Subject& subject, Proposals& proposals) {
  for (const Passage& loop : subject.outline.passages()) {
    std::vector<const Statement*> sums = loop.statements;
    std::erase_if(sums, [&](const Statement* statement) {
      const Site& site = statement->site();
      return (site.kind != Kind::Store && site.kind != Kind::Reduction) || !statement->keeps_its_address() ||
             site.space == Space::Local || site.level == CacheLevel::Volatile ||
             is_seen_by_others(subject, loop, *statement);
    });
    if (!sums.empty()) proposals.push_back(register_proposal(subject, loop, sums));
  }
}

}  // namespace warpline
