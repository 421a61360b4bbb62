// What does a copy or a memset leave in L2? Read dram__sectors_read and dram__sectors_write.
//
// L2 is full of clean lines, then `way` fills `kib`, and `other_kib` of something else is read. The `read` row reads
// the filled range from its last MiB to its first, and the `drain` row pushes everything out.
//
// - If the range stays as any line does, the read misses only past L2's size.
// - If its lines are the first to leave, they push each other out, and a little else pushes out the rest.
// - If they are dirty, the two rows write them to DRAM.
#include "probe.cuh"

__global__ void probe_backwards(const char* data, size_t bytes) {
  for (size_t end = bytes; end > 0; end -= min(end, kMiB)) read_all(data + end - min(end, kMiB), min(end, kMiB));
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("launch,way,kib,other_kib");
  const Ballast ballast;
  const size_t most = sized(32 * kMiB, 64 * kKiB);
  char *target = device_zeros<char>(most), *other = device_zeros<char>(most), *pinned = nullptr;
  check(cudaMallocHost(&pinned, most));
  const std::vector<char> pageable(most);

  for (const std::string way : {"pageable", "pinned", "memset", "device"}) {
    for (const auto& [kib, other_kib] : sized<std::vector<std::pair<int, int>>>(
             {{1024, 0}, {4096, 0}, {16384, 0}, {32768, 0}, {1024, 4096}, {4096, 4096}, {4096, 16384}}, {{16, 16}})) {
      const size_t bytes = kib * kKiB;
      ballast.clean_l2();
      await_kernel();
      if (way == "memset") {
        check(cudaMemset(target, 1, bytes));
      } else {
        const char* source = way == "pageable" ? pageable.data() : way == "pinned" ? pinned : other;
        check(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
      }
      read_unprofiled<<<blocks_to_fill_gpu(), 1024>>>(other + most - other_kib * kKiB, other_kib * kKiB);
      probe_backwards<<<sized(32, 2), 1024>>>(target, bytes);
      table.row("read", way, kib, other_kib);
      probe_backwards<<<sized(32, 2), 1024>>>(ballast.data, ballast.bytes);
      table.row("drain", way, kib, other_kib);
    }
  }
  await_kernel();
}
