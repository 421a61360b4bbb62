#include "sim/capture/code_library.h"

#include <thread>

#include "sim/base/error.h"
#include "sim/output/output_file.h"
#include "sim/toolkit/cubin.h"

namespace warpline {

CodeLibrary::~CodeLibrary() {
  for (const Code& code : newest_) code.wait();
}

void CodeLibrary::add_module(std::uint64_t id, std::string_view cubin) {
  write_file(cubin_path(id), cubin);
  functions_[id] = cubin_functions(cubin);
}

CodeLibrary::Code CodeLibrary::code_of(std::uint64_t module, const std::string& kernel) {
  Code& code = kernels_[{module, kernel}];
  if (code.valid()) return code;
  if (newest_.size() > std::thread::hardware_concurrency()) {
    newest_.front().wait();
    newest_.pop_front();
  }
  // Index 0 is no symbol.
  const std::size_t function = functions_[module][kernel];
  code = std::async(std::launch::async, [this, module, function, kernel] {
    try {
      if (function == 0) fail("the driver did not hand over its machine code");
      return std::make_shared<KernelCode>(
          parse_sass_listing(options_.disassembler(cubin_path(module), function), kernel),
          "nvdisasm listed no instructions for it");
    } catch (const Error& error) {
      return std::make_shared<KernelCode>(SassCode{}, error.what());
    }
  });
  return newest_.emplace_back(code);
}

}  // namespace warpline
