// Why do a thread's first stores to local memory hit in L1?
//
// One kernel is launched three times, and each launch is profiled in a single pass.
//
// - If a local store always counts as a hit, or stays in L1 as dirty, all launches hit alike.
// - If local lines outlast a launch, only the first misses. A profiler that replays a kernel then sees only hits.
#include "probe.cuh"

constexpr int kThreads = 256, kWords = 16;

__global__ void probe_frames(int words) {
  uint32_t frame[kWords], sum = 0;
#pragma unroll 1
  for (int i = 0; i < words; ++i) frame[i] = i + threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < words; ++i) sum += frame[(i + blockIdx.x) % kWords];
  keep(sum);
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("launch,sectors_stored");
  const int blocks = sized(gpu.multiProcessorCount, 2);
  for (int launch = 1; launch <= 3; ++launch) {
    probe_frames<<<blocks, kThreads>>>(kWords);
    await_kernel();
    table.row(launch, blocks * kThreads * kWords * 4 / kSectorBytes);
  }
}
