// Copies to shared memory an array that a block reads many times, such as a table.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr Bytes kLargestTile = 32 * kKiB;

struct Footprint {
  std::map<Address, Address> places;  // from a sector's number to its place among them
  std::uint64_t touches = 0;          // of sectors, by requests
};

Footprint footprint_of(const BlockTrace& block, const std::vector<bool>& is_staged) {
  Footprint footprint;
  for (const WarpTrace& warp : block) {
    for (std::size_t step = 0; step < warp.size(); ++step) {
      if (!is_staged[warp[step].site]) continue;
      std::vector<Address> sectors;
      for_each_lane(warp[step].mask, [&](unsigned lane) {
        const Address sector = warp.address(step, lane) / kSectorBytes;
        if (std::ranges::find(sectors, sector) == sectors.end()) sectors.push_back(sector);
      });
      for (const Address sector : sectors) footprint.places.try_emplace(sector);
      footprint.touches += sectors.size();
    }
  }
  Address place = 0;
  for (auto& entry : footprint.places) entry.second = std::exchange(place, place + kSectorBytes);
  return footprint;
}

class Staging {
 public:
  Staging(const Subject& subject, const Suspect& table, std::vector<bool> is_staged, Bytes size)
      : subject_(subject), blueprint_(subject.kernel), is_staged_(std::move(is_staged)), size_(size) {
    const std::uint32_t site = table.sites().front();
    fetch_ = blueprint_.add_access(site, Kind::Load, Space::Global, kWord);
    store_ = blueprint_.add_access(site, Kind::Store, Space::Shared, kWord);
    barrier_ = blueprint_.add_barrier(site);
    start_ = blueprint_.add_shared_memory(size);
    for (const std::uint32_t staged : table.sites()) blueprint_.sites[staged].space = Space::Shared;
  }

  KernelPtr operator()() const {
    return rebuilt_kernel(blueprint_, [*this](std::uint64_t block, std::span<WarpWriter> warps) {
      const std::shared_ptr<const BlockTrace> old = subject_.blocks.read(block);
      const Footprint footprint = footprint_of(*old, is_staged_);
      fill(footprint, warps);
      for (std::size_t warp = 0; warp < warps.size(); ++warp) write((*old)[warp], footprint, warps[warp]);
    });
  }

 private:
  static constexpr Bytes kWord = 4;

  void fill(const Footprint& footprint, std::span<WarpWriter> warps) const {
    LaneAddresses addresses;
    unsigned lanes = 0;
    std::size_t requests = 0;
    for (const auto& [sector, place] : footprint.places) {
      for (Bytes offset = 0; offset < kSectorBytes; offset += kWord)
        addresses[lanes++] = sector * kSectorBytes + offset;
      if (lanes + kSectorBytes / kWord <= subject_.warp_size() && sector != footprint.places.rbegin()->first) continue;
      WarpWriter& writer = warps[requests++ % warps.size()];
      writer.compute(Work::turn_of_loop() + Work::indices(2));
      writer.await(writer.access(fetch_, first_lanes(lanes), addresses));
      writer.access(store_, first_lanes(std::exchange(lanes, 0)), start_ + place % size_, kWord);
    }
    for (WarpWriter& writer : warps) writer.barrier(barrier_);
  }

  void write(const WarpTrace& trace, const Footprint& footprint, WarpWriter& writer) const {
    Copier copier(trace, writer);
    for (std::size_t step = 0; step < trace.size(); ++step) {
      if (!is_staged_[trace[step].site]) {
        copier.copy(step);
        continue;
      }
      LaneAddresses addresses = trace.addresses(step);
      for_each_lane(trace[step].mask, [&](unsigned lane) {
        addresses[lane] =
            start_ + (footprint.places.at(addresses[lane] / kSectorBytes) + addresses[lane] % kSectorBytes) % size_;
      });
      copier.lead_to(step);
      copier.replace(step, writer.access(trace[step].site, trace[step].mask, addresses));
    }
  }

  const Subject& subject_;
  Blueprint blueprint_;
  std::vector<bool> is_staged_;
  Bytes size_;
  std::uint32_t fetch_, store_, barrier_;
  Address start_;
};

}  // namespace

void propose_staging(const Subject& subject, Proposals& proposals) {
  for (const Suspect& table : subject.arrays) {
    if (!table.is_only_read() || !table.is_read_again()) continue;
    std::vector<bool> is_staged(subject.kernel.sites().size());
    for (const std::uint32_t site : table.sites()) is_staged[site] = true;
    const Footprint footprint = footprint_of(*subject.sample, is_staged);
    const Bytes size = footprint.places.size() * kSectorBytes;
    if (footprint.places.size() < 8 || footprint.touches <= 4 * footprint.places.size()) continue;
    const bool is_whole = table.array.size <= kLargestTile && 2 * size >= table.array.size;
    const bool is_regular = std::ranges::all_of(
        table.sites(), [&](std::uint32_t site) { return !subject.outline.statement_at(site)->is_irregular(); });
    // A block cannot know beforehand which parts of a large array it will gather from.
    if (!is_whole && !is_regular) continue;
    proposals.push_back(
        {.kind = "stage",
         .title = fmt::format("Stage {} in shared memory", table.name()),
         .how =
             fmt::format("At {}, a block asks for each sector about {} times. Let its threads copy {} to a __shared__ "
                         "array, call __syncthreads(), and read the copy.",
                         place_of(table.instructions.front()->site()), footprint.touches / footprint.places.size(),
                         is_whole ? fmt::format("all {}", table.length(table.array.size))
                                  : fmt::format("the {} that they use{}", format_bytes(size),
                                                size > kLargestTile ? ", a tile at a time," : "")),
         .needs = "No thread may return before the barrier.",
         .leaves_out = is_whole ? "" : "the indices of the tile's edges, and any barriers between tiles",
         .array = table.array.name,
         .sites = table.sites(),
         .worth = is_whole ? kWorthOtherwise : kWorthForMuchWork,
         .replaces = {"group"},
         .rebuild = Staging(subject, table, is_staged, std::min(size, kLargestTile))});
  }
}

}  // namespace warpline
