#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/observer.h"
#include "sim/model/result.h"

namespace warpline {

struct Progress {
  const Launch& launch;
  std::uint64_t blocks_done;
  std::uint64_t blocks;
  std::uint64_t records;  // replayed so far in this kernel
  const Kernel& kernel;
};

using ProgressCallback = std::function<void(const Progress&)>;

// One GPU. Its L2 keeps its contents from kernel to kernel.
class Simulator {
 public:
  explicit Simulator(const Config& config);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  // The observer must outlive the runs that it watches.
  void watch(Observer& observer);

  // Called many times a second during a long kernel. It may throw to stop the run.
  void on_progress(ProgressCallback callback);

  // Lets large kernels use up to this many threads. No result depends on it. Cursors and policies are then called from
  // several threads, though never one object from two at once.
  void use_threads(unsigned jobs);

  // From now on, results say which earlier launches wrote what they read. It changes no other result.
  void follow_flows();

  // Says that no launch wrote what is now in this range. apply() does so for copies, memsets and frees.
  void forget_producers(Address base, Bytes size);

  // The optimal policy needs to know what is to come. This first makes the calls of `rehearse` on other GPUs, one for
  // each cache that has the policy. The same kernels, copies and memsets must then follow on this one.
  void look_ahead(const std::function<void(Simulator&)>& rehearse);

  // Under the optimal policy with no look_ahead(), it looks to the end of this kernel if the caches are empty, and
  // throws if they are not.
  KernelResult run(const Kernel& kernel);

  void apply(const Allocation& allocation);
  void apply(const Free& free);
  void apply(const MemoryCopy& copy);
  void apply(const MemorySet& set);

  // Forgets the contents of L2 and the added levels without writing them back, as a profiler does before it measures.
  void empty_l2();

  // Visits every line in L2. A line that both partitions hold is visited twice.
  void for_each_l2_line(const std::function<void(Address line, SectorMask valid)>& visit) const;

  // The same for one set. The second partition's sets are numbered after the first's.
  void for_each_l2_line_in(std::uint32_t set, const std::function<void(Address line, SectorMask valid)>& visit) const;

 private:
  void prepare_future_for(const Kernel& kernel);

  struct State;
  std::unique_ptr<State> state_;
};

struct RunOptions {
  bool cold = false;  // empty L2 before each kernel
  // Kernels that it refuses are skipped, and leave nothing in L2.
  std::function<bool(const Launch&)> select;
  std::vector<Observer*> observers;
  ProgressCallback progress;
  // Runs each kernel in place of Simulator::run: to filter or sample it, or to look into L2 afterwards.
  std::function<KernelResult(Simulator&, const KernelPtr&)> run_kernel;
  unsigned jobs = 1;           // as Simulator::use_threads
  bool follows_flows = false;  // as Simulator::follow_flows
};

// What decides a result, beside the input and the config. simulate() knows only `cold`; its caller may add the rest.
struct Conditions {
  bool cold = false;
  std::map<std::string, std::string> defines;  // values given to a pattern's constants
  std::optional<std::string> kernel;           // the expression that chose the kernels
  std::optional<std::string> range;            // and the one that chose their NVTX ranges
  std::map<std::string, std::string> data;     // where each array or matrix that is filled came from
};

struct RunResult {
  Config config;
  SourceInfo source;
  std::vector<KernelResult> kernels;
  Conditions conditions;
};

// Under the optimal policy, a run that is not cold first reads the whole source, and holds its kernels to the end.
RunResult simulate(Source& source, const Config& config, const RunOptions& options = {});

}  // namespace warpline
