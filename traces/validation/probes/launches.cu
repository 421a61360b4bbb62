// What does a launch cost beyond its work? Read gpc__cycles_elapsed.max and dram__sectors_read.
//
// skipped   The kernel ends at once, but has `kib` of code. If a launch fetches the code ahead, DRAM reads grow with
// it.
//           If it waits for that, so does the time.
// executed  Each warp runs through all the code once, at four cycles for 16 bytes. What it takes longer is fetching.
// hurried   The same at one cycle for 16 bytes.
// jumping   Each warp runs a sixteenth of every `piece` bytes, and jumps over the rest.
// shared    An empty kernel with `kib` of shared memory.
// read, write, copy
//           One load or store of 16 bytes a thread, over `kib`. The time at which the line of these meets zero is what
//           a kernel with one access costs.
#include "probe.cuh"

template <int Kib>
__global__ void probe_code(bool executes, uint32_t seed) {
  if (!executes) return;
  uint32_t x = seed + threadIdx.x, y = x + 1;
#pragma unroll
  for (int i = 0; i < Kib * kKiB / 32; ++i) y = y * x + 1, x = x * y + 2;
  keep(x);
}

template <int Kib>
__global__ void probe_hurried(float seed) {
  float sums[8];
  for (float& sum : sums) sum = seed += threadIdx.x;
#pragma unroll
  for (int i = 0; i < Kib * kKiB / 16; ++i) sums[i % 8] = fmaf(sums[i % 8], seed, 1.5f);
  for (const float sum : sums) keep(__float_as_uint(sum));
}

template <int Kib, int Piece>
__global__ void probe_jumping(uint32_t rare, uint32_t seed) {
  uint32_t x = seed + threadIdx.x, y = x + 1;
#pragma unroll
  for (int piece = 0; piece < Kib * kKiB / Piece; ++piece) {
#pragma unroll
    for (int i = 0; i < Piece / 32 - 1; ++i) {
      if (i == Piece / 512 && piece != rare) break;
      y = y * x + 1, x = x * y + 2;
    }
  }
  keep(x);
}

template <bool Reads, bool Writes>
__global__ void probe_stream(const uint4* from, uint4* to) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 value = Reads ? from[i] : uint4{};
  if (Writes) to[i] = value;
  if (!Writes) keep(value.x | value.y | value.z | value.w);
}

template <int... Kib>
void time_code(const Table& table) {
  for (const bool executes : {false, true}) {
    for (const int blocks : {1, sized(gpu.multiProcessorCount, 2)}) {
      ((probe_code<Kib><<<blocks, 128>>>(executes, 2), table.row(executes ? "executed" : "skipped", Kib, blocks)), ...);
    }
  }
}

template <int... Kib>
void time_fetching(const Table& table) {
  for (const int blocks : {1, sized(gpu.multiProcessorCount, 2)}) {
    ((probe_hurried<Kib><<<blocks, 128>>>(2), table.row("hurried", Kib, blocks)), ...);
    ((probe_jumping<Kib, 512><<<blocks, 128>>>(~0U, 2), table.row("jumping by 512", Kib, blocks)), ...);
    ((probe_jumping<Kib, 4096><<<blocks, 128>>>(~0U, 2), table.row("jumping by 4096", Kib, blocks)), ...);
  }
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("experiment,kib,blocks");
  time_code<0, 2, 8, 16, 32, 48, 64, 96, 192>(table);

  allow_shared(probe_code<0>, 200 * kKiB);
  for (const int kib : {32, 200}) {
    probe_code<0><<<gpu.multiProcessorCount, 128, kib * kKiB>>>(false, 0);
    table.row("shared", kib, gpu.multiProcessorCount);
  }

  const size_t most = sized(32 * kMiB, kMiB) / sizeof(uint4);
  const uint4* from = device_zeros<uint4>(most);
  uint4* to = device_zeros<uint4>(most);
  for (const int kib : sized<std::vector<int>>({4, 512, 2048, 4096, 8192, 16384, 32768}, {4})) {
    const int blocks = kib * kKiB / sizeof(uint4) / 256;
    probe_stream<true, false><<<blocks, 256>>>(from, to);
    table.row("read", kib, blocks);
    probe_stream<false, true><<<blocks, 256>>>(from, to);
    table.row("write", kib, blocks);
    probe_stream<true, true><<<blocks, 256>>>(from, to);
    table.row("copy", kib, blocks);
  }
  time_fetching<8, 16, 32, 48, 60, 96>(table);
  await_kernel();
}
