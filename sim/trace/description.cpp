#include "sim/trace/description.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/base/words.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

constexpr std::size_t kAllocationsListed = 10;

std::string size_text(Bytes bytes) { return format_bytes(static_cast<double>(bytes)); }

std::string operation_name(Kind kind, Space space) {
  std::string name = fmt::format("{} {}", space == Space::None ? "" : name_of(space), name_of(kind));
  std::ranges::replace(name, '_', ' ');
  return std::string(trim(name));
}

std::vector<std::string> notes_on(const KernelSummary& kernel) {
  std::vector<std::string> notes = kernel.launch.notes;
  notes.insert(notes.end(), kernel.oddities.begin(), kernel.oddities.end());
  if (kernel.blocks < kernel.launch.grid.count()) {
    notes.push_back(fmt::format("the input holds {} of the grid's {} blocks", format_count(kernel.blocks),
                                format_count(kernel.launch.grid.count())));
  }
  std::vector<std::string> opcodes;
  for (const auto& [opcode, count] : kernel.unmodelled) opcodes.push_back(opcode + " (" + format_count(count) + ")");
  if (!opcodes.empty()) notes.push_back("counted, but not modelled: " + shorten(join(opcodes, ", "), 400));
  return notes;
}

std::string instruction_mix(const KernelSummary& kernel) {
  TextTable table("lrrrr");
  table.add_row({"instruction", "count", "share", "bytes", "sectors"});
  const auto add = [&](const std::string& name, const OperationCounts& counts) {
    const double share =
        static_cast<double>(counts.count) / static_cast<double>(std::max<std::uint64_t>(kernel.instructions, 1));
    table.add_row({name, format_count(counts.count), fmt::format("{:.1f}%", 100 * share),
                   counts.bytes == 0 ? "" : size_text(counts.bytes),
                   counts.sectors == 0 ? "" : format_count(counts.sectors)});
  };
  for (const auto& [operation, counts] : kernel.operations)
    add(operation_name(operation.first, operation.second), counts);
  add("other", {kernel.other_instructions});
  return table.render(4);
}

std::string kernel_description(std::uint64_t number, const KernelSummary& kernel) {
  const Launch& launch = kernel.launch;
  std::string text = fmt::format("\n{}\n", shorten(fmt::format("Kernel {}: {}", number, launch.name), 80));
  text += wrap(fmt::format("grid {}, block {}, {} registers, {} shared, stream {}", format_dim(launch.grid),
                           format_dim(launch.block), launch.registers,
                           size_text(launch.static_shared + launch.dynamic_shared), launch.stream),
               "  ");
  text += wrap(fmt::format("{} of {} lanes, {}, global footprint {}{}", counted(kernel.warps, "warp"), launch.warp_size,
                           counted(kernel.instructions, "instruction"), kernel.footprint_exact ? "" : "about ",
                           size_text(kernel.footprint)),
               "  ");
  if (!launch.ranges.empty()) text += wrap(shorten_words(shorten(join(launch.ranges, " / "), 400), 70), "  ranges: ");
  text += instruction_mix(kernel);
  for (const std::string& note : notes_on(kernel)) text += wrap(note, "  note: ");
  return text;
}

std::string memory_description(const InputDescription& input) {
  Bytes allocated = 0;
  for (const Allocation& allocation : input.allocations) allocated += allocation.size;
  std::vector<std::string> parts;
  const auto add = [&](const OperationTotal& total, const char* noun) {
    if (total.count > 0) parts.push_back(fmt::format("{} ({})", counted(total.count, noun), size_text(total.bytes)));
  };
  add({input.allocations.size(), allocated}, "allocation");
  add(input.copies, "copy");
  add(input.memsets, "memset");
  if (input.frees > 0) parts.push_back(counted(input.frees, "free"));
  if (parts.empty()) return "";

  std::vector<Allocation> largest = input.allocations;
  std::ranges::stable_sort(largest, std::greater(), &Allocation::size);
  largest.resize(std::min(largest.size(), kAllocationsListed));
  TextTable table("lrr", TextTable::FirstRow::Data);
  for (const Allocation& array : largest) {
    table.add_row(
        {array.name.empty() ? "(unnamed)" : array.name, fmt::format("{:#x}", array.base), size_text(array.size)});
  }
  return wrap(join(parts, ", "), "Memory:  ") + (largest.empty() ? "" : table.render(4));
}

