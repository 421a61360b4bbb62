#include "tests/pattern/streams.h"

#include <fmt/core.h>

#include "tests/support/workspace.h"

namespace warpline::test {

std::vector<std::string> Streams::texts() const {
  std::vector<std::string> result;
  result.reserve(accesses.size());
  for (const Step& step : accesses) result.push_back(step.site.text);
  return result;
}

std::vector<LaneMask> Streams::masks() const {
  std::vector<LaneMask> result;
  result.reserve(accesses.size());
  for (const Step& step : accesses) result.push_back(step.record.mask);
  return result;
}

Streams streams_of(Source& source) {
  Streams streams;
  while (const std::optional<Event> event = source.next()) {
    if (const auto* array = std::get_if<Allocation>(&*event)) {
      streams.arrays.push_back(*array);
      continue;
    }
    const Kernel& kernel = *std::get<KernelPtr>(*event);
    streams.launches.push_back(kernel.launch());
    for_each_chunk(kernel, [&](std::uint64_t block, std::uint32_t warp, const Chunk& chunk) {
      for (const Record& record : chunk.records) {
        Step& step = streams.steps.emplace_back(Step{kernel.sites()[record.site], record, block, warp});
        if (!has_lanes(step.site.kind)) continue;
        Address start = 0;
        for (const Allocation& array : streams.arrays) {
          if (step.site.space == Space::Global && array.name == step.site.array) start = array.base;
        }
        const LaneAddresses addresses = chunk.lane_addresses(record);
        for_each_lane(record.mask, [&](unsigned lane) { step.offsets.push_back(addresses[lane] - start); });
        streams.accesses.push_back(step);
      }
    });
  }
  return streams;
}

Streams run_pattern(std::string_view text, const PatternOptions& options) {
  return streams_of(*open_pattern(text, "test.pattern", options));
}

Streams run_body(std::string_view body, unsigned threads) {
  return run_pattern(
      fmt::format("float a[4096], b[4096];\nkernel k<<<1, {}>>> {{\nint t = threadIdx.x;\n{}\n}}", threads, body));
}

std::vector<std::int64_t> values_of(std::string_view expression, std::string_view statements, std::string_view before) {
  const Streams streams = run_pattern(fmt::format(
      "{} char out[1L << 41]; kernel k<<<1, 32>>> {{ int t = threadIdx.x; {} out[(1L << 40) + (long)({})] = 0; }}",
      before, statements, expression));
  std::vector<std::int64_t> values = streams.accesses.back().offsets;
  for (std::int64_t& value : values) value -= std::int64_t{1} << 40;
  return values;
}

std::string pattern_error(std::string_view text, const PatternOptions& options) {
  return error_of([&] { run_pattern(text, options); });
}

std::string body_error(std::string_view body, unsigned threads) {
  return error_of([&] { run_body(body, threads); });
}

}  // namespace warpline::test
