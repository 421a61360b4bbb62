// Fixes that change how a kernel accesses its data.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "sim/base/text.h"
#include "sim/explain/probe.h"
#include "sim/explain/proposal.h"
#include "sim/explain/words.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

std::function<void(RewrittenKernel&)> editing(std::vector<std::uint32_t> sites, RewrittenKernel::Edit edit) {
  return [sites = std::move(sites), edit = std::move(edit)](RewrittenKernel& kernel) { kernel.edit(sites, edit); };
}

template <typename Keep>
void keep_lanes(OpenRequest& request, Keep keep) {
  for_each_lane(request.mask, [&](unsigned lane) {
    if (!keep(lane)) request.mask &= ~(LaneMask{1} << lane);
  });
}

void propose_wider(const Suspect& suspect, const Instruction& strided, std::vector<Proposal>& proposals) {
  const Kind kind = strided.site().kind;
  if (kind != Kind::Load && kind != Kind::Store) return;
  const std::vector<std::uint32_t> sites = suspect.sites_of_kind(kind);
  const Bytes piece = whole_piece(suspect.kernel, strided, sites);
  if (piece == 0) return;
  proposals.push_back(
      {.kind = "widen",
       .title = fmt::format("Widen the {}s of {} to {} bytes", name_of(kind), suspect.name(), piece),
       .how = fmt::format("Each thread uses {} neighbouring bytes, {} at a time. Move them at once, as a {} or a "
                          "structure with __align__({}).",
                          piece, strided.site().width, piece == 16 ? "float4" : "float2", piece),
       .array = suspect.array.name,
       .sites = sites,
       .apply = [sites, piece](RewrittenKernel& kernel) {
         for (const std::uint32_t site : sites) kernel.change_site(site).width = piece;
         kernel.edit(sites, [piece](OpenRequest& request) {
           keep_lanes(request, [&](unsigned lane) { return request.addresses[lane] % piece == 0; });
         });
       }});
}

void propose_turning(const Suspect& suspect, const Instruction& strided, std::vector<Proposal>& proposals) {
  const Bytes stride = std::abs(strided.access.stride);
  // A tile helps only if the bytes between the lanes are wanted too.
  const bool is_dense = 2 * suspect.array.counters.bytes_used() >= suspect.array.size;
  if (stride <= kLargestStructure || stride % suspect.widest() != 0 || !is_dense) return;
  std::vector<std::uint32_t> sites;
  for (const Instruction* one : suspect.instructions) {
    if (one->access.stride == strided.access.stride) sites.push_back(one->result.index);
  }
  proposals.push_back({.kind = "stage",
                       .title = fmt::format("Stage {} in shared memory", suspect.name()),
                       .how = "Keep its layout. Move a tile row by row, which coalesces, and walk the columns in the "
                              "tile, padded by one element.",
                       .leaves_out = "the accesses to the tile, and the barrier",
                       .array = suspect.array.name,
                       .sites = sites,
                       .apply = editing(sites, relocation(suspect.array, transposition(suspect, stride)))});
}

void propose_grouping(const Suspect& suspect, const Instruction& scattered, std::vector<Proposal>& proposals) {
  const Bytes width = std::max<Bytes>(scattered.site().width, 1);
  const Bytes whole_warp = width * suspect.config.sm.warp_size;
  const auto pack = [=](OpenRequest& request) {
    Address next = request.addresses[std::countr_zero(request.mask)] / whole_warp * whole_warp;
    for_each_lane(request.mask, [&](unsigned lane) { request.addresses[lane] = std::exchange(next, next + width); });
  };
  std::vector<std::uint32_t> sites;
  for (const Instruction* one : suspect.instructions) {
    if (one->access.type == scattered.access.type && one->site().width == width) sites.push_back(one->result.index);
  }
  proposals.push_back({.kind = "group",
                       .title = fmt::format("Bring the lanes together in {}", suspect.name()),
                       .how = "Sort or bucket the work by index, or reorder the data, so that a warp uses neighbouring "
                              "elements.",
                       .leaves_out = "the sorting, and that the data may not allow perfect order",
                       .array = suspect.array.name,
                       .sites = sites,
                       .apply = editing(sites, pack)});
}

