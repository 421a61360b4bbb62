#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "sim/base/error.h"
#include "sim/model/simulator.h"
#include "sim/trace/summary.h"

namespace warpline::test {

inline std::string_view fuzzed_bytes(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// The path of a file in memory that holds `bytes` until the next call.
inline std::string fuzzed_file(std::string_view bytes) {
  static const int descriptor = memfd_create("fuzzed", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(descriptor);
}

inline Config small_gpu() {
  Config config = load_config("v100");
  config.sm.count = config.l2.banks = config.dram.channels = 2;
  config.l2.size = 64 * kKiB;
  return config;
}

// Any exception but Error is a finding.
template <typename Action>
int expect_no_crash(Action action) {
  try {
    action();
  } catch (const Error&) {
  }
  return 0;
}

// Describes and replays every kernel of the source that `open` returns.
template <typename Open>
int read_fuzzed_source(Open open) {
  return expect_no_crash([&] {
    const auto source = open();
    while (const std::optional<Event> event = source->next()) {
      const auto* kernel = std::get_if<KernelPtr>(&*event);
      if (kernel == nullptr) continue;
      summarize(**kernel);
      static Simulator simulator(small_gpu());  // checking a config costs more than most inputs do
      simulator.run(**kernel);
    }
  });
}

}  // namespace warpline::test
