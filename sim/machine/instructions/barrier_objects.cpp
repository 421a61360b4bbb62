// Barriers that lie in shared memory (mbarrier). The compiler's code reads and builds their bits.
#include "sim/machine/instructions/barrier_objects.h"

#include "sim/machine/instructions/copies.h"
#include "sim/machine/instructions/memory.h"

namespace warpline::machine {
namespace {

constexpr Pair kCount = (1 << 20) - 1;

// A change to a barrier of compute capability 9. Its three counts are kept negated, so each is complete at zero.
struct BarrierChange {
  Word arrivals = 0;
  Word expected_bytes = 0;  // wraps round for bytes that have landed
  bool leaves = false;      // the arrivals will not come in later phases

  Pair applied_to(Pair state) const {
    constexpr Pair kBytes = (1 << 21) - 1;
    const Pair each_phase = ((state >> 1) + (leaves ? arrivals : 0)) & kCount;
    const Pair bytes = ((state >> 21) - expected_bytes) & kBytes;
    const Pair pending = ((state >> 43) + arrivals) & kCount;
    const bool completes = pending == 0 && bytes == 0;
    return each_phase << 1 | bytes << 21 | (completes ? each_phase : pending) << 43 |
           (state >> 63 ^ Pair{completes}) << 63;
  }
};

std::byte* barrier_at(Warp& warp, unsigned lane, Word address) {
  return bytes_at(warp, lane, address, {Space::Shared, sizeof(Pair), Touch::Update}, sizeof(Pair));
}

Word& ended_phases(Warp& warp, Word address) {
  return warp.block.cluster.blocks[address >> kRankShift].ended_phases[address & kOffsetInBlock];
}

Pair change_barrier(Warp& warp, unsigned lane, Word address, const BarrierChange& change) {
  std::byte* barrier = barrier_at(warp, lane, address);
  const auto state = load_from<Pair>(barrier);
  const Pair changed = change.applied_to(state);
  store_to(barrier, changed);
  ended_phases(warp, address) += (state ^ changed) >> 63;
  ++warp.grid.changes;
  return state;
}

// Makes a record for each barrier that the lanes name, and lets describe(record, lane) add each lane's part.
template <typename Describe>
void record_objects(Warp& warp, Kind kind, Mask lanes, const Row& addresses, Describe describe) {
  for_each_alike(lanes, addresses, [&](Word address, Mask alike) {
    Record record{.mask = alike, .base = address & kOffsetInBlock, .receivers = Receivers(address).seen_from(warp)};
    for_each_lane(alike, [&](unsigned lane) { describe(record, lane); });
    warp.recorder.add(*warp.current, {kind, Space::Shared}, record);
  });
}

void add_change(Record& record, const BarrierChange& change) {
  record.operand += change.arrivals;
  record.stride = static_cast<std::int32_t>(record.stride + change.expected_bytes);
}

Action decode_barrier_setup(Decoder& decoder) {
  decoder.require("64");
  if (!decoder.result(2).is_discarded()) decoder.refuse();
  const AddressOperand address = decoder.address(false);
  return [=, state = decoder.bits(2)](Warp& warp, Mask lanes) {
    const Row offsets = offsets_of(warp, address);
    record_objects(warp, Kind::ObjectInit, lanes, offsets, [&](Record& record, unsigned lane) {
      store_to(barrier_at(warp, lane, offsets[lane]), warp.read(state).pair(lane));
      ended_phases(warp, offsets[lane]) = 0;
      record.operand = -(warp.read(state)[lane] >> 1) & kCount;
    });
    ++warp.grid.changes;
  };
}

Action decode_barrier_arrival(Decoder& decoder) {
  // Arrivals and bytes, each as a fixed number and a multiple of the operand.
  struct Counts {
    Word arrivals = 1;
    Word arrivals_by_operand = 0;
    Word bytes = 0;
    Word bytes_by_operand = 1;
  };
  decoder.allow("RED TMASK");
  const bool leaves = decoder.take("OPTOUT");
  const Counts counts = decoder
                            .take_one<Counts>({{"A1T0", {1, 0, 0, 0}},
                                               {"ART0", {0, 1, 0, 0}},
                                               {"A0T1", {0, 0, 1, 0}},
                                               {"A0TR", {0, 0, 0, 1}},
                                               {"A0TX", {0, 0, 0, ~0U}}})
                            .value_or(Counts{});
  const Result token = decoder.result(2);
  const AddressOperand address = decoder.address(false);
  return [=, operand = decoder.bits()](Warp& warp, Mask lanes) {
    const Row offsets = offsets_of(warp, address);
    record_objects(warp, leaves ? Kind::ObjectLeave : Kind::ObjectArrive, lanes, offsets,
                   [&](Record& record, unsigned lane) {
                     const Word n = warp.read(operand)[lane];
                     const BarrierChange change{counts.arrivals + n * counts.arrivals_by_operand,
                                                counts.bytes + n * counts.bytes_by_operand, leaves};
                     add_change(record, change);
                     const Pair before = change_barrier(warp, lane, offsets[lane], change);
                     warp[token][lane] = 0;
                     warp[token + 1][lane] = before >> 32;
                   });
  };
}

// On the card, a try sleeps for some time. Here it sleeps for as long as any warp gets on.
Action decode_phase_check(Decoder& decoder) {
  const bool sleeps = decoder.take("TRYWAIT");
  const Flag has_passed = decoder.flag();
  const AddressOperand address = decoder.address(false);
  return [=, phase = decoder.bits()](Warp& warp, Mask lanes) {
    const Row offsets = offsets_of(warp, address);
    Mask passed = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      if (load_from<Pair>(barrier_at(warp, lane, offsets[lane])) >> 63 != warp.read(phase)[lane] >> 31)
        passed |= kLaneBit[lane];
    });
    if (passed == 0 && sleeps && !warp.grid.is_stalled && !warp.paths.has_ready()) return warp.retry();
    warp.set(has_passed, passed, lanes);
    warp.failed_waits = passed == 0 ? warp.failed_waits + 1 : 0;
    record_objects(warp, Kind::ObjectWait, passed, offsets,
                   [&](Record& record, unsigned lane) { record.operand = ended_phases(warp, offsets[lane]); });
    if (passed != 0) return;
    warp.is_polling = true;
    warp.paths.yield();
  };
}

