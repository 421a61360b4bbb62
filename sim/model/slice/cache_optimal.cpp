// Belady's choice of victims in Cache.
#include "sim/model/slice/cache.h"

namespace warpline {

void Cache::use_future(Future* future) {
  future_ = future;
  knows_future_ = future != nullptr && !future->is_recording();
  foreseen_.assign(knows_future_ ? tags_.slot(shape_.sets, 0) : 0, {});
  note_extras();
}

// What crosses from the other partition is left out: it depends on that one's hits, and follows from its lookups.
[[gnu::noinline]] void Cache::tell_future(const LineRequest& request) {
  if (request.purpose == Purpose::Prefetch) return;
  const bool writes = request.kind != AccessKind::Read;
  const bool needs_all = !writes || request.kind == AccessKind::Atomic;
  future_->meet(request.line, {static_cast<SectorMask>(request.sectors & ~(needs_all ? 0 : request.whole)),
                               writes ? request.sectors : SectorMask{0}, instance_});
}

std::uint64_t Cache::distance_of_use(Place place) {
  const Line& held = tags_.line(place.set, place.way);
  Foreseen& known = foreseen_[tags_.slot(place.set, place.way)];
  if (known.line != held.number)
    known = {held.number, future_->id_of(held.number), map_.home(held.number, instance_) != instance_};
  const Place other = twin_ != nullptr ? twin_->locate(held.number, place.set) : Place{place.set, TagArray::kAbsent};
  return future_->distance(
      known.id,
      {static_cast<SectorMask>(held.valid | written_bytes_.partial(place.set, place.way)),
       other.is_present() ? twin_->tags_.line(other.set, other.way).valid : SectorMask{0}, instance_, known.is_copy});
}

std::uint32_t Cache::optimal_victim(std::uint32_t set) {
  const std::uint32_t least_recent = tags_.plain_victim(set);
  if (tags_.is_empty(set, least_recent)) return least_recent;
  const std::span<const Foreseen> known(&foreseen_[tags_.slot(set, 0)], shape_.ways);
  for (const Foreseen& line : known) future_->preload_line(line.id);
  std::uint32_t victim = least_recent;
  std::uint64_t farthest = distance_of_use({set, victim});
  if (farthest >= Future::kNeverAgain) return victim;
  for (const Foreseen& line : known) future_->preload_lookups(line.id);
  for (std::uint32_t way = 0; way < shape_.ways; ++way) {
    const std::uint64_t distance = way == least_recent ? 0 : distance_of_use({set, way});
    if (distance <= farthest) continue;
    farthest = distance;
    victim = way;
  }
  return victim;
}

}  // namespace warpline
