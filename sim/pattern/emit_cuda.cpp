#include "sim/pattern/emit_cuda.h"

#include <algorithm>
#include <limits>

#include "sim/pattern/cuda/kernel_writer.h"
#include "sim/pattern/cuda/routine_writer.h"
#include "sim/pattern/cuda/support_code.h"
#include "sim/pattern/cuda/tensor_copy_writer.h"
#include "sim/pattern/lowering/lower.h"
#include "sim/pattern/lowering/types.h"
#include "sim/pattern/placement.h"

namespace warpline {
namespace {

using pattern::Array;
using pattern::CompiledKernel;
using pattern::Module;

// A formula that goes through floating point gives opaque data, for which zeros do as well.
bool has_known_contents(const Array& array) {
  const std::vector<pattern::Op>& ops = array.formula.ops;
  const auto is_data = [&](const pattern::Op& op) {
    return op.code == pattern::Code::Mix || !is_integer(array.formula.registers[op.result].type);
  };
  return array.space == Space::Global &&
         (!array.table.empty() || (!ops.empty() && std::none_of(ops.begin(), ops.end(), is_data)));
}

std::string array_definitions(const Module& module, std::size_t index) {
  constexpr std::size_t kLongestConstantTable = 1024;
  const Array& array = module.arrays[index];
  std::string text;
  if (array.space == Space::Constant)
    text += fmt::format("__constant__ __align__(16) char constant{}[{}];\n", index, std::max<Bytes>(array.size, 1));
  std::string contents;
  if (!array.table.empty()) {
    std::string values;
    for (const std::int64_t value : array.table) values += fmt::format("\n  {}ULL,", static_cast<std::uint64_t>(value));
    text += fmt::format(
        "const unsigned long long host_table{0}[] = {{{1}}};\n{2} unsigned long long device_table{0}[] = {{{1}}};\n",
        index, values, array.table.size() <= kLongestConstantTable ? "__constant__" : "__device__");
    contents = fmt::format("  return i < {} ? host_table{}[i] : 0;\n", array.table.size(), index);
  } else if (has_known_contents(array)) {
    pattern::RoutineWriter writer(module, array.formula);
    contents = writer.body() + fmt::format("  return {};\n", writer.text_of(array.formula_result));
  }
  if (!has_known_contents(array)) return text;
  return text + fmt::format("\n// {}\ninline unsigned long long contents{}(unsigned long long i) {{\n{}}}\n",
                            array.name, index, contents);
}

std::string arguments_type(const Module& module, std::size_t launch) {
  return fmt::format("warpline_pattern::Arguments<{}, {}>", launch,
                     global_arrays_of(module, module.kernels[launch]).size());
}

std::string launch_statements(const Module& module, std::size_t index, Address first_array) {
  const CompiledKernel& kernel = module.kernels[index];
  const Launch& launch = kernel.launch;
  std::string arrays;
  const auto address_of = [&](std::int32_t array) {
    return fmt::format("memory + {}ULL", module.arrays[array].base - first_array + module.arrays[array].lead);
  };
  for (const std::int32_t array : global_arrays_of(module, kernel)) arrays += address_of(array) + ", ";
  const Bytes shared = pattern::launch_shared_size(kernel);
  std::string text =
      fmt::format("  {{\n    void (*const kernel)({}) = ::{};\n", arguments_type(module, index), kernel.function);
  for (std::uint32_t site = 0; site < kernel.sites.size(); ++site) {
    if (kernel.sites[site].tensor) text += tensor_map_statement(kernel, site, address_of(kernel.details[site].array));
  }
  if (shared > 0) {
    text += fmt::format(
        "    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {}),\n"
        "          \"asking for the shared memory of {}\");\n",
        shared, kernel.function);
  }
  return text + fmt::format(
                    "    kernel<<<dim3({}, {}, {}), dim3({}, {}, {}), {}>>>({{0, {{{}}}}});\n"
                    "    check(cudaGetLastError(), \"launching {name}\");\n"
                    "    check(cudaDeviceSynchronize(), \"running {name}\");\n  }}\n",
                    launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z, shared,
                    arrays, fmt::arg("name", kernel.function));
}

std::string main_function(const Module& module, bool is_for_cpu) {
  Address first = std::numeric_limits<Address>::max();
  Bytes total = 0;
  std::string fills;
  for (std::size_t i = 0; i < module.arrays.size(); ++i) {
    const Array& array = module.arrays[i];
    if (array.space != Space::Global) continue;
    first = std::min(first, array.base);
    total = array.base + array.size - first;
    if (is_for_cpu)
      fills += fmt::format("  warpline_name(\"{}\", allocation, memory + {}ULL, {}ULL);\n", array.name,
                           array.base - first, array.size);
    if (!has_known_contents(array)) continue;
    fills += fmt::format("  fill<{}>(memory + {}ULL, -{}LL, {}LL, contents{});\n",
                         pattern::integer_of_size(array.scalar_size), array.base - first + array.lead,
                         array.lead / array.scalar_size, (array.size - array.lead) / array.scalar_size, i);
  }
  std::string text = fmt::format(R"(
int main() {{
  using namespace warpline_pattern;
  void* allocation = nullptr;
  check(cudaMalloc(&allocation, {0}ULL + {1}), "allocating the arrays");
  const unsigned long long memory = ((unsigned long long)allocation + {1} - 1) / {1} * {1};
  check(cudaMemset((void*)memory, 0, {0}ULL), "clearing the arrays");
{2})",
                                 total, pattern::kArrayAlignment, fills);
  if (!is_for_cpu) text = fmt::format("\n__global__ void {0}() {{}}\n{1}  {0}<<<1, 1>>>();\n", kDecoyKernel, text);
  for (std::size_t i = 0; i < module.kernels.size(); ++i) text += launch_statements(module, i, first);
  return text + "  check(cudaFree(allocation), \"freeing the arrays\");\n}\n";
}

}  // namespace

std::string pattern_to_cuda(std::string_view text, const std::string& file, const PatternOptions& options,
                            bool is_for_cpu) {
  if (options.warp_size != 32)
    fail("{}: CUDA's warps have 32 lanes, not {}; choose an NVIDIA GPU", file, options.warp_size);
  const auto module = std::make_shared<Module>(Module{{text, file}});
  pattern::lower(*module, pattern::tokenize(module->source), options);
  pattern::place_arrays(module, std::numeric_limits<std::uint64_t>::max());

  std::string program = "// Written by warpline from a pattern. Build it with: nvcc -O3 -arch=native\n";
  const bool copies_tensors = std::ranges::any_of(module->kernels, pattern::has_tensor_copies);
  if (copies_tensors) program += "#include <cuda.h>\n";
  program += pattern::kCudaSupportCode;
  if (copies_tensors) program += tensor_support_code(*module);
  for (std::size_t i = 0; i < module->arrays.size(); ++i) program += array_definitions(*module, i);
  program += "\n}  // namespace warpline_pattern\n";
  for (std::size_t i = 0; i < module->kernels.size(); ++i) {
    const CompiledKernel& kernel = module->kernels[i];
    if (kernel.function == "main") fail("{}: a CUDA kernel cannot be named main; rename it", kernel.launch.origin);
    // Each launch has its own type of argument, so two launches of one kernel can share its name.
    program += fmt::format("\n__global__ void {}({} arguments) {{\n{}}}\n", kernel.function, arguments_type(*module, i),
                           kernel_body_text(*module, kernel, is_for_cpu));
  }
  if (is_for_cpu) {
    program +=
        "#line 1 \"warpline's launcher\"\n"
        "extern \"C\" __attribute__((weak)) void warpline_name(const char*, void*, unsigned long long, size_t);\n";
  }
  return program + main_function(*module, is_for_cpu);
}

}  // namespace warpline