Action decode_barrier_object(Decoder& decoder) {
  decoder.allow("TRANS64");
  if (decoder.take("EXCH")) return decode_barrier_setup(decoder);
  if (decoder.take("ARRIVE")) return decode_barrier_arrival(decoder);
  if (decoder.take("PHASECHK")) return decode_phase_check(decoder);
  // The card keeps barriers in a cache, which this empties.
  decoder.require("CCTL");
  decoder.allow("IV IVALL WB WBALL");
  if (decoder.operands_left() > 0) decoder.address(false);
  return [](Warp&, Mask) {};
}

// It takes effect when the thread's earlier copies have landed, which they have.
Action decode_arrival_of_copies(Decoder& decoder) {
  decoder.require("LDGSTSBAR");
  decoder.require("64");
  const auto change = decoder.take_one<BarrierChange>({{"TRANSCNT", {0, ~0U}}, {"ARVCNT", {1, 0}}});
  return [=, address = decoder.address(false)](Warp& warp, Mask lanes) {
    const Row offsets = offsets_of(warp, address);
    ++warp.grid.changes;
    if (!change) {
      for_each_lane(lanes, [&](unsigned lane) { arrive_before_hopper(barrier_at(warp, lane, offsets[lane])); });
      return warp.recorder.add(*warp.current, Space::None, {.mask = lanes});
    }
    record_objects(warp, Kind::ObjectArriveLater, lanes, offsets, [&](Record& record, unsigned lane) {
      add_change(record, *change);
      change_barrier(warp, lane, offsets[lane], *change);
    });
  };
}

}  // namespace

void complete_bytes(Warp& warp, unsigned lane, Word barrier, Word bytes) {
  change_barrier(warp, lane, barrier, {0, -bytes});
}

void complete_bytes_of_lanes(Warp& warp, Mask lanes, const Row& barriers, Word bytes) {
  record_objects(warp, Kind::ObjectArrive, lanes, barriers, [&](Record& record, unsigned lane) {
    add_change(record, {0, -bytes});
    complete_bytes(warp, lane, barriers[lane], bytes);
  });
}

// The upper word counts up to a carry into the phase, in its top bit. The lower is 2^30 less the count of a phase.
void arrive_before_hopper(std::byte* barrier) {
  constexpr Word kPhase = 0x8000'0000;
  Word upper = load_from<Word>(barrier + 4) + 1;
  if ((upper & ~kPhase) == 0) upper |= (load_from<Word>(barrier) + kPhase / 2) & ~kPhase;
  store_to(barrier + 4, upper);
}

Family barrier_object_family() {
  static constexpr Opcode kOpcodes[] = {{"SYNCS", decode_barrier_object}, {"ARRIVES", decode_arrival_of_copies}};
  return kOpcodes;
}

}  // namespace warpline::machine
