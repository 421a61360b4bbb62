#include "sim/base/huge_pages.h"

#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <cstdlib>
#include <memory>

#include "sim/base/units.h"

namespace warpline {
namespace {

constexpr std::size_t kHugeHeap = 28 * kMiB;

}  // namespace

void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(getpagesize(), 1, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

// The advice stays with the addresses, which the allocator then gives out again in small parts.
void put_heap_on_huge_pages() {
  void* const room = std::malloc(kHugeHeap);
  if (room != nullptr) ask_for_huge_pages(room, kHugeHeap);
  std::free(room);
}

void keep_heaps_whole() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, kHugeHeap + kMiB);
  mallopt(M_TRIM_THRESHOLD, kHugeHeap + 3 * kMiB);
  mallopt(M_TOP_PAD, kMiB);  // a thread's heap would grow by one system call for each page
#endif
}

}  // namespace warpline
