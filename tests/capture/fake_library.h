#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/capture/capture.h"
#include "sim/capture/wire.h"
#include "sim/process/descriptor.h"
#include "sim/process/process.h"
#include "tests/support/workspace.h"

namespace warpline::test {

constexpr std::uint64_t kFirstPc = 0x7F0000001000;

// One request, as the device hooks would write it.
struct FakeRequest {
  std::uint64_t offset = 0;
  wire::Hook hook = wire::Hook::Global;
  std::uint64_t first = 0;
  std::uint64_t step = 0;
  std::uint32_t mask = ~0U;
  unsigned access = 1;
  unsigned size = 4;
  std::vector<std::uint64_t> listed;
  std::uint64_t block = 0;
  std::uint64_t grid = 0;
};

constexpr std::uint64_t kFakeMemory = 0x7E0000000000;

// A launch of one warp of the kernel "k", on a GPU of compute capability 9.0.
struct FakeOffer {
  std::size_t instructions = 0;
  std::string parameters;
  std::string memory;  // at kFakeMemory
  bool is_in_graph = false;
};

// Stands in for the library inside one process of a program. Its one module holds a kernel of any name.
class FakeLibrary {
 public:
  explicit FakeLibrary(const CaptureServer& server, std::string_view program = "app");

  void send(wire::Type type, std::string_view bytes) const;

  template <typename Fields>
  void send_fields(wire::Type type, const Fields& fields, std::string_view bytes = "") const {
    send(type, std::string(reinterpret_cast<const char*>(&fields), sizeof fields).append(bytes));
  }

  bool ask(std::string_view kernel, wire::Type question = wire::Type::Ask) const;
  void begin(const std::string& kernel, wire::Launch launch) const;
  void begin(const std::string& kernel, std::uint64_t grid = 0, std::uint32_t blocks = 1) const;
  // Holds the launch back as long as questions come, then begins it. Returns how many pages were asked for.
  std::size_t offer(const FakeOffer& offer) const;
  void send_requests(const std::vector<FakeRequest>& requests) const;

  // Returns once the server has read all that was sent.
  void hang_up() const;

  // Asks, and if the launch is chosen, runs one warp that only exits.
  void launch(const std::string& kernel) const;

 private:
  Descriptor socket_;
};

// A listing of a kernel "k". An instruction may end in " +N" if it raises a scoreboard, and " ?N" if it waits for one.
std::string fake_listing(const std::vector<std::string>& lines);

CaptureOptions options_with_listing(std::string listing);

}  // namespace warpline::test
