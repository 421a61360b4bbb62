#include "sim/stream/instruction_mix.h"

#include <algorithm>
#include <cmath>

namespace warpline {
namespace {

// Each record searches its site's mixes, so they are kept far fewer than a site may have.
constexpr std::size_t kMixesKept = 32;
constexpr double kAlike = 0.02;

// How wrong the time of `wanted` would be if it were taken from `known` in proportion, as a share of it.
double mismatch(const InstructionMix& known, const InstructionMix& wanted) {
  const auto scaled = [](double value, double from, double to) { return from > 0 ? value * to / from : 0; };
  const double known_count = 1.0 + known.before + known.after;
  const double count = 1.0 + wanted.before + wanted.after;
  const double cycles_off =
      std::abs(scaled(known.cycles_before, known.before + 1.0, wanted.before + 1.0) - wanted.cycles_before) +
      std::abs(scaled(known.cycles_after, known.after, wanted.after) - wanted.cycles_after);
  double worst = cycles_off / std::max(1.0, static_cast<double>(wanted.cycles_before) + wanted.cycles_after);
  // A slow pipe can set the pace with one instruction in sixteen.
  const auto compare = [&](double known_times, double times) {
    worst = std::max(worst, std::abs(scaled(known_times, known_count, count) - times) / std::max(times, count / 16));
  };
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe) compare(known.uses[pipe], wanted.uses[pipe]);
  compare(known.jumps, wanted.jumps);
  compare(known.empty_accesses, wanted.empty_accesses);
  return worst;
}

}  // namespace

std::string_view name_of(Pipe pipe) {
  constexpr std::array<std::string_view, kPipes> kNames = {"float",   "multiply", "integer",  "double", "half",
                                                           "special", "shuffle",  "constant", "tensor"};
  return kNames.at(static_cast<std::size_t>(pipe));
}

std::string_view describe(Pipe pipe) {
  constexpr std::array<std::string_view, kPipes> kDescriptions = {"single-precision arithmetic",
                                                                  "products of integers",
                                                                  "integer arithmetic, logic and comparisons",
                                                                  "double-precision arithmetic",
                                                                  "half-precision arithmetic",
                                                                  "special functions and conversions",
                                                                  "shuffles",
                                                                  "loads from constant memory",
                                                                  "the tensor cores"};
  return kDescriptions.at(static_cast<std::size_t>(pipe));
}

std::uint8_t number_among(std::vector<InstructionMix>& mixes, const InstructionMix& mix) {
  if (const auto same = std::ranges::find(mixes, mix); same != mixes.end()) return same - mixes.begin() + 1;
  std::size_t nearest = 0;
  double least = HUGE_VAL;
  for (std::size_t index = 0; index < mixes.size() && least > kAlike; ++index) {
    if (const double off = mismatch(mixes[index], mix); off < least) {
      least = off;
      nearest = index;
    }
  }
  if (least <= kAlike || mixes.size() >= kMixesKept) return nearest + 1;
  mixes.push_back(mix);
  return mixes.size();
}

std::uint8_t exact_number_among(std::vector<InstructionMix>& mixes, const InstructionMix& mix) {
  if (mixes.size() < kMostMixes && std::ranges::find(mixes, mix) == mixes.end()) mixes.push_back(mix);
  return number_among(mixes, mix);
}

}  // namespace warpline
