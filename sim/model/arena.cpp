#include "sim/model/arena.h"

#include <algorithm>
#include <new>

#include "sim/base/huge_pages.h"
#include "sim/base/units.h"
#include "sim/model/host_prefetch.h"

namespace warpline {

void* Arena::take_bytes(std::size_t bytes, Use use) {
  constexpr std::size_t kHugePage = 2 * kMiB;
  constexpr std::size_t kLeastBlock = 32 * kMiB;  // calloc maps a block this large afresh, and need not clear it
  bytes = round_up(bytes, kHostLine);
  Room& room = rooms_[static_cast<std::size_t>(use)];
  if (bytes > room.bytes) {
    const std::size_t wanted = std::max<std::size_t>(round_up(bytes, kHugePage), kLeastBlock);
    room = {blocks_.emplace_back(std::calloc(wanted + kHugePage, 1)).get(), wanted + kHugePage};
    if (room.next == nullptr) throw std::bad_alloc();
    std::align(kHugePage, wanted, room.next, room.bytes);
    ask_for_huge_pages(room.next, wanted);
  }
  void* const taken = room.next;
  room = {static_cast<std::byte*>(taken) + bytes, room.bytes - bytes};
  return taken;
}

}  // namespace warpline
