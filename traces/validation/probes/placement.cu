// Where and when does each block start? Every block is a row, with its SM and its clocks.
//
// one wave, small grid, full
//           - Round robin over SMs: block n is on SM n.
//           - Round robin over GPCs: neighbouring blocks differ in `gpc`.
//           - GPC after GPC, as docs/model.md has it: neighbours share a `gpc`, and no SM has two before all have one.
//           - Depth first: neighbours share an SM.
// again     The same launch. It repeats, or starts where the last one stopped.
// rows      A grid of two dimensions. Blocks start with x fastest, or in tiles.
// refill, uneven
//           Blocks stay for equal or for random times. If the assignment is fixed in advance, both give the same SMs.
//           If a block takes the first free place, it starts a fixed time after another ended on its SM.
// copy      As `refill`, with the ends that real work gives.
// pairs, fours, eights
//           Clusters of blocks. They go GPC after GPC as single blocks do, or the GPCs take turns.
//
// Cycles compare within an SM, and nanoseconds across the card. `gpc` is the lowest SM of the GPC. `side` is the L2
// partition, and can be trusted if far_cycles is well above 0.
#include "topology.cuh"

struct Stay {
  uint64_t start_nanosecond;
  uint32_t sm, start_cycle, end_cycle;
};

struct Case {
  const char* experiment;
  dim3 grid;
  int threads;
  uint32_t cycles = 20'000;
  uint32_t most_extra_cycles = 0;
  bool copies = false;
  dim3 cluster;
  size_t shared = 0;
};

__global__ void stay(Case c, const float* source, float* target, Stay* stays) {
  const uint32_t start_cycle = cycle();
  const uint64_t start_nanosecond = nanosecond();
  const int block = blockIdx.y * gridDim.x + blockIdx.x, thread = block * blockDim.x + threadIdx.x;
  if (c.copies) target[thread] = source[thread];
  if (threadIdx.x == 0) spin(c.cycles + scramble(block) % (c.most_extra_cycles + 1));
  __syncthreads();
  if (threadIdx.x == 0) stays[block] = {start_nanosecond, sm_id(), start_cycle, cycle()};
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("experiment,threads,block,sm,gpc,side,far_cycles,start_nanosecond,start_cycle,end_cycle");
  const unsigned sms = sized(gpu.multiProcessorCount, 4);
  const std::vector<int> gpcs = find_gpcs();
  const Partitions partitions = find_partitions();
  const Ballast ballast;
  const unsigned most_blocks = 24 * sms;
  const float* source = device_zeros<float>(most_blocks * 256);
  float* target = device_zeros<float>(most_blocks * 256);
  Stay* stays = device_zeros<Stay>(most_blocks);
  stay<<<1, 1>>>({.cycles = 0}, source, target, stays);  // loads the code
  const size_t alone = over_half_of_shared();
  allow_shared(stay, alone);

  for (Case c :
       {Case{"one wave", sms, 256},
        {"again", sms, 256},
        {"small grid", sms / 4, 256},
        {"full", 8 * sms, 256},
        {"rows", {sms / 4, 8}, 1024},
        {"refill", 6 * sms, 1024},
        {.experiment = "uneven", .grid = 6 * sms, .threads = 1024, .most_extra_cycles = 20'000},
        {.experiment = "copy", .grid = most_blocks, .threads = 256, .cycles = 0, .copies = true},
        {.experiment = "pairs", .grid = sms, .threads = 256, .cluster = 2, .shared = alone},
        {.experiment = "pairs again", .grid = sms, .threads = 256, .cluster = 2, .shared = alone},
        {.experiment = "few pairs", .grid = sms / 4 * 2, .threads = 256, .cluster = 2, .shared = alone},
        {.experiment = "rows of pairs", .grid = {4, sms / 2}, .threads = 256, .cluster = 2, .shared = alone},
        {.experiment = "columns of pairs", .grid = {sms / 4, 4}, .threads = 256, .cluster = {1, 2}, .shared = alone},
        {.experiment = "light pairs", .grid = 2 * sms, .threads = 256, .cluster = 2},
        {.experiment = "fours", .grid = sms, .threads = 256, .cluster = 4, .shared = alone},
        {.experiment = "eights", .grid = {2, sms / 4 * 4}, .threads = 256, .cluster = {2, 4}, .shared = alone},
        {.experiment = "half alone", .grid = sms / 2, .threads = 256, .shared = alone},
        {.experiment = "most alone", .grid = sms * 3 / 4, .threads = 256, .shared = alone}}) {
    if (options.small) c.cycles /= 1000, c.most_extra_cycles /= 1000;
    if (c.copies) ballast.clean_l2();
    cudaLaunchAttribute shape{cudaLaunchAttributeClusterDimension};
    shape.val.clusterDim = {c.cluster.x, c.cluster.y, 1};
    const cudaLaunchConfig_t launch{c.grid, dim3(c.threads), c.shared, nullptr, &shape, c.cluster.x * c.cluster.y > 1};
    check(cudaLaunchKernelEx(&launch, stay, c, source, target, stays));
    const std::vector<Stay> seen = to_host(stays, c.grid.x * c.grid.y);
    const uint64_t first_nanosecond = std::ranges::min(seen, {}, &Stay::start_nanosecond).start_nanosecond;
    for (size_t block = 0; block < seen.size(); ++block) {
      const Stay& s = seen[block];
      const uint32_t origin = std::ranges::find(seen, s.sm, &Stay::sm)->start_cycle;
      table.row(c.experiment, c.threads, block, s.sm, gpcs.at(s.sm), partitions.side_of_sm.at(s.sm),
                partitions.far_cycles_of_sm.at(s.sm), s.start_nanosecond - first_nanosecond,
                static_cast<int>(s.start_cycle - origin), static_cast<int>(s.end_cycle - origin));
    }
  }
}
