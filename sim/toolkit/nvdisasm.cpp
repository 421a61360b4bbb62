#include "sim/toolkit/nvdisasm.h"

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/process/process.h"

namespace warpline {

std::string disassemble(const std::filesystem::path& cubin, std::size_t function) {
  const auto nvdisasm = find_cuda_tool("nvdisasm");
  if (!nvdisasm) fail("nvdisasm was not found; put the CUDA toolkit's bin folder on the PATH");
  ProcessResult result =
      run_and_collect({*nvdisasm, "-c", "-gi", "-hex", "-ndf", "-fun", std::to_string(function), cubin.string()});
  if (result.status != 0) fail("nvdisasm failed: {}", shorten(trim(result.output), 200));
  return std::move(result.output);
}

}  // namespace warpline
