#pragma once

#include <array>
#include <span>

#include "sim/model/observer.h"
#include "sim/model/time.h"
#include "sim/policy/cache_access.h"

namespace warpline {

enum class Purpose : std::uint8_t {
  Demand,
  Prefetch,
  Fill,  // completes a partly written sector
};

// Who asks. It is the same for all lines of an instruction.
struct Origin {
  std::uint32_t account = 0;
  std::uint32_t site = 0;
  std::uint16_t sm = 0;
  std::uint16_t cluster = 0;
  std::uint16_t fetch_size = 0;  // the instruction's own wish, if any
  std::uint8_t warp = 0;
  Priority priority = Priority::Normal;
};

// What one level asks of the next, about one line.
struct LineRequest {
  Origin from;
  std::uint64_t line = 0;                // its number
  const std::uint32_t* bytes = nullptr;  // a mask for each sector; a write needs only those that are not whole
  SectorMask sectors = 0;
  SectorMask whole = 0;   // of a write
  SectorMask merged = 0;  // of a write: sectors that ride in an earlier request, and cost nothing more
  std::uint8_t part = 0;
  AccessKind kind = AccessKind::Read;  // Read, Write, Atomic or Victim
  Purpose purpose = Purpose::Demand;
  bool is_joined = false;  // it left L1 as part of an earlier request to its line
  bool is_multicast = false;

  // The read that brings what this request missed.
  LineRequest miss(SectorMask its_sectors, Purpose its_purpose) const {
    return {.from = from,
            .line = line,
            .sectors = its_sectors,
            .part = part,
            .purpose = its_purpose,
            .is_joined = is_joined};
  }

  // A request that a cache makes of its own accord, while it serves this one.
  LineRequest follow_up(AccessKind its_kind, std::uint64_t its_line, SectorMask its_sectors,
                        Purpose its_purpose = Purpose::Demand) const {
    return {
        .from = {.account = from.account, .site = from.site, .sm = from.sm, .cluster = from.cluster, .warp = from.warp},
        .line = its_line,
        .sectors = its_sectors,
        .whole = its_sectors,
        .part = part,
        .kind = its_kind,
        .purpose = its_purpose};
  }

  CacheAccess described(unsigned line_shift, std::span<const Site> sites, Ticks now) const {
    return {line << line_shift,
            sectors,
            purpose == Purpose::Prefetch ? AccessKind::Prefetch : kind,
            kind == AccessKind::Copy ? nullptr : &sites[from.site],
            from.site,
            from.sm,
            from.warp,
            part,
            cycles(now)};
  }
};

using Waits = std::array<Ticks, kResources>;  // by Limit

// Where a request went.
struct Outcome {
  Level served_by = Level::L1;
  std::uint8_t added_level = 0;
  bool crossed_fabric = false;
  std::uint32_t bank = 0;  // the first of L2 that it met
};

// What becomes of a request on its way down the levels.
//
// All its resources are booked at `now`, the cycle in which L1 takes its instruction, so each of them sees requests in
// order and none is reserved for the future. Queues drain side by side: the trip is held up by the longest, and each
// later queue is charged only what it adds.
struct Trip {
  Ticks now = 0;
  Ticks at = 0;  // `now` plus all queueing so far
  Waits* charged = nullptr;
  Outcome outcome;

  void wait_until(Ticks time, Limit reason) {
    const Ticks later = std::max(at, time);
    (*charged)[static_cast<std::size_t>(reason)] += later - at;
    at = later;
  }

  void pass(Resource& resource, Ticks cost, Limit reason) { wait_until(resource.book(now, cost), reason); }
};

// The trip of a request that no instruction awaits. It holds up no other, and its waits count nowhere.
class SideTrip : public Trip {
 public:
  SideTrip(Ticks its_now, Ticks its_at) : Trip{its_now, its_at, &waits_} {}
  explicit SideTrip(const Trip& cause) : SideTrip(cause.now, cause.at) {}
  SideTrip(const SideTrip&) = delete;
  SideTrip& operator=(const SideTrip&) = delete;

 private:
  Waits waits_{};
};

inline void add_waits(Waits& total, const Waits& more) {
  for (std::size_t resource = 0; resource < kResources; ++resource) total[resource] += more[resource];
}

}  // namespace warpline
