// Gives each block its own copy, in shared memory, of a small array that takes many atomics.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "sim/explain/fixes/operation.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr Bytes kLargestBins = 48 * kKiB;  // what a block may declare

// The part of the array that a few blocks use; that is all of a small one.
Bytes bytes_of_bins(const Subject& subject, const Suspect& bins) {
  if (bins.array.size <= kLargestBins) return bins.array.size;
  const std::vector<std::uint32_t> sites = bins.sites();
  Bytes size = 0;
  for (const std::uint64_t block : {std::uint64_t{0}, subject.sample_number, subject.kernel.block_count() - 1}) {
    const std::shared_ptr<const BlockTrace> trace = subject.blocks.read(block);
    for (const WarpTrace& warp : *trace) {
      for (std::size_t step = 0; step < warp.size(); ++step) {
        if (std::ranges::count(sites, warp[step].site) == 0) continue;
        for_each_lane(warp[step].mask, [&](unsigned lane) {
          size = std::max(size, warp.address(step, lane) - bins.array.base + bins.widest());
        });
      }
    }
  }
  return size;
}

// Shared memory has no atomics on floats, or of 64 bits. A loop of swaps stands for each.
bool needs_swaps(const Suspect& bins) {
  const std::string& opcode = bins.instructions.front()->site().opcode;
  return bins.widest() != 4 || opcode.find(".F") != std::string::npos ||
         (bins.declaration && bins.declaration->type == "float");
}

bool adds_one(const Site& site) {
  std::string text = site.text;
  std::erase_if(text, [](unsigned char letter) { return letter == ' ' || std::tolower(letter) == 'u'; });
  return text.find("atomicAdd") != std::string::npos && text.find(",1)") != std::string::npos;
}

class PrivateBins {
 public:
  PrivateBins(const Subject& subject, const Suspect& bins, Bytes size)
      : subject_(subject),
        bins_(bins),
        size_(size),
        swaps_(needs_swaps(bins)),
        blueprint_(subject.kernel),
        is_of_bins_(subject.kernel.sites().size()) {
    const Instruction& atomic = *bins.instructions.front();
    const auto add = [&](Kind kind) {
      return blueprint_.add_access(atomic.result.index, kind, Space::Shared, bins.widest());
    };
    store_ = add(Kind::Store);
    load_ = add(Kind::Load);
    update_ = add(swaps_ ? Kind::Atomic : Kind::Reduction);
    blueprint_.sites[update_].opcode = swaps_ ? "ATOMS.CAST.SPIN" : adds_one(atomic.site()) ? kCountingAtomic : "";
    barrier_ = blueprint_.add_barrier(atomic.result.index);
    flush_ = blueprint_.add_access(atomic.result.index, Kind::Reduction, Space::Global, bins.widest());
    start_ = blueprint_.add_shared_memory(size);
    for (const std::uint32_t site : bins.sites()) is_of_bins_[site] = true;
  }

  Launch& launch() { return blueprint_.launch; }

  KernelPtr operator()() const {
    return rebuilt_kernel(blueprint_, [*this](std::uint64_t block, std::span<WarpWriter> warps) {
      over_bins(warps, [&](WarpWriter& writer, LaneMask lanes, Bytes offset) {
        writer.access(store_, lanes, start_ + offset, bins_.widest());
      });
      for (WarpWriter& writer : warps) writer.barrier(barrier_);
      const std::uint64_t blocks = blueprint_.launch.grid.count();
      for (; block < subject_.blocks_to_fold(blocks); block += blocks) {
        const std::shared_ptr<const BlockTrace> old = subject_.blocks.read(block);
        for (std::size_t warp = 0; warp < warps.size(); ++warp) write((*old)[warp], warps[warp]);
      }
      for (WarpWriter& writer : warps) writer.barrier(barrier_);
      over_bins(warps, [&](WarpWriter& writer, LaneMask lanes, Bytes offset) {
        writer.await(writer.access(load_, lanes, start_ + offset, bins_.widest()));
        writer.access(flush_, lanes, bins_.array.base + offset, bins_.widest());
      });
    });
  }

 private:
  template <typename Visit>
  void over_bins(std::span<WarpWriter> warps, Visit visit) const {
    const Bytes of_warp = bins_.widest() * subject_.warp_size();
    for (Bytes offset = 0; offset < size_; offset += of_warp) {
      WarpWriter& writer = warps[offset / of_warp % warps.size()];
      writer.compute(Work::turn_of_loop() + Work::indices(2));
      visit(writer, first_lanes(std::min(size_ - offset, of_warp) / bins_.widest()), offset);
    }
  }

  void write(const WarpTrace& trace, WarpWriter& writer) const {
    Copier copier(trace, writer);
    for (std::size_t step = 0; step < trace.size() && trace.site(step).kind != Kind::Exit; ++step) {
      if (!is_of_bins_[trace[step].site]) {
        copier.copy(step);
        continue;
      }
      copier.lead_to(step);
      LaneAddresses addresses = trace.addresses(step);
      for (Address& address : addresses) address = start_ + (address - bins_.array.base) % size_;
      update(trace[step].mask, addresses, writer);
    }
    writer.compute(Work::turn_of_loop());
  }

