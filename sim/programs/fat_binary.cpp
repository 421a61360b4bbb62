#include "sim/programs/fat_binary.h"

#include <dlfcn.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "sim/machine/architectures.h"
#include "sim/machine/loading/cubin.h"

namespace warpline {
namespace {

using machine::read_binary;

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct FatEntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t packed_size;
  std::uint32_t unused[2];
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;
};

struct FatEntry {
  FatEntryHeader header;
  std::string_view payload;

  bool is_ptx() const { return header.kind == 1; }
  bool is_cubin() const { return header.kind == 2; }
  bool is_for_one_architecture() const { return (header.flags & 0x10'0000) != 0; }

  std::string unpacked() const {
    constexpr std::uint64_t kLz4 = 0x2000;
    constexpr std::uint64_t kZstd = 0x8000;
    if ((header.flags & (kLz4 | kZstd)) == 0) return std::string(payload);
    const std::string_view packed = payload.substr(0, header.packed_size);
    constexpr std::uint64_t kBestRatio = 32'768;  // of zstd, on a run of one byte
    if (header.unpacked_size > kBestRatio * packed.size()) machine::refuse_damaged_code();
    std::string bytes(header.unpacked_size, '\0');
    const bool is_whole = (header.flags & kZstd) != 0 ? ZSTD_decompress(bytes.data(), bytes.size(), packed.data(),
                                                                        packed.size()) == bytes.size()
                                                      : unpack_lz4(packed, bytes);
    if (!is_whole) fail("the program's machine code cannot be unpacked; build it with nvcc's --no-compress");
    return bytes;
  }

  // Only older toolkits use it, so building warpline does not need its headers.
  static bool unpack_lz4(std::string_view packed, std::string& bytes) {
    void* library = dlopen("liblz4.so.1", RTLD_NOW);
    if (library == nullptr || !std::in_range<int>(std::max(packed.size(), bytes.size()))) return false;
    const auto unpack = reinterpret_cast<int (*)(const char*, char*, int, int)>(dlsym(library, "LZ4_decompress_safe"));
    return unpack(packed.data(), bytes.data(), packed.size(), bytes.size()) == static_cast<int>(bytes.size());
  }
};

FatHeader fat_header_of(std::string_view bytes) {
  const auto header = read_binary<FatHeader>(bytes, 0);
  if (header.magic != 0xba55'ed50) fail("the program's machine code is not in a fat binary; build it with nvcc");
  return header;
}

std::vector<FatEntry> entries_of(std::string_view fat_binary) {
  const FatHeader header = fat_header_of(fat_binary);
  if (header.header_size > fat_binary.size()) machine::refuse_damaged_code();
  std::vector<FatEntry> entries;
  for (std::string_view rest = fat_binary.substr(header.header_size, header.size); !rest.empty();) {
    const auto entry = read_binary<FatEntryHeader>(rest, 0);
    rest.remove_prefix(std::clamp<std::size_t>(entry.header_size, sizeof entry, rest.size()));
    entries.push_back({entry, rest.substr(0, entry.size)});
    rest.remove_prefix(entries.back().payload.size());
  }
  return entries;
}

}  // namespace

std::string_view fat_binary_at(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  const FatHeader header = fat_header_of({bytes, sizeof(FatHeader)});
  return {bytes, header.header_size + header.size};
}

ChosenCode choose_code(std::string_view fat_binary, unsigned architecture) {
  const std::vector<FatEntry> entries = entries_of(fat_binary);
  const auto merit = [&](const FatEntry& entry) -> unsigned {
    const unsigned own = entry.header.architecture;
    const bool runs_here = entry.is_cubin() && machine::knows_architecture(own);
    const unsigned rank = runs_here && own / 10 == architecture / 10 && own <= architecture ? 3
                          : entry.is_ptx() && own <= architecture                           ? 2
                          : runs_here                                                       ? 1
                                                                                            : 0;
    return rank == 0 ? 0 : rank * 1000 + 2 * own + (entry.is_for_one_architecture() ? 1 : 0);
  };
  const auto best = std::ranges::max_element(entries, {}, merit);
  if (best == entries.end() || merit(*best) == 0) {
    fail("the program has no code for sm_{} to sm_{}, which is what runs with no GPU; build it with -arch=sm_{}",
         machine::kOldestArchitecture, machine::kNewestArchitecture, architecture);
  }
  std::string bytes = best->unpacked();
  if (best->is_cubin()) return {.bytes = std::move(bytes), .architecture = best->header.architecture};
  bytes.resize(std::strlen(bytes.c_str()));
  return {.bytes = std::move(bytes), .is_ptx = true, .architecture = architecture};
}

}  // namespace warpline
