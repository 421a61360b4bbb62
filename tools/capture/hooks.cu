// The device functions that the Sanitizer API calls before each patched instruction, once for each active thread.
#include <sanitizer_patching.h>

#include "tools/capture/ring_layout.h"

namespace {

using namespace warpline::injected;
using namespace warpline::wire;
using Word = std::uint64_t;

struct Request {
  Hook hook;
  Word first = 0;
  Word step = 0;
  unsigned size = 0;
  unsigned access = 0;
  bool listed = false;  // then `first` is each lane's own value
};

// Null for a launch that was not chosen. Also, once the hook for a generic access's own space has returned, CUDA 13.0
// may call those of the other spaces, with that result (0) still in the register of the pointer's low half.
__device__ __forceinline__ bool is_recorded(void* launch) {
  return static_cast<unsigned>(reinterpret_cast<Word>(launch)) != 0;
}

__device__ __forceinline__ unsigned recorded_lanes(void* launch) {
  return __ballot_sync(__activemask(), is_recorded(launch));
}

__device__ __forceinline__ unsigned rank_in(unsigned lanes) {
  unsigned lower;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower));
  return __popc(lanes & lower);
}

// Waits while the ring is full, so nothing is ever dropped. The lanes loop together: if they parted here, the warp's
// next request would be recorded as two.
__device__ __forceinline__ Word reserve(RingControl& ring, unsigned lanes, unsigned words) {
  const bool leads = rank_in(lanes) == 0;
  Word position = leads ? atomicAdd(&ring.reserved, words) : 0;
  position = __shfl_sync(lanes, position, __ffs(lanes) - 1);
  const volatile auto& drained = ring.drained_copy;
  while (__any_sync(lanes, position + words > drained + kRingWords)) {
#if __CUDA_ARCH__ >= 700
    __nanosleep(200000);
#endif
    if (leads) atomicMax(&ring.drained_copy, *static_cast<const volatile Word*>(ring.drained));
  }
  return position;
}

__device__ __forceinline__ void put(const RingControl& ring, Word position, Word word) {
  static_cast<volatile Word*>(ring.words)[position % kRingWords] = (word & ~kLapBit) | lap_bit(position);
}

__device__ __forceinline__ SanitizerPatchResult send(void* launch, Word pc, unsigned lanes, const Request& request) {
  if (!is_recorded(launch)) return SANITIZER_PATCH_SUCCESS;
  const Word tag = reinterpret_cast<Word>(launch) % kTags;
  auto& ring = *reinterpret_cast<RingControl*>(static_cast<char*>(launch) - tag);
  const unsigned rank = rank_in(lanes);
  const unsigned count = __popc(lanes);
  const Word position = reserve(ring, lanes, kLeadingWords + (request.listed ? count : 2));

  const Word warp = (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / 32;
  Word grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  const Word block = (blockIdx.x + gridDim.x * (blockIdx.y + Word{gridDim.y} * blockIdx.z)) | grid << kGridShift;
  const Word head = lanes | Word(request.hook) << kHookShift | Word{request.listed} << kListedShift |
                    Word{request.size & 255} << kSizeShift | Word{request.access & 3} << kAccessShift |
                    tag << kTagShift;
  // Neighbouring lanes write neighbouring words, which then cross the bus together.
  const unsigned common = kLeadingWords + (request.listed ? 0 : 2);
  for (unsigned done = 0; done < common; done += count) {
    const unsigned i = done + rank;
    const Word leading = i == 0 ? head : i == 1 ? pc | warp << kWarpShift : block;
    const Word value = i == kLeadingWords ? request.first : request.step;
    if (i < common) put(ring, position + i, i < kLeadingWords ? leading : value);
  }
  if (request.listed) put(ring, position + kLeadingWords + rank, request.first);
  __syncwarp(lanes);
  return SANITIZER_PATCH_SUCCESS;
}

// For values that all lanes share.
__device__ __forceinline__ SanitizerPatchResult send_once(void* launch, Word pc, const Request& request) {
  return send(launch, pc, recorded_lanes(launch), request);
}

__device__ __forceinline__ SanitizerPatchResult send_lanes(void* launch, Word pc, unsigned lanes, Hook hook,
                                                           Word address, unsigned size, unsigned access) {
  if (!is_recorded(launch)) return SANITIZER_PATCH_SUCCESS;
  const unsigned others = lanes & (lanes - 1);
  const Word first = __shfl_sync(lanes, address, __ffs(lanes) - 1);
  const Word step = __shfl_sync(lanes, address, __ffs(others != 0 ? others : lanes) - 1) - first;
  const bool listed = __any_sync(lanes, address != first + rank_in(lanes) * step);
  return send(launch, pc, lanes, {hook, listed ? address : first, step, size, access, listed});
}

constexpr unsigned kReads = SANITIZER_MEMORY_DEVICE_FLAG_READ;
constexpr unsigned kWrites = SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
constexpr Word kBulkUnit = 16;

}  // namespace

#define HOOK extern "C" __device__ __noinline__ SanitizerPatchResult

HOOK warpline_global(void* launch, Word pc, Word address, unsigned size, unsigned flags, const void*) {
  return send_lanes(launch, pc, recorded_lanes(launch), Hook::Global, address, size, flags);
}

HOOK warpline_shared(void* launch, Word pc, Word address, unsigned size, unsigned flags, const void*) {
  return send_lanes(launch, pc, recorded_lanes(launch), Hook::Shared, address, size, flags);
}

HOOK warpline_local(void* launch, Word pc, Word address, unsigned size, unsigned flags, const void*) {
  return send_lanes(launch, pc, recorded_lanes(launch), Hook::Local, address, size, flags);
}

HOOK warpline_prefetch(void* launch, Word pc, Word address, Sanitizer_CacheControlInstructionKind level) {
  return send_lanes(launch, pc, recorded_lanes(launch), Hook::Prefetch, address, level, kReads);
}

HOOK warpline_copy(void* launch, Word pc, Word source, unsigned destination, unsigned size) {
  const unsigned lanes = recorded_lanes(launch);
  send_lanes(launch, pc, lanes, Hook::CopySource, source, size, kReads);
  return send_lanes(launch, pc, lanes, Hook::CopyDestination, destination, size, kWrites);
}

HOOK warpline_matrix(void* launch, Word pc, unsigned address, unsigned, unsigned flags, unsigned count, const void*) {
  return send_lanes(launch, pc, recorded_lanes(launch), Hook::Matrix, address, count, flags);
}

HOOK warpline_bulk_load(void* launch, Word pc, Word source, unsigned, unsigned, unsigned units_and_mask, unsigned) {
  return send_once(launch, pc, {Hook::BulkLoad, source, (units_and_mask & 0xFFFF) * kBulkUnit});
}

HOOK warpline_bulk_store(void* launch, Word pc, Word destination, unsigned, unsigned units) {
  return send_once(launch, pc, {Hook::BulkStore, destination, units * kBulkUnit});
}

HOOK warpline_barrier(void* launch, Word pc, unsigned id, unsigned threads, unsigned) {
  return send_once(launch, pc, {Hook::Barrier, id, threads});
}

HOOK warpline_commit(void* launch, Word pc) { return send_once(launch, pc, {Hook::Commit}); }

HOOK warpline_wait(void* launch, Word pc, unsigned groups) { return send_once(launch, pc, {Hook::Wait, groups}); }

// No host callback is told the size of dynamic shared memory, least of all in a graph.
HOOK warpline_exit(void* launch, Word pc) {
  unsigned dynamic_shared;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(dynamic_shared));
  return send_once(launch, pc, {Hook::Exit, dynamic_shared});
}
