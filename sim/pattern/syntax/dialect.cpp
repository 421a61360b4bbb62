#include "sim/pattern/syntax/dialect.h"

#include <algorithm>

#include "sim/base/text.h"

namespace warpline::pattern {
namespace {

bool has_opencl_kernel(const Tokens& tokens) {
  const auto starts_kernel = [](const Token& word, const Token& next) {
    return (word.is("__kernel") || word.is("kernel")) && (next.is("void") || next.is("__attribute__"));
  };
  // A file that serves both languages is read as CUDA.
  return std::ranges::adjacent_find(tokens, starts_kernel) != tokens.end() &&
         std::ranges::count(tokens, "__global__", &Token::text) == 0;
}

// What stands under an #if does not count, since such a file may be for CUDA too.
bool needs_hip(const Tokens& tokens) {
  int conditions = 0;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token &before = tokens[i - 1], &word = tokens[i];
    if (before.is("#")) conditions += word.text.starts_with("if") ? 1 : word.is("endif") ? -1 : 0;
    if (conditions > 0) continue;
    const bool names_header =
        before.is("include") &&
        (word.text.starts_with("\"hip/") || (word.is("<") && i + 1 < tokens.size() && tokens[i + 1].is("hip")));
    if (names_header || word.text.starts_with("hipThreadIdx_") || word.is("hipLaunchKernelGGL")) return true;
  }
  return false;
}

std::vector<std::string> cuda_macros(std::uint32_t compute_capability) {
  return {fmt::format("__CUDA_ARCH__ {}", 10 * compute_capability),
          "__CUDACC__ 1",
          "__NVCC__ 1",
          "__CUDACC_VER_MAJOR__ 13",
          "CUDA_VERSION 13000",
          "CUDART_VERSION 13000"};
}

std::vector<std::string> hip_macros(std::uint32_t warp_size) {
  std::vector<std::string> macros = {
      "__HIPCC__ 1",
      "__HIP__ 1",
      "__HIP_DEVICE_COMPILE__ 1",
      "__HIP_PLATFORM_AMD__ 1",
      fmt::format("__AMDGCN_WAVEFRONT_SIZE {}", warp_size),
      fmt::format("__AMDGCN_WAVEFRONT_SIZE__ {}", warp_size),
      "HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];",
      "HIP_KERNEL_NAME(...) __VA_ARGS__",
      "hipLaunchKernelGGL(name, grid, block, bytes, stream, ...) name<<<grid, block, bytes>>>(__VA_ARGS__)",
      "hipDeviceSynchronize cudaDeviceSynchronize",
      "unsafeAtomicAdd atomicAdd",
      "_Float16 half",
      "__builtin_nontemporal_load(address) __ldcs(address)",
      "__builtin_nontemporal_store(value, address) __stcs(address, value)",
      "__lane_id() (((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize)"};
  for (const char axis : {'x', 'y', 'z'}) {
    macros.push_back(fmt::format("hipThreadIdx_{0} threadIdx.{0}", axis));
    macros.push_back(fmt::format("hipBlockIdx_{0} blockIdx.{0}", axis));
    macros.push_back(fmt::format("hipBlockDim_{0} blockDim.{0}", axis));
    macros.push_back(fmt::format("hipGridDim_{0} gridDim.{0}", axis));
  }
  return macros;
}

std::vector<std::string> opencl_macros() {
  return {"__OPENCL_VERSION__ 120",
          "__OPENCL_C_VERSION__ 120",
          "CL_VERSION_1_0 100",
          "CL_VERSION_1_1 110",
          "CL_VERSION_1_2 120",
          "CL_VERSION_2_0 200",
          "__ENDIAN_LITTLE__ 1",
          "cl_khr_fp64 1",
          "cl_khr_byte_addressable_store 1",
          "cl_khr_global_int32_base_atomics 1",
          "cl_khr_local_int32_base_atomics 1",
          "CLK_LOCAL_MEM_FENCE 1",
          "CLK_GLOBAL_MEM_FENCE 2",
          "MAXFLOAT FLT_MAX",
          "M_PI_F 3.14159274f",
          "M_E_F 2.71828175f",
          "M_SQRT2_F 1.41421354f",
          "M_SQRT1_2_F 0.707106769f",
          "M_PI_2_F 1.57079637f",
          "M_PI_4_F 0.785398185f",
          "M_1_PI_F 0.318309873f",
          "M_2_PI_F 0.636619747f",
          "M_LN2_F 0.693147182f",
          "M_LN10_F 2.30258512f",
          "M_LOG2E_F 1.44269502f",
          "M_LOG10E_F 0.434294492f",
          "HUGE_VALF INFINITY",
          "NAN (0.0f / 0.0f)",
          "CHAR_BIT 8",
          "CHAR_MAX 127",
          "CHAR_MIN (-128)",
          "UCHAR_MAX 255",
          "SHRT_MAX 32767",
          "SHRT_MIN (-32768)",
          "USHRT_MAX 65535",
          "LONG_MAX 0x7fffffffffffffffL",
          "LONG_MIN (-LONG_MAX - 1)",
          "ULONG_MAX 0xffffffffffffffffUL"};
}

}  // namespace

Dialect dialect_of(const std::string& file, const Tokens& tokens) {
  const std::string name = to_lower(file);
  if (name.ends_with(".cl") || has_opencl_kernel(tokens)) return Dialect::OpenCl;
  return name.ends_with(".hip") || needs_hip(tokens) ? Dialect::Hip : Dialect::Cuda;
}

std::vector<std::string> predefined_macros(Dialect dialect, std::uint32_t compute_capability, std::uint32_t warp_size) {
  if (dialect == Dialect::OpenCl) return opencl_macros();
  std::vector<std::string> macros = dialect == Dialect::Hip ? hip_macros(warp_size) : cuda_macros(compute_capability);
  macros.insert(macros.end(), {"__cplusplus 201703L", "__GNUC__ 12", "__linux__ 1"});
  return macros;
}

std::string dialect_note(Dialect dialect) {
  if (dialect == Dialect::Cuda) {
    return "The accesses follow nvcc's usual rules for unrolling, merging and removing them. `warpline capture` "
           "records "
           "what it really made of the kernel.";
  }
  return fmt::format(
      "This kernel is {}, but nvcc's rules are assumed for it. Another compiler may join, drop or move other accesses.",
      dialect == Dialect::Hip ? "HIP" : "OpenCL");
}

}  // namespace warpline::pattern
