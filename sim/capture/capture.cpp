#include "sim/capture/capture.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "sim/capture/process_reader.h"
#include "sim/capture/trace_recorder.h"
#include "sim/output/output_file.h"
#include "sim/process/descriptor.h"
#include "sim/process/scratch_folder.h"
#include "sim/trace/demangle.h"

namespace warpline {
namespace {

// Lets the program run ahead while its kernels are being disassembled.
class MessageQueue {
 public:
  void push(CaptureMessage message) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return bytes_ < kMostBytes; });
    bytes_ += sizeof message + message.size;
    messages_.push_back(std::move(message));
    changed_.notify_all();
  }

  // Empty once it is closed and drained.
  std::optional<CaptureMessage> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !messages_.empty(); });
    if (messages_.empty()) return std::nullopt;
    CaptureMessage message = std::move(messages_.front());
    messages_.pop_front();
    bytes_ -= sizeof message + message.size;
    changed_.notify_all();
    return message;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr Bytes kMostBytes = 128 * kMiB;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<CaptureMessage> messages_;
  Bytes bytes_ = 0;
  bool closed_ = false;
};

}  // namespace

void CaptureSummary::count_launch(const std::vector<std::string>& its_ranges, bool is_chosen) {
  constexpr std::size_t kMostRanges = 1000;
  if (ranges.size() < kMostRanges) ranges.insert(its_ranges.begin(), its_ranges.end());
  chosen += is_chosen ? 1 : 0;
}

// One thread accepts connections, one for each of them reads, and one records.
class CaptureServer::State {
 public:
  State(const std::filesystem::path& trace, CaptureOptions options)
      : options_(std::move(options)),
        file_(trace),
        recorder_([this](std::string_view bytes) { file_.write(bytes); }),
        listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string path = socket_path();
    if (path.size() >= sizeof address.sun_path) fail("{} is too long a name for a socket; set a shorter TMPDIR", path);
    path.copy(address.sun_path, path.size());
    if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0) {
      fail("cannot listen on {} ({}); set another TMPDIR", path, std::strerror(errno));
    }
    recording_ = std::thread([this] { record(); });
    accepting_ = std::thread([this] { accept_connections(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop(); }

  std::string socket_path() const { return (folder_ / "socket").string(); }

  CaptureSummary finish() {
    stop();
    if (failure_) std::rethrow_exception(failure_);
    CaptureSummary summary = recorder_.finish(chosen_ < launches_);
    summary.launches = launches_;
    summary.matching = matching_;
    summary.ranges = seen_.ranges;
    summary.chosen = seen_.chosen;
    if (summary.kernels > 0) file_.commit();
    return summary;
  }

 private:
  struct Connection {
    explicit Connection(int number) : socket(number) {}

    Descriptor socket;
    std::thread reading;
    std::atomic<bool> has_ended = false;
  };

  // What has been sent is still read. A process that outlives the program, or holds a forked copy of a socket, is not
  // waited for.
  void stop() {
    if (!accepting_.joinable()) return;
    is_stopping_ = true;
    shutdown(listener_.get(), SHUT_RD);
    accepting_.join();
    for (Connection& connection : connections_) {
      shutdown(connection.socket.get(), SHUT_RD);
      connection.reading.join();
    }
    queue_.close();
    recording_.join();
  }

  void accept_connections() {
    for (std::size_t process = 0;; ++process) {
      const int socket = TEMP_FAILURE_RETRY(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      const int error = errno;
      if (socket < 0 && error == EINVAL) return;  // stop() has shut the listener down
      drop_ended_connections();
      if (socket < 0) {
        keep_failure([&] { fail("cannot record another process ({}); raise ulimit -n", std::strerror(error)); });
        if (is_stopping_) return;
        // The process waits until we take its call, if only to hang up.
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        continue;
      }
      Connection& connection = connections_.emplace_back(socket);
      connection.reading = std::thread([this, &connection, socket, process] {
        keep_failure([&] { read_messages(socket, process); });
        connection.has_ended = true;
        shutdown(socket, SHUT_RDWR);
      });
    }
  }

  // A script may start more processes, one after another, than we may have open files.
  void drop_ended_connections() {
    connections_.remove_if([](Connection& connection) {
      if (!connection.has_ended) return false;
      connection.reading.join();
      return true;
    });
  }

  void read_messages(int socket, std::size_t process) {
    ProcessReader reader(socket, process, options_, std::bind_front(&State::choose, this),
                         [this](CaptureMessage message) { queue_.push(std::move(message)); });
    while (!failed_ && reader.read_next()) {
    }
  }

  bool choose(const std::string& kernel, const std::vector<std::string>& ranges, bool counts) {
    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = matching_.try_emplace(kernel, true);
    if (is_new && options_.matches) known->second = options_.matches(demangle(kernel));
    const bool matches = known->second && (!options_.is_in_range || options_.is_in_range(ranges));
    const bool chosen = matches && seen_.chosen >= options_.skip && chosen_ < options_.count;
    if (counts) {
      chosen_ += chosen ? 1 : 0;
      seen_.count_launch(ranges, matches);
      ++launches_;
    }
    return chosen;
  }

  void record() {
    while (const auto message = queue_.pop()) {
      if (!failed_) keep_failure([&] { recorder_.handle(*message); });
    }
  }

  // After a failure, such as a full disk, the connections close and the program runs on unrecorded.
  template <typename Action>
  void keep_failure(Action action) {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  CaptureOptions options_;
  OutputFile file_;
  TraceRecorder recorder_;
  ScratchFolder folder_;
  Descriptor listener_;
  MessageQueue queue_;
  std::list<Connection> connections_;
  std::thread accepting_;
  std::thread recording_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  std::mutex mutex_;                      // guards what follows
  std::map<std::string, bool> matching_;  // by mangled name
  std::uint64_t launches_ = 0;
  CaptureSummary seen_;  // only what count_launch() fills in
  std::uint64_t chosen_ = 0;
};

CaptureServer::CaptureServer(const std::filesystem::path& trace, CaptureOptions options)
    : state_(std::make_unique<State>(trace, std::move(options))) {}

CaptureServer::~CaptureServer() = default;

std::string CaptureServer::socket_path() const { return state_->socket_path(); }

CaptureSummary CaptureServer::finish() { return state_->finish(); }

}  // namespace warpline
