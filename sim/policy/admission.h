#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/policy/cache_access.h"

namespace warpline {

// Decides which lines a cache keeps. An access that it refuses passes the cache by.
class AdmissionPolicy {
 public:
  virtual ~AdmissionPolicy() = default;

  // Asked when the line is absent. Atomics and copies from the host are always admitted.
  virtual bool admits(const CacheAccess& access) = 0;

  // Asked when a read hits. A clean line that is not kept leaves at once, as it does from a victim cache.
  virtual bool keeps(const CacheAccess& /*access*/) { return true; }

  // A line has left to make room.
  virtual void evicted(Address /*line*/) {}
};

using AdmissionFactory = std::function<std::unique_ptr<AdmissionPolicy>(const CacheShape&)>;

// Makes `name` (lower case) a value of every cache's `admission`. Call it before any simulation starts.
void add_admission_policy(std::string name, AdmissionFactory factory);

std::vector<std::string> admission_policy_names();

// Null for "all".
std::unique_ptr<AdmissionPolicy> make_admission_policy(std::string_view name, const CacheShape& shape);

}  // namespace warpline
