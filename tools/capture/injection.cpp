// The library that the CUDA driver loads into a program under `warpline capture`. It only forwards what it sees:
// the trace is made in the other process, where a crash of the program cannot harm it.
#include <sanitizer.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tools/capture/arguments.h"
#include "tools/capture/link.h"
#include "tools/capture/memory.h"
#include "tools/capture/modules.h"
#include "tools/capture/places.h"
#include "tools/capture/ring.h"
#include "tools/capture/windows.h"
#include "tools/nvtx/ranges.h"

namespace warpline::injected {
namespace {

// What one thread's current call has launched and not yet waited for: one kernel, or those of a graph.
struct Call {
  Ring* ring = nullptr;
  const void* hook_data = nullptr;
  std::uint32_t tag = 1;  // never 0, so that the low half of hook_data is not
  std::vector<std::uint64_t> launch_keys;
  Sanitizer_StreamHandle stream = nullptr;
};

thread_local Call current_call;
thread_local unsigned guarded_depth = 0;

// Driver functions that may call us back with the driver's own locks held. Taking our lock before they start keeps
// the order of locks the same in every thread.
bool is_guarded(std::string_view function) {
  constexpr std::string_view kPrefixes[] = {"cuLaunch",
                                            "cuGraph",
                                            "cuModule",
                                            "cuLibrary",
                                            "cuKernel",
                                            "cuFunc",
                                            "cuStreamDestroy",
                                            "cuCtxDestroy",
                                            "cuDevicePrimaryCtxRe",
                                            "cuOccupancy",
                                            "cuStreamBeginCapture"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return function.starts_with(prefix); });
}

bool launches_a_kernel(std::string_view function) {
  return function.starts_with("cuLaunch") && !function.starts_with("cuLaunchHost");
}

template <typename Data>
const Data& as(const void* data) {
  return *static_cast<const Data*>(data);
}

void add_attributes(wire::Launch& message, CUfunction function) {
  for (const auto& [value, attribute] :
       {std::pair(&message.registers, CU_FUNC_ATTRIBUTE_NUM_REGS),
        std::pair(&message.static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        std::pair(&message.carveout_percent, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)}) {
    if (cuFuncGetAttribute(value, attribute, function) != CUDA_SUCCESS) message.lacks_attributes = 1;
  }
}

class Injection {
 public:
  void attach(const char* socket) {
    report_problems("", [&] { wake(); });
    const std::lock_guard lock(mutex_);
    modules_.forget_what_was_sent();
    described_.clear();
    streams_.clear();
    ranges_sent_.clear();
    places_.tell_all_after([&] {
      link_.connect_to(socket);
      link_.send_bytes(wire::Type::Hello, program_invocation_short_name);
    });
    if (!why_not_subscribed_.empty()) link_.send_bytes(wire::Type::Problem, why_not_subscribed_);
  }

  void detach() {
    const std::lock_guard lock(mutex_);
    link_.disconnect();
    // Code that stays patched needs our part in each of its launches.
    if (subscriber_ == nullptr || !tags_in_use_.empty() || modules_.is_patched_for_good()) return;
    report_problems("", [&] {
      modules_.unpatch_all();
      follow_launches(false);
    });
  }

  bool is_attached() const { return link_.open(); }

  // The driver loads us as it starts. It tells no one later of the code and memory that it had by then.
  bool came_too_late() const {
    int devices = 0;
    return !was_loaded_by_driver_ && cuDeviceGetCount(&devices) == CUDA_SUCCESS;
  }

  void subscribe() {
    was_loaded_by_driver_ = true;
    try {
      check(sanitizerSubscribe(&subscriber_, callback, this), "start; is a profiler or debugger attached?");
      check(sanitizerEnableDomain(1, subscriber_, SANITIZER_CB_DOMAIN_RESOURCE), "follow the program");
      follow_launches(is_attached());
    } catch (const std::exception& error) {
      link_.send_bytes(wire::Type::Problem, why_not_subscribed_ = error.what());
    }
  }

 private:
  // Following them makes a launch several times as slow, so between captures we only hear of code, memory and graphs.
  void follow_launches(bool follows) {
    follows_launches_ = follows;
    for (const auto domain : {SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CB_DOMAIN_MEMCPY,
                              SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CB_DOMAIN_DRIVER_API}) {
      check(sanitizerEnableDomain(follows ? 1 : 0, subscriber_, domain), "follow the program");
    }
    check(sanitizerEnableCallback(1, subscriber_, SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATING),
          "follow the program");
  }

  // Kernels that we did not see start may still be running code that is about to be patched.
  void wake() {
    if (subscriber_ == nullptr || follows_launches_) return;
    std::set<CUcontext> contexts;
    locked([&] {
      follow_launches(true);
      contexts = modules_.contexts();
    });
    for (CUcontext context : contexts) {
      if (cuCtxPushCurrent(context) != CUDA_SUCCESS) continue;
      cuCtxSynchronize();
      cuCtxPopCurrent(&context);
    }
  }

  static void callback(void* self, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
    auto& injection = *static_cast<Injection*>(self);
    injection.report_problems("", [&] {
      if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) injection.on_call(as<Sanitizer_CallbackData>(data));
      if (domain == SANITIZER_CB_DOMAIN_RESOURCE) injection.on_resource(id, data);
      if (domain == SANITIZER_CB_DOMAIN_LAUNCH) injection.on_launch(id, as<Sanitizer_LaunchData>(data));
      if (domain == SANITIZER_CB_DOMAIN_GRAPHS) injection.on_graph(id, data);
      if (domain == SANITIZER_CB_DOMAIN_MEMCPY) injection.on_copy(as<Sanitizer_MemcpyData>(data));
      if (domain == SANITIZER_CB_DOMAIN_MEMSET) injection.on_set(as<Sanitizer_MemsetData>(data));
    });
  }

  // No exception may unwind into the driver.
  template <typename Action>
  void report_problems(std::string_view kernel, Action action) {
    try {
      action();
    } catch (const std::exception& error) {
      const std::string subject = kernel.empty() ? "" : std::string(kernel) + " is not recorded: ";
      link_.send_bytes(wire::Type::Problem, subject + error.what());
    }
  }

  // Code is patched here, before the driver takes its locks: doing it once the launch has begun can deadlock.
  void on_call(const Sanitizer_CallbackData& call) {
    const std::string_view function = call.functionName;
    if (call.callbackSite == SANITIZER_API_ENTER) windows_.watch(function, call.functionParams);
    if (!is_guarded(function)) return;
    if (call.callbackSite == SANITIZER_API_ENTER) {
      mutex_.lock();
      // A capture may have ended while we waited, and then the call's end will not be reported.
      if (!follows_launches_) return mutex_.unlock();
      ++guarded_depth;
      if (function.starts_with("cuStreamBeginCapture") || function.starts_with("cuGraphAdd"))
        modules_.prepare_for_graph();
      if (!launches_a_kernel(function)) return;
      // For every launch, since the name of a kernel from a library is not yet known.
      Arguments::watch_launch(function, call.functionParams);
      if (call.symbolName == nullptr) return;
      if (is_wanted(wire::Type::Foresee, call.symbolName)) return modules_.expect(call.symbolName);
      if (tags_in_use_.empty()) modules_.unpatch_all();
    } else if (guarded_depth > 0) {
      if (launches_a_kernel(function)) {
        modules_.expect("");
        Arguments::take();
      }
      if (function.starts_with("cuGraph") && *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS)
        arguments_.watch_graph(function, call.functionParams);
      mutex_.unlock();
      if (--guarded_depth == 0) finish();
    }
  }

  void on_resource(Sanitizer_CallbackId id, const void* data) {
    switch (id) {
      case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
        return locked([&] { modules_.loaded(as<Sanitizer_ResourceModuleData>(data)); });
      case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
        return locked([&] { modules_.unloading(as<Sanitizer_ResourceModuleData>(data).module); });
      case SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING:
        return locked([&] { modules_.stream_ending(as<Sanitizer_ResourceStreamData>(data).hStream); });
      case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
        return locked([&] {
          rings_.erase(as<Sanitizer_ResourceContextData>(data).context);
          modules_.context_ending(as<Sanitizer_ResourceContextData>(data).context);
        });
      case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
      case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
        return on_memory(wire::Type::Allocate, as<Sanitizer_ResourceMemoryData>(data));
      case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
      case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC:
        return on_memory(wire::Type::Free, as<Sanitizer_ResourceMemoryData>(data));
      case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
      case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE: {
        const auto& memory = as<Sanitizer_ResourceMemoryData>(data);
        const std::uint64_t size = id == SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC ? memory.size : 0;
        memory_.add({memory.address, size}, true);
        return places_.allocated_on_host({memory.address, size});
      }
      default:
        return;
    }
  }

  void on_launch(Sanitizer_CallbackId id, const Sanitizer_LaunchData& launch) {
    if (id == SANITIZER_CBID_LAUNCH_BEGIN) begin(launch, Arguments::take(), false);
    if (id == SANITIZER_CBID_LAUNCH_END) launched(launch.hStream);
  }

  void on_graph(Sanitizer_CallbackId id, const void* data) {
    if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATING) locked([&] { modules_.prepare_for_graph(); });
    if (id == SANITIZER_CBID_GRAPHS_LAUNCH_END) launched(as<Sanitizer_GraphLaunchData>(data).hStream);
    if (id != SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN) return;
    const auto& node = as<Sanitizer_GraphNodeLaunchData>(data);
    if (node.isGraphUpload != 0) return;
    if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) begin(node.launchData, arguments_.take(node), true);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEMCPY) on_copy(node.memcpyData);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEMSET) on_set(node.memsetData);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC) on_memory(wire::Type::Allocate, node.memAllocData);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_MEM_FREE) places_.freed({node.memFreeAddress, 0});
    if (node.nodeType > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) {
      throw std::runtime_error("a CUDA graph has a conditional node, whose kernels may be missing or merged");
    }
  }

  void on_memory(wire::Type type, const Sanitizer_ResourceMemoryData& memory) {
    using Place = wire::Foreign::Place;
    const wire::Range range{memory.address, memory.size};
    if (type != wire::Type::Allocate) {
      places_.freed(range);
      return memory_.remove(range.base);
    }
    const auto has = [&](std::uint32_t flag) { return (memory.flags & flag) != 0; };
    const Place place = has(SANITIZER_MEMORY_FLAG_MANAGED)       ? Place::Managed
                        : has(SANITIZER_MEMORY_FLAG_HOST_PINNED) ? Place::Host
                                                                 : Place::Device;
    memory_.add(range, false);
    places_.allocated({range, place, has(SANITIZER_MEMORY_FLAG_PEER) ? memory.sourceDevice : memory.device});
  }

  void on_copy(const Sanitizer_MemcpyData& copy) {
    const bool within = copy.direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE;
    const bool writes = within || copy.direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE;
    const bool reads = within || copy.direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST;
    if (!reads && !writes) return;
    if (copy.depth > 1) {
      link_.send_bytes(wire::Type::Problem,
                       "a 3D copy is recorded with no gap between its slices; the driver does not report one");
    }
    const std::uint64_t rows = std::max<std::uint64_t>(copy.height, 1) * std::max<std::uint64_t>(copy.depth, 1);
    link_.send(wire::Type::Copy, wire::Copy{writes ? copy.dstAddress : 0, reads ? copy.srcAddress : 0,
                                            rows > 1 ? copy.width : copy.size, rows, copy.dstPitch, copy.srcPitch});
  }

  void on_set(const Sanitizer_MemsetData& set) {
    link_.send(wire::Type::Set, wire::Copy{set.address, 0, set.width * set.elementSize, set.height, set.pitch});
  }

  // With the lock held, so that no other thread's ranges come between these and the launch.
  bool is_wanted(wire::Type question, std::string_view kernel) {
    std::string ranges;
    for (const std::string& name : nvtx::open_ranges()) ranges.append(name).push_back('\0');
    if (ranges != ranges_sent_) link_.send_bytes(wire::Type::Ranges, ranges_sent_ = ranges);
    return link_.wants(question, kernel);
  }

  void begin(const Sanitizer_LaunchData& launch, const std::optional<KernelArguments>& arguments, bool in_graph) {
    const std::lock_guard lock(mutex_);
    bool wanted = is_wanted(wire::Type::Ask, launch.functionName);
    if (wanted && in_graph && modules_.has_unpatched_graphs()) {
      wanted = false;
      link_.send_bytes(wire::Type::Problem,
                       "kernels in CUDA graphs are not recorded, because a graph was made outside any capture; run "
                       "without graphs, or under 'warpline capture'");
    }
    report_problems(launch.functionName, [&] {
      if (wanted) record(launch, arguments, in_graph);
      if (!wanted && !modules_.prepare_unrecorded(launch)) return;
      check(sanitizerSetLaunchCallbackData(launch.hLaunch, launch.function, launch.hStream, current_call.hook_data),
            "attach to it");
    });
  }

  void record(const Sanitizer_LaunchData& launch, const std::optional<KernelArguments>& arguments, bool in_graph) {
    wire::Launch message{.module = modules_.prepare_recorded(launch),
                         .stream = streams_.try_emplace(launch.hStream, streams_.size()).first->second,
                         .grid = {launch.gridDim_x, launch.gridDim_y, launch.gridDim_z},
                         .block = {launch.blockDim_x, launch.blockDim_y, launch.blockDim_z},
                         .cluster = {launch.clusterDim_x, launch.clusterDim_y, launch.clusterDim_z},
                         .carveout_percent = -1,
                         .device = launch.device};
    std::uint64_t code_size = 0;
    check(sanitizerGetFunctionPcAndSize(launch.module, launch.functionName, &message.first_pc, &code_size),
          "find its code");
    add_attributes(message, launch.function);
    message.window = windows_.of_launch(launch.stream, in_graph);

    std::unique_ptr<Ring>& ring = rings_[launch.context];
    if (!ring) ring = std::make_unique<Ring>(launch.context, launch.hStream, link_);
    if (described_.insert(launch.context).second) describe(launch.device);
    Call& call = current_call;
    if (call.ring == nullptr) {
      while (!tags_in_use_.insert(call.tag).second) ++call.tag;
      call.ring = ring.get();
      call.hook_data = ring->begin(call.tag);
    }
    message.key = wire::launch_key(call.tag, launch.gridId);
    call.launch_keys.push_back(message.key);
    offer(message, launch, arguments, in_graph);
    link_.send(wire::Type::Launch, message, launch.functionName);
  }

  void offer(const wire::Launch& message, const Sanitizer_LaunchData& launch,
             const std::optional<KernelArguments>& known, bool in_graph) {
    const KernelArguments arguments = known.value_or(KernelArguments{});
    link_.send(wire::Type::Offer,
               wire::Offer{message, arguments.dynamic_shared, static_cast<std::uint32_t>(arguments.parameters.size()),
                           known.has_value(), arguments.is_cooperative, in_graph},
               arguments.parameters + launch.functionName);
    memory_.answer_questions(link_, launch);
  }

  void launched(Sanitizer_StreamHandle stream) {
    if (current_call.ring != nullptr) current_call.stream = stream;
    if (guarded_depth == 0) finish();
  }

  // Waits with no lock held, so that other threads can launch meanwhile.
  void finish() {
    const Call call = std::exchange(current_call, {});
    if (call.ring == nullptr) return;
    const bool faulted = !call.ring->flush(call.stream);
    call.ring->end();
    for (const std::uint64_t key : call.launch_keys) link_.send(wire::Type::LaunchEnd, wire::LaunchEnd{key, faulted});
    locked([&] { tags_in_use_.erase(call.tag); });
  }

  void describe(CUdevice device) {
    wire::Device message{};
    if (cuDeviceGetName(message.name, sizeof message.name - 1, device) != CUDA_SUCCESS) {
      return link_.send_bytes(wire::Type::Problem, "the driver did not describe the GPU; choose one with --config");
    }
    // A driver refuses the attributes that it is too old for, and they stay 0.
    for (int attribute = 1; attribute < wire::kDeviceAttributes; ++attribute) {
      cuDeviceGetAttribute(&message.attributes[attribute], static_cast<CUdevice_attribute>(attribute), device);
    }
    link_.send(wire::Type::Device, message);
  }

  template <typename Action>
  void locked(Action action) {
    const std::lock_guard lock(mutex_);
    action();
  }

  Link link_;
  std::recursive_mutex mutex_;
  Modules modules_{link_};
  Places places_{link_};
  Windows windows_;
  Arguments arguments_;
  Memory memory_;
  std::map<CUcontext, std::unique_ptr<Ring>> rings_;
  std::map<Sanitizer_StreamHandle, std::uint64_t> streams_;
  std::set<std::uint32_t> tags_in_use_;
  std::string ranges_sent_;
  std::set<CUcontext> described_;
  std::atomic<bool> was_loaded_by_driver_ = false;
  std::atomic<bool> follows_launches_ = false;
  Sanitizer_SubscriberHandle subscriber_ = nullptr;
  std::string why_not_subscribed_;
};

// Never destroyed: the driver calls back until the process has gone.
Injection& the_injection() {
  static auto* const injection = new Injection;
  return *injection;
}

}  // namespace
}  // namespace warpline::injected

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  auto& injection = warpline::injected::the_injection();
  if (const char* socket = std::getenv(warpline::wire::kSocketVariable)) injection.attach(socket);
  // A process that imported the Python package may start a capture at any time. Its children are left alone.
  const char* waiting = std::getenv("WARPLINE_CAPTURE_PROCESS");
  if (injection.is_attached() || (waiting != nullptr && waiting == std::to_string(getpid()))) injection.subscribe();
  return 1;
}

// These two are for warpline.capture() in Python. Returns 0 if CUDA was started without this library.
extern "C" [[gnu::visibility("default")]] int warpline_attach(const char* socket) {
  auto& injection = warpline::injected::the_injection();
  if (injection.came_too_late()) return 0;
  injection.attach(socket);
  return 1;
}

extern "C" [[gnu::visibility("default")]] void warpline_detach() { warpline::injected::the_injection().detach(); }
