#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/machine/disassembly.h"
#include "sim/stream/source.h"
#include "sim/toolkit/nvdisasm.h"

namespace warpline {

struct CaptureOptions {
  std::function<bool(const std::string& demangled_name)> matches;  // empty for all kernels
  std::uint64_t skip = 0;                                          // of the launches that match
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
  std::function<std::string(const std::filesystem::path& cubin, std::size_t function)> disassembler = disassemble;
  bool rehearses = true;  // runs a kernel on the CPU first, if the hooks would miss some of it
  std::function<bool(const std::vector<std::string>& ranges)> is_in_range;  // empty for all launches
};

struct CaptureSummary {
  std::size_t processes = 0;             // that loaded the capture library
  std::uint64_t launches = 0;            // recorded or not
  std::map<std::string, bool> matching;  // whether CaptureOptions::matches took each mangled name
  std::uint64_t kernels = 0;             // in the trace
  std::uint64_t requests = 0;
  Device device;
  std::vector<std::string> notes;
  std::map<std::string, std::set<std::string>> kernels_by_note;
  std::set<std::string> ranges;  // the first thousand that had a launch, recorded or not
  std::uint64_t chosen = 0;      // launches whose kernel and ranges match

  void count_launch(const std::vector<std::string>& its_ranges, bool is_chosen);
};

// Listens for the capture library in any number of processes, and writes what they report as one .wlt file.
// When it falls behind, it stops reading, and their kernels wait.
class CaptureServer {
 public:
  CaptureServer(const std::filesystem::path& trace, CaptureOptions options);
  ~CaptureServer();

  // The value for wire::kSocketVariable.
  std::string socket_path() const;

  // Call once the program has ended. Writes no file if there is no kernel.
  CaptureSummary finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpline
