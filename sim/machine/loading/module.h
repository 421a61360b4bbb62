#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/machine/decoding/code.h"
#include "sim/machine/loading/cubin.h"
#include "sim/machine/loading/device_memory.h"

namespace warpline::machine {

// A cubin that has been loaded: its variables lie in memory, and its code is decoded as it is first needed.
class Module {
 public:
  // Gives a function's code. It is called once at most for each.
  using Disassembler = std::function<SassSection(std::string_view cubin, std::string_view function)>;
  // The address of a variable in global memory, if it has one already.
  using VariableFinder = std::function<std::optional<Address>(std::string_view name)>;

  // `list` gives the output of `nvdisasm -c -gi -hex` for the whole cubin, and is called once at most.
  static Disassembler from_listing(std::function<std::string(std::string_view cubin)> list);

  struct Variable {
    Address address = 0;
    Bytes size = 0;
    bool is_constant = false;
  };

  Module(std::string cubin, unsigned architecture, DeviceMemory& memory, Disassembler disassembler,
         const VariableFinder& find_variable = {});
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  unsigned architecture() const { return architecture_; }
  const Cubin& cubin() const { return cubin_; }
  const std::map<std::string, Variable, std::less<>>& variables() const { return variables_; }

  // For a launch of the kernel; the banks are those that its code sees, with bank 0 left empty. An
  // instruction starts at its entry.
  Program program_of(const std::string& kernel);

 private:
  void place_variable(std::size_t symbol, const VariableFinder& find_variable);
  void place_bank(std::uint32_t section);
  void relocate(const Cubin::Relocation& relocation);
  const Region& allocate(Bytes size, Region::Place place, const std::string& description);
  Code* code_at(Address address);
  std::string_view system_call_at(Address address) const;

  std::string bytes_;
  unsigned architecture_;
  DeviceMemory& memory_;
  Disassembler disassembler_;
  Cubin cubin_;
  std::vector<Address> allocations_;
  std::map<std::uint32_t, Region> banks_;  // by section
  std::vector<Address> symbol_addresses_;
  SymbolTable symbols_;
  std::map<std::string, Variable, std::less<>> variables_;
  std::map<std::uint32_t, std::unique_ptr<Code>> code_;  // by section
};

}  // namespace warpline::machine
