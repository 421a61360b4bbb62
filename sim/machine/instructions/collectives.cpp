// Instructions through which the lanes of a warp see each other's values.
#include <algorithm>

#include "sim/machine/instructions/lanewise.h"

namespace warpline::machine {
namespace {

// All lanes, if the result is a uniform register or predicate.
Mask receivers(Result out, Mask lanes) { return out.row < kFirstOrdinaryRow ? kAllLanes : lanes; }
Mask receivers(Flag out, Mask lanes) { return out.predicate >= kFirstUniformPredicate ? kAllLanes : lanes; }

void broadcast(Warp& warp, Result out, Word value, Mask lanes) {
  warp.write(out, every_lane([&](unsigned) { return value; }), receivers(out, lanes));
}

Action decode_shuffle(Decoder& decoder) {
  enum class Direction : std::uint8_t { Index, Up, Down, Butterfly };
  const auto direction = decoder.require_one<Direction>(
      {{"IDX", Direction::Index}, {"UP", Direction::Up}, {"DOWN", Direction::Down}, {"BFLY", Direction::Butterfly}});
  const Flag in_range = decoder.flag();
  const Result out = decoder.result();
  const Source a = decoder.bits(), b = decoder.bits(), c = decoder.bits();
  return Action::vectorised([=](Warp& warp, Mask lanes) {
    const Values x = warp.read(a), distance = warp.read(b), limits = warp.read(c);
    Mask valid = 0;
    Row origins;
    for (int lane = 0; lane < static_cast<int>(kLanes); ++lane) {
      const int step = distance[lane] & 31, segment = limits[lane] >> 8 & 31;
      const int limit = (lane & segment) | (limits[lane] & 31 & ~segment);
      const int from = direction == Direction::Up          ? lane - step
                       : direction == Direction::Down      ? lane + step
                       : direction == Direction::Butterfly ? lane ^ step
                                                           : (lane & segment) | (step & ~segment);
      const bool is_valid = direction == Direction::Up ? from >= limit : from <= limit;
      valid |= all_ones_if(is_valid) & kLaneBit[lane];
      origins[lane] = is_valid ? from : lane;
    }
    const Row result = every_lane([&](unsigned lane) { return x[origins[lane]]; });
    if (warp.unknowns) warp.unknowns->shuffle(a, origins);
    warp.write(out, result, lanes);
    warp.set(in_range, valid, lanes);
  });
}

Action decode_vote(Decoder& decoder) {
  const auto needs = decoder.require_one<char>({{"ANY", '|'}, {"ALL", '&'}, {"EQ", '='}});
  const Result ballot = decoder.at_predicate() ? Result{} : decoder.result();
  const Flag outcome = decoder.flag();
  const Condition choice = decoder.condition();
  return Action::vectorised([=](Warp& warp, Mask lanes) {
    const Mask ayes = warp.test(choice) & lanes;
    const bool passes = needs == '|' ? ayes != 0 : ayes == lanes || (needs == '=' && ayes == 0);
    broadcast(warp, ballot, ayes, lanes);
    warp.set(outcome, all_ones_if(passes), receivers(outcome, lanes));
  });
}

Action decode_match(Decoder& decoder) {
  const bool needs_all = decoder.require_one<bool>({{"ALL", true}, {"ANY", false}}), is_long = decoder.take("U64");
  const Flag all_match = decoder.optional_flag();
  const Result out = decoder.result();
  const Source a = decoder.bits(is_long ? 2 : 1);
  return Action::vectorised([=](Warp& warp, Mask lanes) {
    const Values x = warp.read(a);
    const auto keys = every_lane<Pair>([&](unsigned lane) { return is_long ? x.pair(lane) : x[lane]; });
    Row peers{};
    for_each_alike(lanes, keys, [&](Pair, Mask alike) {
      for_each_lane(alike, [&](unsigned lane) { peers[lane] = needs_all && alike != lanes ? 0 : alike; });
    });
    warp.set(all_match, all_ones_if(peers[first_lane(lanes)] == lanes), lanes);
    warp.write(out, peers, lanes);
  });
}

Action decode_warp_reduction(Decoder& decoder) {
  using Combine = Word (*)(Word, Word);
  const Word bias = decoder.take("S32") ? 0x8000'0000 : 0;
  const auto ordering = decoder.take_one<Combine>(
      {{"MIN", [](Word a, Word b) { return std::min(a, b); }}, {"MAX", [](Word a, Word b) { return std::max(a, b); }}});
  const Combine combine = ordering ? *ordering
                                   : decoder
                                         .take_one<Combine>({{"SUM", [](Word a, Word b) { return a + b; }},
                                                             {"OR", [](Word a, Word b) { return a | b; }},
                                                             {"XOR", [](Word a, Word b) { return a ^ b; }}})
                                         .value_or([](Word a, Word b) { return a & b; });
  const Word flip = ordering ? bias : 0;
  const Result out = decoder.result();
  return [=, a = decoder.bits()](Warp& warp, Mask lanes) {
    const Values x = warp.read(a);
    Word value = x[first_lane(lanes)] ^ flip;
    for_each_lane(lanes & (lanes - 1), [&](unsigned lane) { value = combine(value, x[lane] ^ flip); });
    broadcast(warp, out, value ^ flip, lanes);
  };
}

Action decode_election(Decoder& decoder) {
  const Flag is_leader = decoder.flag();
  const Result out = decoder.result();
  const bool has_mask = !decoder.at_predicate();
  const Source mask = has_mask ? decoder.integer() : decoder.zero();
  const Condition stands = decoder.optional_condition({});
  return [=](Warp& warp, Mask lanes) {
    const Mask candidates = lanes & warp.test(stands) & (has_mask ? warp.read(mask).integer(0) : kAllLanes);
    broadcast(warp, out, first_lane(candidates), lanes);
    warp.set(is_leader, candidates & -candidates, lanes);
  };
}

}  // namespace

Family collective_family() {
  static constexpr Opcode kOpcodes[] = {{"SHFL", decode_shuffle},
                                        {"VOTE VOTEU", decode_vote},
                                        {"MATCH", decode_match},
                                        {"REDUX", decode_warp_reduction},
                                        {"ELECT", decode_election}};
  return kOpcodes;
}

}  // namespace warpline::machine
