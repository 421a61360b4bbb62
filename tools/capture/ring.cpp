#include "tools/capture/ring.h"

#include <algorithm>
#include <atomic>
#include <chrono>

namespace warpline::injected {
namespace {

constexpr std::size_t kBatchWords = 1 << 15;
constexpr std::chrono::microseconds kPollInterval(50);

std::uint64_t load_word(std::uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }

}  // namespace

Ring::Ring(CUcontext context, Sanitizer_StreamHandle stream, Link& link) : link_(link) {
  void* host = nullptr;
  check(sanitizerAllocHost(context, &host, (kRingWords + 1) * sizeof *words_), "allocate pinned memory");
  words_ = static_cast<std::uint64_t*>(host);
  drained_ = words_ + kRingWords;
  std::fill_n(words_, kRingWords + 1, 0);

  void* device = nullptr;
  check(sanitizerAlloc(context, &device, 2 * wire::kTags), "allocate device memory");
  control_ = reinterpret_cast<RingControl*>((reinterpret_cast<std::uintptr_t>(device) / wire::kTags + 1) * wire::kTags);
  RingControl control{.words = words_, .drained = drained_};
  check(sanitizerMemcpyHostToDeviceAsync(control_, &control, sizeof control, stream), "copy to the device");
  check(sanitizerStreamSynchronize(stream), "wait for the device");
  drainer_ = std::thread([this] { drain(); });
}

Ring::~Ring() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  drainer_.join();
}

const void* Ring::begin(std::uint32_t tag) {
  const std::lock_guard lock(mutex_);
  ++launches_;
  changed_.notify_one();
  return reinterpret_cast<const char*>(control_) + tag;
}

bool Ring::flush(Sanitizer_StreamHandle stream) {
  std::uint64_t reserved = 0;
  if (sanitizerStreamSynchronize(stream) != SANITIZER_SUCCESS ||
      sanitizerMemcpyDeviceToHost(&reserved, &control_->reserved, sizeof reserved, stream) != SANITIZER_SUCCESS) {
    return false;
  }
  while (load_word(*drained_) < reserved) {
    std::this_thread::sleep_for(kPollInterval);
    // Another thread's kernel may have reserved words, and faulted before it wrote them.
    if (sanitizerStreamSynchronize(stream) != SANITIZER_SUCCESS) return false;
  }
  return true;
}

void Ring::end() {
  const std::lock_guard lock(mutex_);
  --launches_;
}

void Ring::drain() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return closing_ || launches_ > 0; });
      if (closing_) return;
    }
    if (!send_arrived()) std::this_thread::sleep_for(kPollInterval);
  }
}

bool Ring::send_arrived() {
  const std::uint64_t start = *drained_;
  batch_.resize(kBatchWords);
  std::size_t arrived = 0;
  for (; arrived < kBatchWords; ++arrived) {
    const std::uint64_t word = load_word(words_[(start + arrived) % kRingWords]);
    if ((word & wire::kLapBit) != lap_bit(start + arrived)) break;
    batch_[arrived] = word & ~wire::kLapBit;
  }
  std::size_t whole = 0;
  while (whole < arrived && whole + wire::words_of_request(batch_[whole]) <= arrived) {
    whole += wire::words_of_request(batch_[whole]);
  }
  if (whole == 0) return false;
  link_.send_bytes(wire::Type::Requests, {reinterpret_cast<const char*>(batch_.data()), whole * sizeof batch_[0]});
  std::atomic_ref(*drained_).store(start + whole, std::memory_order_release);
  return true;
}

}  // namespace warpline::injected
