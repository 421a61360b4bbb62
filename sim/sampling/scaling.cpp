#include "sim/sampling/scaling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace warpline {
namespace {

std::uint64_t scaled(std::uint64_t count, double factor) {
  constexpr double kLargestCount = 1e19;
  return static_cast<std::uint64_t>(std::min(std::round(static_cast<double>(count) * factor), kLargestCount));
}

// One counter of some instructions, before and after scaling.
struct Growth {
  double before = 0;
  double after = 0;

  void add(std::uint64_t count, double factor) {
    before += static_cast<double>(count);
    after += static_cast<double>(count) * factor;
  }
};

// `count_in` gives one count of any Counters.
template <typename CountIn>
void scale_counter_by_site(KernelResult& result, CountIn count_in, double factor, std::span<const double> of_site) {
  std::map<std::string_view, Growth> of_array;
  std::uint64_t uncharged = count_in(result.total);
  std::uint64_t charged = 0;
  for (SiteResult& site : result.sites) {
    std::uint64_t& count = count_in(site.counters);
    if (count == 0) continue;
    const double own = of_site[site.index];
    for (const std::string& array : site.arrays) of_array[array].add(count, own);
    uncharged -= std::min(uncharged, count);
    count = scaled(count, own);
    charged += count;
  }
  count_in(result.total) = charged + scaled(uncharged, factor);
  for (ArrayResult& array : result.arrays) {
    const Growth growth = of_array[array.name];
    count_in(array.counters) =
        scaled(count_in(array.counters), growth.before > 0 ? growth.after / growth.before : factor);
  }
}

template <typename Row>
void share_out_among(std::vector<Row>& rows, const Counters& total) {
  Counters charged;
  for (const Row& row : rows) charged += row.counters;
  if (sectors_written(charged) == 0) return;
  for (Row& row : rows) {
    const double share =
        static_cast<double>(sectors_written(row.counters)) / static_cast<double>(sectors_written(charged));
    for (const auto field : {&Counters::dram_write_sectors, &Counters::dram_read_sectors, &Counters::dram_fill_sectors,
                             &Counters::dram_activations}) {
      row.counters.*field += std::llround(share * static_cast<double>(total.*field - charged.*field));
    }
  }
}

template <typename Row, typename Key>
void merge_rows(std::vector<Row>& rows, const std::vector<Row>& others, Key key_of) {
  std::map<std::invoke_result_t<Key, const Row&>, std::size_t> places;
  for (std::size_t place = 0; place < rows.size(); ++place) places.try_emplace(key_of(rows[place]), place);
  for (const Row& other : others) {
    const auto [place, is_new] = places.try_emplace(key_of(other), rows.size());
    if (is_new) {
      rows.push_back(other);
    } else {
      rows[place->second].counters += other.counters;
    }
  }
  std::stable_sort(rows.begin(), rows.end(), [](const Row& left, const Row& right) {
    return wasted_bytes(left.counters) > wasted_bytes(right.counters);
  });
}

}  // namespace

std::uint64_t sectors_written(const Counters& counters) {
  return counters.l2_write_sectors + counters.l2_atomic_sectors;
}

void share_out_write_backs(KernelResult& result) {
  share_out_among(result.sites, result.total);
  share_out_among(result.arrays, result.total);
}

void scale_time(KernelResult& result, double factor, std::uint64_t launch_cycles) {
  result.cycles = scaled(result.cycles - std::min(result.cycles, launch_cycles), factor);
  if (result.limit == Limit::Launch && result.cycles >= launch_cycles) find_busiest(result);
}

void scale_counts(KernelResult& result, double factor, std::span<const double> of_site) {
  for (std::uint64_t& sectors : result.bank_sectors) sectors = scaled(sectors, factor);
  const auto scale_all = [&](auto count_in) {
    if (!of_site.empty()) return scale_counter_by_site(result, count_in, factor, of_site);
    const auto scale = [&](Counters& counters) { count_in(counters) = scaled(count_in(counters), factor); };
    scale(result.total);
    for (SiteResult& site : result.sites) scale(site.counters);
    for (ArrayResult& array : result.arrays) scale(array.counters);
  };
  for (const CounterInfo& counter : kCounters)
    scale_all([&](Counters& counters) -> std::uint64_t& { return counters.*counter.field; });
  for (const LevelResult& level : result.levels) {
    for (const LevelCounterInfo& counter : kLevelCounters)
      scale_all([&](Counters& counters) -> std::uint64_t& { return counters.levels[level.index].*counter.field; });
  }
}

void add_counts(KernelResult& result, const KernelResult& part) {
  result.total += part.total;
  result.code_sectors += part.code_sectors;
  merge_rows(result.sites, part.sites, [](const SiteResult& site) { return site.index; });
  merge_rows(result.arrays, part.arrays, [](const ArrayResult& array) { return std::pair(array.name, array.space); });
  for (std::size_t bank = 0; bank < result.bank_sectors.size(); ++bank) {
    result.bank_sectors[bank] += part.bank_sectors[bank];
  }
}

double share_of_l2_filled(const KernelResult& result) {
  const Counters& total = result.total;
  const std::uint64_t sectors = total.dram_read_sectors + total.l2_write_sectors - total.l2_write_hits;
  Bytes largest = result.l2_size;
  for (const LevelResult& level : result.levels) largest = std::max(largest, level.size * level.count);
  return largest == 0 ? 1 : static_cast<double>(sectors * kSectorBytes) / static_cast<double>(largest);
}

}  // namespace warpline
