#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "sim/base/error.h"

namespace warpline {

// A std::jthread, with a remedy if the system has none to give.
template <typename Work>
std::jthread start_thread(Work work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error& error) {
    fail(
        "cannot start another thread ({}); give fewer --jobs, or raise the limit on memory or processes (ulimit -v, "
        "-u)",
        error.code().message());
  }
}

// Runs `work` on `count` threads, this one among them. If one cannot start, `stop` must make the others return.
template <typename Work, typename Stop>
void run_on_threads(std::size_t count, Work work, Stop stop) {
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < count) others.push_back(start_thread(work));
  } catch (...) {
    stop();
    throw;
  }
  work();
}

// Calls work(0) to work(count - 1) on up to `jobs` threads. A failure stops new work; the lowest-numbered is rethrown.
template <typename Work>
void parallel_for(std::size_t count, std::size_t jobs, Work work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto take_work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  run_on_threads(std::min(jobs, count), take_work, [&] { next = count; });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace warpline
