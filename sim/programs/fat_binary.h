#pragma once

#include <string>
#include <string_view>

// What nvcc embeds in a program: its kernels' code, for any number of architectures.
namespace warpline {

// The bytes of the one that starts here, as far as its header says.
std::string_view fat_binary_at(const void* start);

struct ChosenCode {
  std::string bytes;  // a cubin, or PTX
  bool is_ptx = false;
  unsigned architecture = 0;  // for PTX, the one to assemble it for
};

// The code that a GPU of that architecture would run. Failing that, any that the machine can run.
ChosenCode choose_code(std::string_view fat_binary, unsigned architecture);

}  // namespace warpline
