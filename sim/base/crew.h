#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace warpline {

// Threads that share out a batch of tasks thousands of times a second. Each tends to get the same tasks every time, so
// their data stays in its core's cache, but a batch never waits for a thread that has not begun on it.
class Crew {
 public:
  // The caller is one of the `threads`. The others start with the first batch that is shared.
  Crew(unsigned threads, std::size_t most_tasks) : threads_(threads), tasks_(most_tasks) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Calls work(0) to work(count - 1), alone unless `is_shared`. The lowest-numbered failure is rethrown.
  void run(std::size_t count, bool is_shared, const std::function<void(std::size_t)>& work);

 private:
  struct alignas(64) Task {
    std::atomic<bool> is_open = false;
    std::exception_ptr failure;
  };

  void help(unsigned member);
  void take_tasks(unsigned member, std::size_t count);

  unsigned threads_;
  std::vector<Task> tasks_;
  const std::function<void(std::size_t)>* work_ = nullptr;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> is_dismissed_ = false;
  alignas(64) std::atomic<std::uint32_t> batch_ = 0;
  alignas(64) std::atomic<std::size_t> unfinished_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace warpline
