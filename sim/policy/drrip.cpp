#include "sim/policy/drrip.h"

namespace warpline {
namespace {

constexpr std::uint32_t kLeadersOfARule = 32;
constexpr std::uint32_t kSmallestGroup = 16;  // so that at most one set in eight leads
constexpr std::uint32_t kBimodalPeriod = 32;

}  // namespace

DynamicRrip::DynamicRrip(const CacheShape& shape)
    : shape_(shape), group_(std::max(shape.sets / kLeadersOfARule, kSmallestGroup)), intervals_(shape) {
  if (shape.sets >= group_) return;
  for (const Rule rule : {Rule::Static, Rule::Bimodal})
    shadows_.push_back({rule, RripIntervals(shape), std::vector<std::vector<Address>>(shape.sets), {}});
}

std::uint8_t DynamicRrip::Inserter::next(Rule rule) {
  return rule == Rule::Static || ++bimodal_fills % kBimodalPeriod == 0 ? RripIntervals::kLong : RripIntervals::kDistant;
}

// Each group's leaders stand one place further on, so that a stride does not meet only one rule's.
std::optional<DynamicRrip::Rule> DynamicRrip::rule_led_by(std::uint32_t set) const {
  const std::uint32_t group = set / group_;
  if (group >= shape_.sets / group_) return std::nullopt;
  if (set % group_ == group % group_) return Rule::Static;
  if (set % group_ == (group + group_ / 2) % group_) return Rule::Bimodal;
  return std::nullopt;
}

void DynamicRrip::count_miss(Rule rule) {
  votes_for_bimodal_ = std::clamp(votes_for_bimodal_ + (rule == Rule::Static ? 1 : -1), 0, kMostVotes);
}

void DynamicRrip::look_up_in_shadows(std::uint32_t set) {
  for (Shadow& shadow : shadows_) {
    std::vector<Address>& lines = shadow.sets[set];
    auto way = static_cast<std::uint32_t>(std::ranges::find(lines, line_) - lines.begin());
    if (way < lines.size()) {
      shadow.intervals.predict(set, way, RripIntervals::kNear);
      continue;
    }
    count_miss(shadow.rule);
    if (way < shape_.ways) {
      lines.push_back(line_);
    } else {
      way = shadow.intervals.victim(set);
      lines[way] = line_;
    }
    shadow.intervals.predict(set, way, shadow.inserter.next(shadow.rule));
  }
}

void DynamicRrip::filled(std::uint32_t set, std::uint32_t way) {
  look_up_in_shadows(set);
  const std::optional<Rule> led = rule_led_by(set);
  if (led) count_miss(*led);
  const Rule winner = votes_for_bimodal_ > kMostVotes / 2 ? Rule::Bimodal : Rule::Static;
  intervals_.predict(set, way, inserter_.next(led.value_or(winner)));
}

void DynamicRrip::hit(std::uint32_t set, std::uint32_t way) {
  look_up_in_shadows(set);
  intervals_.predict(set, way, RripIntervals::kNear);
}

}  // namespace warpline
