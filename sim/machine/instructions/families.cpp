#include "sim/machine/instructions/families.h"

#include <fmt/core.h>

#include <map>

#include "sim/base/text.h"

namespace warpline::machine {

Opcode find_opcode(std::string_view mnemonic) {
  static const std::map<std::string_view, Opcode> kOpcodes = [] {
    std::map<std::string_view, Opcode> opcodes;
    for (const Family family :
         {integer_family(), packed_integer_family(), bit_family(), move_family(), float_family(), double_family(),
          half_family(), approximation_family(), conversion_family(), control_family(), collective_family(),
          barrier_family(), memory_family(), atomic_family(), barrier_object_family(), copy_family(),
          tensor_copy_family(), matrix_family()}) {
      for (const Opcode& opcode : family) {
        for (const std::string_view name : split(opcode.names, ' ')) {
          const bool is_uniform = name.starts_with('^');
          opcodes[name.substr(is_uniform ? 1 : 0)] = {name, opcode.decode, is_uniform};
        }
      }
    }
    return opcodes;
  }();
  if (const auto found = kOpcodes.find(mnemonic); found != kOpcodes.end()) return found->second;
  const bool is_texture = mnemonic.starts_with("TEX") || mnemonic.starts_with("TLD") || mnemonic.starts_with("TX");
  throw Unknown(fmt::format("{} {}",
                            is_texture                   ? "a texture, through"
                            : mnemonic.starts_with("SU") ? "a surface, through"
                                                         : "the instruction",
                            mnemonic));
}

}  // namespace warpline::machine
