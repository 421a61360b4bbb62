#include "sim/filter/read_ahead.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/base/parallel.h"

namespace warpline {
namespace {

class ReadAheadSource : public Source {
 public:
  explicit ReadAheadSource(std::unique_ptr<Source> inner) : inner_(std::move(inner)), info_(inner_->info()) {}

  const SourceInfo& info() const override { return info_; }

  std::optional<Event> next() override {
    if (reader_.joinable()) return take();
    // Up to the first kernel the caller has nothing else to do.
    std::optional<Event> event = inner_->next();
    if (!event) info_ = inner_->info();
    if (event && std::holds_alternative<KernelPtr>(*event)) {
      reader_ = start_thread([this](const std::stop_token& stop) { read(stop); });
    }
    return event;
  }

 private:
  static constexpr std::size_t kMostEvents = 1024;

  std::optional<Event> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !events_.empty() || ended_; });
    if (events_.empty()) {
      info_ = inner_->info();
      if (failure_) std::rethrow_exception(failure_);
      return std::nullopt;
    }
    std::optional<Event> event = std::move(events_.front());
    events_.pop_front();
    changed_.notify_all();
    return event;
  }

  // A kernel may hold many megabytes, so reading stops after each until it has been taken.
  bool has_room() const {
    return events_.empty() || (events_.size() < kMostEvents && !std::holds_alternative<KernelPtr>(events_.back()));
  }

  void read(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!ended_ && changed_.wait(lock, stop, [this] { return has_room(); }) && !stop.stop_requested()) {
      lock.unlock();
      std::optional<Event> event;
      try {
        event = inner_->next();
      } catch (...) {
        failure_ = std::current_exception();
      }
      lock.lock();
      ended_ = !event;
      if (event) events_.push_back(std::move(*event));
      changed_.notify_all();
    }
  }

  std::unique_ptr<Source> inner_;
  SourceInfo info_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Event> events_;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::jthread reader_;  // last, so that it ends first
};

}  // namespace

std::unique_ptr<Source> read_ahead(std::unique_ptr<Source> source) {
  return std::make_unique<ReadAheadSource>(std::move(source));
}

}  // namespace warpline
