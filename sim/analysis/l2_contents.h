#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/model/l2_map.h"
#include "sim/model/simulator.h"

namespace warpline {

// A copy of what L2 holds. Only the sets that were used are read again, so a small kernel costs little in a full L2.
class L2Contents {
 public:
  // A page of a SectorSet.
  struct Page {
    std::array<std::uint64_t, 2> in_partition{};

    std::uint64_t held() const { return in_partition[0] | in_partition[1]; }
    std::uint64_t held_twice() const { return in_partition[0] & in_partition[1]; }
  };
  using OnChange = std::function<void(std::uint64_t number, const Page& before, const Page& after)>;

  explicit L2Contents(const L2Config& l2);

  void note_use(Address base, Bytes size = 1);
  void note_emptied();

  // Catches up with all that was noted.
  void refresh(const Simulator& simulator, const OnChange& on_change);

  const std::map<std::uint64_t, Page>& pages() const { return pages_; }

 private:
  using Lines = std::vector<std::pair<Address, SectorMask>>;

  void make_stale(std::uint32_t set);

  L2Map map_;
  Bytes line_size_;
  std::uint32_t partitions_;
  std::vector<bool> is_stale_;
  std::vector<std::uint32_t> stale_;
  std::unordered_map<std::uint32_t, Lines> lines_of_set_;
  std::map<std::uint64_t, Page> pages_;
};

}  // namespace warpline
