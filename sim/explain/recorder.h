#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "sim/explain/activity.h"
#include "sim/explain/copies.h"
#include "sim/explain/request.h"
#include "sim/model/simulator.h"

namespace warpline {

// One launch, with what it takes to explain it.
struct Recording {
  std::size_t launch = 0;  // its place in RunResult::kernels
  KernelPtr kernel;
  KernelResult result;
  std::vector<std::vector<Request>> samples;  // by site, in order of block and warp
  Activity activity;
  std::map<std::uint32_t, CopySample> copies;  // by site: the first of the lowest block
  bool is_cold = false;                        // whether it started with an empty L2
};

// Records the slowest launch of each of the few kernels that take most time. Its memory does not grow with the
// launches.
class Recorder : private Observer {
 public:
  static constexpr std::size_t kMostKernels = 8;

  // Watches the run that `options` describe, so it must outlive that run. Make it in RunHooks::add_watchers.
  Recorder(const Config& config, RunOptions& options, std::size_t most_kernels = kMostKernels);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  std::size_t most_kernels() const { return most_kernels_; }

  // In order of launch.
  std::vector<Recording> take() { return std::move(kept_); }

 private:
  void begin(const KernelPtr& kernel);
  void end(const KernelResult& result);
  void serve(double cycle);
  void keep_copy(const RequestEvent& event);
  Request* place_for_sample(const RequestEvent& event);

  void kernel_started(const Kernel& kernel, const Occupancy& occupancy, double cycle) override;
  void request(const RequestEvent& event) override;
  void l1_lookup(const LookupEvent& event) override;
  void l2_lookup(const LookupEvent& event) override;
  void transaction(const TransactionEvent& event) override;
  void dram(const DramEvent& event) override;

  struct Draw {
    std::uint64_t seen = 0;
    bool has_first = false;  // the grid's first request, which is always kept
  };

  std::size_t most_kernels_;
  std::map<std::string, std::uint64_t> cycles_by_name_;
  double dram_cycles_per_byte_;  // of one channel
  std::vector<double> channel_free_;
  Activity::Slice unserved_{};  // looked up in a cache, by a transaction whose end is not yet known
  std::vector<Recording> kept_;
  std::size_t launches_ = 0;
  Recording current_;
  std::span<const Site> sites_;
  std::vector<Draw> draws_;
  std::size_t samples_each_ = 0;
  double first_cycle_ = -1;
  double last_lookup_ = 0;
  PendingRequest pending_;
};

}  // namespace warpline
