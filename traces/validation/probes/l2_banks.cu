// How many consecutive bytes lie in one bank of L2?
//
// A hit's latency depends on how far its bank is from the SM. Lines whose latencies agree from an SM of every GPC on
// one side therefore share a bank. The time of an atomic says on which side a line's home is.
#include "topology.cuh"

constexpr int kReads = 16;

__global__ void time_hits(int sm, const char* pool, int lines, uint32_t* cycles) {
  if (sm_id() != sm) return;
  for (int line = 0; line < lines; ++line) {
    const char* first = pool + line * kLineBytes;
    uint32_t sum = 0;
    keep(load_past_l1(first));
#pragma unroll 1
    for (int read = 0; read < kReads; ++read) {
      const uint32_t before = cycle();
      sum += cycle_after(load_past_l1(first + read % 8 * 4)) - before;
    }
    cycles[line] = sum / kReads;
  }
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const std::vector<int> gpcs = find_gpcs();
  const Partitions partitions = find_partitions();
  const int lines = sized(256, 4);
  uint32_t* cycles = device_zeros<uint32_t>(lines);
  std::vector<std::string> hits(lines);
  allow_shared(time_hits, over_half_of_shared());
  for (int sm = 0; sm < gpu.multiProcessorCount; ++sm) {
    if (gpcs[sm] != sm || partitions.side_of_sm[sm] != partitions.side_of_sm[0]) continue;
    time_hits<<<gpu.multiProcessorCount, 1, over_half_of_shared()>>>(sm, partitions.pool, lines, cycles);
    const std::vector<uint32_t> of_sm = to_host(cycles, lines);
    for (int line = 0; line < lines; ++line) hits[line] += (sm == 0 ? "" : " ") + std::to_string(of_sm[line]);
  }
  time_homes<<<1, 1>>>(partitions.pool, lines, cycles);
  const std::vector<uint32_t> atomics = to_host(cycles, lines);
  const Table table("line,atomic_cycles,hit_cycles");
  for (int line = 0; line < lines; ++line) table.row(line, atomics[line], hits[line]);
}
