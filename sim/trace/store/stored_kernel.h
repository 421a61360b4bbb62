#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/trace/store/section_file.h"

namespace warpline {

// A kernel whose records lie in frames, which its cursors fetch as they come to them.
class StoredKernel : public Kernel {
 public:
  // `file` may be null if every frame is resident. Throws ParseError if the runs do not fit the launch or the frames.
  StoredKernel(Launch launch, std::vector<Site> sites, std::vector<WarpRun> runs, std::vector<FramePlace> frames,
               std::shared_ptr<SectionFile> file);

  const Launch& launch() const override { return launch_; }
  std::span<const Site> sites() const override { return sites_; }
  std::uint64_t block_count() const override { return block_count_; }
  std::uint64_t block_id(std::uint64_t block) const override;
  std::unique_ptr<BlockCursor> cursor() const override;

 private:
  class Cursor;

  // Blocks that follow each other in the grid.
  struct BlockRange {
    std::uint64_t first_id;
    std::uint64_t blocks_before;
  };

  void list_blocks();

  Launch launch_;
  std::vector<Site> sites_;
  std::vector<WarpRun> runs_;
  std::vector<FramePlace> frames_;
  std::shared_ptr<SectionFile> file_;
  std::vector<std::span<const WarpRun>> passes_;  // the runs, cut wherever they stop ascending
  std::vector<BlockRange> block_ranges_;
  std::uint64_t block_count_ = 0;
};

}  // namespace warpline
