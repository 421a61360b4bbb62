#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>

#include "tools/runtime/runtime.h"

// Defines a function of the runtime, also under the names that nvcc's --default-stream per-thread gives it.
#define CUDA_FUNCTION(name, ...)                                    \
  extern "C" [[gnu::alias(#name)]] Status name##_ptsz(__VA_ARGS__); \
  extern "C" [[gnu::alias(#name)]] Status name##_ptds(__VA_ARGS__); \
  extern "C" Status name(__VA_ARGS__)

namespace warpline::runtime {

// Runs the body of such a function. An error of ours stops the program, because it would go on with wrong data.
template <typename Body>
Status serve(Body body) {
  try {
    Runtime& runtime = Runtime::instance();
    const std::lock_guard lock(runtime.mutex);
    Status status = runtime.lasting_error;
    if (status == Status::Success) status = body(runtime);
    if (status != Status::Success) last_error = status;
    return status;
  } catch (const std::bad_alloc&) {
    stop_program("out of memory; give the program a smaller problem");
  } catch (const std::exception& error) {
    stop_program(error.what());
  }
}

// For a call that has nothing to do here, where all work is done as soon as it is asked for.
inline Status accept() {
  return serve([](Runtime&) { return Status::Success; });
}

// For a call with an argument that cannot be right, such as the null handle that an earlier failure left.
inline Status invalid_value() {
  return serve([](Runtime&) { return Status::InvalidValue; });
}

template <typename Value>
Status give(Value* place, std::type_identity_t<Value> value) {
  if (place == nullptr) return Status::InvalidValue;
  *place = value;
  return Status::Success;
}

template <typename Value>
Status answer(Value* place, std::type_identity_t<Value> value) {
  return serve([&](Runtime&) { return give(place, value); });
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

}  // namespace warpline::runtime
