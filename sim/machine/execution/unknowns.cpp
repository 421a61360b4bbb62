#include "sim/machine/execution/unknowns.h"

#include <algorithm>

#include "sim/machine/execution/warp.h"

namespace warpline::machine {

void Unknowns::start() {
  std::ranges::fill(rows_, 0);
  predicates_ = {};
}

Mask Unknowns::in_rows(std::span<const std::uint16_t> rows) const {
  Mask unknown = 0;
  for (const std::uint16_t row : rows) unknown |= rows_[row];
  return unknown;
}

Mask Unknowns::in_predicates(std::uint16_t predicates) const {
  Mask unknown = 0;
  for_each_lane(predicates, [&](unsigned predicate) { unknown |= predicates_[predicate]; });
  return unknown;
}

void Unknowns::require_known(Mask unknown, std::string_view what) const {
  if (unknown == 0) return;
  const SassInstruction& listed = *warp_.current->listed;
  throw UnknownNeeded(fmt::format("{} of {} at offset {:#x}", what, listed.mnemonic(), listed.offset));
}

void Unknowns::require_known_bytes(std::string_view what) const { require_known(in_loaded(), what); }

// A uniform register or predicate is written as a whole.
void Unknowns::set_results(const Flow& flow, Mask lanes, Mask unknown, std::uint8_t bytes) {
  const auto set = [&](Mask& target, bool is_uniform) {
    target = is_uniform ? all_ones_if((unknown & lanes) != 0) : select_bits(lanes, unknown, target);
  };
  for (const std::uint16_t row : flow.writes) {
    bytes_[row] = ((rows_[row] & ~lanes) != 0 ? bytes_[row] : 0) | ((unknown & lanes) != 0 ? bytes : 0);
    set(rows_[row], row < kFirstOrdinaryRow);
  }
  for_each_lane(flow.flags, [&](unsigned flag) { set(predicates_[flag], flag >= kFirstUniformPredicate); });
}

void Unknowns::run(const Instruction& instruction) {
  using Role = Flow::Role;
  const Flow& flow = *instruction.flow;
  const Mask doubtful = warp_.paths.active & predicates_[instruction.guard.predicate];
  const Mask lanes = warp_.paths.active & warp_.test(instruction.guard) & ~doubtful;
  if ((lanes | doubtful) == 0) return warp_.recorder.pass_over(instruction);
  const auto act = [&] { instruction.action(warp_, lanes | instruction.forced); };
  const auto operands = [&] {
    return (in_rows(flow.reads) | in_rows(flow.addresses) | in_predicates(flow.conditions)) & lanes;
  };
  switch (flow.role) {
    case Role::Lanewise: {
      if (flow.picks && doubtful == 0) return run_picks(instruction, *flow.picks, lanes);
      const Mask unknown = operands();
      if (unknown != lanes) act();
      return set_results(flow, lanes | doubtful, unknown | doubtful);
    }
    case Role::Mixing: {
      const bool is_known = (operands() | doubtful) == 0;
      if (is_known) act();
      return set_results(flow, lanes | doubtful, all_ones_if(!is_known));
    }
    case Role::Shuffle: {
      // The first register is the one that moves, unless that is the zero register.
      const auto steering = std::span(flow.reads).subspan(std::min<std::size_t>(flow.reads.size(), 1));
      const Mask astray = all_ones_if(doubtful != 0) | in_rows(steering);
      if (lanes != 0) act();
      set_results(flow, lanes | doubtful, astray | shuffled_);
      return set_results({.flags = flow.flags}, lanes | doubtful, astray);
    }
    case Role::GroupProduct:
      require_known(doubtful, "the condition");
      act();
      [[fallthrough]];
    case Role::Product:
      return set_results(flow, kAllLanes, kAllLanes);
    case Role::Access:
    case Role::MatrixAccess:
      require_known(doubtful | (in_predicates(flow.conditions) & lanes), "the condition");
      return run_access(instruction, lanes);
    default:
      if (flow.role == Role::Jump && (doubtful | operands()) != 0)
        return take_detour(instruction, doubtful | operands());
      require_known(doubtful, "the condition");
      require_known(operands(), "an operand");
      loaded_ = stored_ = {};
      act();
      set_results(flow, lanes, 0);
  }
}

void Unknowns::run_picks(const Instruction& instruction, const std::vector<Flow::BytePick>& picks, Mask lanes) {
  Mask unknown = in_predicates(instruction.flow->conditions);
  std::uint8_t bytes = unknown != 0 ? kAllBytes : 0;
  for (const auto [row, from, to] : picks) {
    if ((bytes_[row] >> from & 1) == 0 || (rows_[row] & lanes) == 0) continue;
    unknown |= rows_[row];
    bytes |= 1U << to;
  }
  instruction.action(warp_, lanes | instruction.forced);
  set_results(*instruction.flow, lanes, unknown, bytes);
}

void Unknowns::run_access(const Instruction& instruction, Mask lanes) {
  const Flow& flow = *instruction.flow;
  const bool mixes = flow.role == Flow::Role::MatrixAccess;
  // Eight lanes name the rows of each matrix.
  const Mask naming =
      mixes ? first_lanes(8 * std::max({flow.reads.size(), flow.writes.size(), std::size_t{1}})) : lanes;
  require_known(in_rows(flow.addresses) & naming, "the address");
  loaded_ = {};
  stored_bytes_ = flow.reads.size() == 1 ? bytes_[flow.reads[0]] : kAllBytes;
  const Mask data = in_rows(flow.reads) & lanes;
  const bool goes_by_word = !mixes && flow.writes.empty() && flow.reads.size() > 1;
  for (unsigned word = 0; word < kMostWords; ++word) {
    stored_[word] = goes_by_word && word < flow.reads.size() ? rows_[flow.reads[word]]
                    : mixes                                  ? all_ones_if(data != 0)
                                                             : data;
  }
  instruction.action(warp_, lanes);
  const Mask any = in_loaded() | data;
  set_results(flow, lanes, mixes ? all_ones_if(any != 0) : any);
  for (std::size_t word = 0;
       !mixes && flow.reads.empty() && word < std::min<std::size_t>(flow.writes.size(), kMostWords); ++word)
    rows_[flow.writes[word]] = select_bits(lanes, loaded_[word], rows_[flow.writes[word]]);
}

void Unknowns::touch(unsigned lane, UnknownBytes& memory, Address first, Bytes size, Touch how, bool is_all_unknown) {
  constexpr Bytes kWord = sizeof(Word);
  if (how != Touch::Write && (is_all_unknown || memory.any(first, size))) {
    for (Bytes word = 0; word * kWord < std::min(size, kMostWords * kWord); ++word) {
      if (is_all_unknown || size > kMostWords * kWord || memory.any(first + word * kWord, std::min(size, kWord)))
        loaded_[word] |= kLaneBit[lane];
    }
  }
  if (how == Touch::Read) return;
  // What a copy writes is what it has read.
  if (how == Touch::Write && has_lane(in_loaded(), lane)) return memory.forget(first, size);
  if (how == Touch::Write) memory.learn(first, size);
  for (Bytes word = 0; word * kWord < std::min(size, kMostWords * kWord); ++word) {
    if (has_lane(stored_[word], lane) && (stored_bytes_ & first_lanes(size)) != 0)
      memory.forget(first + word * kWord, std::min(size, kWord));
  }
}

void Unknowns::shuffle(const Source& values, const Row& origins) {
  const Mask unknown = values.in_warp != 0 ? rows_[values.place / sizeof(Row)] : 0;
  shuffled_ = lanes_where([&](unsigned lane) { return has_lane(unknown, origins[lane]); });
}

void Unknowns::take_detour(const Instruction& branch, Mask doubtful) {
  const auto [entry, is_new] = warp_.grid.detours.try_emplace(&branch);
  if (is_new) entry->second = find_detour(branch);
  const std::optional<Detour>& detour = entry->second;
  if (!detour) return require_known(doubtful, "the condition");
  if (is_new) {
    warp_.grid.note(
        "Some of its branches depend on values that capture does not work out. Only arithmetic differs between their "
        "ways, and the shortest is counted.");
  }
  for (const Instruction* instruction : detour->shortest_way) warp_.recorder.begin(*instruction);
  set_results(detour->results, warp_.paths.active, kAllLanes);
  warp_.branch(warp_.paths.active, detour->end);
}

}  // namespace warpline::machine
