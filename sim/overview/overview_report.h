#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "sim/overview/overview.h"
#include "sim/report/launch_by_launch.h"

namespace warpline {

// About one screen of an 80-column terminal, unless `rows` sets the length of each list.
std::string overview_text(const Overview& overview, std::optional<std::size_t> rows = {});

struct ProgramStyle {
  std::optional<std::size_t> top;  // rows of each list, of the overview and of each launch
  bool shows_all = false;          // every launch, and not only the slowest of the top kernels
};

// What `run` prints. For a few launches that is run_text() and their flows. `addition` gives more text for a launch.
void write_program_text(const RunResult& result, const Overview& overview, const ProgramStyle& style,
                        const std::function<std::string(std::size_t launch)>& addition, const TextSink& write);

// The fields or columns of `first`, then those of the overview. They keep references to the last two arguments.
JsonAddition with_overview(JsonAddition first, const Overview& overview, const RunResult& result);
CsvAddition with_overview(CsvAddition first, const Overview& overview, const RunResult& result);

}  // namespace warpline
