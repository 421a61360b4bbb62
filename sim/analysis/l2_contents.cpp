#include "sim/analysis/l2_contents.h"

#include <algorithm>
#include <numeric>

#include "sim/analysis/sector_set.h"

namespace warpline {

std::uint64_t& L2Contents::Page::bits_in(std::size_t instance) {
  in_instance.resize(std::max(in_instance.size(), instance + 1));
  return in_instance[instance];
}

std::uint64_t L2Contents::Page::held() const {
  return std::reduce(in_instance.begin(), in_instance.end(), std::uint64_t{0}, std::bit_or());
}

std::uint64_t L2Contents::Page::held_twice() const {
  std::uint64_t once = 0;
  std::uint64_t twice = 0;
  for (const std::uint64_t bits : in_instance) {
    twice |= once & bits;
    once |= bits;
  }
  return twice;
}

L2Contents::L2Contents(const Config& config) : map_(config), line_size_(config.l2.line_size), is_stale_(map_.sets()) {}

void L2Contents::make_stale(std::uint32_t set) {
  if (!is_stale_[set]) stale_.push_back(set);
  is_stale_[set] = true;
}

// An access changes only the sets that its line has, at home and as a copy.
void L2Contents::note_use(Address base, Bytes size) {
  if (size == 0) return;
  const std::uint64_t first = base / line_size_;
  const std::uint64_t last = (base + std::min(size - 1, ~base)) / line_size_;
  if (last - first >= map_.sets()) {
    for (std::uint32_t set = 0; set < map_.sets(); ++set) make_stale(set);
    return;
  }
  for (std::uint64_t line = first; line <= last; ++line) {
    for (std::uint32_t partition = 0; partition < map_.instances(); ++partition) {
      make_stale(map_.set(line, partition));
    }
  }
}

void L2Contents::note_emptied() {
  for (const auto& entry : lines_of_set_) make_stale(entry.first);
}

void L2Contents::refresh(const Simulator& simulator, const OnChange& on_change) {
  // What a set held and what it holds are both flipped, so the sectors that stay cancel out.
  std::unordered_map<std::uint64_t, Page> flips;
  const auto flip = [&flips](const Lines& lines, std::uint32_t partition) {
    for (const auto& [line, sectors] : lines) {
      flips[line / SectorSet::kPageSize].bits_in(partition) ^= SectorSet::bits_of(line, sectors);
    }
  };
  for (const std::uint32_t set : stale_) {
    const std::uint32_t partition = set / (map_.sets() / map_.instances());
    Lines& lines = lines_of_set_[set];
    flip(lines, partition);
    lines.clear();
    simulator.for_each_l2_line_in(set, [&](Address line, SectorMask valid) { lines.emplace_back(line, valid); });
    flip(lines, partition);
    if (lines.empty()) lines_of_set_.erase(set);
    is_stale_[set] = false;
  }
  stale_.clear();
  for (const auto& [number, flipped] : flips) {
    if (flipped.held() == 0) continue;
    Page& page = pages_[number];
    const Page before = page;
    for (std::size_t instance = 0; instance < flipped.in_instance.size(); ++instance)
      page.bits_in(instance) ^= flipped.in_instance[instance];
    on_change(number, before, page);
    if (page.held() == 0) pages_.erase(number);
  }
}

}  // namespace warpline
