#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/trace/text/nvbit_kernel.h"

namespace warpline {

// Matches mem_trace's LAUNCH lines with its accesses, and hands the kernels over in the order in which they began.
// The tool prints the two from different threads, so a LAUNCH line may be many kernels ahead of its accesses.
class NvbitLaunches {
 public:
  NvbitLaunches(FrameStore& store, std::vector<std::string>& notes) : store_(store), notes_(notes) {}

  // A launch with no id is for the next kernel that starts.
  void announce(std::uint64_t context, std::optional<std::uint64_t> id, Launch launch);

  // Each takes the id that accesses carry. Null if that kernel has not started.
  NvbitKernel* find(std::uint64_t context, std::uint64_t id);
  // Those that must have ended for this one to start: the others of its stream.
  void finish_before(std::uint64_t context, std::uint64_t id);
  NvbitKernel& start(std::uint64_t context, std::uint64_t id, const std::string& position);

  void finish_open();
  void finish_all();
  bool has_finished() const { return !started_.empty() && started_.front().finished != nullptr; }
  KernelPtr take_finished();

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;  // a context and an id

  struct Announced {
    Launch launch;
    bool used = false;
  };

  struct Started {
    Key key;
    std::uint64_t stream = 0;
    std::unique_ptr<NvbitKernel> open;
    KernelPtr finished;
  };

  void settle_id_offset(const Key& first_access);
  Announced* announcement_of(const Key& access);

  FrameStore& store_;
  std::vector<std::string>& notes_;
  std::map<Key, Announced> announced_;
  std::map<std::uint64_t, Announced> unnumbered_;  // by context
  std::optional<std::uint64_t> lowest_id_;
  std::optional<std::uint64_t> id_offset_;  // what a LAUNCH line adds to the id of its accesses: 1 in NVBit 1.5
  std::deque<Started> started_;
  std::uint64_t silent_ = 0;
};

}  // namespace warpline
