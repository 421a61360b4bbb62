#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sim/model/simulator.h"

namespace warpline::test {

// `settings` are KEY=VALUE, parted by spaces.
Config changed(Config config, std::string_view settings);

// One SM with a 32 KiB L1 and a 1 MiB L2, both indexed by modulo; latencies of 30, 200 and 500; a free launch.
// It extends no preset, so that fitting one to hardware cannot change what a test of a mechanism sees.
Config plain_gpu(std::string_view settings = "");

RunResult run_pattern(std::string_view pattern, const Config& config,
                      const std::map<std::string, std::string>& defines = {}, const RunOptions& options = {});

// The last kernel of a pattern on plain_gpu(settings).
KernelResult run_plain(std::string_view pattern, std::string_view settings = "");

}  // namespace warpline::test
