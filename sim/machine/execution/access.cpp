#include "sim/machine/execution/access.h"

#include "sim/machine/architectures.h"
#include "sim/machine/memory_notes.h"

namespace warpline::machine {
namespace {

[[noreturn]] void refuse_access(const Warp& warp, unsigned lane, const Access& access, const std::string& where) {
  const char* verb = access.touch == Touch::Read ? "reads" : access.touch == Touch::Write ? "writes" : "updates";
  warp.fault(lane,
             fmt::format("{} {} byte{} {}", verb, format_count(access.width), access.width == 1 ? "" : "s", where));
}

std::string place_in_shared(const Warp& warp, Word address) {
  const Launch& launch = warp.grid.job.launch;
  const Bytes own = launch.static_shared + launch.dynamic_shared;
  const Word reserved = leading_reserved_shared(warp.grid.job.program.architecture);
  const auto offset = static_cast<std::int32_t>(address - (warp.block.rank << kRankShift) - reserved);
  return fmt::format("at offset {} of shared memory ({} bytes)", offset, format_count(own));
}

std::string place_of(const Warp& warp, Space space, Address address) {
  if (space == Space::Shared) return place_in_shared(warp, address);
  return space == Space::Local ? "in its local memory" : warp.grid.memory.describe(address);
}

std::byte* find_bytes(Warp& warp, unsigned lane, Space space, Address address, Bytes size) {
  const auto offset = static_cast<Word>(address);
  if (space == Space::Shared) {
    std::deque<Block>& blocks = warp.block.cluster.blocks;
    const Word rank = offset >> kRankShift;
    if (rank >= blocks.size() || (offset & kOffsetInBlock) + size > warp.grid.shared_bytes) return nullptr;
    return blocks[rank].shared() + (offset & kOffsetInBlock);
  }
  if (space == Space::Local) {
    const Word stack = warp.grid.stack_bytes;
    const Word within = offset - (kStackTop - stack);
    return within + size <= stack ? warp.stacks() + std::size_t{lane} * stack + within : nullptr;
  }
  const Region& region = warp.grid.region_at(address);
  if (!region.holds(address, size)) return nullptr;
  if (region.place != Region::Place::Device) note_place(warp, region.place);
  return region.at(address);
}

}  // namespace

Space space_of(Address generic) {
  if (generic >> 32 == kSharedWindow >> 32) return Space::Shared;
  return generic >> 32 == kLocalWindow >> 32 ? Space::Local : Space::Global;
}

void note_place(Warp& warp, Region::Place place) {
  warp.grid.note(place == Region::Place::Managed ? kManagedMemoryNote : kHostMemoryNote);
}

std::byte* bytes_at(Warp& warp, unsigned lane, Address address, const Access& access, unsigned alignment) {
  const Space space = access.space == Space::None ? space_of(address) : access.space;
  std::byte* bytes = find_bytes(warp, lane, space, address, access.width);
  if (bytes == nullptr) {
    const char* advice = space == Space::Local    ? "check the index, or for deep recursion raise cudaLimitStackSize"
                         : space == Space::Shared ? "check the index, and the launch's size of shared memory"
                                                  : "check the index and the pointer";
    refuse_access(warp, lane, access, fmt::format("out of bounds, {}; {}", place_of(warp, space, address), advice));
  }
  if (address % alignment != 0) {
    refuse_access(warp, lane, access,
                  fmt::format("at a misaligned address, {}; it must be a multiple of {}",
                              place_of(warp, space, address), alignment));
  }
  if (!warp.unknowns) return bytes;
  if (space == Space::Global) {
    warp.unknowns->touch(lane, warp.grid.unknown_global, address, access.width, access.touch,
                         warp.grid.region_at(address).is_unknown);
  } else {
    warp.unknowns->touch(lane, warp.grid.unknown_inside, reinterpret_cast<Address>(bytes), access.width, access.touch,
                         false);
  }
  return bytes;
}

void forget_bytes(Warp& warp, unsigned lane, Space space, Address first, Word size) {
  if (space == Space::Global) return warp.grid.unknown_global.forget(first, size);
  const std::byte* bytes = bytes_at(warp, lane, first, {space, size, Touch::Write}, 1);
  warp.grid.unknown_inside.forget(reinterpret_cast<Address>(bytes), size);
}

Places Locator::locate_each(Warp& warp, Mask lanes) const {
  const Access& access = access_;
  const bool is_short = access.space == Space::Shared || access.space == Space::Local;
  const Row offsets = offsets_of(warp, address_);
  const Lanes<Address> addresses =
      is_short ? every_lane<Address>([&](unsigned lane) { return offsets[lane]; }) : addresses_of(warp, address_);
  Places places;
  Lanes<Address> recorded;
  std::array<Mask, kSpaceCount> lanes_in{};
  for_each_lane(lanes, [&](unsigned lane) {
    const Address address = addresses[lane];
    const Space space = access.space == Space::None ? space_of(address) : access.space;
    places[lane] = bytes_at(warp, lane, address, access, access.width);
    const bool is_remote = space == Space::Shared && static_cast<Word>(address) >> kRankShift != warp.block.rank;
    recorded[lane] =
        space == Space::Global ? address : static_cast<Word>(address) & (is_remote ? ~Word{0} : kOffsetInBlock);
    lanes_in[static_cast<unsigned>(is_remote ? Space::Remote : space)] |= kLaneBit[lane];
  });
  for_each_lane(~lanes, [&](unsigned lane) { places[lane] = places[first_lane(lanes)]; });
  for (const Space space : {Space::Global, Space::Local, Space::Shared, Space::Remote}) {
    const Mask there = lanes_in[static_cast<unsigned>(space)];
    if (there != 0) warp.recorder.add(*warp.current, space, there, recorded);
  }
  return places;
}

Places Locator::operator()(Warp& warp, Mask lanes) const {
  Places places;
  const auto apart = [&](const Places& found) { places = found; };
  const auto near = [&](std::byte* first, const Spread& spread) {
    places = every_lane<std::byte*>([&](unsigned lane) { return first + spread.step(lane); });
  };
  if (access_.space == Space::Shared) {
    visit<Space::Shared>(warp, lanes, near, apart);
  } else if (access_.space == Space::Local) {
    visit<Space::Local>(warp, lanes, near, apart);
  } else {
    visit<Space::Global>(warp, lanes, near, apart);
  }
  return places;
}

}  // namespace warpline::machine
