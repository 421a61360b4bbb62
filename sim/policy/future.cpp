#include "sim/policy/future.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "sim/base/error.h"

namespace warpline {
namespace {

constexpr std::uint32_t kLastPosition = (1U << 31U) - 1;
constexpr std::uint32_t kBetweenMilestones = 32;
// Entries of one line that are searched. These keep a line with millions of lookups from taking quadratic time.
constexpr std::uint32_t kMatchedAhead = 8;
constexpr std::uint32_t kSearchedAhead = 64;

// A use that may not come counts as this many times as far off. A pass in the recorded order has none that is overdue.
constexpr std::uint64_t kDoubtOfOverdue = 2;
// The other partition's read, for a copy. Its block may run on this side now.
constexpr std::uint64_t kDoubtOfOtherSide = 8;
// The same for a line at home, while that partition has a copy.
constexpr std::uint64_t kDoubtOfPassingCopy = 2;

}  // namespace

void Future::meet(std::uint64_t line, Lookup lookup) {
  if (is_recording_) return record(line, lookup);
  follow_moment();
  if (const std::uint32_t id = id_of(line); id != kUnknownLine) strike_off(remainder_of(id), lookup);
  now_ = std::min(now_ + 1, stretch_end_);
}

void Future::record(std::uint64_t line, Lookup lookup) {
  const auto position = static_cast<std::uint32_t>(entries_.size());
  if (position == kLastPosition)
    fail("the run is too long for the optimal policy to remember; choose fewer kernels with --kernel, or add --cold");
  if (stretch_starts_.size() <= moment_->stretch) stretch_starts_.resize(moment_->stretch + std::size_t{1}, position);
  if (position % kBetweenMilestones == 0) milestones_.push_back({*moment_, position});
  const std::uint32_t id = ids_.find_or_add(line);
  if (id == lines_.size()) lines_.emplace_back();
  ++lines_[id].end;
  entries_.push_back({id & kLastPosition, lookup.side & 1U, lookup.needs, lookup.writes});
}

// Until now each line's `end` has counted its lookups.
void Future::sort_by_line() {
  std::uint32_t first = 0;
  for (Remainder& line : lines_) first += std::exchange(line.end, first);
  std::vector<Entry> sorted(entries_.size());
  for (std::uint32_t position = 0; Entry entry : entries_) {
    Remainder& line = lines_[entry.position];
    entry.position = position++ & kLastPosition;
    sorted[line.end++] = entry;
  }
  entries_ = std::move(sorted);
}

void Future::rewind() {
  if (std::exchange(is_recording_, false)) sort_by_line();
  for (std::uint32_t first = 0; Remainder & line : lines_) line = {std::exchange(first, line.end), line.end};
  followed_ = {};
  passed_ = now_ = stretch_start_ = 0;
  stretch_end_ = start_of(1);
}

std::uint32_t Future::start_of(std::uint32_t stretch) const {
  return stretch < stretch_starts_.size() ? stretch_starts_[stretch] : static_cast<std::uint32_t>(entries_.size());
}

// Counting lookups would drift, so `now_` is kept between the milestones on either side of this window. In a pass that
// has the recorded order, that never moves it.
void Future::follow_moment() {
  const Moment& moment = *moment_;
  if (moment.stretch == followed_.stretch && moment.records == followed_.records) return;
  if (moment.stretch != followed_.stretch) {
    now_ = stretch_start_ = start_of(moment.stretch);
    stretch_end_ = start_of(moment.stretch + 1);
  }
  followed_ = moment;
  const auto is_past = [&](const Milestone& milestone) {
    return std::tie(milestone.moment.stretch, milestone.moment.records) <
           std::tie(moment.stretch, moment.records_before);
  };
  for (; passed_ < milestones_.size() && is_past(milestones_[passed_]); ++passed_)
    now_ = std::max(now_, milestones_[passed_].position);
  for (std::size_t next = passed_; next < milestones_.size() && milestones_[next].position < now_; ++next) {
    if (milestones_[next].moment.records_before > moment.records) now_ = milestones_[next].position;
  }
}

// What earlier stretches have left over will never come.
Future::Remainder& Future::remainder_of(std::uint32_t id) {
  Remainder& line = lines_[id];
  while (line.next < line.end && entries_[line.next].position < stretch_start_) ++line.next;
  return line;
}

void Future::strike_off(Remainder& line, Lookup lookup) {
  line.last_met = now_;
  const auto is_of_stretch = [&](std::uint32_t index) {
    return index < line.end && entries_[index].position < stretch_end_;
  };
  if (!is_of_stretch(line.next)) return;
  // The lookups of one line may have changed places. The one that is most like this goes, and the earliest position.
  std::uint32_t likest = line.next;
  int most_alike = 0;
  for (std::uint32_t index = line.next; index < line.next + kMatchedAhead && is_of_stretch(index); ++index) {
    const Entry& entry = entries_[index];
    const bool has_its_sectors = entry.needs == lookup.needs && entry.writes == lookup.writes;
    const bool has_its_side = entry.side == lookup.side;
    const int alike = (has_its_sectors ? 2 : 0) + (has_its_side ? 1 : 0);
    if (alike <= most_alike) continue;
    most_alike = alike;
    likest = index;
    if (has_its_sectors && has_its_side) break;
  }
  for (; likest > line.next; --likest) {
    const Entry& earlier = entries_[likest - 1];
    entries_[likest] = {entries_[likest].position, earlier.side, earlier.needs, earlier.writes};
  }
  ++line.next;
}

// The factor on an entry's distance; 0 if it has no use for what is held.
std::uint64_t Future::doubt_of(const Entry& entry, const Holding& held, unsigned live) {
  const unsigned wanted = entry.needs & live;
  if (wanted == 0 || (held.is_copy && entry.writes != 0)) return 0;
  if (entry.side == held.side || entry.writes != 0) return 1;
  if (held.is_copy) return kDoubtOfOtherSide;
  return (wanted & ~held.in_twin) == 0 ? kDoubtOfPassingCopy : 1;
}

std::uint64_t Future::distance(std::uint32_t id, const Holding& held) {
  if (id == kUnknownLine) return kNeverAgain;
  const Remainder& line = remainder_of(id);
  const std::uint32_t age = now_ - std::min(now_, line.last_met);
  // One that will be looked up for other sectors, or overwritten, may still save a write-back.
  std::uint64_t nearest = (line.next == line.end ? kNeverAgain : kNeverAgain / 2) + age;
  unsigned live = held.sectors;
  for (std::uint32_t index = line.next; index < line.end && live != 0; ++index) {
    const Entry& entry = entries_[index];
    const std::uint64_t position = entry.position;
    const std::uint64_t away = position >= now_ ? position - now_ + 1 : (now_ - position) * kDoubtOfOverdue;
    if (index == line.next + kSearchedAhead) return std::min(nearest, away);
    if (const std::uint64_t doubt = doubt_of(entry, held, live); doubt != 0) nearest = std::min(nearest, away * doubt);
    if (position >= now_ && away >= nearest) break;
    live &= ~entry.writes;
  }
  return nearest;
}

}  // namespace warpline
