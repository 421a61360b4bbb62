#include "tools/capture/modules.h"

#include <cstring>
#include <stdexcept>
#include <utility>

// hooks.cu, compiled for every architecture.
asm(".pushsection .rodata\n.balign 16\nwarpline_hooks:\n.incbin \"" WARPLINE_HOOKS_FATBIN "\"\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char warpline_hooks[];

namespace warpline::injected {
namespace {

constexpr std::pair<Sanitizer_InstructionId, const char*> kHooks[] = {
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "warpline_global"},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "warpline_shared"},
    {SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "warpline_local"},
    {SANITIZER_INSTRUCTION_CACHE_CONTROL, "warpline_prefetch"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "warpline_copy"},
    {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "warpline_matrix"},
    {SANITIZER_INSTRUCTION_BARRIER, "warpline_barrier"},
    {SANITIZER_INSTRUCTION_PIPELINE_COMMIT, "warpline_commit"},
    {SANITIZER_INSTRUCTION_PIPELINE_WAIT, "warpline_wait"},
    {SANITIZER_INSTRUCTION_BLOCK_EXIT, "warpline_exit"},
};

// By number, because older toolkits lack them. A trace says so when its code holds copies that no hook saw.
constexpr std::pair<int, const char*> kNewerHooks[] = {{30, "warpline_bulk_load"}, {35, "warpline_bulk_store"}};

}  // namespace

// A cubin has a section named after each of its kernels.
bool Modules::Module::holds(std::string_view kernel) {
  if (kernel.empty()) return false;
  auto known = held_kernels.find(kernel);
  if (known == held_kernels.end()) {
    const std::string section = ".text." + std::string(kernel);
    const bool found = memmem(cubin.data(), cubin.size(), section.c_str(), section.size() + 1) != nullptr;
    known = held_kernels.emplace(kernel, found).first;
  }
  return known->second;
}

void Modules::Module::wait_until_idle() {
  for (const auto stream : std::exchange(busy_streams, {})) {
    check(sanitizerStreamSynchronize(stream), "wait for earlier kernels");
  }
}

void Modules::loaded(const Sanitizer_ResourceModuleData& data) {
  Module& module = modules_[data.module] = {.id = next_id_++, .context = data.context};
  if (data.pCubin != nullptr) module.cubin.assign(data.pCubin, data.cubinSize);
  if (patched_for_good_ || module.holds(expected_)) patch(data.module, module);
}

void Modules::stream_ending(Sanitizer_StreamHandle stream) {
  std::size_t busy = 0;
  for (auto& [handle, module] : modules_) busy += module.busy_streams.erase(stream);
  if (busy > 0) check(sanitizerStreamSynchronize(stream), "wait for earlier kernels");
}

void Modules::context_ending(CUcontext context) {
  contexts_with_hooks_.erase(context);
  std::erase_if(modules_, [&](const auto& entry) { return entry.second.context == context; });
}

void Modules::expect(std::string_view kernel) {
  expected_ = kernel;
  for (auto& [handle, module] : modules_) {
    if (!module.patched && module.holds(kernel)) patch(handle, module);
  }
}

void Modules::unpatch_all() {
  for (auto& [handle, module] : modules_) {
    if (!module.patched || patched_for_good_) continue;
    module.wait_until_idle();
    check(sanitizerUnpatchModule(handle), "restore the code");
    module.patched = false;
  }
}

std::uint64_t Modules::prepare_recorded(const Sanitizer_LaunchData& launch) {
  const auto found = modules_.find(launch.module);
  if (found == modules_.end()) throw std::runtime_error("the driver did not report its module");
  Module& module = found->second;
  patch(launch.module, module);
  if (!std::exchange(module.sent, true)) link_.send(wire::Type::Module, wire::Module{module.id}, module.cubin);
  return module.id;
}

bool Modules::prepare_unrecorded(const Sanitizer_LaunchData& launch) {
  const auto found = modules_.find(launch.module);
  if (found == modules_.end()) return false;
  found->second.busy_streams.insert(launch.hStream);
  return found->second.patched;
}

std::set<CUcontext> Modules::contexts() const {
  std::set<CUcontext> all;
  for (const auto& [handle, module] : modules_) all.insert(module.context);
  return all;
}

void Modules::forget_what_was_sent() {
  for (auto& [handle, module] : modules_) module.sent = false;
}

void Modules::prepare_for_graph() {
  if (!link_.open() && !patched_for_good_) {
    has_unpatched_graphs_ = true;
    return unpatch_all();
  }
  patched_for_good_ = true;
  for (auto& [handle, module] : modules_) patch(handle, module);
}

void Modules::patch(CUmodule handle, Module& module) {
  if (module.patched) return;
  module.wait_until_idle();
  if (!contexts_with_hooks_.contains(module.context)) {
    check(sanitizerAddPatches(warpline_hooks, module.context), "load the hooks for this GPU");
    contexts_with_hooks_.insert(module.context);
  }
  for (const auto& [instruction, hook] : kHooks)
    check(sanitizerPatchInstructions(instruction, handle, hook), "set a hook");
  for (const auto& [number, hook] : kNewerHooks) {
    sanitizerPatchInstructions(static_cast<Sanitizer_InstructionId>(number), handle, hook);
  }
  check(sanitizerPatchModule(handle), "patch the code");
  module.patched = true;
}

}  // namespace warpline::injected
