#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/base/error.h"
#include "sim/stream/kernel.h"

namespace warpline::machine {

[[noreturn]] inline void refuse_damaged_code() { fail("the program's machine code is damaged; build it again"); }

// The n-th value of a table that starts at `offset`.
template <typename Value>
Value read_binary(std::string_view bytes, std::uint64_t offset, std::uint64_t n = 0) {
  if (offset > bytes.size() || n >= (bytes.size() - offset) / sizeof(Value)) refuse_damaged_code();
  Value value{};
  std::memcpy(&value, bytes.data() + offset + n * sizeof(Value), sizeof value);
  return value;
}

// What the compiler recorded about a kernel.
struct KernelFacts {
  struct Parameter {
    std::uint32_t offset = 0;  // from the first
    std::uint32_t size = 0;
  };

  std::uint32_t registers = 0;
  Bytes stack = 0;                  // a thread
  Bytes shared = 0;                 // with the part that the system reserves, on GPUs whose code counts that
  std::uint32_t parameters_at = 0;  // in constant bank 0
  std::vector<Parameter> parameters;
  std::uint64_t most_threads = 0;  // from __launch_bounds__; 0 if it has none
  std::optional<Dim3> cluster;

  Bytes parameter_bytes() const;
};

// A view of the ELF file that holds a module's code and data.
class Cubin {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;  // empty if it is all zeros
    Bytes size = 0;
  };

  struct Symbol {
    enum class Kind : std::uint8_t { Other, Variable, Function };

    std::string_view name;
    Kind kind = Kind::Other;
    std::uint32_t section = 0;  // 0 if the module does not define it
    std::uint64_t offset = 0;
    Bytes size = 0;
    bool is_managed = false;
  };

  // A place that must hold a symbol's address.
  struct Relocation {
    std::uint32_t section = 0;
    std::uint64_t offset = 0;
    std::uint32_t symbol = 0;
    std::uint32_t type = 0;
    std::optional<std::int64_t> addend;  // without one, the place holds it
  };

  explicit Cubin(std::string_view bytes);

  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  const std::vector<Relocation>& relocations() const { return relocations_; }

  // An empty section if there is none.
  const Section& section(std::string_view name) const;
  // The n of the compute_n that its source was compiled for, which may be below that of its code.
  unsigned source_architecture() const;
  KernelFacts facts_of(std::string_view kernel) const;

 private:
  std::uint32_t flags_ = 0;
  std::vector<Section> sections_;
  std::vector<Symbol> symbols_;
  std::vector<Relocation> relocations_;
};

}  // namespace warpline::machine
