#include "tests/support/events.h"

#include <fmt/format.h>

#include "sim/trace/text/tensor_cells.h"

namespace warpline::test {
namespace {

template <typename Line>
std::vector<std::string> record_lines(const Kernel& kernel, Line ending) {
  std::vector<std::string> lines;
  for_each_chunk(kernel, [&](std::uint64_t block, std::uint32_t warp, const Chunk& chunk) {
    for (const Record& record : chunk.records) {
      const Site& site = kernel.sites()[record.site];
      std::string line = fmt::format("{}.{} {}", kernel.block_id(block), warp, name_of(site.kind));
      if (has_lanes(site.kind)) {
        line += fmt::format(" {} {} @", name_of(site.space), site.width);
        const LaneAddresses addresses = chunk.lane_addresses(record);
        for_each_lane(record.mask, [&](unsigned lane) { line += fmt::format("{:#x} ", addresses[lane]); });
        line.pop_back();
      } else if (site.tensor) {
        line += fmt::format(" {:#x} {} at {}", record.base, tensor_cell(*site.tensor),
                            corner_cell(*site.tensor, chunk.box(record)));
      } else if (record.base != 0 || record.operand != 0) {
        line += fmt::format(" {:#x} {}", record.base, record.operand);
      }
      if (!has_lanes(site.kind) && (record.stride != 0 || record.receivers != 0))
        line += fmt::format(" with {} to {:#x}", record.stride, record.receivers);
      lines.push_back(line + ending(record, site));
    }
  });
  return lines;
}

std::string describe_event(const KernelPtr& kernel) {
  const Launch& launch = kernel->launch();
  const auto details = [](const Record& record, const Site& site) {
    return fmt::format(" mask {:#x} waits {} {} {} {} {} site {:#x} {} {} {} {} {} {}:{} {} {}", record.mask,
                       record.before, record.after, record.wait_memory, record.wait_shared, record.continues, site.pc,
                       name_of(site.space), name_of(site.level), name_of(site.priority), site.l2_fetch, site.opcode,
                       site.file, site.line, site.text, site.array);
  };
  return fmt::format(
      "{} {}x{}x{} {}x{}x{} lanes {} registers {} shared {}+{} carveout {} stream {} [{}] cluster {} code {}\n{}",
      launch.name, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z,
      launch.warp_size, launch.registers, launch.static_shared, launch.dynamic_shared,
      launch.carveout_percent.value_or(999), launch.stream, fmt::join(launch.notes, "|"), launch.cluster.count(),
      launch.code_size, fmt::join(record_lines(*kernel, details), "\n"));
}

std::string describe_event(const Allocation& array) {
  return fmt::format("allocate {} {:#x} {}", array.name, array.base, array.size);
}
std::string describe_event(const Free& free) { return fmt::format("free {:#x}", free.base); }
std::string describe_event(const MemorySet& set) { return fmt::format("memset {:#x} {}", set.base, set.size); }
std::string describe_event(const MemoryCopy& copy) {
  return fmt::format("copy {} {:#x} {:#x} {}", static_cast<int>(copy.direction), copy.destination, copy.source,
                     copy.size);
}

}  // namespace

Contents read_input(const std::filesystem::path& path, const InputOptions& options) {
  Contents contents;
  const auto source = open_input(path, options);
  while (std::optional<Event> event = source->next()) {
    if (const auto* kernel = std::get_if<KernelPtr>(&*event)) contents.kernels.push_back(*kernel);
    contents.events.push_back(std::move(*event));
  }
  contents.info = source->info();
  return contents;
}

std::vector<std::string> accesses_of(const Kernel& kernel) {
  return record_lines(kernel, [](const Record&, const Site&) { return ""; });
}

std::string describe(const std::vector<Event>& events) {
  std::string text;
  for (const Event& event : events)
    text += std::visit([](const auto& one) { return describe_event(one); }, event) + '\n';
  return text;
}

}  // namespace warpline::test
