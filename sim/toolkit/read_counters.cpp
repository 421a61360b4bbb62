#include "sim/toolkit/read_counters.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/process/process.h"
#include "sim/trace/io/input_stream.h"

namespace warpline {
namespace {

constexpr Bytes kLargestCounterFile = 256 * kMiB;
constexpr std::string_view kReportEndings[] = {".ncu-rep", ".ncu-repz", ".nsight-cuprof-report"};
constexpr std::string_view kReportMagic = {"NVR\0", 4};

CounterFile import_report(const std::filesystem::path& path) {
  CommandLine command = {"ncu",           "--import", absolute(path).string(), "--csv",  "--page", "raw",
                         "--print-units", "base",     "--print-kernel-base",   "mangled"};
  const auto ncu = find_cuda_tool("ncu");
  if (!ncu)
    fail("{}: only ncu can read it, and ncu was not found; where it is, run: {}", path.string(), shell_line(command));
  command[0] = *ncu;
  return parse_counters(run_and_collect(command, {{"LC_ALL", "C"}}).output, path.string());
}

}  // namespace

CounterFile read_counters(const std::filesystem::path& path) {
  InputStream input(path);
  const bool is_report = std::ranges::count(kReportEndings, to_lower(path.extension().string())) > 0;
  if (is_report) return import_report(path);
  if (input.peek(kReportMagic.size()) == kReportMagic) {
    fail("{}: this is a report of Nsight Compute; name it .ncu-rep, or .ncu-repz if ncu compressed it", input.name());
  }
  return parse_counters(input.read_all(kLargestCounterFile), input.name());
}

}  // namespace warpline
