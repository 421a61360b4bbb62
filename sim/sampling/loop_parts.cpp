#include "sim/sampling/loop_parts.h"

#include <algorithm>

namespace warpline {
namespace {

// Counts how often each warp of a block has run each instruction, and passes on the records that a subclass keeps.
class CountingCursor : public BlockCursor {
 public:
  CountingCursor(const Kernel& kernel, const HeadRuns& head_runs)
      : inner_(kernel.cursor()), head_runs_(head_runs), warps_(kernel.launch().warps_per_block()) {}

  void start(std::uint64_t block) override {
    inner_->start(block);
    block_ = block;
    for (Warp& warp : warps_) warp = {.runs = std::vector<std::uint64_t>(head_runs_.size())};
  }

 protected:
  struct Warp {
    std::vector<std::uint64_t> runs;  // by site
    std::size_t finished_sites = 0;
    bool kept_previous = false;
  };

  // `keeps` gets an instruction's runs before this one, and those of its head. False at the warp's end.
  template <typename Keeps>
  bool read(std::uint32_t index, Chunk& chunk, Keeps keeps) {
    if (!inner_->next(index, chunk)) return false;
    Warp& warp = warps_[index];
    std::size_t kept = 0;
    for (const Record& record : chunk.records) {
      // A site that the kernel lacks is left for the model to report.
      const bool is_chosen =
          record.site >= head_runs_.size() || keeps(warp.runs[record.site]++, head_runs_[record.site]);
      if (!record.continues) warp.kept_previous = is_chosen;
      if (warp.kept_previous) chunk.records[kept++] = record;
    }
    chunk.records.resize(kept);
    return true;
  }

  Warp& warp_at(std::uint32_t index) { return warps_[index]; }
  std::uint64_t number_in_grid(std::uint32_t index) const { return block_ * warps_.size() + index; }

 private:
  std::unique_ptr<BlockCursor> inner_;
  const HeadRuns& head_runs_;
  std::vector<Warp> warps_;
  std::uint64_t block_ = 0;
};

class BodyCursor : public CountingCursor {
 public:
  BodyCursor(const Kernel& kernel, const HeadRuns& head_runs)
      : CountingCursor(kernel, head_runs), looped_sites_(head_runs.size() - std::ranges::count(head_runs, 0U)) {}

  bool next(std::uint32_t index, Chunk& chunk) override {
    Warp& warp = warp_at(index);
    const auto is_in_body = [&](std::uint64_t run, std::uint64_t head) {
      const std::uint64_t end = head * (1 + kHeadsInBody);
      if (run + 1 == end) ++warp.finished_sites;
      return run >= head && run < end;
    };
    while (warp.finished_sites < looped_sites_ && read(index, chunk, is_in_body)) {
      if (!chunk.records.empty()) return true;
    }
    chunk.clear();
    return false;
  }

 private:
  std::size_t looped_sites_;
};

}  // namespace

class LoopHeads::Cursor : public CountingCursor {
 public:
  explicit Cursor(const LoopHeads& heads) : CountingCursor(heads.inner(), heads.head_runs_), heads_(heads) {}

  bool next(std::uint32_t index, Chunk& chunk) override {
    while (read(index, chunk, [](std::uint64_t run, std::uint64_t head) { return head == 0 || run < head; })) {
      if (!chunk.records.empty()) return true;
    }
    if (!heads_.is_counted_[number_in_grid(index)].exchange(true)) count(warp_at(index));
    return false;
  }

 private:
  void count(const Warp& warp) const {
    for (std::size_t site = 0; site < warp.runs.size(); ++site) {
      const std::uint64_t head = heads_.head_runs_[site];
      if (head == 0 || warp.runs[site] <= head) continue;
      heads_.after_head_[site] += warp.runs[site] - head;
      heads_.in_body_[site] += std::min(warp.runs[site] - head, head * kHeadsInBody);
    }
  }

  const LoopHeads& heads_;
};

LoopHeads::LoopHeads(const Kernel& kernel, const HeadRuns& head_runs)
    : WrappedKernel(kernel),
      head_runs_(head_runs),
      is_counted_(kernel.block_count() * kernel.launch().warps_per_block()),
      after_head_(head_runs.size()),
      in_body_(head_runs.size()) {}

std::unique_ptr<BlockCursor> LoopHeads::cursor() const { return std::make_unique<Cursor>(*this); }

std::unique_ptr<BlockCursor> LoopBodies::cursor() const { return std::make_unique<BodyCursor>(inner(), head_runs_); }

}  // namespace warpline
