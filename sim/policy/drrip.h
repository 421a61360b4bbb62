#pragma once

#include <optional>

#include "sim/policy/replacement.h"
#include "sim/policy/rrip.h"

namespace warpline {

// Dynamic RRIP (Jaleel et al., ISCA 2010). A few sets always run SRRIP and a few BRRIP, which keeps part of a loop that
// is too large, and the rest follow whichever misses less. A cache with too few sets to spare any holds the duel in
// two copies of its tags.
class DynamicRrip : public ReplacementPolicy {
 public:
  explicit DynamicRrip(const CacheShape& shape);

  void looking_up(const CacheAccess& access) override { line_ = access.line; }
  void filled(std::uint32_t set, std::uint32_t way) override;
  void hit(std::uint32_t set, std::uint32_t way) override;
  std::uint32_t victim(std::uint32_t set) override { return intervals_.victim(set); }

 private:
  enum class Rule : std::uint8_t { Static, Bimodal };

  static constexpr int kMostVotes = 1023;

  // Gives new lines their intervals.
  struct Inserter {
    std::uint8_t next(Rule rule);

    std::uint32_t bimodal_fills = 0;
  };

  // The tags as they would be under one rule.
  struct Shadow {
    Rule rule;
    RripIntervals intervals;
    std::vector<std::vector<Address>> sets;
    Inserter inserter;
  };

  std::optional<Rule> rule_led_by(std::uint32_t set) const;
  void count_miss(Rule rule);
  void look_up_in_shadows(std::uint32_t set);

  CacheShape shape_;
  std::uint32_t group_;  // sets that have one leader of each rule
  RripIntervals intervals_;
  Inserter inserter_;
  std::vector<Shadow> shadows_;
  int votes_for_bimodal_ = kMostVotes / 2;
  Address line_ = 0;
};

}  // namespace warpline
