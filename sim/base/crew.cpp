#include "sim/base/crew.h"

#include <utility>

#include "sim/base/parallel.h"

namespace warpline {
namespace {

// Waking a thread takes longer than most batches, so it first looks this often, and then lets others run between looks.
constexpr unsigned kEagerLooks = 2000;
constexpr unsigned kPatientLooks = 4000;

template <typename Condition>
bool comes_soon(Condition condition) {
  for (unsigned look = 0; look < kEagerLooks + kPatientLooks; ++look) {
    if (condition()) return true;
    if (look >= kEagerLooks) std::this_thread::yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return false;
}

}  // namespace

Crew::~Crew() {
  is_dismissed_ = true;
  ++batch_;
  batch_.notify_all();
}

void Crew::help(unsigned member) {
  for (std::uint32_t seen = 0;;) {
    if (!comes_soon([&] { return batch_.load(std::memory_order_acquire) != seen; })) batch_.wait(seen);
    seen = batch_;
    if (is_dismissed_) return;
    take_tasks(member, count_);
  }
}

// Its own tasks first, then backwards through those of the others, which they would reach last.
void Crew::take_tasks(unsigned member, std::size_t count) {
  const std::size_t first = member * count / threads_;
  const std::size_t own = (member + 1) * count / threads_ - first;
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t index = (first + (step < own ? step : count - 1 - (step - own))) % count;
    Task& task = tasks_[index];
    if (!task.is_open.load(std::memory_order_relaxed) || !task.is_open.exchange(false)) continue;
    try {
      (*work_)(index);
    } catch (...) {
      task.failure = std::current_exception();
    }
    --unfinished_;
  }
}

void Crew::run(std::size_t count, bool is_shared, const std::function<void(std::size_t)>& work) {
  if (!is_shared || threads_ < 2 || count < 2) {
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  while (helpers_.size() + 1 < threads_) {
    helpers_.push_back(start_thread([this, member = static_cast<unsigned>(helpers_.size() + 1)] { help(member); }));
  }
  work_ = &work;
  count_ = unfinished_ = count;
  for (std::size_t index = 0; index < count; ++index) tasks_[index].is_open.store(true, std::memory_order_release);
  ++batch_;
  batch_.notify_all();
  take_tasks(0, count);
  while (!comes_soon([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) continue;
  std::exception_ptr first_failure;
  for (std::size_t index = count; index-- > 0;) {
    if (tasks_[index].failure) first_failure = std::exchange(tasks_[index].failure, nullptr);
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace warpline
