#pragma once

#include "sim/base/json.h"
#include "sim/model/simulator.h"

namespace warpline {

// What `run --json` prints; docs/schemas/run.schema.json describes it.
Json run_json(const RunResult& result);

Json kernel_json(const KernelResult& kernel, const Config& config);

Json conditions_json(const Conditions& conditions);

// Whole numbers print with no point.
Json number_json(double value);

}  // namespace warpline
