#include "sim/machine/execution/warp.h"

#include <utility>

#include "sim/base/hash.h"
#include "sim/base/text.h"
#include "sim/machine/execution/block.h"

namespace warpline::machine {
namespace {

constexpr std::uint64_t kCyclesOfInstruction = 4;

std::string coordinates(Dim3 place) { return fmt::format("({},{},{})", place.x, place.y, place.z); }

}  // namespace

Warp::Warp(Grid& its_grid, Block& its_block, unsigned its_number)
    : grid(its_grid), block(its_block), number(its_number), recorder(grid), rows_(grid.rows) {
  if (grid.job.skips != Skipping::Nothing) unknowns = std::make_unique<Unknowns>(*this, grid.rows);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const Dim3 place = place_in(grid.job.launch.block, number * kLanes + lane);
    thread_index[0][lane] = place.x;
    thread_index[1][lane] = place.y;
    thread_index[2][lane] = place.z;
  }
}

void Warp::start(std::uint64_t first_cycle) {
  paths.start(first_lanes(grid.job.launch.block.count() - number * kLanes), block.entry);
  recorder.start(block.number, number);
  if (unknowns) unknowns->start();
  predicates_ = {};
  predicates_[kTruePredicate] = kAllLanes;
  first_cycle_ = first_cycle;
  has_stepped_aside_ = false;
  in_collective = 0;
  failed_waits = cycles_slept = at_cluster_barrier = 0;
}

template <bool FollowsUnknowns>
inline void Warp::run_path() {
  do {
    const Instruction& instruction = *(current = paths.next++);
    recorder.begin(instruction);
    if constexpr (FollowsUnknowns) {
      unknowns->run(instruction);
    } else if (const Mask lanes = paths.active & test(instruction.guard); lanes != 0) {
      instruction.action(*this, lanes | instruction.forced);
    } else {
      recorder.pass_over(instruction);
    }
  } while (paths.active != 0 && !is_resting);
}

bool Warp::run() {
  const std::uint64_t before = recorder.instructions();
  turn_ends_ = before + grid.job.turn;
  is_polling = has_used_whole_turn = false;
  bool ran = false;
  while (!is_resting && (paths.active != 0 || paths.resume() || (paths.abandon_convergence() && paths.resume()))) {
    ran = true;
    unknowns ? run_path<true>() : run_path<false>();
  }
  if (std::exchange(is_stepping_aside_, false)) is_resting = false;
  grid.outcome.instructions += recorder.instructions() - before;
  return ran;
}

void Warp::rest() {
  is_resting = true;
  has_used_whole_turn = !is_polling;
}

void Warp::retry() {
  recorder.take_back(*current);
  paths.next = current;
  is_resting = true;
}

bool Warp::step_aside() {
  retry();
  return has_stepped_aside_ = is_stepping_aside_ = true;
}

void Warp::arrive(unsigned barrier, const Arrival& arrival) {
  Arrival& gathered = arrivals_[barrier];
  gathered = {current,         gathered.lanes | arrival.lanes,
              arrival.threads, gathered.agreeing | arrival.agreeing,
              arrival.waits,   arrival.is_recorded};
  if (arrival.waits) paths.wait(arrival.lanes, Paths::State::AtBarrier, barrier);
  pass_on_arrival(barrier);
}

void Warp::meet_group(bool is_recorded) {
  arrive(kNamedBarriers + number / kWarpsOfGroup,
         {.lanes = paths.active, .threads = kWarpsOfGroup * kLanes, .waits = true, .is_recorded = is_recorded});
}

// A barrier counts warps, and a warp has arrived once all its threads have.
void Warp::pass_on_arrival(unsigned barrier) {
  if (arrivals_[barrier].lanes == 0 || (paths.alive & ~arrivals_[barrier].lanes) != 0) return;
  const Arrival arrival = std::exchange(arrivals_[barrier], {});
  const Record record{.mask = arrival.lanes, .base = barrier, .operand = arrival.threads};
  if (barrier < kNamedBarriers) {
    recorder.add(*arrival.instruction, Space::None, record);
  } else if (arrival.is_recorded) {
    recorder.add(*arrival.instruction, {Kind::Barrier}, record);
  }
  block.arrive(barrier, number, arrival);
}

void Warp::exit(Mask lanes) {
  paths.exit(lanes);
  ++grid.changes;
  for (unsigned barrier = 0; barrier < kBlockBarriers; ++barrier) pass_on_arrival(barrier);
  if (paths.alive == 0) {
    recorder.add(*current, Space::None, {.mask = lanes});
    recorder.flush();
    block.end_warp();
  }
  block.cluster.open_barrier_if_complete();
}

std::uint64_t Warp::cycle() const {
  return first_cycle_ + kCyclesOfInstruction * recorder.instructions() + cycles_slept;
}

std::uint64_t Warp::digest() const {
  const auto of_bytes = [](const auto& values) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]});
  };
  std::uint64_t value = reinterpret_cast<std::uintptr_t>(paths.next) ^ scramble(paths.active);
  for (const std::uint64_t part : {of_bytes(rows_), of_bytes(predicates_), of_bytes(stacks_)})
    value = scramble(value + part);
  for (const Paths::Path& path : paths.others())
    value = scramble(value + path.lanes) + reinterpret_cast<std::uintptr_t>(path.next);
  return value;
}

std::string Warp::describe(unsigned lane, const Instruction& instruction) const {
  const SassInstruction& listed = *instruction.listed;
  const std::string place = listed.line == 0
                                ? fmt::format("offset {:#x} (nvcc's -lineinfo gives the line)", listed.offset)
                                : fmt::format("{}:{}", relative_if_below_here(listed.file), listed.line);
  return fmt::format("{}: thread {} of block {} of kernel {}", place,
                     coordinates(place_in(grid.job.launch.block, number * kLanes + lane)), coordinates(block.place),
                     shorten(grid.job.launch.name, 80));
}

void Warp::fault(unsigned lane, const std::string& what) const { fail("{} {}", describe(lane, *current), what); }

void Warp::refuse(const std::string& unknown) const {
  throw Refusal(
      fmt::format("{} needs {}, which cannot run with no GPU; record the program on a GPU with 'warpline capture'",
                  describe(first_lane(paths.active), *current), unknown),
      unknown);
}

}  // namespace warpline::machine
