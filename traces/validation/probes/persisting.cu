// Does an access-policy window keep an array in L2? Read dram__sectors_read and `microseconds`.
//
// The kernel is `rounds` of traces/lessons/persisting.pattern: it reads a table three times, and between two readings
// a stream that pushes the table out of L2. `window` is the array that persists, `ratio` the share of it that does, and
// `granted_kib` what the driver set aside when asked for `asked_kib`.
//
// - If the window holds, DRAM reads the table once and not three times.
// - If the copies in the other partition count against the set-aside, it must be larger than the table.
// - If other lines cannot use what is set aside, a set-aside with no window is no better than none.
#include "probe.cuh"

__device__ inline void add_all(float4& sum, const float4* data, int count) {
#pragma unroll 1
  for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) {
    const float4 value = __ldcg(&data[k]);
    sum = {sum.x + value.x, sum.y + value.y, sum.z + value.z, sum.w + value.w};
  }
}

__global__ void probe_rounds(const float4* table, int entries, const float4* stream, int part, float4* out) {
  float4 sum = {};
  for (int round = 0; round < 3; ++round) {
    add_all(sum, table, entries);
    if (round < 2) add_all(sum, stream + round * part, part);
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

void set_window(cudaStream_t queue, void* base, size_t bytes, float ratio) {
  cudaStreamAttrValue value = {};
  value.accessPolicyWindow = {base, bytes, ratio, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  check(cudaStreamSetAttribute(queue, cudaStreamAttributeAccessPolicyWindow, &value));
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table results("window,ratio,asked_kib,granted_kib,most_kib,most_window_kib,microseconds");
  const Ballast ballast;
  const size_t table_bytes = sized(12 * kMiB, 32 * kKiB), part_bytes = sized(32 * kMiB, 32 * kKiB);
  const int blocks = sized(132, 2), entries = table_bytes / sizeof(float4), part = part_bytes / sizeof(float4);
  float4 *table = device_zeros<float4>(entries), *stream = device_zeros<float4>(2 * part);
  float4* out = device_zeros<float4>(blocks * 1024);
  cudaStream_t queue;
  check(cudaStreamCreate(&queue));

  const size_t most = gpu.persistingL2CacheMaxSize;
  for (const size_t asked : sweep<size_t>({0, 3 * kMiB, 6400 * kKiB, 12800 * kKiB, 19200 * kKiB, 25 * kMiB, most})) {
    check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, std::min(asked, most)));
    size_t granted = 0;
    check(cudaDeviceGetLimit(&granted, cudaLimitPersistingL2CacheSize));
    for (const auto& [window, ratio] : std::vector<std::pair<std::string, float>>{
             {"none", 0}, {"table", 1}, {"table", 0.5}, {"table", 0.25}, {"stream", 1}}) {
      const size_t bytes = window == "table" ? table_bytes : window == "stream" ? 2 * part_bytes : 0;
      set_window(queue, window == "stream" ? stream : table, bytes, ratio);
      std::vector<double> times;
      for (int run = 0; run < (options.counters || options.small ? 1 : 9); ++run) {
        await_kernel();
        check(cudaCtxResetPersistingL2Cache());
        ballast.clean_l2();
        times.push_back(
            microseconds_of([&] { probe_rounds<<<blocks, 1024, 0, queue>>>(table, entries, stream, part, out); }));
      }
      results.row(window, ratio, asked / kKiB, granted / kKiB, most / kKiB, gpu.accessPolicyMaxWindowSize / kKiB,
                  median(times));
    }
  }
  check(cudaCtxResetPersistingL2Cache());
  check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
}
