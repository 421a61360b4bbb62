#include "sim/report/source_accesses.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "sim/base/text.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

auto place_in_source(const Site& site) { return std::tie(site.line, site.kind, site.space, site.file, site.text); }

}  // namespace

std::vector<SourceAccess> source_accesses(const KernelResult& kernel) {
  const auto comes_before = [](const SiteResult* left, const SiteResult* right) {
    return std::tuple_cat(place_in_source(left->site), std::tie(left->arrays)) <
           std::tuple_cat(place_in_source(right->site), std::tie(right->arrays));
  };
  std::map<const SiteResult*, std::size_t, decltype(comes_before)> places(comes_before);
  std::vector<SourceAccess> accesses;
  for (const SiteResult& site : kernel.sites) {
    const std::size_t place =
        site.site.line == 0 ? accesses.size() : places.try_emplace(&site, accesses.size()).first->second;
    if (place == accesses.size()) accesses.push_back({&site});
    accesses[place].sites.push_back(site.index);
    accesses[place].counters += site.counters;
  }
  std::ranges::stable_sort(accesses, std::greater(),
                           [](const SourceAccess& one) { return wasted_bytes(one.counters); });
  return accesses;
}

std::string distinct_label(const SiteResult& site, const KernelResult& kernel) {
  constexpr std::size_t kLongestCode = 130;
  const auto is_of_other_arrays = [&](const SiteResult& other) {
    return place_in_source(other.site) == place_in_source(site.site) && other.arrays != site.arrays;
  };
  const bool needs_array =
      site.site.line != 0 && !site.arrays.empty() && std::ranges::any_of(kernel.sites, is_of_other_arrays);
  return shorten(site_label(site.site), kLongestCode) +
         (needs_array ? " (" + shorten(join(site.arrays, "/"), 40) + ")" : "");
}

}  // namespace warpline
