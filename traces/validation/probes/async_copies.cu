// How many sectors does cp.async take, and why more when the shared rows are padded?
//
// One block copies tiles of a matrix, and no byte twice. Each row gives the sectors that each rival predicts, to set
// beside l1tex__t_sectors_pipe_lsu_mem_global_op_ld:
//
// as_loads          The target does not matter: a warp takes its distinct sectors.
// by_quarter_warp   Lanes are served in groups that carry 128 bytes, and each group takes its own sectors.
// by_shared_line    A sector is taken once for each 128-byte line of shared memory that it lands in.
// by_shared_sector  It is taken once for each 32 bytes of shared memory that it lands in.
// by_shift          Lanes share a sector only if source and target are the same distance apart for both.
//
// If the extra sectors are only looked up again, l1tex__m_xbar2l1tex_read_sectors stays at as_loads. If they are
// fetched again, it grows too.
#include <set>
#include <tuple>

#include "probe.cuh"

constexpr int kThreads = 256, kSourcePitch = 1024, kTileBytes = 16 * kKiB;

struct Layout {
  const char* name;
  int padding = 0;
  int swizzled_bytes = 0;  // pieces of this size trade places within a row
  int target_offset = 0;
  int source_offset = 0;
};

// Of each thread, within one tile.
struct Offsets {
  int source[kThreads];
  int target[kThreads];
};

template <int Bytes, bool PastL1>
__global__ void probe_async_copies(const char* matrix, const __grid_constant__ Offsets offsets, int tiles,
                                   int source_step, uint32_t* cycles) {
  __shared__ __align__(1024) char tile[kTileBytes];
  const char* source = matrix + offsets.source[threadIdx.x];
  const uint32_t target = shared_address(tile + offsets.target[threadIdx.x]);
  __syncthreads();
  const uint32_t before = cycle();
#pragma unroll 1
  for (int i = 0; i < tiles; ++i, source += source_step) {
    if constexpr (PastL1) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(source) : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target), "l"(source), "n"(Bytes) : "memory");
    }
    // Copies to a place that another is still on its way to take fewer sectors.
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
  }
  if (threadIdx.x == 0) *cycles = cycle() - before;
}

Offsets offsets_of(const Layout& layout, int bytes, int row_bytes) {
  Offsets offsets;
  for (int thread = 0; thread < kThreads; ++thread) {
    const int row = thread * bytes / row_bytes, column = thread * bytes % row_bytes;
    const int swizzle = row * layout.swizzled_bytes % std::min(row_bytes, kLineBytes);
    offsets.source[thread] = layout.source_offset + row * kSourcePitch + column;
    offsets.target[thread] = layout.target_offset + row * (row_bytes + layout.padding) + (column ^ swizzle);
  }
  return offsets;
}

// Lanes of a warp share a sector if they are in one group.
template <typename GroupOf>
int sectors_of(const Offsets& offsets, GroupOf group_of) {
  std::set<std::tuple<int, int, int>> taken;
  for (int thread = 0; thread < kThreads; ++thread)
    taken.emplace(thread / kLanes, offsets.source[thread] / kSectorBytes, group_of(thread));
  return taken.size();
}

template <int Bytes, bool PastL1>
void try_layouts(const Table& table) {
  const int tiles = sized(64, 2);
  std::vector<Layout> layouts = {{"plain"},
                                 {.name = "padded by 16", .padding = 16},
                                 {.name = "padded by 32", .padding = 32},
                                 {.name = "swizzled by 16", .swizzled_bytes = 16},
                                 {.name = "target moved by 16", .target_offset = 16},
                                 {.name = "source moved by 16", .source_offset = 16}};
  if (Bytes < 16) layouts.push_back({.name = "padded by a copy", .padding = Bytes});
  uint32_t* cycles = device_zeros<uint32_t>(1);
  for (const int row_bytes : Bytes == 16 ? std::vector{32, 64, 128, 256} : std::vector{32, 128}) {
    const int source_step = kThreads * Bytes / row_bytes * kSourcePitch;
    char* matrix = device_zeros<char>(tiles * source_step);
    for (const Layout& layout : layouts) {
      const Offsets at = offsets_of(layout, Bytes, row_bytes);
      for (int run = options.counters; run < 2; ++run)
        probe_async_copies<Bytes, PastL1><<<1, kThreads>>>(matrix, at, tiles, source_step, cycles);
      const int requests = tiles * kThreads / kLanes;
      table.row(Bytes, PastL1 ? "cg" : "ca", row_bytes, layout.name, requests,
                tiles * sectors_of(at, [](int) { return 0; }),
                tiles * sectors_of(at, [](int thread) { return thread * Bytes / kLineBytes; }),
                tiles * sectors_of(at, [&](int thread) { return at.target[thread] / kLineBytes; }),
                tiles * sectors_of(at, [&](int thread) { return at.target[thread] / kSectorBytes; }),
                tiles * sectors_of(at, [&](int thread) { return at.target[thread] - at.source[thread]; }),
                1.0 * to_host(cycles, 1)[0] / requests);
    }
    check(cudaFree(matrix));
  }
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table(
      "bytes,way,row_bytes,layout,requests,as_loads,by_quarter_warp,by_shared_line,by_shared_sector,by_shift,"
      "cycles_a_request");
  try_layouts<16, true>(table);
  try_layouts<16, false>(table);
  try_layouts<8, false>(table);
  try_layouts<4, false>(table);
}
