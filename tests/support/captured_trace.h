#pragma once

#include <filesystem>
#include <vector>

#include "sim/input/open_input.h"

namespace warpline::test {

struct CapturedTrace {
  std::vector<Event> events;
  std::vector<KernelPtr> kernels;
  SourceInfo info;
};

inline CapturedTrace read_captured(const std::filesystem::path& path) {
  CapturedTrace trace;
  const auto source = open_input(path);
  while (const auto event = source->next()) {
    trace.events.push_back(*event);
    if (const auto* kernel = std::get_if<KernelPtr>(&*event)) trace.kernels.push_back(*kernel);
  }
  trace.info = source->info();
  return trace;
}

struct CapturedRecord {
  Site site;
  Record record;
  LaneAddresses addresses;
};

inline std::vector<CapturedRecord> first_warp(const Kernel& kernel) {
  std::vector<CapturedRecord> records;
  const auto cursor = kernel.cursor();
  cursor->start(0);
  for (Chunk chunk; cursor->next(0, chunk);) {
    for (const Record& record : chunk.records) {
      records.push_back({kernel.sites()[record.site], record, chunk.lane_addresses(record)});
    }
  }
  return records;
}

inline std::vector<Kind> kinds_of(const std::vector<CapturedRecord>& records) {
  std::vector<Kind> kinds;
  kinds.reserve(records.size());
  for (const CapturedRecord& record : records) kinds.push_back(record.site.kind);
  return kinds;
}

}  // namespace warpline::test
