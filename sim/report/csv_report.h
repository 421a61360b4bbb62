#pragma once

#include <string>

#include "sim/model/simulator.h"

namespace warpline {

// One tidy table: a row for each kernel, then one for each of its instructions and arrays, told apart by `scope`.
std::string run_csv(const RunResult& result);

}  // namespace warpline
