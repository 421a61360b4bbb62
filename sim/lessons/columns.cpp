#include "sim/lessons/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/base/error.h"
#include "sim/config/config.h"
#include "sim/model/result.h"

namespace warpline {
namespace {

constexpr const char* kLoads = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kL2Reads = "lts__t_sectors_srcunit_tex_op_read.sum";
constexpr const char* kCycles = "gpc__cycles_elapsed.max";
constexpr const char* kNanoseconds = "gpu__time_duration.sum";

std::string as_whole(double value) { return format_count(std::llround(value)); }
std::string as_tenths(double value) { return fmt::format("{:.1f}", value); }
std::string as_percent(double share) { return fmt::format("{:.1f}%", 100 * share); }
std::string as_times(double factor) { return fmt::format("{:.3g}x", factor); }
std::string as_limit(double limit) { return std::string(name_of(static_cast<Limit>(limit))); }

constexpr auto kLessonColumns = std::to_array<LessonColumn>({
    {"requests", "loads", "warp instructions that load from global memory", kLoads, nullptr, as_whole},
    {"sectors", "sectors", "32-byte sectors moved for each load", kLoadSectors, kLoads, as_tenths},
    {"store_sectors", "stored", "sectors written by each store", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
     "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", as_tenths},
    {"overfetch", "over-fetch", "bytes that loads move for each byte used", kLoadSectors, kBytesLoaded, as_times,
     kSectorBytes},
    {"passes", "passes", "turns of the banks for each load from shared memory",
     "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum", "smsp__inst_executed_op_shared_ld.sum", as_tenths},
    {"l1_hit", "L1 hit", "loaded sectors found in L1", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
     kLoadSectors, as_percent},
    {"l1_fill", "into SMs", "bytes that cross from L2 to the SMs", "l1tex__m_xbar2l1tex_read_sectors.sum", nullptr,
     format_bytes, kSectorBytes},
    {"l2_read", "L2 read", "bytes read from L2", kL2Reads, nullptr, format_bytes, kSectorBytes},
    {"l2_hit", "L2 hit", "sectors found in the SM's own part of L2",
     "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum", kL2Reads, as_percent},
    {"l2_held", "in L2", "lines that L2 holds at the end, with copies and the output", kBytesInL2, nullptr,
     format_bytes},
    {"l2_rate", "per cycle", "sectors that L2 serves in a cycle, launch included", kL2Reads, kCycles, as_tenths},
    {"dram_read", "DRAM read", "bytes read from main memory", "dram__sectors_read.sum", nullptr, format_bytes,
     kSectorBytes},
    {"bandwidth", "GB/s", "bytes loaded over the kernel's time", kLoadSectors, kNanoseconds, as_whole, kSectorBytes},
    {"latency", "latency", "mean cycles from a load's issue to its data", kMeanLatency, nullptr, as_whole},
    {"cycles_each", "cycles", "the kernel's cycles for each load", kCycles, kLoads, as_whole},
    {"time", "time", "of the kernel, launch included", kNanoseconds, nullptr,
     [](double ns) { return format_seconds(ns * 1e-9); }},
    {"limit", "limit", "what holds the kernel back", kLimit, nullptr, as_limit},
});

}  // namespace

std::optional<double> LessonColumn::value(const Readings& readings) const {
  const auto count = readings.find(counter);
  if (count == readings.end()) return std::nullopt;
  if (divided_by == nullptr) return count->second * scale;
  const auto divisor = readings.find(divided_by);
  if (divisor == readings.end() || divisor->second == 0) return std::nullopt;
  return count->second / divisor->second * scale;
}

std::string LessonColumn::cell(const Readings& readings) const {
  const std::optional<double> figure = value(readings);
  return figure ? format(*figure) : "-";
}

const LessonColumn& lesson_column(std::string_view name) {
  const auto found = std::ranges::find(kLessonColumns, name, &LessonColumn::name);
  if (found == kLessonColumns.end()) fail("no column of a lesson is named '{}'; docs/lessons.md lists them", name);
  return *found;
}

}  // namespace warpline
