#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/base/crew.h"
#include "sim/model/announcer.h"
#include "sim/model/dispatcher.h"
#include "sim/model/simulator.h"

namespace warpline {

// Runs a kernel in windows of time. In each, every SM runs on its own and posts its misses, and then every queue of the
// memory side replies to them. Both steps are shared among threads, and neither depends on how.
class Engine {
 public:
  Engine(const Config& config, Ledger& ledger, const Observers& observers);

  void use_threads(unsigned jobs);
  MemorySide& memory() { return memory_; }

  // Fills in the result's statistics and counters. Returns how long the SMs worked.
  Ticks run(const Kernel& kernel, Ticks start, const Allocation& persisting, const ProgressCallback& progress,
            KernelResult& result);

 private:
  // The SMs that one shard runs.
  struct Team {
    std::unique_ptr<Shard> shard;
    std::vector<std::uint32_t> numbers;      // of those that the kernel uses
    std::vector<std::uint64_t> next_cycles;  // at which each has work
  };
  struct Seat {
    std::unique_ptr<Sm> sm;
    std::uint32_t team = 0;
    std::uint32_t member = 0;
  };

  void seat_sms(const KernelPlan& plan, const Dispatcher& dispatcher, Bytes l1_size);
  void run_windows(const Kernel& kernel, Dispatcher& dispatcher, std::uint64_t first_cycle,
                   const ProgressCallback& progress);
  void run_team(Team& team, Window window);
  void serve(Window window, std::uint64_t posted);
  Ticks drain(Ticks end);
  void summarize(const Dispatcher& dispatcher, Ticks active, KernelResult& result);

  template <typename Visit>
  void for_each_sm(Visit visit) {
    for (Team& team : teams_) {
      for (const std::uint32_t number : team.numbers) visit(*seats_[number].sm, number, team);
    }
  }

  const Config& config_;
  Ledger& ledger_;
  const Observers& observers_;
  const std::uint32_t window_length_;
  MemorySide memory_;
  Announcer announcer_;
  unsigned jobs_ = 1;
  std::optional<Crew> crew_;
  std::optional<PipelinePlan> pipeline_plan_;
  Arena arena_;
  std::vector<Team> teams_;
  std::vector<Seat> seats_;
  std::vector<std::vector<Mailbox*>> mailboxes_;  // by queue, then by team
};

}  // namespace warpline
