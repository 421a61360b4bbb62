// How long does a load that hits hold L1's pipeline?
//
// Sixteen warps repeat one load. Lane n reads at (n / run % wrap) * stride + (n % run) * step + offset, or at a random
// place within `stride` bytes if `run` is 0. The same loads from shared memory are the control.
//
// - If only the banks count, global and shared loads cost the same.
// - If wide loads go a half or a quarter of the warp at a time, lanes of different groups share no pass.
// - If the tags count too, loads of many lines cost more than their banks explain, and more so where the lines' numbers
//   agree in some bits.
// - If shuffles use the same pipeline, their cycles add to those of the loads.
#include "probe.cuh"

constexpr int kWarps = 16, kUnrolled = 16;
constexpr size_t kSharedBytes = 40 * kKiB;

struct Lanes {
  int run, wrap, stride, step, offset;

  __host__ __device__ uint32_t of(uint32_t lane, uint32_t width) const {
    return run == 0 ? scramble(lane + offset) % stride / width * width
                    : lane / run % wrap * stride + lane % run * step + offset;
  }
};

template <int Width, bool Shared>
__device__ uint32_t load(const char* global, uint32_t shared) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  if (Shared && Width == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(shared));
  if (Shared && Width == 8) asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(shared));
  if (Shared && Width == 16)
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(shared));
  if (!Shared && Width == 4) asm volatile("ld.global.u32 %0, [%1];" : "=r"(a) : "l"(global));
  if (!Shared && Width == 8) asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(global));
  if (!Shared && Width == 16)
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(global));
  return a | b | c | d;
}

// Each load has its own copy of the address, which the compiler cannot tell from the others.
template <int Width, bool Shared, bool Shuffles>
__global__ void probe_loads(const char* data, Lanes lanes, int trips, uint32_t* cycles) {
  __shared__ __align__(128) char tile[Shared ? kSharedBytes : 1];
  const uint32_t offset = lanes.of(threadIdx.x % kLanes, Width);
  uint32_t zeros[kUnrolled];
  for (uint32_t& zero : zeros) zero = load_past_l1(data + 4 * (&zero - zeros));
  if (Shared) __builtin_memset(tile + offset, 0, Width);
  uint32_t sum = 0, before = 0;
#pragma unroll 1
  for (int trip = -1; trip < trips; ++trip) {
    if (trip == 0) __syncthreads(), before = cycle_after(sum);
#pragma unroll
    for (uint32_t& zero : zeros) {
      if (Shuffles) zero = __shfl_xor_sync(~0U, zero, 1);
      zero = load<Width, Shared>(data + (offset + zero), shared_address(tile) + offset + zero);
    }
  }
  for (const uint32_t zero : zeros) sum += zero;
  keep(sum);
  __syncthreads();
  *cycles = cycle() - before;
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("space,width,shuffles,run,wrap,stride,step,offset,first_line,cycles_a_load");
  const char* data = device_zeros<char>(4 * kMiB);
  uint32_t* cycles = device_zeros<uint32_t>(1);
  const int trips = sized(64, 1);

  const auto time = [&]<int Width, bool Shared, bool Shuffles = false>(Lanes lanes) {
    for (int lane = 0; lane < kLanes; ++lane)
      if (Shared && lanes.of(lane, Width) + Width > kSharedBytes) return;
    probe_loads<Width, Shared, Shuffles><<<1, kWarps * kLanes>>>(data, lanes, trips, cycles);
    table.row(Shared ? "shared" : "global", Width, Shuffles, lanes.run, lanes.wrap, lanes.stride, lanes.step,
              lanes.offset, reinterpret_cast<uint64_t>(data) / kLineBytes,
              1.0 * to_host(cycles, 1)[0] / (trips * kUnrolled * kWarps));
  };
  const auto time_width = [&]<int Width>() {
    std::vector<Lanes> all = {{32, 1, 0, 0, 0}, {32, 1, 0, Width, 0}, {32, 1, 0, Width, Width}, {32, 1, 0, Width, 64}};
    for (const int stride : sweep({16, 32, 48, 64, 96, 128, 256, 512, 2048, 4096})) {
      all.push_back({1, 32, stride, 0, 0});
      if (stride >= 128) all.push_back({1, 32, stride + Width, 0, 0});
    }
    for (const int count : sweep({2, 4, 8, 16})) {
      for (const int stride : {Width, 128, 128 + Width}) {
        all.push_back({1, count, stride, 0, 0});
        all.push_back({32 / count, 32, stride, 0, 0});
      }
      for (const int stride : {256, 4096, 4096 + 32 / count * Width}) all.push_back({32 / count, 32, stride, Width, 0});
    }
    for (const int bytes : sweep({256, 1024, 4096, 32768}))
      for (const int seed : sweep({0, 100, 200})) all.push_back({0, 0, bytes, 0, seed});
    for (const Lanes& lanes : all) {
      time.template operator()<Width, false>(lanes);
      time.template operator()<Width, true>(lanes);
    }
    time.template operator()<Width, false, true>(all[1]);
    time.template operator()<Width, true, true>(all[1]);
  };
  time_width.operator()<4>();
  time_width.operator()<8>();
  time_width.operator()<16>();
}
