#pragma once

#include <filesystem>
#include <string>

#include "sim/explain/recorder.h"
#include "sim/overview/overview.h"

namespace warpline {

struct PageOptions {
  bool advises = true;
  std::size_t most_launches = 200;  // in their list
};

// One page that opens offline, for a run that `recorder` watched. It simulates the fixes that it proposes. However long
// the run, the page stays under about 12 MiB.
std::string run_html(const RunResult& result, Recorder& recorder, const std::filesystem::path& input,
                     const ProgressCallback& progress = {}, const PageOptions& options = {});

// A short page that needs no recorder: the traffic and lines of each launch, or a program's summary and its top kernel.
std::string brief_html(const RunResult& result, const Overview& overview, const std::filesystem::path& input);

}  // namespace warpline
