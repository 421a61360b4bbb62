#pragma once

#include <cstddef>

namespace warpline {

// A simulation lands all over tens of megabytes. On small pages it would miss the host's TLB at every step, and its
// threads would queue for page faults. These are only advice, and do nothing where the system has no huge pages.

void ask_for_huge_pages(void* start, std::size_t bytes);

// For what the calling thread allocates next.
void put_heap_on_huge_pages();

// Changes how the whole process allocates, so it is for a program's main() and not for the library.
void keep_heaps_whole();

}  // namespace warpline
