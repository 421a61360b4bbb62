// Which warp goes first when several wait for L1's pipeline?
//
// Every warp of a full SM does the same work, and notes when it passes each quarter of it.
//
// - If warps take turns in the order in which they became ready, all pass each quarter together.
// - If a scheduler prefers its oldest or its youngest warp, some end when others have hardly begun.
// - If it does so only for places in a queue, warps with one access at a time still take turns. With batches of eight,
//   the oldest block's share of the pipeline gives the queue's length.
#include "probe.cuh"

constexpr int kThreads = 256, kWarps = kThreads / kLanes, kQuarters = 4;

enum class Work { SharedLoads, Hits, ScatteredHits, Misses, Stores, Tiles, Arithmetic };
constexpr const char* kWorkNames[] = {"shared loads", "hits",  "scattered hits", "misses",
                                      "stores",       "tiles", "arithmetic"};

struct Progress {
  uint32_t sm, slot, start, passed[kQuarters];
};

template <Work kWork, int kBatch>
__global__ __launch_bounds__(kThreads, 8) void probe_warp_order(char* data, int steps, Progress* progress) {
  __shared__ volatile uint32_t tile[2048];
  const int lane = threadIdx.x % kLanes, warp = blockIdx.x * kWarps + threadIdx.x / kLanes;
  tile[threadIdx.x] = 0;
  Progress& own = progress[warp];
  const uint32_t start = cycle();
  uint32_t sum = 0;
#pragma unroll 1
  for (int quarter = 0; quarter < kQuarters; ++quarter) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      char* const far = data + size_t((quarter * steps + step + warp * 64) % 16384) * 1024;
      if (kWork == Work::Tiles) __syncthreads();
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (kWork == Work::SharedLoads || kWork == Work::Tiles) sum += tile[lane * 2 + i * 64];
        if (kWork == Work::Hits) sum += load_through_l1(data + step % 8 * 4096 + lane * 8 + i * 256);
        if (kWork == Work::ScatteredHits) sum += load_through_l1(data + step % 8 * 4096 + lane * 128 + i * 4);
        if (kWork == Work::Misses) sum += load_past_l1(far + lane * 4 + i * 128);
        if (kWork == Work::Stores) *reinterpret_cast<volatile uint32_t*>(far + lane * 4 + i * 128) = step;
        if (kWork == Work::Arithmetic) sum = scramble(sum + lane);
      }
    }
    const uint32_t now = cycle_after(sum);
    if (lane == 0) own.passed[quarter] = now;
  }
  uint32_t slot;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
  if (lane == 0) own.sm = sm_id(), own.slot = slot, own.start = start;
}

template <Work kWork, int kBatch>
void try_work(const Table& table, char* data) {
  for (const int blocks_an_sm : sweep({2, 8})) {
    const int blocks = sized(gpu.multiProcessorCount, 1) * blocks_an_sm;
    Progress* progress = device_zeros<Progress>(blocks * kWarps);
    for (int run = 0; run < 2; ++run)
      probe_warp_order<kWork, kBatch><<<blocks, kThreads>>>(data, sized(256 / kBatch, 1), progress);
    const std::vector<Progress> all = to_host(progress, blocks * kWarps);
    for (size_t warp = 0; warp < all.size(); ++warp) {
      const Progress& own = all[warp];
      const auto since = [&](uint32_t time) { return static_cast<int>(time - all[0].start); };
      if (own.sm != all[0].sm || warp % kWarps != 0) continue;
      table.row(kWorkNames[static_cast<int>(kWork)], kBatch, blocks_an_sm, warp / kWarps, own.slot, since(own.start),
                since(own.passed[0]), since(own.passed[1]), since(own.passed[2]), since(own.passed[3]));
    }
    check(cudaFree(progress));
  }
}

template <Work... kWorks>
void try_all(const Table& table, char* data) {
  (try_work<kWorks, 1>(table, data), ...);
  (try_work<kWorks, 8>(table, data), ...);
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("work,batch,blocks_an_sm,block,slot,start,quarter,half,three_quarters,end");
  using enum Work;
  try_all<SharedLoads, Hits, ScatteredHits, Misses, Stores, Tiles, Arithmetic>(table, device_zeros<char>(16 * kMiB));
}
