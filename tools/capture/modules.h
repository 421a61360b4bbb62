#pragma once

#include <sanitizer.h>

#include <map>
#include <set>
#include <string>

#include "tools/capture/link.h"

namespace warpline::injected {

// The program's machine code. A module is patched only while its launches are being recorded, because a hook slows a
// kernel down even when it has nothing to do.
class Modules {
 public:
  explicit Modules(Link& link) : link_(link) {}

  void loaded(const Sanitizer_ResourceModuleData& data);
  void unloading(CUmodule module) { modules_.erase(module); }
  void stream_ending(Sanitizer_StreamHandle stream);
  void context_ending(CUcontext context);

  // Patches the modules that hold this kernel, and those that load until the next call. Empty for no kernel.
  void expect(std::string_view kernel);
  void unpatch_all();

  // Patches a launch's module and sends its code, as far as that is still to do. Returns its wire::Module::id.
  std::uint64_t prepare_recorded(const Sanitizer_LaunchData& launch);

  // Returns whether the launch will run patched code all the same.
  bool prepare_unrecorded(const Sanitizer_LaunchData& launch);

  // A graph holds on to its kernels' code, so once the program makes one, all code stays patched.
  // With no capture going on nothing is patched, and the graph can then never be recorded.
  void prepare_for_graph();
  bool is_patched_for_good() const { return patched_for_good_; }
  bool has_unpatched_graphs() const { return has_unpatched_graphs_; }

  std::set<CUcontext> contexts() const;

  // For a new capture, which knows no module.
  void forget_what_was_sent();

 private:
  struct Module {
    std::uint64_t id = 0;
    CUcontext context = nullptr;
    std::string cubin;
    std::map<std::string, bool, std::less<>> held_kernels;
    bool sent = false;
    bool patched = false;
    std::set<Sanitizer_StreamHandle> busy_streams;  // where an unrecorded launch of it may still be running

    bool holds(std::string_view kernel);
    void wait_until_idle();
  };

  void patch(CUmodule handle, Module& module);

  Link& link_;
  std::map<CUmodule, Module> modules_;
  std::set<CUcontext> contexts_with_hooks_;
  std::string expected_;
  std::uint64_t next_id_ = 0;
  bool patched_for_good_ = false;
  bool has_unpatched_graphs_ = false;
};

}  // namespace warpline::injected
