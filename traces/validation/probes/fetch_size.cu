// What sets the bytes that a miss fetches? Divide the sectors that L1 received, and dram__sectors_read, by `threads`.
//
// The kernels are those of traces/lessons/fetch_size.pattern. Each thread has 256 bytes to itself: `sparse` reads one
// word of them, and `walk` one from each of their first four sectors in turn. `load` is the instruction's qualifier,
// and `limit` is cudaLimitMaxL2FetchGranularity, which is set in a new context before anything is allocated.
//
// - If a setting is obeyed, `sparse` reads that many bytes from DRAM for each thread, and `walk` hits more or less in
// L2.
// - If L1 fills whole lines for some load, it receives four sectors for each thread of `sparse`.
#include "probe.cuh"

constexpr int kWordsAThread = 64;

#define DEFINE_LOAD(Name, qualifier)                                                     \
  struct Name {                                                                          \
    static constexpr const char* name = "ld" qualifier;                                  \
    __device__ static float from(const float* address) {                                 \
      float value;                                                                       \
      asm volatile("ld.global" qualifier ".f32 %0, [%1];" : "=f"(value) : "l"(address)); \
      return value;                                                                      \
    }                                                                                    \
  }
DEFINE_LOAD(Plain, "");
DEFINE_LOAD(ThroughL1, ".ca");
DEFINE_LOAD(PastL1, ".cg");
DEFINE_LOAD(ReadOnly, ".nc");
DEFINE_LOAD(Fetch64, ".L2::64B");
DEFINE_LOAD(Fetch128, ".L2::128B");
DEFINE_LOAD(Fetch256, ".L2::256B");

template <typename Load>
__global__ void probe_sparse(const float* data, float* out) {
  const size_t t = blockIdx.x * blockDim.x + threadIdx.x;
  out[t] = Load::from(&data[t * kWordsAThread]);
}

template <typename Load>
__global__ void probe_walk(const float* data, float* out) {
  const size_t t = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 4; ++k) sum += Load::from(&data[t * kWordsAThread + k * 8]);
  out[t] = sum;
}

struct Bench {
  const Table& table;
  std::string limit;
  size_t granted;
  size_t most_threads = sized(4 * kMiB, kKiB);
  Ballast ballast = {};
  float* data = device_zeros<float>(most_threads * kWordsAThread);
  float* out = device_zeros<float>(most_threads);

  void time(const char* name, const char* load, void (*kernel)(const float*, float*), size_t threads) const {
    std::vector<double> times;
    for (int run = 0; run < (options.counters || options.small ? 1 : 9); ++run) {
      ballast.clean_l2();
      times.push_back(microseconds_of([&] { kernel<<<threads / 256, 256>>>(data, out); }));
    }
    table.row(name, load, limit, granted, threads, median(times));
  }

  template <typename Load>
  void take() const {
    time("sparse", Load::name, probe_sparse<Load>, sized(262144, 256));
    time("walk", Load::name, probe_walk<Load>, sized(16384, 256));
    // Long enough for its time alone to tell, in case the profiler changes a setting.
    if (!options.counters) time("sparse", Load::name, probe_sparse<Load>, most_threads);
  }
};

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("kernel,load,limit,granted,threads,microseconds");
  for (const size_t limit : sweep<size_t>({0, 32, 64, 128})) {
    check(cudaDeviceReset());
    if (limit != 0) check(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, limit));
    size_t granted = 0;
    check(cudaDeviceGetLimit(&granted, cudaLimitMaxL2FetchGranularity));
    const Bench bench = {table, limit == 0 ? "default" : std::to_string(limit), granted};
    bench.take<Plain>();
    bench.take<ThroughL1>();
    bench.take<PastL1>();
    bench.take<ReadOnly>();
    bench.take<Fetch64>();
    bench.take<Fetch128>();
    bench.take<Fetch256>();
  }
}
