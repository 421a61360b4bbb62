#include "tools/warpline/dram_trace_options.h"

#include <bit>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline::cli {

std::vector<Option> dram_trace_options() {
  return {{"dram-trace", "FILE", "Write what reaches DRAM, for a DRAM simulator"},
          {"dram-format", "NAME", "ramulator2 (the default) or dramsim3"},
          {"dram-burst", "BYTES", "The bytes that each line of that trace moves (default 32)"},
          {"dram-clock", "MHZ", "The clock of a dramsim3 trace's times (default 1000)"}};
}

std::unique_ptr<DramTraceWriter> chosen_dram_trace(const Arguments& arguments, const Config& config) {
  const std::optional<std::string> path = arguments.text("dram-trace");
  if (!path) {
    for (const Option& option : dram_trace_options()) {
      if (arguments.has(option.name)) fail("--{} has no effect alone; add --dram-trace FILE", option.name);
    }
    return nullptr;
  }
  if (*path == "-") fail("--dram-trace: standard output carries the report; name a file or a pipe");
  DramTraceOptions options;
  const std::string format = to_lower(arguments.text("dram-format").value_or("ramulator2"));
  if (format == "dramsim3") {
    options.format = DramTraceFormat::Dramsim3;
  } else if (format != "ramulator2" && format != "ramulator") {
    fail("--dram-format: unknown format '{}'; give ramulator2 or dramsim3", shorten(format, 40));
  } else if (arguments.has("dram-clock")) {
    fail("--dram-clock: a Ramulator trace has no times; add --dram-format dramsim3");
  }
  options.burst = arguments.whole_number("dram-burst", kSectorBytes, kLargestLine).value_or(options.burst);
  if (!std::has_single_bit(options.burst)) fail("--dram-burst: {} is not a power of two; try 32 or 64", options.burst);
  options.clock_mhz = arguments.number("dram-clock", 1, 1e5).value_or(options.clock_mhz);
  return std::make_unique<DramTraceWriter>(*path, options, config.gpu.clock_mhz);
}

}  // namespace warpline::cli
