#include "sim/output/dram_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

namespace warpline {
namespace {

// Events come in order of issue, not of arrival. This is more than a GPU has in flight.
constexpr std::size_t kTransfersReordered = 1U << 18;

}  // namespace

DramTraceWriter::DramTraceWriter(const std::filesystem::path& path, const DramTraceOptions& options,
                                 double sm_clock_mhz)
    : file_(path, kDramTraceFile), options_(options), dram_cycles_per_cycle_(options.clock_mhz / sm_clock_mhz) {}

void DramTraceWriter::dram(const DramEvent& event) {
  std::optional<Address> previous;
  for_each_lane(event.sectors, [&](unsigned sector) {
    const Address address = (event.line + sector * kSectorBytes) & ~(options_.burst - 1);
    if (address != previous) pending_.push({event.cycle, transfers_++, address, event.write});
    previous = address;
  });
  while (pending_.size() > kTransfersReordered) write_earliest();
}

void DramTraceWriter::commit() {
  while (!pending_.empty()) write_earliest();
  file_.commit();
}

void DramTraceWriter::write_earliest() {
  const Transfer transfer = pending_.top();
  pending_.pop();
  latest_cycle_ = std::max(latest_cycle_, transfer.cycle);
  // Ramulator reads signed numbers.
  const Address address = transfer.address & INT64_MAX;
  std::array<char, 64> line{};
  const char* end = options_.format == DramTraceFormat::Ramulator2
                        ? fmt::format_to(line.data(), "{} {:#x}\n", transfer.write ? "ST" : "LD", address)
                        : fmt::format_to(line.data(), "0x{:X} {} {}\n", address, transfer.write ? "WRITE" : "READ",
                                         static_cast<std::uint64_t>(latest_cycle_ * dram_cycles_per_cycle_));
  file_.write({line.data(), end});
}

}  // namespace warpline
