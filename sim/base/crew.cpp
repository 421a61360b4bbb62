#include "sim/base/crew.h"

#include <utility>

#include "sim/base/huge_pages.h"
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
  ++bell_;
  bell_.notify_all();
}

void Crew::call_up() {
  while (helpers_.size() + 1 < ranges_.size()) {
    helpers_.push_back(start_thread([this, member = static_cast<unsigned>(helpers_.size() + 1)] { help(member); }));
  }
}

void Crew::help(unsigned member) {
  put_heap_on_huge_pages();
  for (std::uint32_t seen = 0;;) {
    if (!comes_soon([&] { return bell_.load(std::memory_order_acquire) != seen; })) bell_.wait(seen);
    seen = bell_;
    if (is_dismissed_) return;
    take_tasks(orders_, member);
  }
}

std::optional<std::size_t> Crew::claim(Orders orders, unsigned owner, bool from_front) {
  const std::size_t first = std::size_t{owner} * orders.count / ranges_.size();
  const std::size_t end = std::size_t{owner + 1} * orders.count / ranges_.size();
  std::atomic<Taken>& shared = ranges_[owner].taken;
  for (Taken seen = shared; first < end;) {
    // A thread that comes late may hold the orders of a batch that is over.
    if (seen.batch != orders.batch && orders_.load().batch != orders.batch) break;
    Taken taken = seen.batch == orders.batch ? seen : Taken{orders.batch};
    if (first + taken.from_front + taken.from_back == end) break;
    const std::size_t task = from_front ? first + taken.from_front++ : end - ++taken.from_back;
    if (shared.compare_exchange_weak(seen, taken)) return task;
  }
  return std::nullopt;
}

void Crew::take_tasks(Orders orders, unsigned member) {
  const auto threads = static_cast<unsigned>(ranges_.size());
  for (unsigned step = 0; step < threads; ++step) {
    std::size_t done = 0;
    while (const std::optional<std::size_t> task = claim(orders, (member + threads - step) % threads, step == 0)) {
      try {
        (*work_)(*task, member);
      } catch (...) {
        const std::scoped_lock lock(failure_mutex_);
        if (!failure_ || *task < failed_task_) {
          failure_ = std::current_exception();
          failed_task_ = *task;
        }
      }
      ++done;
    }
    if (done > 0) unfinished_ -= done;
  }
}

void Crew::run(std::size_t count, bool is_shared, const Work& work) {
  if (!is_shared || ranges_.size() < 2 || count < 2 || count > kMostTasks) {
    for (std::size_t task = 0; task < count; ++task) work(task, 0);
    return;
  }
  call_up();
  const Orders orders{orders_.load().batch + 1, static_cast<std::uint32_t>(count)};
  work_ = &work;
  unfinished_ = count;
  orders_.store(orders, std::memory_order_release);
  ++bell_;
  bell_.notify_all();
  take_tasks(orders, 0);
  while (!comes_soon([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) continue;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace warpline
