#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/policy/cache_access.h"

namespace warpline {

// Chooses which line leaves a full set. Empty ways and eviction hints are the cache's own business.
class ReplacementPolicy {
 public:
  virtual ~ReplacementPolicy() = default;

  virtual void filled(std::uint32_t set, std::uint32_t way) = 0;
  virtual void hit(std::uint32_t set, std::uint32_t way) = 0;
  virtual std::uint32_t victim(std::uint32_t set) = 0;

  // Comes before each of those, with the lookup that causes it.
  virtual void looking_up(const CacheAccess& /*access*/) {}
};

using PolicyFactory = std::function<std::unique_ptr<ReplacementPolicy>(const CacheShape&)>;

// Makes `name` (lower case) a value of every cache's `replacement`. Call it before any simulation starts.
void add_replacement_policy(std::string name, PolicyFactory factory);

std::vector<std::string> replacement_policy_names();

// Those that need no knowledge of the future: all but "optimal".
std::vector<std::string> online_policy_names();

// Null for "lru", which is the order that every cache keeps for itself. Throws for "optimal", which is no such object.
std::unique_ptr<ReplacementPolicy> make_replacement_policy(std::string_view name, const CacheShape& shape);

}  // namespace warpline
