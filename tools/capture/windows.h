#pragma once

#include <cuda.h>

#include <map>
#include <mutex>
#include <string_view>

#include "sim/capture/wire.h"

namespace warpline::injected {

// The access-policy windows that a program sets. They are followed from call to call, because asking the driver for
// one during a launch deadlocks.
class Windows {
 public:
  // Takes each driver call as it begins.
  void watch(std::string_view function, const void* parameters);

  // Of the launch that this thread is making; empty if there is none. A graph's node gets the latest that was set.
  wire::Range of_launch(CUstream stream, bool in_graph);

 private:
  std::mutex mutex_;
  std::map<CUstream, wire::Range> by_stream_;  // null stands for the default streams
  wire::Range latest_{};
};

}  // namespace warpline::injected
