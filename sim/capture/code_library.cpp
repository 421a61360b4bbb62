#include "sim/capture/code_library.h"

#include <thread>

#include "sim/base/error.h"
#include "sim/machine/loading/cubin.h"
#include "sim/output/output_file.h"
#include "sim/trace/io/file.h"

namespace warpline {
namespace {

// By name, among the symbols. Empty if the bytes are not a cubin, and each kernel's notes then say what that costs.
std::map<std::string, std::size_t> function_indices(std::string_view bytes) {
  try {
    const machine::Cubin cubin(bytes);
    std::map<std::string, std::size_t> indices;
    for (std::size_t index = 0; index < cubin.symbols().size(); ++index) {
      const machine::Cubin::Symbol& symbol = cubin.symbols()[index];
      if (symbol.kind == machine::Cubin::Symbol::Kind::Function) indices.emplace(symbol.name, index);
    }
    return indices;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

CodeLibrary::~CodeLibrary() {
  for (const Code& code : newest_) code.wait();
}

void CodeLibrary::add_module(std::uint64_t id, std::string_view cubin) {
  write_file(cubin_path(id), cubin);
  functions_[id] = function_indices(cubin);
}

std::string CodeLibrary::cubin_of(std::uint64_t module) const {
  const File file = File::open(cubin_path(module));
  return file.read_at(0, file.size());
}

std::shared_ptr<KernelCode> CodeLibrary::disassembled(std::uint64_t module, std::size_t function,
                                                      const std::string& kernel) const {
  try {
    if (function == 0) fail("the driver did not hand over its machine code");
    const std::string listing = options_.disassembler(cubin_path(module), function);
    SassSection section = parse_sass_section(sass_sections(listing)[kernel], listing);
    return std::make_shared<KernelCode>(std::move(section.code), "nvdisasm listed no instructions for it",
                                        std::move(section.labels));
  } catch (const Error& error) {
    return std::make_shared<KernelCode>(SassCode{}, error.what());
  }
}

std::vector<machine::KernelFacts::Parameter> CodeLibrary::parameters_of(std::uint64_t module,
                                                                        const std::string& kernel) const {
  try {
    const std::string cubin = cubin_of(module);
    return machine::Cubin(cubin).facts_of(kernel).parameters;
  } catch (const Error&) {
    return {};
  }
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
    std::shared_ptr<KernelCode> made = disassembled(module, function, kernel);
    made->parameters = parameters_of(module, kernel);
    return made;
  });
  return newest_.emplace_back(code);
}

}  // namespace warpline
