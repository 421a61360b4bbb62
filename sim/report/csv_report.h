#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/model/simulator.h"

namespace warpline {

using CsvCells = std::map<std::string, std::string>;  // by column

// More columns. `fill` gets each launch's rows in the order below, and may add its own.
struct CsvAddition {
  std::vector<std::string> columns;
  std::function<void(std::size_t launch, std::vector<CsvCells>& rows)> fill;
};

// One tidy table: a row for each kernel, then one for each of its instructions and arrays, told apart by `scope`.
std::string run_csv(const RunResult& result, const CsvAddition& addition = {});

}  // namespace warpline
