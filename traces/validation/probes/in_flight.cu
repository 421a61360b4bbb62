// How many reads can an SM have in flight, and what do the SMs of a TPC or a GPC share?
//
// Chosen SMs read scattered lines as fast as they can, from L2 or from DRAM.
//
// - If an SM has a limit on requests, its misses are slower than its hits, by their latencies. The limit is the latency
//   over `cycles_a_line`. If it is on sectors, whole lines are four times as slow as single sectors.
// - If every read takes a line of L1 to land in, that limit shrinks as shared memory grows, even past L1.
// - If zeros travel in a short form, they are faster than other data.
// - If a TPC or a GPC shares a link or a limit, `cycles_a_line` grows with the SMs that are taken from it.
#include "topology.cuh"

constexpr int kThreads = 1024, kLoads = 16, kMostSms = 160;

struct Chosen {
  bool sms[kMostSms];
};

template <bool kPastL1>
__global__ void probe_in_flight(const __grid_constant__ Chosen chosen, const char* data, uint32_t lines, int sectors,
                                int rounds, uint32_t* cycles) {
  if (!chosen.sms[sm_id()]) return;
  const uint32_t reader = (sm_id() * kThreads + threadIdx.x) / sectors;
  const char* const first = data + threadIdx.x % sectors * kSectorBytes;
  uint32_t line = scramble(reader), sum = 0;
  __syncthreads();
  const uint32_t before = cycle();
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      line = line * 1664525 + 1013904223;
      const char* address = first + size_t{__umulhi(line, lines)} * kLineBytes;
      sum += kPastL1 ? load_past_l1(address) : load_through_l1(address);
    }
  }
  keep(sum);
  __syncthreads();
  if (threadIdx.x == 0) cycles[sm_id()] = cycle() - before;
}

__global__ void fill(uint32_t* data, size_t words, bool with_zeros) {
  for (size_t word = blockIdx.x * blockDim.x + threadIdx.x; word < words; word += gridDim.x * blockDim.x)
    data[word] = with_zeros ? 0 : scramble(word + 1);
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  if (gpu.multiProcessorCount > kMostSms) check(cudaErrorNotSupported);
  const std::vector<int> gpcs = find_gpcs();
  const int largest = std::ranges::max(gpcs, {}, [&](int gpc) { return std::ranges::count(gpcs, gpc); });
  std::vector<int> gpc, all(gpcs.size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::copy_if(all, std::back_inserter(gpc), [&](int sm) { return gpcs[sm] == largest; });
  const std::pair<const char*, std::vector<int>> teams[] = {{"SM", {gpc[0]}},
                                                            {"TPC", {gpc[0], gpc[1]}},
                                                            {"half a GPC", {gpc.begin(), gpc.begin() + gpc.size() / 2}},
                                                            {"GPC", gpc},
                                                            {"GPU", all}};

  const Table table("data,source,way,shared_kib,sectors,team,sms,cycles_a_line");
  const Ballast ballast;
  const size_t far_bytes = sized(224 * kMiB, 64 * kKiB), near_bytes = sized(8 * kMiB, 16 * kKiB);
  char* data = device_zeros<char>(far_bytes);
  uint32_t* cycles = device_zeros<uint32_t>(kMostSms);
  for (const bool with_zeros : {false, true})
    for (const size_t bytes : {near_bytes, far_bytes})
      for (const auto kernel : {probe_in_flight<true>, probe_in_flight<false>})
        for (const size_t shared : {size_t{0}, 130 * kKiB, 190 * kKiB, gpu.sharedMemPerBlockOptin})
          for (const int sectors : sweep({1, 2, 4}))
            for (const auto& [name, sms] : teams) {
              Chosen chosen{};
              for (const int sm : sms) chosen.sms[sm] = true;
              const int rounds = sized(2 * sectors, 1);
              allow_shared(kernel, shared);
              fill<<<blocks_to_fill_gpu(), 1024>>>(reinterpret_cast<uint32_t*>(data), far_bytes / 4, with_zeros);
              ballast.clean_l2();
              for (int pass = 0; pass < 8; ++pass)
                read_unprofiled<<<blocks_to_fill_gpu() + pass, 1024>>>(data, near_bytes);
              check(cudaMemset(cycles, 0, kMostSms * sizeof *cycles));
              kernel<<<gpu.multiProcessorCount, kThreads, shared>>>(chosen, data, bytes / kLineBytes, sectors, rounds,
                                                                    cycles);
              const double lines = 1.0 * rounds * kLoads * kThreads / sectors;
              table.row(with_zeros ? "zeros" : "random", bytes == near_bytes ? "L2" : "DRAM",
                        kernel == probe_in_flight<true> ? "past L1" : "through L1", shared / kKiB, sectors, name,
                        sms.size(), std::ranges::max(to_host(cycles, kMostSms)) / lines);
            }
}
