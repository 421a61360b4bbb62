#include "tools/runtime/registry.h"

#include "sim/programs/fat_binary.h"
#include "sim/programs/toolchain.h"
#include "sim/trace/demangle.h"
#include "tools/runtime/api.h"

namespace warpline::runtime {
namespace {

struct FatBinaryWrapper {
  int magic;
  int version;
  const void* fat_binary;
};

template <typename Body>
void with_registry(Body body) {
  serve([&](Runtime& runtime) {
    body(runtime.registry);
    return Status::Success;
  });
}

}  // namespace

machine::Module& Registry::module_of(Unit& unit) {
  if (unit.module) return *unit.module;
  if (runtime_.version == 0)
    fail("the program is not linked with the runtime of CUDA 12 or 13; build it with one of those");
  const unsigned wanted = architecture_for(runtime_.settings.config);
  ChosenCode code = choose_code(fat_binary_at(unit.fat_binary), wanted);
  std::string cubin = code.is_ptx ? assemble_ptx(code.bytes, code.architecture) : std::move(code.bytes);
  if (code.architecture / 10 != wanted / 10) {
    runtime_.journal.report_note(fmt::format("Code for sm_{} ran in place of code for sm_{}, which the program lacks.",
                                             code.architecture, wanted));
  }
  unit.module = std::make_unique<machine::Module>(std::move(cubin), code.architecture, runtime_.memory,
                                                  machine::Module::from_listing(list_machine_code));
  for (const auto& [name, variable] : unit.module->variables()) {
    const bool is_the_compilers =
        name.starts_with('$') || name.starts_with("__unnamed") || name.find("_INTERNAL_") != name.npos;
    if (!variable.is_constant && !is_the_compilers)
      runtime_.journal.add(Allocation{demangle(name), variable.address, variable.size});
  }
  return *unit.module;
}

Function* Registry::function(const void* host) {
  const auto found = functions_.find(host);
  if (found == functions_.end()) return nullptr;
  Function& function = found->second;
  if (!function.facts) function.facts = module_of(*function.unit).cubin().facts_of(function.mangled_name);
  return &function;
}

const machine::Module::Variable* Registry::variable(const void* host) {
  const auto found = variables_.find(host);
  if (found == variables_.end()) return nullptr;
  const auto& variables = module_of(*found->second.first).variables();
  const auto variable = variables.find(found->second.second);
  return variable != variables.end() ? &variable->second : nullptr;
}

extern "C" Unit* __cudaRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  Unit* unit = nullptr;
  with_registry([&](Registry& registry) { unit = registry.add_unit(wrapper->fat_binary); });
  return unit;
}

extern "C" void __cudaRegisterFatBinaryEnd(Unit*) {}
extern "C" void __cudaUnregisterFatBinary(Unit*) {}
extern "C" char __cudaInitModule(Unit*) { return 1; }

extern "C" void __cudaRegisterFunction(Unit* unit, const void* host, char*, const char* name) {
  with_registry([&](Registry& registry) { registry.add_function(host, unit, name); });
}

extern "C" void __cudaRegisterVar(Unit* unit, const void* host, char*, const char* name) {
  with_registry([&](Registry& registry) { registry.add_variable(host, unit, name); });
}

// The host reaches a managed variable through a pointer, and names it by its address.
extern "C" void __cudaRegisterManagedVar(Unit* unit, void** host_pointer, char*, const char* name) {
  with_registry([&](Registry& registry) {
    registry.add_variable(host_pointer, unit, name);
    const machine::Module::Variable* variable = registry.variable(host_pointer);
    if (variable != nullptr) registry.add_variable(*host_pointer = pointer_to(variable->address), unit, name);
  });
}

}  // namespace warpline::runtime