Json kernel_description_json(std::uint64_t number, const KernelSummary& kernel) {
  const Launch& launch = kernel.launch;
  const auto shape = [](const Dim3& size) { return std::array{size.x, size.y, size.z}; };
  Json operations = Json::array();
  for (const auto& [operation, counts] : kernel.operations) {
    operations.push_back({{"kind", name_of(operation.first)},
                          {"space", name_of(operation.second)},
                          {"count", counts.count},
                          {"bytes", counts.bytes},
                          {"sectors", counts.sectors}});
  }
  Json pointers = Json::array();
  for (const Pointer& pointer : launch.pointers)
    pointers.push_back({{"name", pointer.name}, {"address", pointer.address}});
  return {{"number", number},
          {"name", launch.name},
          {"mangled_name", launch.mangled_name},
          {"grid", shape(launch.grid)},
          {"block", shape(launch.block)},
          {"warp_size", launch.warp_size},
          {"registers", launch.registers},
          {"static_shared_bytes", launch.static_shared},
          {"dynamic_shared_bytes", launch.dynamic_shared},
          {"carveout_percent", launch.carveout_percent ? Json(*launch.carveout_percent) : Json()},
          {"stream", launch.stream},
          {"ranges", launch.ranges},
          {"pointers", pointers},
          {"blocks", kernel.blocks},
          {"warps", kernel.warps},
          {"instructions", kernel.instructions},
          {"other_instructions", kernel.other_instructions},
          {"footprint_bytes", kernel.footprint},
          {"footprint_exact", kernel.footprint_exact},
          {"operations", operations},
          {"unmodelled", kernel.unmodelled},
          {"notes", notes_on(kernel)}};
}

}  // namespace

InputDescription describe_input(Source& source, const std::function<bool(const Launch&)>& wanted) {
  InputDescription input;
  std::uint64_t launches = 0;
  while (const std::optional<Event> event = source.next()) {
    if (const auto* kernel = std::get_if<KernelPtr>(&*event)) {
      ++launches;
      if (wanted((*kernel)->launch())) input.kernels.push_back({launches, summarize(**kernel)});
    } else if (const auto* allocation = std::get_if<Allocation>(&*event)) {
      input.allocations.push_back(*allocation);
    } else if (const auto* copy = std::get_if<MemoryCopy>(&*event)) {
      input.copies = {input.copies.count + 1, input.copies.bytes + copy->size};
    } else if (const auto* set = std::get_if<MemorySet>(&*event)) {
      input.memsets = {input.memsets.count + 1, input.memsets.bytes + set->size};
    } else {
      ++input.frees;
    }
  }
  input.source = source.info();
  return input;
}

std::string description_text(const InputDescription& description) {
  const Device& device = description.source.device;
  std::uint64_t instructions = 0;
  for (const auto& kernel : description.kernels) instructions += kernel.summary.instructions;
  std::string text = fmt::format("Format:  {}\n", description.source.format);
  std::vector<std::string> gpu;
  if (!device.name.empty()) gpu.push_back(device.name);
  if (const std::uint32_t version = device.compute_capability; version != 0) {
    gpu.push_back(fmt::format("{}compute capability {}.{}", device.is_code_target ? "unknown; the code is for " : "",
                              version / 10, version % 10));
  }
  if (device.sms != 0) gpu.push_back(counted(device.sms, "SM"));
  if (device.l2_size != 0) gpu.push_back(size_text(device.l2_size) + " L2");
  if (!gpu.empty()) text += wrap(join(gpu, ", "), "GPU:     ");
  text += fmt::format("Checked: {}, {}\n", counted(description.kernels.size(), "kernel"),
                      counted(instructions, "warp instruction"));
  text += memory_description(description);
  for (const std::string& note : description.source.notes) text += wrap(note, "Note:    ");
  for (const auto& kernel : description.kernels) text += kernel_description(kernel.number, kernel.summary);
  return text;
}

std::string description_json(const InputDescription& description) {
  const Device& device = description.source.device;
  Json allocations = Json::array();
  for (const Allocation& array : description.allocations) {
    allocations.push_back({{"name", array.name}, {"base", array.base}, {"bytes", array.size}});
  }
  Json kernels = Json::array();
  for (const auto& kernel : description.kernels)
    kernels.push_back(kernel_description_json(kernel.number, kernel.summary));
  const auto total = [](const OperationTotal& sum) { return Json{{"count", sum.count}, {"bytes", sum.bytes}}; };
  return json_text({{"format", description.source.format},
                    {"device",
                     {{"name", device.name},
                      {"compute_capability", device.compute_capability},
                      {"sms", device.sms},
                      {"l2_bytes", device.l2_size},
                      {"clock_mhz", device.clock_mhz},
                      {"memory_clock_mhz", device.memory_clock_mhz},
                      {"memory_bus_bits", device.memory_bus_bits},
                      {"max_warps", device.max_warps},
                      {"max_blocks", device.max_blocks},
                      {"registers", device.registers},
                      {"shared_bytes", device.shared_size},
                      {"is_code_target", device.is_code_target}}},
                    {"notes", description.source.notes},
                    {"allocations", allocations},
                    {"frees", description.frees},
                    {"copies", total(description.copies)},
                    {"memsets", total(description.memsets)},
                    {"kernels", kernels}});
}

}  // namespace warpline
