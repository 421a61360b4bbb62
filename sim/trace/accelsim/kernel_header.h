#pragma once

#include <cstdint>
#include <string_view>

#include "sim/stream/kernel.h"

namespace warpline::accelsim {

struct KernelHeader {
  Launch launch;
  std::uint32_t compute_capability = 0;
  Address shared_base = 0;  // where each space appears among generic addresses; 0 if unknown
  Address local_base = 0;
  double tracer_version = 1;
  bool has_line_numbers = false;
};

// Collects the "-key = value" lines at the top of a kernel's trace. Throws ParseError.
class HeaderParser {
 public:
  // Returns false at the comment that ends the header.
  bool read(std::string_view line);

  KernelHeader finish();

 private:
  KernelHeader header_;
  bool has_grid_ = false;
  bool has_block_ = false;
};

}  // namespace warpline::accelsim
