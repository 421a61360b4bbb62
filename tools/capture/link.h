#pragma once

#include <sanitizer_result.h>

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include "sim/capture/wire.h"

namespace warpline::injected {

// The socket to `warpline capture`. Once that has gone, messages vanish and the program runs on unrecorded.
class Link {
 public:
  // After the end of any earlier connection.
  void connect_to(const char* path);
  void disconnect();

  bool open() const { return open_; }

  void send_bytes(wire::Type type, std::string_view bytes);

  template <typename Fields>
  void send(wire::Type type, const Fields& fields, std::string_view bytes = {}) {
    const std::lock_guard lock(mutex_);
    write(type, {reinterpret_cast<const char*>(&fields), sizeof fields}, bytes);
  }

  // Whether to record the next launch of this kernel. The question is Ask or Foresee.
  bool wants(wire::Type question, std::string_view kernel);

  // Waits for the next one about an Offer. Other threads may send meanwhile, but none may ask.
  wire::Question next_question(std::string& name);

 private:
  void read(void* into, std::size_t size);
  void write(wire::Type type, std::string_view fields, std::string_view bytes);

  int socket_ = -1;
  std::atomic<bool> open_ = false;
  std::mutex mutex_;
};

// Throws if a call of the Sanitizer API failed.
void check(SanitizerResult result, const char* action);

}  // namespace warpline::injected