void propose_combining(const Suspect& suspect, const Instruction& contended, std::vector<Proposal>& proposals) {
  const auto one_lane_each = [](OpenRequest& request) {
    std::map<Address, unsigned> first_lane;
    keep_lanes(request, [&](unsigned lane) { return first_lane.emplace(request.addresses[lane], lane).second; });
  };
  const std::vector<std::uint32_t> sites = suspect.sites_of_kind(contended.site().kind);
  proposals.push_back({.kind = "combine",
                       .title = fmt::format("Combine a warp's atomics on {}", suspect.name()),
                       .how = "Reduce the values of the lanes that share an address with shuffles, and let one lane "
                              "do the atomic.",
                       .leaves_out = "the shuffles, and that the compiler may do this already",
                       .array = suspect.array.name,
                       .sites = sites,
                       .apply = editing(sites, one_lane_each)});
}

void propose_paths(const Suspect& suspect, bool any_is_read_again, std::vector<Proposal>& proposals) {
  const std::vector<std::uint32_t> loads = suspect.sites_of_kind(Kind::Load);
  const auto is_load = [](const Instruction* one) { return one->site().kind == Kind::Load; };
  if (loads.empty() || suspect.array.space != Space::Global) return;
  const Instruction& load = **std::ranges::find_if(suspect.instructions, is_load);
  const auto add = [&](const char* kind, std::string title, std::string how, CacheLevel level, bool removes_waste) {
    proposals.push_back({.kind = kind,
                         .title = std::move(title),
                         .how = std::move(how),
                         .array = suspect.array.name,
                         .sites = loads,
                         .removes_waste = removes_waste,
                         .apply = [loads, level](RewrittenKernel& kernel) {
                           for (const std::uint32_t site : loads) kernel.change_site(site).level = level;
                         }});
  };
  const std::string bypass = fmt::format("Load {} past L1", suspect.name());
  const double hit_rate = figure("l1_read_hit_rate", suspect.array.counters).value_or(0);
  if (!load.request().cached) {
    if (load.site().level != CacheLevel::Default || !suspect.is_only_read() || !suspect.is_read_again()) return;
    add("read_only", fmt::format("Load {} through the read-only path", suspect.name()),
        "Plain loads skip L1 on this GPU, and the data is read many times. Declare it const __restrict__, or use "
        "__ldg.",
        CacheLevel::ReadOnly, false);
  } else if (load.request().unit > kSectorBytes && load.access.overfetch() >= 2 && hit_rate < 50) {
    add("bypass", bypass,
        fmt::format("This L1 moves {} at a time, and L2 alone moves {}. Use __ldcg, or compile with -Xptxas -dlcm=cg.",
                    counted(load.request().unit, "byte"), kSectorBytes),
        CacheLevel::L2Only, true);
  } else if (hit_rate < 5 && !suspect.is_read_again() && any_is_read_again) {
    add("bypass", bypass, "It is read once, and pushes data that is read again out of L1. Use __ldcg.",
        CacheLevel::L2Only, false);
  }
}

// A block loads only the sectors that are not among the 48 KiB that it has staged.
void skip_staged_sectors(OpenRequest& request) {
  constexpr std::size_t kStagedSectors = 1531;  // a prime, so that strides spread
  std::vector<std::uint32_t>& staged = request.block_memory;
  staged.resize(kStagedSectors);
  keep_lanes(request, [&](unsigned lane) {
    const Address sector = request.addresses[lane] / kSectorBytes;
    const auto tag = static_cast<std::uint32_t>(sector / kStagedSectors) + 1;
    return std::exchange(staged[sector % kStagedSectors], tag) != tag;
  });
}