  void update(LaneMask lanes, const LaneAddresses& addresses, WarpWriter& writer) const {
    if (!swaps_) writer.access(update_, lanes, addresses);
    // Of the lanes that want one bin, one wins in each round.
    while (swaps_ && lanes != 0) {
      writer.await(writer.access(load_, lanes, addresses));
      writer.compute(Work::on(Pipe::Float, 1));
      writer.await(writer.access(update_, lanes, addresses));
      writer.compute(Work::turn_of_loop());
      std::map<Address, unsigned> winners;
      for_each_lane(lanes, [&](unsigned lane) { winners.emplace(addresses[lane], lane); });
      for (const auto& winner : winners) lanes &= ~(LaneMask{1} << winner.second);
    }
  }

  const Subject& subject_;
  const Suspect& bins_;
  Bytes size_;
  bool swaps_;
  Blueprint blueprint_;
  std::vector<bool> is_of_bins_;
  std::uint32_t store_, load_, update_, barrier_, flush_;
  Address start_;
};

void propose_for_bins(const Subject& subject, const Suspect& bins, std::uint64_t part_of_wave, Proposals& proposals) {
  const Launch& launch = subject.launch();
  const Bytes size = bytes_of_bins(subject, bins) / bins.widest() * bins.widest();
  const Bytes shared = size + launch.static_shared + launch.dynamic_shared;
  if (size <= bins.widest() || shared > kLargestBins || shared > subject.config.shared.sizes.back() / 2 ||
      subject.outline.statement_at(bins.sites().front())->stride == 0)
    return;
  const Operation operation = operation_at(subject.source, bins.instructions.front()->site());
  const auto has_that_operation = [&](const Instruction* one) {
    return operation_at(subject.source, one->site()).atomic == operation.atomic;
  };
  if (operation.atomic.empty() || !std::ranges::all_of(bins.instructions, has_that_operation)) return;
  PrivateBins rewriter(subject, bins, size);
  // Each block pays to clear its bins and to hand them on, so there should be no more blocks than run at once.
  const bool is_flat = launch.grid.count() == launch.grid.x;
  const std::uint64_t blocks =
      is_flat ? std::min(launch.grid.count(), std::max<std::uint64_t>(subject.wave(rewriter.launch()) / part_of_wave,
                                                                      subject.config.sm.count))
              : launch.grid.count();
  const std::uint64_t count = size / bins.widest();
  if (bins.array.counters.atomic_bytes_used < 2 * size || (part_of_wave > 1 && blocks == launch.grid.count())) return;
  if (is_flat) rewriter.launch().grid.x = blocks;

  const std::string name = bins.name_in_code();
  const auto pointer = std::ranges::find(launch.pointers, bins.array.name, &Pointer::name);
  const Bytes below = pointer == launch.pointers.end() ? 0 : (pointer->address - bins.array.base) / bins.widest();
  if (below >= count) return;
  const bool is_linear = launch.block.count() == launch.block.x;
  const std::string each_bin = fmt::format("for (int b = {}; b < {}; b += {})",
                                           is_linear ? "threadIdx.x" : "thread_in_block", count, launch.block.count());
  proposals.push_back(
      {.kind = "privatise",
       .title = fmt::format("Give each block its own bins of {} in shared memory", bins.name()),
       .how = fmt::format("At {}, the whole grid makes its atomics on {} bins, and those on one bin take turns in L2. "
                          "Let each block fill its own copy, and merge that into {} at its end.{}",
                          place_of(bins.instructions.front()->site()), format_count(count), bins.name(),
                          blocks == launch.grid.count()
                              ? ""
                              : fmt::format(" Launch only {}, and let them go through the input in a grid-stride loop.",
                                            counted(blocks, "block"))),
       .sketch = {fmt::format("__shared__ {} own[{}];", type_in_code(subject, *bins.instructions.front()), count),
                  fmt::format("{} own[b] = {};", each_bin, operation.neutral()), "__syncthreads();",
                  below == 0 ? fmt::format("...  // as now, with the atomics on own in place of {}", name)
                             : fmt::format("...  // as now, with own[i + {}] in place of {}[i]", below, name),
                  "__syncthreads();", each_bin,
                  fmt::format("  {}(&{}[b{}], own[b]);", operation.atomic, name,
                              below == 0 ? "" : fmt::format(" - {}", below))},
       .needs = fmt::format(
           "No thread may return before the second barrier, and no index may reach {}.{}", format_count(count - below),
           operation.is_sum ? "" : fmt::format(" For neutral, write the value that {} ignores.", operation.atomic)),
       .array = bins.array.name,
       .sites = bins.sites(),
       .rivalry = "bins " + bins.array.name,
       .replaces = {"group", "combine", "split", "swap", "align", "pad"},
       .share_done = subject.share_folded(blocks),
       .rebuild = rewriter});
}

}  // namespace

void propose_private_bins(const Subject& subject, Proposals& proposals) {
  for (const Suspect& suspect : subject.arrays) {
    const auto is_flush = [&](const Instruction* one) {
      return subject.has(Kind::Barrier) && one->access.type == AccessType::Coalesced;
    };
    if (suspect.array.space == Space::Global &&
        suspect.sites_of_kind(Kind::Reduction).size() == suspect.instructions.size() &&
        std::ranges::none_of(suspect.instructions, is_flush)) {
      for (const std::uint64_t part_of_wave : {1, 4}) propose_for_bins(subject, suspect, part_of_wave, proposals);
    }
  }
}

}  // namespace warpline
