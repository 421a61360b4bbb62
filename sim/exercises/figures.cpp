#include "sim/exercises/figures.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/config/config.h"

namespace warpline::exercises {
namespace {

template <std::uint64_t Counters::*kField, Bytes kEach = 1>
double counted(const Totals& totals) {
  return static_cast<double>(totals.counters.*kField * kEach);
}

template <double Totals::*kField>
double summed(const Totals& totals) {
  return totals.*kField;
}

double nanoseconds(const Totals& totals) { return totals.seconds * 1e9; }

double awaited_requests(const Totals& totals) {
  const Counters& counters = totals.counters;
  return static_cast<double>(counters.load_requests + counters.local_load_requests + counters.atomic_requests);
}

using C = Counters;

template <std::uint64_t C::*kBytes>
double filled_sectors(const Totals& totals) {
  return counted<kBytes>(totals) / kSectorBytes;
}

template <std::uint64_t C::*kPasses, std::uint64_t C::*kConflicts>
double first_passes(const Totals& totals) {
  return counted<kPasses>(totals) - counted<kConflicts>(totals);
}

constexpr auto kMeasures = std::to_array<Measure>({
    {"requests", "loads", Unit::Count, "requests that load from global memory",
     "the number of requests that load from global memory", counted<&C::load_requests>},
    {"stores", "store requests", Unit::Count, "requests that store to global memory",
     "the number of requests that store to global memory", counted<&C::store_requests>},
    {"atomics", "atomic sectors", Unit::Count, "sectors of atomics in L2", "the number of sectors of atomics in L2",
     counted<&C::l2_atomic_sectors>},
    {"sectors", "load sectors", Unit::Mean, "sectors for each load", "the number of sectors for each load",
     counted<&C::load_sectors>, counted<&C::load_requests>, "loads from global memory",
     filled_sectors<&C::load_bytes_used>},
    {"store_sectors", "stored", Unit::Mean, "sectors for each store", "the number of sectors for each store",
     counted<&C::store_sectors>, counted<&C::store_requests>, "stores to global memory",
     filled_sectors<&C::store_bytes_used>},
    {"overfetch", "", Unit::Factor, "over-fetch",
     "the over-fetch, which is the bytes that loads move for each byte used", counted<&C::load_sectors, kSectorBytes>,
     counted<&C::load_bytes_used>, "bytes loaded from global memory", counted<&C::load_bytes_used>},
    {"passes", "load passes", Unit::Mean, "passes for each load from shared memory",
     "the number of passes for each load from shared memory", counted<&C::shared_load_passes>,
     counted<&C::shared_load_requests>, "loads from shared memory",
     first_passes<&C::shared_load_passes, &C::shared_load_conflicts>},
    {"store_passes", "", Unit::Mean, "passes for each store to shared memory",
     "the number of passes for each store to shared memory", counted<&C::shared_store_passes>,
     counted<&C::shared_store_requests>, "stores to shared memory",
     first_passes<&C::shared_store_passes, &C::shared_store_conflicts>},
    {"l1_hit", "L1 hit rate", Unit::Share, "of the loaded sectors found in L1",
     "the share of the loaded sectors that are found in L1", counted<&C::load_hits>, counted<&C::load_sectors>,
     "sectors loaded from global memory"},
    {"l1_fill", "into SMs", Unit::Size, "crossing from L2 into the SMs", "the bytes that cross from L2 into the SMs",
     counted<&C::l1_fill_sectors, kSectorBytes>},
    {"l2_read", "L2 reads", Unit::Size, "read from L2", "the bytes that are read from L2",
     counted<&C::l2_read_sectors, kSectorBytes>},
    {"l2_hit", "L2 hit rate", Unit::Share, "of the sectors read from L2 found there",
     "the share of the sectors read from L2 that are found there", counted<&C::l2_read_hits>,
     counted<&C::l2_read_sectors>, "sectors read from L2"},
    {"l2_held", "in L2", Unit::Size, "in L2 at the end", "the bytes that L2 holds at the end",
     summed<&Totals::bytes_in_l2>},
    {"l2_rate", "per cycle", Unit::Mean, "sectors from L2 in each cycle",
     "the number of sectors that L2 serves in a cycle", counted<&C::l2_read_sectors>, summed<&Totals::cycles>,
     "cycles"},
    {"dram_read", "DRAM reads", Unit::Size, "read from DRAM", "the bytes that are read from DRAM",
     counted<&C::dram_read_sectors, kSectorBytes>},
    {"dram_write", "DRAM writes", Unit::Size, "written to DRAM", "the bytes that are written to DRAM",
     counted<&C::dram_write_sectors, kSectorBytes>},
    {"bandwidth", "GB/s", Unit::Count, "GB/s loaded", "the GB/s that the loads move",
     counted<&C::load_sectors, kSectorBytes>, nanoseconds, "time"},
    {"latency", "", Unit::Count, "cycles from a load's issue to its data",
     "the mean number of cycles from a load's issue to its data", counted<&C::latency_cycles>, awaited_requests,
     "loads from global memory"},
    {"cycles_each", "cycles", Unit::Count, "cycles of the kernel for each load",
     "the number of cycles that the kernel takes for each load", summed<&Totals::cycles>, counted<&C::load_requests>,
     "loads from global memory"},
    {"time", "", Unit::Time, "of time, with the launch", "the time, with the launch", summed<&Totals::seconds>},
});

std::string letters_of(std::string_view name) {
  std::string letters = to_lower(name);
  std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return letters;
}

}  // namespace

std::optional<double> Measure::of(const Totals& totals) const {
  const double by = divisor != nullptr ? divisor(totals) : 1;
  return by == 0 ? std::nullopt : std::optional(amount(totals) / by);
}

std::string Measure::phrase(const std::string& value) const {
  for (const auto& [several, one] :
       {std::pair<std::string_view, std::string_view>{"passes", "pass"}, {"sectors", "sector"}}) {
    if (value == "1" && after_value.starts_with(several))
      return fmt::format("1 {}{}", one, after_value.substr(several.size()));
  }
  return fmt::format("{} {}", value, after_value);
}

std::span<const Measure> measures() { return kMeasures; }

const Measure* find_measure(std::string_view name) {
  const std::string wanted = letters_of(name);
  for (const Measure& measure : kMeasures) {
    for (const std::string_view known : {measure.name, measure.title, measure.after_value}) {
      if (!wanted.empty() && wanted == letters_of(known)) return &measure;
    }
  }
  return nullptr;
}

const Measure& measure_named(std::string_view name) {
  if (const Measure* measure = find_measure(name)) return *measure;
  std::vector<std::string> names;
  names.reserve(kMeasures.size());
  for (const Measure& measure : kMeasures) names.emplace_back(measure.name);
  const std::string shown = shorten(trim(name), 40);
  fail("no figure is named '{}'; the nearest is {}, and the figures are {}", shown, nearest_name(shown, names),
       join(names, ", "));
}

}  // namespace warpline::exercises
