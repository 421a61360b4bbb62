#include "sim/trace/wlt/writer.h"

#include <algorithm>
#include <utility>

#include "sim/base/binary.h"
#include "sim/trace/store/section_file.h"

namespace warpline::wlt {
namespace {

constexpr int kZstdLevel = 3;

}  // namespace

Writer::Writer(Output output) : output_(std::move(output)), written_(kFileHeaderSize) {
  ByteWriter header{std::string(kMagic)};
  header.fixed(kVersion);
  header.fixed(~kVersion);
  output_(header.bytes);
}

void Writer::set_device(const Device& device) { write_listed_section(kDeviceTag, encode(device)); }

void Writer::add_note(std::string_view note) { write_listed_section(kNoteTag, note); }

void Writer::add(const Event& event) {
  if (const auto* kernel = std::get_if<KernelPtr>(&event)) add_kernel(**kernel);
  if (const auto* allocation = std::get_if<Allocation>(&event))
    write_listed_section(kAllocationTag, encode(*allocation));
  if (const auto* free = std::get_if<Free>(&event)) write_listed_section(kFreeTag, encode(*free));
  if (const auto* copy = std::get_if<MemoryCopy>(&event)) write_listed_section(kCopyTag, encode(*copy));
  if (const auto* set = std::get_if<MemorySet>(&event)) write_listed_section(kSetTag, encode(*set));
}

void Writer::finish() {
  ByteWriter trailer;
  trailer.fixed(write_section(kIndexTag, encode(index_)));
  output_(trailer.bytes.append(kMagic));
}

void Writer::add_kernel(const Kernel& kernel) {
  KernelWriter writer(*this);
  for_each_chunk(kernel, [&](std::uint64_t block, std::uint32_t warp, const Chunk& chunk) {
    writer.add(kernel.block_id(block), warp, chunk);
  });
  writer.finish(kernel.launch(), kernel.sites());
}

Bytes Writer::write_section(std::string_view tag, std::string_view content) {
  const std::string section = make_section(tag, content, kZstdLevel);
  output_(section);
  written_ += section.size();
  return written_ - section.size();
}

void Writer::write_listed_section(std::string_view tag, std::string_view content) {
  index_.push_back({std::string(tag), write_section(tag, content)});
}

Bytes Writer::write_sites(std::span<const Site> sites) {
  std::string content = encode(sites);
  if (const auto known = site_tables_.find(content); known != site_tables_.end()) return known->second;
  const Bytes offset = write_section(kSitesTag, content);
  site_tables_.emplace(std::move(content), offset);
  return offset;
}

KernelWriter::KernelWriter(Writer& writer)
    : writer_(writer), sorter_([this](const Frame& frame) {
        frame_offsets_.push_back(writer_.write_section(kFrameTag, encode_frame(frame)));
      }) {}

void KernelWriter::add(std::uint64_t block, std::uint32_t warp, const Chunk& chunk) {
  if (block >= kMostBlocks || warp >= kMostWarpsPerBlock) {
    fail("block {}, warp {} is past a trace's limits of 2^53 blocks and {} warps in each", block, warp,
         kMostWarpsPerBlock);
  }
  blocks_needed_ = std::max(blocks_needed_, block + 1);
  warps_needed_ = std::max(warps_needed_, warp + 1);
  for (const Record& record : chunk.records) sites_needed_ = std::max(sites_needed_, std::uint64_t{record.site} + 1);
  sorter_.add(warp_key(block, warp), chunk);
}

void KernelWriter::finish(const Launch& launch, std::span<const Site> sites) {
  check_launch_shape(launch);
  check_sites(sites);
  if (blocks_needed_ > launch.grid.count() || warps_needed_ > launch.warps_per_block() ||
      sites_needed_ > sites.size()) {
    fail("kernel {}: its records need {} blocks, {} warps in each and {} sites, but it has {}, {} and {}", launch.name,
         blocks_needed_, warps_needed_, sites_needed_, launch.grid.count(), launch.warps_per_block(), sites.size());
  }
  KernelSection section{.launch = launch, .runs = sorter_.finish()};
  section.frame_offsets = std::move(frame_offsets_);
  section.sites_offset = writer_.write_sites(sites);
  if (needs_hopper_features(launch, sites) && !std::exchange(writer_.has_hopper_tag_, true))
    writer_.write_listed_section(kHopperTag, "");
  writer_.write_listed_section(kKernelTag, encode(section));
}

}  // namespace warpline::wlt
