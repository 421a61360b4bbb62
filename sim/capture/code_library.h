#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>
#include <string>

#include "sim/capture/capture.h"
#include "sim/capture/kernel_code.h"
#include "sim/process/process.h"
#include "sim/process/scratch_folder.h"

namespace warpline {

// One process's modules. Each kernel is disassembled once, in the background, since that takes about a second.
class CodeLibrary {
 public:
  using Code = std::shared_future<std::shared_ptr<KernelCode>>;

  explicit CodeLibrary(const CaptureOptions& options) : options_(options) {}
  CodeLibrary(const CodeLibrary&) = delete;
  CodeLibrary& operator=(const CodeLibrary&) = delete;
  ~CodeLibrary();

  void add_module(std::uint64_t id, std::string_view cubin);
  std::string cubin_of(std::uint64_t module) const;
  Code code_of(std::uint64_t module, const std::string& kernel);

 private:
  std::filesystem::path cubin_path(std::uint64_t module) const { return folder_ / std::to_string(module); }

  std::shared_ptr<KernelCode> disassembled(std::uint64_t module, std::size_t function, const std::string& kernel) const;
  std::vector<machine::KernelFacts::Parameter> parameters_of(std::uint64_t module, const std::string& kernel) const;

  const CaptureOptions& options_;
  ScratchFolder folder_;
  std::map<std::uint64_t, std::map<std::string, std::size_t>> functions_;
  std::map<std::pair<std::uint64_t, std::string>, Code> kernels_;
  std::deque<Code> newest_;  // one for each processor
};

}  // namespace warpline
