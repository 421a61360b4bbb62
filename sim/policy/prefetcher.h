#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/policy/cache_access.h"

namespace warpline {

// Guesses the lines that a cache will be asked for next. One object sees all the reads of a cache, over all its slices.
class Prefetcher {
 public:
  virtual ~Prefetcher() = default;

  // Adds to `lines` an address in each line to fetch. `missed` is also true for the first use of a prefetched line.
  virtual void observe(const CacheAccess& read, bool missed, std::vector<Address>& lines) = 0;
};

// `degree` is the cache's prefetch_degree.
using PrefetcherFactory = std::function<std::unique_ptr<Prefetcher>(const CacheShape&, std::uint32_t degree)>;

// Makes `name` (lower case) a value of every cache's `prefetcher`. Call it before any simulation starts.
void add_prefetcher(std::string name, PrefetcherFactory factory);

std::vector<std::string> prefetcher_names();

// Null for "none".
std::unique_ptr<Prefetcher> make_prefetcher(std::string_view name, const CacheShape& shape, std::uint32_t degree);

}  // namespace warpline
