#pragma once

#include <sanitizer.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "tools/capture/link.h"
#include "tools/capture/ring_layout.h"

namespace warpline::injected {

// One context's ring buffer in pinned host memory, and the thread that empties it into the link while kernels run.
// Its memory goes with the context.
class Ring {
 public:
  Ring(CUcontext context, Sanitizer_StreamHandle stream, Link& link);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  // Starts draining for a launch, and returns the pointer to give to its hooks.
  const void* begin(std::uint32_t tag);

  // Waits until the stream is idle and all its requests are sent. False if a kernel faulted.
  bool flush(Sanitizer_StreamHandle stream);

  // Once for each begin().
  void end();

 private:
  void drain();
  bool send_arrived();

  Link& link_;
  RingControl* control_ = nullptr;
  std::uint64_t* words_ = nullptr;
  std::uint64_t* drained_ = nullptr;
  std::vector<std::uint64_t> batch_;

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned launches_ = 0;
  bool closing_ = false;
  std::thread drainer_;
};

}  // namespace warpline::injected
