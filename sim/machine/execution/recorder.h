#pragma once

#include <cstdint>

#include "sim/machine/execution/grid.h"
#include "sim/machine/execution/spread.h"
#include "sim/machine/mix_counter.h"
#include "sim/machine/scoreboards.h"

namespace warpline::machine {

// Counts one warp's instructions, and makes its records.
class Recorder {
 public:
  explicit Recorder(Grid& grid) : grid_(grid), is_on_(grid.job.records) {}

  void start(std::uint64_t block, std::uint32_t warp);
  void flush();

  std::uint64_t instructions() const { return instructions_; }

  void begin(const Instruction& instruction) {
    if ((instruction.timing.waits_for & raised_) != 0) await(instruction);
    ++instructions_;
    mix.issue(instruction.timing);
  }

  // For one whose predicate is false in every lane.
  void pass_over(const Instruction& instruction) { mix.pass_over(instruction.timing, instruction.raises); }
  // For one that the GPU issues once more.
  void repeat() { ++instructions_; }
  // For an instruction that will be tried again.
  void take_back(const Instruction& instruction) {
    --instructions_;
    mix.take_back(instruction.timing);
  }

  // Each of these belongs to the instruction that began last.
  void add(const Instruction& instruction, Space space, const Record& record);
  void add(const Instruction& instruction, const SiteTraits& traits, Record record, const BoxPlace& box = {});
  void add(const Instruction& instruction, Space space, Mask lanes, const Lanes<Address>& addresses);
  void add(const Instruction& instruction, Space space, Mask lanes, Address first, const Spread& spread) {
    if (!is_on_) return;
    if (spread.regular() == nullptr) {
      return add(instruction, space, lanes,
                 every_lane<Address>([&](unsigned lane) { return first + spread.step(lane); }));
    }
    make_room();
    Record& record = chunk_.records.emplace_back(*spread.regular());
    record.base = spread.regular()->base + first;
    describe(instruction, space, record);
  }
  void commit_copies(const Instruction& instruction, Mask lanes);
  // Not every wait for a count of results is one for copies.
  void await_copies(const Instruction& instruction, Mask lanes);

  MixCounter mix;

 private:
  void await(const Instruction& instruction);

  // The records of one instruction stay in one chunk.
  void make_room() {
    if (chunk_.full() && recorded_ < instructions_) flush();
  }

  void describe(const Instruction& instruction, Space space, Record& record) {
    describe(instruction, grid_.site_of(instruction, space), space, record);
  }

  void describe(const Instruction& instruction, SiteUse use, Space space, Record& record) {
    const auto [site, kind] = use;
    const bool is_request = has_lanes(kind) || uses_copy_engine(kind);
    const bool is_first = recorded_ < instructions_;
    record.site = site;
    record.continues = !is_first && (is_request || is_on_object(kind));
    if (!record.continues) {
      scoreboards_.encode(record, is_first ? instructions_ - recorded_ - 1 : 0);
      if (is_first) record.mix = mix.take(record, grid_.outcome.sites[site].mixes);
      grid_.outcome.requests += is_request ? 1 : 0;
    }
    recorded_ = instructions_;
    if (returns_data(kind)) {
      scoreboards_.issue(space == Space::Shared, instruction.raises);
      raised_ |= 1U << instruction.raises;
    }
  }

  Grid& grid_;
  bool is_on_;
  std::uint64_t block_ = 0;
  std::uint32_t warp_ = 0;
  std::uint64_t instructions_ = 0;
  std::uint64_t recorded_ = 0;  // instructions, up to that of the latest record
  std::uint8_t raised_ = 0;     // the scoreboards of loads that have not been awaited
  std::uint8_t of_copies_ = 0;  // the scoreboards that count groups of copies
  Scoreboards scoreboards_;
  Chunk chunk_;
};

}  // namespace warpline::machine
