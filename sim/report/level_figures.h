#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/model/counters.h"

namespace warpline {

// In percent; empty if there is no such access.
inline std::optional<double> hit_rate_of(std::uint64_t hits, std::uint64_t sectors) {
  return sectors == 0 ? std::nullopt : std::optional(100 * static_cast<double>(hits) / static_cast<double>(sectors));
}
inline std::optional<double> read_hit_rate(const LevelCounters& level) {
  return hit_rate_of(level.read_hits, level.read_sectors);
}
inline std::optional<double> write_hit_rate(const LevelCounters& level) {
  return hit_rate_of(level.write_hits, level.write_sectors);
}
inline std::uint64_t written_sectors(const LevelCounters& level) {
  return level.write_sectors + level.atomic_sectors + level.victim_sectors;
}

// What reports give of an added level, by name: its hit rates, then its counters.
inline std::vector<std::pair<std::string, std::optional<double>>> level_figures(const LevelCounters& level) {
  std::vector<std::pair<std::string, std::optional<double>>> figures = {{"read_hit_rate", read_hit_rate(level)},
                                                                        {"write_hit_rate", write_hit_rate(level)}};
  for (const LevelCounterInfo& counter : kLevelCounters)
    figures.emplace_back(counter.name, static_cast<double>(level.*counter.field));
  return figures;
}

// "level.l3.read_hit_rate"
inline std::string level_column(const std::string& level, const std::string& figure) {
  return "level." + level + "." + figure;
}

}  // namespace warpline
