// A call that this library does not define goes to NVIDIA's own: the runtime, cuBLAS or any other. Each of those starts
// by loading the driver, and gets this library in its place. So these few functions hear of every such call.
#include <string_view>

#include "sim/base/error.h"
#include "tools/runtime/api.h"
#include "tools/runtime/callers.h"

namespace warpline::runtime {
namespace {

Status refuse_driver_call(std::string_view own_name, bool starts_the_runtime) {
  const Callers callers;
  return serve([&](Runtime&) -> Status {
    const std::string function = callers.library_function();
    if (function.empty() && starts_the_runtime) {
      fail(
          "{} has the CUDA runtime linked into it, so its kernels cannot run with no GPU; link it again with nvcc's "
          "-cudart shared (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared)",
          program_invocation_short_name);
    }
    fail("{}: the program calls {}, which cannot run with no GPU; record the program on a GPU with 'warpline capture'",
         callers.place(), function.empty() ? own_name : function);
  });
}

}  // namespace

#define REFUSED(name, starts_the_runtime) \
  extern "C" Status name() { return refuse_driver_call(#name, starts_the_runtime); }

REFUSED(cuGetProcAddress, true)
REFUSED(cuGetProcAddress_v2, true)
REFUSED(cuGetExportTable, true)
REFUSED(cuDriverGetVersion, true)
REFUSED(cuInit, false)

}  // namespace warpline::runtime
