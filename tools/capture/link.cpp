#include "tools/capture/link.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

namespace warpline::injected {

void Link::connect_to(const char* path) {
  const std::lock_guard lock(mutex_);
  socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  open_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void Link::disconnect() {
  const std::lock_guard lock(mutex_);
  open_ = false;
  close(std::exchange(socket_, -1));
}

void Link::send_bytes(wire::Type type, std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  write(type, {}, bytes);
}

bool Link::wants(wire::Type question, std::string_view kernel) {
  const std::lock_guard lock(mutex_);
  write(question, {}, kernel);
  char answer = 0;
  read(&answer, 1);
  return answer == 1;
}

wire::Question Link::next_question(std::string& name) {
  wire::Question question{};
  read(&question, sizeof question);
  name.resize(open_ ? question.name_bytes : 0);
  read(name.data(), name.size());
  return open_ ? question : wire::Question{};
}

void Link::read(void* into, std::size_t size) {
  for (std::size_t done = 0; open_ && done < size;) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(socket_, static_cast<char*>(into) + done, size - done));
    if (got <= 0) open_ = false;
    done += got;
  }
}

void Link::write(wire::Type type, std::string_view fields, std::string_view bytes) {
  const wire::Header header{type, static_cast<std::uint32_t>(fields.size() + bytes.size())};
  for (std::string_view part :
       {std::string_view(reinterpret_cast<const char*>(&header), sizeof header), fields, bytes}) {
    while (open_ && !part.empty()) {
      const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket_, part.data(), part.size(), MSG_NOSIGNAL));
      if (sent <= 0) open_ = false;
      if (open_) part.remove_prefix(sent);
    }
  }
}

void check(SanitizerResult result, const char* action) {
  if (result == SANITIZER_SUCCESS) return;
  const char* reason = "unknown error";
  sanitizerGetResultString(result, &reason);
  throw std::runtime_error(std::string("the Sanitizer API could not ") + action + " (" + reason + ")");
}

}  // namespace warpline::injected
