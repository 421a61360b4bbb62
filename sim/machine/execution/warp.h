#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "sim/machine/execution/paths.h"
#include "sim/machine/execution/recorder.h"
#include "sim/machine/execution/unknowns.h"

namespace warpline::machine {

class Block;

// Those that code can name, and then one for each group of four warps.
constexpr unsigned kNamedBarriers = 16;
constexpr unsigned kWarpsOfGroup = 4;
constexpr unsigned kBlockBarriers = kNamedBarriers + 32 / kWarpsOfGroup;

// What one warp brings to a barrier of its block.
struct Arrival {
  const Instruction* instruction = nullptr;
  Mask lanes = 0;
  Word threads = 0;   // that the barrier expects; 0 for the whole block
  Mask agreeing = 0;  // the lanes whose predicate is true, for a barrier that reduces one
  bool waits = false;
  bool is_recorded = true;
};

class Warp {
 public:
  Warp(Grid& its_grid, Block& its_block, unsigned its_number);

  void start(std::uint64_t first_cycle);

  // Runs until the warp ends, waits for another, or has had its turn. False if it could not run at all.
  bool run();

  Values read(const Source& source) const {
    const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(rows_.data()) & source.in_warp;
    return {source, reinterpret_cast<const Row*>(first + source.place)};
  }

  Row& operator[](Result result) { return rows_[result.row]; }

  void write(Result result, const Row& values, Mask lanes) {
    Row& row = rows_[result.row];
    if (lanes == kAllLanes) {
      for (unsigned lane = 0; lane < kLanes; lane += kOctet) octet_at(&row[lane]) = octet_at(&values[lane]);
      return;
    }
    for (unsigned lane = 0; lane < kLanes; ++lane)
      row[lane] = select_bits(all_ones_if(has_lane(lanes, lane)), values[lane], row[lane]);
  }

  void write(Result result, const Lanes<Pair>& values, Mask lanes) {
    write(result, every_lane([&](unsigned lane) { return static_cast<Word>(values[lane]); }), lanes);
    write(result + 1, every_lane([&](unsigned lane) { return static_cast<Word>(values[lane] >> 32); }), lanes);
  }

  Mask test(Condition condition) const { return predicates_[condition.predicate] ^ condition.flip; }

  void set(Flag flag, Mask value, Mask lanes) {
    predicates_[flag.predicate] = select_bits(lanes, value, predicates_[flag.predicate]);
  }

  // The stacks of its threads, one after another.
  std::byte* stacks() {
    if (stacks_.empty()) stacks_.resize(std::size_t{kLanes} * grid.stack_bytes);
    return stacks_.data();
  }

  void branch(Mask lanes, const Instruction* target) {
    recorder.mix.jump();
    if (target <= current) end_lap();
    if (lanes == paths.active) {
      paths.next = target;
    } else {
      paths.branch(lanes, target);
    }
  }

  // A warp that may be waiting for another gives up its turn at the end of its loop.
  void end_lap() {
    if (is_polling || recorder.instructions() >= turn_ends_) rest();
  }

  // Gives up the turn, and runs the current instruction again in the next.
  void retry();
  // The warps of a block start together on a GPU, and programs with a race often rely on that. So each lets the others
  // catch up before it first writes global memory. If this is true, the instruction will be run again.
  bool steps_aside() { return !has_stepped_aside_ && step_aside(); }
  void arrive(unsigned barrier, const Arrival& arrival);
  // Waits for the other three warps of its group.
  void meet_group(bool is_recorded);
  void exit(Mask lanes);

  std::uint64_t cycle() const;
  // Changes with anything that could make the warp's next turn differ from its last.
  std::uint64_t digest() const;

  // "app.cu:12: thread (1,0,0) of block (2,0,0) of kernel add"
  std::string describe(unsigned lane, const Instruction& instruction) const;
  // `what` continues the description of the thread, as "reads 4 bytes at ...".
  [[noreturn]] void fault(unsigned lane, const std::string& what) const;
  [[noreturn]] void refuse(const std::string& unknown) const;

  Grid& grid;
  Block& block;
  const unsigned number;
  Paths paths;
  Recorder recorder;
  std::unique_ptr<Unknowns> unknowns;  // null if the launch skips nothing
  const Instruction* current = nullptr;
  bool is_polling = false;
  bool is_resting = false;
  bool has_used_whole_turn = false;
  std::uint64_t failed_waits = 0;  // on barrier objects, since the last that succeeded
  std::uint64_t cycles_slept = 0;
  Mask at_cluster_barrier = 0;
  Word agreeing_threads = 0;  // at the latest barrier that reduced a predicate
  Word arrived_threads = 0;
  bool needs_all_to_agree = false;
  Mask in_collective = 0;
  Lanes<const Instruction*> after_collective{};  // for those lanes
  std::array<Row, 2> spare_pc{};
  std::array<Row, 3> thread_index{};

 private:
  template <bool FollowsUnknowns>
  void run_path();
  void rest();
  bool step_aside();
  void pass_on_arrival(unsigned barrier);

  std::vector<Row> rows_;
  std::array<Mask, kDiscardPredicate + 1> predicates_{};
  std::vector<std::byte> stacks_;
  std::array<Arrival, kBlockBarriers> arrivals_{};  // of some of its lanes
  std::uint64_t first_cycle_ = 0;
  std::uint64_t turn_ends_ = 0;
  bool has_stepped_aside_ = false;
  bool is_stepping_aside_ = false;
};

}  // namespace warpline::machine
