#include "sim/model/first_wave.h"

#include "sim/base/hash.h"
#include "sim/config/floor_plan.h"

namespace warpline {
namespace {

// Each layer of blocks starts at some other SM. A grid with fewer blocks than SMs is spread over all clusters.
std::vector<std::uint32_t> in_shifted_layers(const Config& config, std::uint64_t blocks) {
  const std::uint64_t count = config.sm.count, across = std::min(blocks, count);
  std::vector<std::uint32_t> sms;
  for (std::uint64_t block = 0; block < blocks; ++block) {
    const std::uint32_t shift = pick(scramble(block / across), config.sm.count);
    sms.push_back((block % across * count / across + shift - shift % config.sm.cluster_unit) % count);
  }
  return sms;
}

// The clusters take turns, and give each of their SMs a block in one. The loose SMs have their turns more often, until
// they are full. Of a last layer that is not whole they take the first blocks, and the rest are spread evenly.
std::vector<std::uint32_t> in_turns(const Config& config, std::uint64_t blocks, LooseSms loose) {
  constexpr std::uint32_t kTurnsBetweenLoose = 6;
  const std::uint32_t count = config.sm.count;
  std::vector<std::uint32_t> others;
  for (std::uint32_t step = loose.count; step < count; ++step) others.push_back((loose.first + step) % count);
  // On a card the first turn moves on from launch to launch. Here it is always that of the next cluster.
  const auto is_in_other_cluster = [&](std::uint32_t sm) {
    return cluster_of(config, sm) != cluster_of(config, loose.first);
  };
  std::rotate(others.begin(), std::ranges::find_if(others, is_in_other_cluster), others.end());

  std::vector<std::uint32_t> sms;
  const auto add_loose = [&](std::uint64_t most) {
    for (std::uint32_t sm = 0; sm < std::min<std::uint64_t>(loose.count, most); ++sm) sms.push_back(loose.first + sm);
  };
  const std::uint64_t layers = blocks / count;
  std::uint64_t turns = 0, loose_layers = 0;
  for (std::uint64_t layer = 0; layer < layers; ++layer) {
    for (std::size_t index = 0; index < others.size(); ++index) {
      const bool begins_turn = index == 0 || cluster_of(config, others[index]) != cluster_of(config, others[index - 1]);
      turns += begins_turn ? 1 : 0;
      const bool is_due = loose_layers <= layer || (begins_turn && turns % kTurnsBetweenLoose == 0);
      if (is_due && loose_layers < layers) {
        ++loose_layers;
        add_loose(count);
      }
      sms.push_back(others[index]);
    }
  }
  add_loose(blocks - sms.size());
  const std::uint64_t rest = blocks - sms.size();
  for (std::uint64_t block = 0; block < rest; ++block) sms.push_back(others[block * others.size() / rest]);
  return sms;
}

}  // namespace

std::vector<std::uint32_t> first_wave_sms(const Config& config, std::uint64_t blocks) {
  const LooseSms loose = loose_sms(config);
  return loose.count > 0 ? in_turns(config, blocks, loose) : in_shifted_layers(config, blocks);
}

}  // namespace warpline
