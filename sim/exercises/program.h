#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "sim/exercises/figures.h"
#include "sim/model/simulator.h"
#include "sim/pattern/lowering/module.h"

// Compiling and simulating the code of an exercise or of an answer.
namespace warpline::exercises {

constexpr Bytes kLargestText = 64 * kKiB;

// Keeps the kernels as written, and reads no file, whatever the text includes.
std::shared_ptr<pattern::Module> compile_alone(std::string_view text, const std::string& file, const Config& config);

// The first line of an error such as "file:3:7: expected ';'", in its parts.
struct PlacedError {
  std::uint32_t line = 0;  // 0 if it names none
  std::string_view reason;
};
PlacedError parts_of_error(std::string_view message, const std::string& file);

// Refuses code that would take long to simulate.
void check_is_small(const pattern::Module& module);

// The kernels run in order, and the first finds the caches empty. With a kernel's name, only its launches are counted.
Totals simulate_totals(const pattern::Module& module, const Config& config, const std::string& kernel,
                       const ProgressCallback& progress);

}  // namespace warpline::exercises
