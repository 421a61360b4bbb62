// What does a memory instruction cost when its predicate is false in every lane?
//
// One block repeats one kind of access. Three predicates take turns, so that the compiler does not branch round a run
// of them. `on` says how many of the three are true.
//
// rate     32 warps, whose accesses do not wait for each other.
//          - If the scheduler drops such an instruction, cycles_a_step falls with `on`, down to the limit of issue.
//          - If it still passes L1's pipeline, cycles_a_step stays at one turn or more.
// latency  One warp, in which each load takes its address from the one before.
//          - If it is dropped, its register is free at once.
//          - If not, the next one waits until it has passed the queue or the whole pipeline.
// barrier  Blocks of eight warps fill each SM, and meet at a barrier after every `between` accesses.
//          - If an arrival takes a turn of the pipeline too, cycles_a_step is 1 + 1 / between.
#include "probe.cuh"

constexpr int kPredicates = 3, kSteps = 48, kChains = 12;

enum class Access { SharedLoad, WideSharedLoad, SharedStore, GlobalLoad, GlobalStore };

#define GUARDED(instruction) "{ .reg .pred p; .reg .u32 a, b, c; setp.ne.u32 p, %1, 0; @p " instruction "; }"

template <Access Kind>
__device__ void access(uint32_t& zero, uint32_t on, uint32_t shared, char* global) {
  if (Kind == Access::SharedLoad)
    asm volatile(GUARDED("ld.volatile.shared.u32 %0, [%2]") : "+r"(zero) : "r"(on), "r"(shared + zero));
  if (Kind == Access::WideSharedLoad)
    asm volatile(GUARDED("ld.volatile.shared.v4.u32 {%0, a, b, c}, [%2]") : "+r"(zero) : "r"(on), "r"(shared + zero));
  if (Kind == Access::SharedStore)
    asm volatile(GUARDED("st.volatile.shared.u32 [%2], %0") : "+r"(zero) : "r"(on), "r"(shared));
  if (Kind == Access::GlobalLoad)
    asm volatile(GUARDED("ld.global.u32 %0, [%2]") : "+r"(zero) : "r"(on), "l"(global + zero));
  if (Kind == Access::GlobalStore)
    asm volatile(GUARDED("st.volatile.global.u32 [%2], %0") : "+r"(zero) : "r"(on), "l"(global));
}

template <Access Kind, int Chains>
__global__ __launch_bounds__(1024, 1) void probe_accesses(char* data, int on, int trips, uint32_t* cycles) {
  __shared__ uint4 tile[kLanes];
  tile[threadIdx.x % kLanes] = {};
  const uint32_t offset = threadIdx.x % kLanes * (Kind == Access::WideSharedLoad ? 16 : 4);
  uint32_t zeros[Chains], is_on[kPredicates];
  for (uint32_t& zero : zeros) zero = load_past_l1(data + 4 * (&zero - zeros));
  for (int p = 0; p < kPredicates; ++p) is_on[p] = p + load_past_l1(data + offset) < on;
  uint32_t sum = 0, before = 0;
#pragma unroll 1
  for (int trip = -1; trip < trips; ++trip) {
    if (trip == 0) __syncthreads(), before = cycle_after(sum);
#pragma unroll
    for (int step = 0; step < kSteps; ++step)
      access<Kind>(zeros[step % Chains], is_on[step % kPredicates], shared_address(tile) + offset, data + offset);
  }
  for (const uint32_t zero : zeros) sum += zero;
  keep(sum);
  __syncthreads();
  *cycles = cycle() - before;
}

constexpr int kBlockWarps = 8, kBlocksOfSm = 8;

struct Stay {
  uint32_t sm, start, end;
};

template <Access Kind, int Between>
__global__ __launch_bounds__(kBlockWarps* kLanes, kBlocksOfSm) void probe_barriers(char* data, int on, int trips,
                                                                                   Stay* stays) {
  __shared__ uint32_t words[kLanes];
  words[threadIdx.x % kLanes] = 0;
  const uint32_t offset = threadIdx.x % kLanes * 4;
  uint32_t zeros[4], is_on[kPredicates];
  for (uint32_t& zero : zeros) zero = load_past_l1(data + 4 * (&zero - zeros));
  for (int p = 0; p < kPredicates; ++p) is_on[p] = p + load_past_l1(data + offset) < on;
  const uint32_t start = cycle();
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int step = 1; step <= kSteps; ++step) {
      access<Kind>(zeros[step % 4], is_on[step % kPredicates], shared_address(words) + offset, data + offset);
      if (step % Between == 0) __syncthreads();
    }
  }
  for (const uint32_t zero : zeros) keep(zero);
  stays[blockIdx.x] = {sm_id(), start, cycle()};
}

char* zeros() {
  static char* const data = device_zeros<char>(kKiB);
  return data;
}

template <Access Kind, int Between>
void measure_barriers(const Table& table, const char* name) {
  const int trips = sized(256, 1), blocks = sized(gpu.multiProcessorCount * kBlocksOfSm, 1);
  Stay* const stays = device_zeros<Stay>(blocks);
  for (const int on : {0, kPredicates}) {
    probe_barriers<Kind, Between><<<blocks, kBlockWarps * kLanes>>>(zeros(), on, trips, stays);
    const std::vector<Stay> all = to_host(stays, blocks);
    uint32_t cycles = 0, warps = 0;
    for (const Stay& stay : all) {
      if (stay.sm != all[0].sm) continue;
      cycles = std::max(cycles, stay.end - all[0].start);
      warps += kBlockWarps;
    }
    table.row("barrier", name, on, Between, 1.0 * cycles / (trips * kSteps * warps));
  }
}

template <Access Kind>
void measure(const Table& table, const char* name) {
  uint32_t* const cycles = device_zeros<uint32_t>(1);
  const int trips = sized(64, 1);
  for (const int on : sweep({0, 1, 2, 3})) {
    for (const int warps : {32, 1}) {
      const auto kernel = warps > 1 ? probe_accesses<Kind, kChains> : probe_accesses<Kind, 1>;
      kernel<<<1, warps * kLanes>>>(zeros(), on, trips, cycles);
      table.row(warps > 1 ? "rate" : "latency", name, on, "", 1.0 * to_host(cycles, 1)[0] / (trips * kSteps * warps));
    }
  }
  if constexpr (Kind != Access::WideSharedLoad) {
    measure_barriers<Kind, 2>(table, name);
    measure_barriers<Kind, 3>(table, name);
    measure_barriers<Kind, 8>(table, name);
  }
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("experiment,access,on,between,cycles_a_step");
  measure<Access::SharedLoad>(table, "shared load");
  measure<Access::WideSharedLoad>(table, "wide shared load");
  measure<Access::SharedStore>(table, "shared store");
  measure<Access::GlobalLoad>(table, "global load");
  measure<Access::GlobalStore>(table, "global store");
}
