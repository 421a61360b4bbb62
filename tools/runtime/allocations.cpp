#include <utility>

#include "tools/runtime/api.h"
#include "tools/runtime/callers.h"
#include "tools/runtime/shapes.h"

namespace warpline::runtime {
namespace {

using Place = machine::Region::Place;

constexpr Bytes kPitchAlignment = 512;

Status allocate(void** pointer, Bytes size, Place place, const char* function) {
  const Callers callers;
  return serve([&](Runtime& runtime) {
    if (give(pointer, nullptr) != Status::Success) return Status::InvalidValue;
    if (size == 0) return Status::Success;
    const Bytes on_device = place == Place::Device ? size : 0;
    if (on_device > kDeviceMemory - runtime.device_bytes) return Status::MemoryAllocation;
    const machine::Region* region = runtime.memory.allocate(
        size, place, [=] { return fmt::format("the memory from {} at {}", function, callers.place()); });
    if (region == nullptr) return Status::MemoryAllocation;
    runtime.owned[region->base] = on_device;
    runtime.device_bytes += on_device;
    runtime.journal.add(Allocation{runtime.names.add(region->base, callers, runtime.sources), region->base, size});
    return give(pointer, pointer_to(region->base));
  });
}

Status release(Runtime& runtime, Address base) {
  if (base == 0) return Status::Success;
  const auto found = runtime.owned.find(base);
  if (found == runtime.owned.end()) return Status::InvalidValue;
  runtime.flush_printed();
  runtime.device_bytes -= found->second;
  runtime.owned.erase(found);
  runtime.memory.release(base);
  runtime.names.remove(base);
  runtime.journal.add(Free{base});
  return Status::Success;
}

// A size that overflows is more than any GPU has.
Bytes size_of_rows(Bytes pitch, Bytes height, Bytes depth = 1) {
  Bytes size = 0;
  return __builtin_mul_overflow(pitch, height, &size) || __builtin_mul_overflow(size, depth, &size) ? ~Bytes{0} : size;
}

Bytes pitch_for(Bytes width) { return width > kDeviceMemory ? width : round_up(width, kPitchAlignment); }

struct PointerAttributes {
  int type;
  int device;
  const void* on_device;
  const void* on_host;
};

}  // namespace

CUDA_FUNCTION(cudaMalloc, void** pointer, size_t size) { return allocate(pointer, size, Place::Device, "cudaMalloc"); }
CUDA_FUNCTION(cudaMallocManaged, void** pointer, size_t size) {
  return allocate(pointer, size, Place::Managed, "cudaMallocManaged");
}
CUDA_FUNCTION(cudaMallocHost, void** pointer, size_t size) {
  return allocate(pointer, size, Place::Host, "cudaMallocHost");
}
CUDA_FUNCTION(cudaHostAlloc, void** pointer, size_t size) {
  return allocate(pointer, size, Place::Host, "cudaHostAlloc");
}
CUDA_FUNCTION(cudaMallocAsync, void** pointer, size_t size) {
  return allocate(pointer, size, Place::Device, "cudaMallocAsync");
}
CUDA_FUNCTION(cudaMallocFromPoolAsync, void** pointer, size_t size) { return cudaMallocAsync(pointer, size); }

CUDA_FUNCTION(cudaMallocPitch, void** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = pitch_for(width);
  return allocate(pointer, size_of_rows(*pitch, height), Place::Device, "cudaMallocPitch");
}

CUDA_FUNCTION(cudaMalloc3D, PitchedPointer* memory, Extent extent) {
  *memory = {nullptr, pitch_for(extent.width), extent.width, extent.height};
  return allocate(&memory->pointer, size_of_rows(memory->pitch, extent.height, extent.depth), Place::Device,
                  "cudaMalloc3D");
}

// For the arrays of a pasted kernel, which have names and may have no known size.
extern "C" void* warpline_allocate(const char* name, size_t size) {
  Address base = 0;
  serve([&](Runtime& runtime) {
    const auto* region =
        runtime.memory.allocate(size, Place::Device, [array = std::string(name)] { return "the array " + array; });
    if (region == nullptr)
      fail("there is no room for the array {}; raise the limit on address space (ulimit -v)", name);
    runtime.journal.add(Allocation{name, base = region->base, size});
    runtime.is_pattern = true;
    return Status::Success;
  });
  return pointer_to(base);
}

// The arrays of a pattern lie in one allocation, and take its place in the trace.
extern "C" void warpline_name(const char* name, void* allocation, Address base, size_t size) {
  serve([&](Runtime& runtime) {
    static const void* replaced = nullptr;
    if (std::exchange(replaced, allocation) != allocation) runtime.journal.add(Free{address_of(allocation)});
    runtime.journal.add(Allocation{name, base, size});
    runtime.is_pattern = true;
    return Status::Success;
  });
}

CUDA_FUNCTION(cudaFree, void* pointer) {
  return serve([&](Runtime& runtime) { return release(runtime, address_of(pointer)); });
}

CUDA_FUNCTION(cudaFreeHost, void* pointer) { return cudaFree(pointer); }

// A graph may run many times, so what it frees is kept.
CUDA_FUNCTION(cudaFreeAsync, void* pointer, const void* stream) {
  return serve([&](Runtime& runtime) {
    const Stream* found = runtime.stream_of(stream);
    if (found == nullptr) return Status::InvalidResourceHandle;
    return found->capture != nullptr ? Status::Success : release(runtime, address_of(pointer));
  });
}

CUDA_FUNCTION(cudaDeviceReset) {
  Runtime& runtime = Runtime::instance();
  const std::lock_guard lock(runtime.mutex);
  runtime.lasting_error = last_error = Status::Success;
  return serve([](Runtime& reset) {
    reset.flush_printed();
    while (!reset.owned.empty()) release(reset, reset.owned.begin()->first);
    return Status::Success;
  });
}

CUDA_FUNCTION(cudaHostRegister, void* pointer, size_t size) {
  const Callers callers;
  return serve([&](Runtime& runtime) {
    const Address base = address_of(pointer);
    if (base == 0 || size == 0) return Status::InvalidValue;
    if (runtime.memory.find(base) != nullptr || runtime.memory.find(base + size - 1) != nullptr)
      return Status::HostMemoryAlreadyRegistered;
    runtime.memory.adopt({base, size, static_cast<std::byte*>(pointer), Place::Host},
                         [=] { return "the memory registered at " + callers.place(); });
    return Status::Success;
  });
}

CUDA_FUNCTION(cudaHostUnregister, void* pointer) {
  return serve([&](Runtime& runtime) {
    const machine::Region* region = runtime.memory.find(address_of(pointer));
    if (region == nullptr || region->place != Place::Host || runtime.owned.contains(region->base))
      return Status::HostMemoryNotRegistered;
    runtime.memory.release(region->base);
    return Status::Success;
  });
}

CUDA_FUNCTION(cudaHostGetDevicePointer, void** on_device, void* on_host) {
  return serve([&](Runtime& runtime) {
    return runtime.memory.find(address_of(on_host)) != nullptr ? give(on_device, on_host) : Status::InvalidValue;
  });
}

CUDA_FUNCTION(cudaPointerGetAttributes, PointerAttributes* attributes, const void* pointer) {
  return serve([&](Runtime& runtime) {
    const machine::Region* region = runtime.memory.find(address_of(pointer));
    if (region == nullptr) return give(attributes, {0, -2, nullptr, pointer});
    if (region->place == Place::Device) return give(attributes, {2, 0, pointer, nullptr});
    return give(attributes, {region->place == Place::Host ? 1 : 3, 0, pointer, pointer});
  });
}

CUDA_FUNCTION(cudaMemGetInfo, size_t* available, size_t* total) {
  return serve([&](Runtime& runtime) {
    give(available, kDeviceMemory - runtime.device_bytes);
    give(total, kDeviceMemory);
    return Status::Success;
  });
}

// There is one pool, and where managed memory lies is not modelled.
CUDA_FUNCTION(cudaDeviceGetDefaultMemPool, const void** pool) { return answer(pool, &kPitchAlignment); }
CUDA_FUNCTION(cudaDeviceGetMemPool, const void** pool) { return cudaDeviceGetDefaultMemPool(pool); }
CUDA_FUNCTION(cudaMemPoolCreate, const void** pool) { return cudaDeviceGetDefaultMemPool(pool); }
CUDA_FUNCTION(cudaMemPoolDestroy) { return accept(); }
CUDA_FUNCTION(cudaMemPoolSetAttribute) { return accept(); }
CUDA_FUNCTION(cudaMemPoolTrimTo) { return accept(); }
CUDA_FUNCTION(cudaMemAdvise) { return accept(); }
CUDA_FUNCTION(cudaMemAdvise_v2) { return accept(); }
CUDA_FUNCTION(cudaMemPrefetchAsync) { return accept(); }
CUDA_FUNCTION(cudaMemPrefetchAsync_v2) { return accept(); }
CUDA_FUNCTION(cudaStreamAttachMemAsync) { return accept(); }

}  // namespace warpline::runtime
