#pragma once

#include <span>
#include <string_view>

#include "sim/machine/decoding/decoder.h"

namespace warpline::machine {

struct Opcode {
  std::string_view names;  // parted by spaces; one that starts with '^' belongs to the uniform datapath
  Action (*decode)(Decoder&) = nullptr;
  bool is_uniform = false;
};

using Family = std::span<const Opcode>;

// Each has its own file.
Family integer_family();
Family packed_integer_family();
Family bit_family();
Family move_family();
Family float_family();
Family double_family();
Family half_family();
Family approximation_family();
Family conversion_family();
Family control_family();
Family collective_family();
Family barrier_family();
Family memory_family();
Family atomic_family();
Family barrier_object_family();
Family copy_family();
Family tensor_copy_family();
Family matrix_family();

// Throws Unknown.
Opcode find_opcode(std::string_view mnemonic);

}  // namespace warpline::machine
