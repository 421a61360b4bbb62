#include "sim/trace/text/nvbit_kernel.h"

#include <algorithm>

#include "sim/base/parse_error.h"
#include "sim/machine/sass_opcode.h"
#include "sim/trace/text/text_source.h"

namespace warpline {
namespace {

constexpr Bytes kLargestOffset = 16 * kMiB;
constexpr Dim3 kLargestCudaGrid{INT32_MAX, 1U << 16, 1U << 16};

LaneMask lanes_with_address(const std::array<Address, 32>& addresses) {
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < addresses.size(); ++lane) mask |= LaneMask{addresses[lane] != 0} << lane;
  return mask;
}

// Offset 0 looks like an idle lane. Lane 0 counts if the next lanes lead there, or if no lane has an address.
LaneMask shared_lanes(const std::array<Address, 32>& addresses) {
  const LaneMask mask = lanes_with_address(addresses);
  if (mask == 0) return 1;
  const unsigned first = std::countr_zero(mask);
  const bool alone = std::has_single_bit(mask);
  if (first == 1 && (alone ? addresses[1] <= 16 : addresses[2] == 2 * addresses[1])) return mask | 1;
  return mask;
}

}  // namespace

NvbitKernel::NvbitKernel(Launch launch, bool shape_known, FrameStore& store)
    : launch_(std::move(launch)), shape_known_(shape_known), builder_(store) {}

void NvbitKernel::add(const NvbitAccess& access) {
  const WarpKey warp = warp_for(access);
  Opcode& opcode = opcode_for(access.opcode);
  const Site& site = opcode.site;
  Record record = record_without_registers(site.kind);
  record.site = opcode.index;
  record.mask = opcode.lanes &
                (site.space == Space::Global ? lanes_with_address(access.addresses) : shared_lanes(access.addresses));
  if (!has_lanes(site.kind)) return builder_.add(warp, record);
  if (site.kind == Kind::AsyncCopy && std::ranges::max(access.addresses) < kLargestOffset) {
    copy_destinations_[warp] = access.addresses;
    return;
  }
  if (record.mask == 0) return;
  add_lanes(warp, record, site.space, access.addresses);
  if (site.kind != Kind::AsyncCopy) return;
  if (const auto destination = copy_destinations_.extract(warp)) {
    add_lanes(warp, {.mask = record.mask, .site = *opcode.shared_store, .continues = true}, Space::Shared,
              destination.mapped());
  }
}

void NvbitKernel::add_lanes(WarpKey warp, Record record, Space space, const std::array<Address, 32>& addresses) {
  std::array<Address, 32> active{};
  std::size_t count = 0;
  for_each_lane(record.mask, [&](unsigned lane) {
    active[count++] = space == Space::Global ? addresses[lane] : addresses[lane] % kLargestOffset;
  });
  builder_.add(warp, record, std::span(active).first(count));
}

WarpKey NvbitKernel::warp_for(const NvbitAccess& access) {
  const std::uint64_t position = block_position(access.block, shape_known_ ? launch_.grid : kLargestCudaGrid);
  Block& block = blocks_.try_emplace(position, Block{shape_known_ ? position : blocks_.size()}).first->second;
  std::size_t warp = block.slots.find(static_cast<char>(access.slot));
  if (warp == std::string::npos) {
    warp = block.slots.size();
    block.slots += static_cast<char>(access.slot);
  }
  // A warp that was preempted comes back in another slot.
  warp %= shape_known_ ? launch_.warps_per_block() : 32;
  most_warps_ = std::max<std::uint32_t>(most_warps_, warp + 1);
  return warp_key(block.position, warp);
}

NvbitKernel::Opcode& NvbitKernel::opcode_for(std::string_view text) {
  if (const auto known = opcodes_.find(text); known != opcodes_.end()) return known->second;
  Opcode opcode{decode_sass_opcode(text).value_or(Site{.kind = Kind::Unmodelled, .opcode = std::string(text)}),
                sass_address_lanes(text)};
  Site& site = opcode.site;
  site.pc = opcodes_.size();
  if (!has_lanes(site.kind)) {
    site.kind = Kind::Unmodelled;
  } else if (site.space == Space::None) {
    site.space = Space::Global;
    has_generic_accesses_ = true;
  }
  opcode.index = builder_.add_site(site);
  if (site.kind == Kind::AsyncCopy) {
    Site store = site;
    store.kind = Kind::Store;
    store.space = Space::Shared;
    opcode.shared_store = builder_.add_site(std::move(store));
  }
  return opcodes_.emplace(text, std::move(opcode)).first->second;
}

KernelPtr NvbitKernel::finish() {
  launch_.notes.emplace_back(
      "mem_trace shows no barriers, registers or arithmetic, so times are rough; instructions are known by opcode "
      "alone");
  if (has_generic_accesses_) launch_.notes.emplace_back("generic accesses (LD, ST, ATOM) are taken to be global");
  if (!shape_known_) {
    launch_.grid = {static_cast<std::uint32_t>(blocks_.size())};
    launch_.block = {32 * most_warps_};
    launch_.notes.emplace_back("no LAUNCH line: the grid and block are only as large as the accesses show");
  }
  return builder_.finish(std::move(launch_));
}

}  // namespace warpline
