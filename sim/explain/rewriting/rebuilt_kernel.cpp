#include "sim/explain/rewriting/rebuilt_kernel.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpline {
namespace {

InstructionMix mean_mix(const SiteWork& work, bool has_cycles) {
  if (work.records == 0) return {};
  constexpr double kInstructions = 16384;  // a mix only gives proportions
  const double with_records = work.before.instructions + work.records;
  const double factor = kInstructions / (with_records + work.after.instructions);
  const auto count = [factor](double value) { return static_cast<std::uint32_t>(std::lround(value * factor)); };
  const Work all = work.before + work.after;
  InstructionMix mix = {.before = std::max(count(with_records), 1U) - 1,
                        .after = count(work.after.instructions),
                        .jumps = count(all.jumps),
                        .empty_accesses = count(all.empty_accesses)};
  std::ranges::transform(all.uses, mix.uses.begin(), count);
  if (has_cycles) {
    mix.cycles_before = count(std::max(work.before.cycles, with_records));
    mix.cycles_after = count(std::max(work.after.cycles, work.after.instructions));
  }
  return mix;
}

class RebuiltKernel : public Kernel {
 public:
  RebuiltKernel(Blueprint blueprint, BlockBuilder build)
      : blueprint_(std::move(blueprint)),
        build_(std::move(build)),
        exit_site_(blueprint_.add_access(0, Kind::Exit, Space::None, 0)) {
    std::vector<Site>& sites = blueprint_.sites;
    const bool has_cycles = std::ranges::any_of(
        sites, [](const Site& site) { return !site.mixes.empty() && site.mixes.front().cycles_before > 0; });
    std::vector<SiteWork> by_site(sites.size());
    const std::uint64_t blocks = blueprint_.launch.grid.count();
    for (const std::uint64_t block : {std::uint64_t{0}, blocks / 3, blocks * 5 / 7}) write(block, by_site);
    for (std::size_t site = 0; site < sites.size(); ++site) sites[site].mixes = {mean_mix(by_site[site], has_cycles)};
  }

  const Launch& launch() const override { return blueprint_.launch; }
  std::span<const Site> sites() const override { return blueprint_.sites; }
  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<Cursor>(*this); }

 private:
  class Cursor : public BlockCursor {
   public:
    explicit Cursor(const RebuiltKernel& kernel) : kernel_(kernel) {}

    void start(std::uint64_t block) override {
      warps_ = kernel_.write(block, {});
      next_.assign(warps_.size(), 0);
    }

    bool next(std::uint32_t warp, Chunk& chunk) override {
      chunk.clear();
      const Chunk& all = warps_[warp];
      while (next_[warp] < all.records.size() && !chunk.full()) chunk.add_copy(all.records[next_[warp]++], all);
      return !chunk.records.empty();
    }

   private:
    const RebuiltKernel& kernel_;
    std::vector<Chunk> warps_;
    std::vector<std::size_t> next_;
  };

  std::vector<Chunk> write(std::uint64_t block, std::span<SiteWork> by_site) const {
    std::vector<WarpWriter> writers(blueprint_.launch.warps_per_block(), WarpWriter(blueprint_.sites, by_site));
    build_(block, writers);
    std::vector<Chunk> warps;
    warps.reserve(writers.size());
    for (WarpWriter& writer : writers) warps.push_back(writer.finish(exit_site_));
    return warps;
  }

  Blueprint blueprint_;
  BlockBuilder build_;
  std::uint32_t exit_site_;
};

}  // namespace

std::uint32_t Blueprint::add_access(std::uint32_t beside, Kind kind, Space space, Bytes width) {
  const Site& old = sites.at(beside);
  sites.push_back({.pc = old.pc,
                   .kind = kind,
                   .space = space,
                   .width = static_cast<std::uint16_t>(width),
                   .file = old.file,
                   .line = old.line});
  return static_cast<std::uint32_t>(sites.size() - 1);
}

Address Blueprint::add_shared_memory(Bytes size) {
  constexpr Bytes kRowOfBanks = 128;
  const Address start = round_up(launch.static_shared + launch.dynamic_shared, kRowOfBanks);
  launch.dynamic_shared = start + size - launch.static_shared;
  return start;
}

KernelPtr rebuilt_kernel(Blueprint blueprint, BlockBuilder build) {
  return std::make_shared<RebuiltKernel>(std::move(blueprint), std::move(build));
}

bool can_rebuild(const Kernel& kernel) {
  const auto is_plain = [](const Site& site) {
    return (site.kind <= Kind::Prefetch && site.space != Space::Remote) || site.kind == Kind::Barrier ||
           site.kind == Kind::Exit;
  };
  const Launch& launch = kernel.launch();
  return kernel.block_count() == launch.grid.count() && launch.cluster.count() == 1 &&
         std::ranges::all_of(kernel.sites(), is_plain);
}

}  // namespace warpline
