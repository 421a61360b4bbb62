#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/pattern/syntax/source_text.h"
#include "sim/stream/kernel.h"

namespace warpline::exercises {

enum class Use : std::uint8_t { Read, Write, Atomic };

// Who touched a cell of memory, and when. The time also tells the block.
struct Stamp {
  std::uint32_t time = 0;  // 0 for never
  std::uint16_t thread = 0;
  std::uint16_t line = 0;
};

// For each Use, the oldest access that a later one may still race with, and the latest of another thread. Blocks run
// one after another, and warps from barrier to barrier, so those two stand for all.
using History = std::array<std::array<Stamp, 2>, 3>;

struct Race {
  Use use = Use::Read;
  Stamp stamp;
};

// Knows which accesses a GPU would keep in order: those of one thread, and those that a barrier or a launch parts.
class Races {
 public:
  explicit Races(pattern::Dialect dialect) : dialect_(dialect) {}

  void begin_kernel(const Launch& launch, std::vector<std::uint32_t> barriers_in_branches);
  void begin_block();
  void pass_barrier() { barrier_ = ++now_; }
  void sync_lanes(std::uint32_t first_thread, LaneMask lanes);

  Stamp stamp(std::uint32_t thread, std::uint32_t line) const;

  // Adds an access to the history, and returns an earlier one that it races with. It `commutes` if its order among
  // those of the same Use makes no difference: a read, a write of the same value, or an atomic with the same operation.
  std::optional<Race> record(History& history, Use use, Stamp stamp, bool commutes) const;

  // "__syncthreads()", or what the code's language has for it.
  std::string_view barrier_call() const;

  // "thread (3, 1) of block 2"
  std::string who(Stamp stamp) const;
  std::string explain(const Race& earlier, const Race& later, const std::string& element) const;

 private:
  bool is_before(Stamp earlier, Stamp later) const;

  pattern::Dialect dialect_;
  const Launch* launch_ = nullptr;
  std::vector<std::uint32_t> barriers_in_branches_;  // their lines
  std::uint32_t now_ = 0;
  std::uint32_t barrier_ = 0;
  std::vector<std::uint32_t> block_starts_;  // of this kernel
  std::vector<std::uint32_t> warp_syncs_;    // the latest of each thread
};

}  // namespace warpline::exercises