void propose_staging(const std::vector<Suspect>& all, std::vector<Proposal>& proposals) {
  std::vector<std::string> names;
  std::vector<std::uint32_t> sites;
  Reuse total;
  for (const Suspect& suspect : all) {
    if (!suspect.is_only_read() || !suspect.is_read_again()) continue;
    const std::vector<std::uint32_t> loads = suspect.sites();
    const Reuse reuse = block_reuse(suspect.kernel, *suspect.instructions.front(), loads);
    if (reuse.sectors < 32 || reuse.touches <= 4 * reuse.sectors) continue;
    names.push_back(suspect.name());
    sites.insert(sites.end(), loads.begin(), loads.end());
    total = {total.sectors + reuse.sectors, total.touches + reuse.touches};
  }
  if (sites.empty()) return;
  proposals.push_back({.kind = "stage",
                       .title = fmt::format("Stage {} in shared memory", shorten(join(names, " and "), 50)),
                       .how = fmt::format("A block asks for each sector about {} times. Let it copy a tile once, and "
                                          "read that.",
                                          total.touches / total.sectors),
                       .leaves_out = "the accesses to the tile, and the barriers",
                       .sites = sites,
                       .removes_waste = false,
                       .apply = editing(sites, skip_staged_sectors)});
}

void propose_more_for_each_thread(const std::vector<Suspect>& all, std::vector<Proposal>& proposals) {
  constexpr std::uint32_t kElements = 4;
  std::vector<std::uint32_t> sites;
  std::vector<RewrittenKernel::Edit> edits;
  for (const Suspect& suspect : all) {
    for (const Instruction* one : suspect.instructions) {
      const Site& site = one->site();
      const bool is_narrow = site.space == Space::Global && site.width < 4 && site.kind <= Kind::Store;
      if (!is_narrow || one->access.type != AccessType::Coalesced || one->result.arrays.size() > 1) return;
      sites.push_back(one->result.index);
    }
    edits.push_back(relocation(suspect.array, [](Bytes offset) { return offset * kElements; }));
  }
  if (sites.empty() || all.front().kernel.block_count() < kElements) return;
  proposals.push_back({.kind = "widen",
                       .title = fmt::format("Widen the accesses: {} elements for each thread", kElements),
                       .how = "The lanes are coalesced, but so narrow that a request carries little. Use a vector "
                              "type such as char4 or short4, and a quarter of the blocks.",
                       .leaves_out = "the arithmetic on the added elements",
                       .sites = sites,
                       .removes_waste = false,
                       .apply = [sites, edits](RewrittenKernel& kernel) {
                         for (const std::uint32_t site : sites) kernel.change_site(site).width *= kElements;
                         kernel.keep_first_blocks(divide_rounding_up(kernel.block_count(), kElements));
                         kernel.edit(sites, [edits](OpenRequest& request) {
                           for (const RewrittenKernel::Edit& edit : edits) edit(request);
                         });
                       }});
}

}  // namespace

void propose_code(const Suspect& suspect, bool any_is_read_again, std::vector<Proposal>& proposals) {
  if (const Instruction* strided = suspect.first_of({AccessType::Strided, AccessType::Field})) {
    propose_wider(suspect, *strided, proposals);
    propose_turning(suspect, *strided, proposals);
  }
  if (const Instruction* scattered =
          suspect.first_of({AccessType::Scattered, AccessType::Chunks, AccessType::Sparse})) {
    propose_grouping(suspect, *scattered, proposals);
  }
  if (const Instruction* contended = suspect.first_of({AccessType::Contended})) {
    propose_combining(suspect, *contended, proposals);
  }
  propose_paths(suspect, any_is_read_again, proposals);
}

void propose_for_kernel(const std::vector<Suspect>& all, std::vector<Proposal>& proposals) {
  propose_staging(all, proposals);
  propose_more_for_each_thread(all, proposals);
}

}  // namespace warpline
