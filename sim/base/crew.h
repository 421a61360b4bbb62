#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace warpline {

// Threads that share out a batch of tasks thousands of times a second. Each has its own range of the tasks, so their
// data stays in its core's cache. One that is done takes tasks from the ends of the others' ranges, so a batch never
// waits for a thread that has not begun on it.
class Crew {
 public:
  using Work = std::function<void(std::size_t task, unsigned member)>;

  static constexpr std::size_t kMostTasks = 0xffff;

  // The caller is member 0 of the `threads`.
  explicit Crew(unsigned threads) : ranges_(threads) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Starts the other threads, which otherwise start with the first batch that is shared.
  void call_up();

  // Does tasks 0 to count - 1, alone unless `is_shared`. The lowest-numbered failure is rethrown.
  void run(std::size_t count, bool is_shared, const Work& work);

 private:
  // These two are read and changed whole.
  struct alignas(8) Orders {
    std::uint32_t batch = 0;
    std::uint32_t count = 0;
  };
  struct alignas(8) Taken {
    std::uint32_t batch = 0;  // if it is an earlier one, nothing is taken yet
    std::uint16_t from_front = 0;
    std::uint16_t from_back = 0;
  };
  struct alignas(64) Range {
    std::atomic<Taken> taken;
  };

  void help(unsigned member);
  std::optional<std::size_t> claim(Orders orders, unsigned owner, bool from_front);
  void take_tasks(Orders orders, unsigned member);

  std::vector<Range> ranges_;
  alignas(64) std::atomic<std::uint32_t> bell_ = 0;
  std::atomic<Orders> orders_;
  std::atomic<bool> is_dismissed_ = false;
  const Work* work_ = nullptr;
  alignas(64) std::atomic<std::size_t> unfinished_ = 0;
  alignas(64) std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::size_t failed_task_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace warpline
