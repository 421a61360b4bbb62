#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/model/cache_map.h"
#include "sim/model/simulator.h"

namespace warpline {

// A copy of what L2 holds. Only the sets that were used are read again, so a small kernel costs little in a full L2.
class L2Contents {
 public:
  // A page of a SectorSet.
  struct Page {
    std::vector<std::uint64_t> in_instance;  // each partition of L2, or each of its separate caches

    std::uint64_t& bits_in(std::size_t instance);
    std::uint64_t held() const;
    std::uint64_t held_twice() const;  // or more often
  };
  using OnChange = std::function<void(std::uint64_t number, const Page& before, const Page& after)>;

  explicit L2Contents(const Config& config);

  void note_use(Address base, Bytes size = 1);
  void note_emptied();

  // Catches up with all that was noted.
  void refresh(const Simulator& simulator, const OnChange& on_change);

  const std::map<std::uint64_t, Page>& pages() const { return pages_; }

 private:
  using Lines = std::vector<std::pair<Address, SectorMask>>;

  void make_stale(std::uint32_t set);

  CacheMap map_;
  Bytes line_size_;
  std::vector<bool> is_stale_;
  std::vector<std::uint32_t> stale_;
  std::unordered_map<std::uint32_t, Lines> lines_of_set_;
  std::map<std::uint64_t, Page> pages_;
};

}  // namespace warpline
