#include "tools/capture/windows.h"

#include <optional>

namespace warpline::injected {
namespace {

thread_local std::optional<wire::Range> window_of_call;

// The parameters of cuStreamSetAttribute and of cuGraphKernelNodeSetAttribute.
struct AttributeCall {
  CUstream handle;
  CUlaunchAttributeID id;
  const CUlaunchAttributeValue* value;
};

struct CopyAttributesCall {
  CUstream to;
  CUstream from;
};

wire::Range range_of(const CUlaunchAttributeValue& value) {
  return {reinterpret_cast<std::uintptr_t>(value.accessPolicyWindow.base_ptr), value.accessPolicyWindow.num_bytes};
}

CUstream key_of(CUstream stream) {
  return stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD ? nullptr : stream;
}

}  // namespace

void Windows::watch(std::string_view function, const void* parameters) {
  const std::lock_guard lock(mutex_);
  std::optional<wire::Range> window;
  if (function.starts_with("cuLaunchKernelEx")) {
    const CUlaunchConfig* config = *static_cast<const CUlaunchConfig* const*>(parameters);
    for (unsigned i = 0; config != nullptr && i < config->numAttrs; ++i) {
      if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) window = range_of(config->attrs[i].value);
    }
  } else if (function.starts_with("cuStreamSetAttribute") || function == "cuGraphKernelNodeSetAttribute") {
    const auto& call = *static_cast<const AttributeCall*>(parameters);
    if (call.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW && call.value != nullptr) window = range_of(*call.value);
    if (window && function.starts_with("cuStream")) by_stream_[key_of(call.handle)] = *window;
  } else if (function.starts_with("cuStreamCopyAttributes")) {
    const auto& call = *static_cast<const CopyAttributesCall*>(parameters);
    by_stream_[key_of(call.to)] = by_stream_[key_of(call.from)];
  } else if (function.starts_with("cuStreamDestroy")) {
    by_stream_.erase(*static_cast<const CUstream*>(parameters));
  }
  if (function.starts_with("cuLaunch")) window_of_call = window;
  if (window && window->size > 0) latest_ = *window;
}

wire::Range Windows::of_launch(CUstream stream, bool in_graph) {
  const std::lock_guard lock(mutex_);
  if (in_graph) return latest_;
  const auto found = by_stream_.find(key_of(stream));
  return window_of_call.value_or(found == by_stream_.end() ? wire::Range{} : found->second);
}

}  // namespace warpline::injected
