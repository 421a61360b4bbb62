#include "sim/capture/driver.h"

#include <dlfcn.h>

#include <cstring>

#include "sim/base/error.h"

namespace warpline {
namespace {

// Values of CUdevice_attribute, so that no CUDA header is needed.
enum DeviceAttribute {
  kClockKhz = 13,
  kMultiprocessors = 16,
  kMemoryClockKhz = 36,
  kMemoryBusBits = 37,
  kL2Bytes = 38,
  kThreadsOfAnSm = 39,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kSharedBytesOfAnSm = 81,
  kRegistersOfAnSm = 82,
  kBlocksOfAnSm = 106,
};

template <typename... Arguments>
int call_driver(void* driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  return function == nullptr ? -1 : function(arguments...);
}

}  // namespace

Device device_from(const wire::Device& report) {
  const auto value = [&](DeviceAttribute attribute) {
    return static_cast<std::uint32_t>(report.attributes[attribute]);
  };
  return {.name = std::string(report.name, strnlen(report.name, sizeof report.name)),
          .compute_capability = 10 * value(kCapabilityMajor) + value(kCapabilityMinor),
          .sms = value(kMultiprocessors),
          .l2_size = value(kL2Bytes),
          .clock_mhz = value(kClockKhz) / 1000,
          .memory_clock_mhz = value(kMemoryClockKhz) / 1000,
          .memory_bus_bits = value(kMemoryBusBits),
          .max_warps = value(kThreadsOfAnSm) / 32,
          .max_blocks = value(kBlocksOfAnSm),
          .registers = value(kRegistersOfAnSm),
          .shared_size = value(kSharedBytesOfAnSm)};
}

Device present_device() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) fail("no NVIDIA driver is installed; run this on a machine with an NVIDIA GPU");
  int device = 0;
  int status = call_driver(driver, "cuInit", 0U);
  if (status == 0) status = call_driver(driver, "cuDeviceGet", &device, 0);
  if (status != 0)
    fail("the NVIDIA driver finds no GPU (CUDA error {}); check nvidia-smi and CUDA_VISIBLE_DEVICES", status);
  wire::Device report{};
  call_driver(driver, "cuDeviceGetName", &report.name[0], static_cast<int>(sizeof report.name), device);
  for (int attribute = 1; attribute < wire::kDeviceAttributes; ++attribute) {
    call_driver(driver, "cuDeviceGetAttribute", &report.attributes[attribute], attribute, device);
  }
  return device_from(report);
}

}  // namespace warpline
