#include "sim/explain/instruction.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/base/text.h"
#include "sim/explain/fields.h"
#include "sim/model/shared_banks.h"
#include "sim/report/source_accesses.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

// Of the samples that cost nearest the mean, the one of median latency; in a grid of one block, the first.
std::size_t typical_sample(const Instruction& instruction, const KernelResult& kernel, SharedBanks& banks) {
  const Counters& counters = instruction.result.counters;
  const Site& site = instruction.site();
  const bool shared = site.space == Space::Shared;
  const double mean = static_cast<double>(shared ? counters.shared_passes() : counters.sectors()) /
                      static_cast<double>(counters.shared_requests() + counters.requests());
  std::map<double, std::vector<std::size_t>> by_distance;
  for (std::size_t index = 0; index < instruction.samples.size(); ++index) {
    const Request& sample = instruction.samples[index];
    const Bytes cost =
        shared ? banks.cost(sample.mask, sample.addresses, std::max<Bytes>(site.width, 1), banks.kind_of(site)).passes
               : sample.moved / kSectorBytes;
    by_distance[std::abs(static_cast<double>(cost) - mean)].push_back(index);
  }
  std::vector<std::size_t>& nearest = by_distance.begin()->second;
  if (kernel.blocks == 1) return nearest.front();
  std::ranges::sort(nearest, {}, [&](std::size_t index) {
    return std::pair(instruction.samples[index].done - instruction.samples[index].ready, index);
  });
  return nearest[nearest.size() / 2];
}

ArrayResult array_of(const Instruction& instruction, const KernelResult& kernel) {
  const Space space = instruction.site().space;
  const Address address = instruction.request().first_address();
  const auto found = std::ranges::find_if(kernel.arrays, [&](const ArrayResult& array) {
    if (array.space != space) return false;
    return space == Space::Global ? address - array.base < array.size
                                  : std::ranges::count(instruction.result.arrays, array.name) > 0;
  });
  return found != kernel.arrays.end() ? *found : ArrayResult{.space = space};
}

}  // namespace

std::vector<Instruction> instructions_of(const Recording& recording, const Config& config,
                                         const std::filesystem::path& input) {
  std::vector<Instruction> instructions;
  SharedBanks banks(config.shared);
  for (const SiteResult& site : recording.result.sites) {
    const std::vector<Request>& samples = recording.samples.at(site.index);
    if (samples.empty() || site.counters.requests() + site.counters.shared_requests() == 0) continue;
    Instruction instruction = {.result = site, .samples = samples, .block = recording.result.launch.block};
    instruction.typical = typical_sample(instruction, recording.result, banks);
    instruction.array = array_of(instruction, recording.result);
    instruction.context.array_base = instruction.array.base;
    instruction.access = name_access(instruction.request(), site.site, config, instruction.context);
    instructions.push_back(std::move(instruction));
  }
  tell_fields_from_strides(instructions, *recording.kernel, config, input);
  return instructions;
}

std::string instruction_label(const Instruction& instruction, const KernelResult& kernel) {
  return location_of(instruction.site()) + " " + distinct_label(instruction.result, kernel);
}

std::string line_label(const Instruction& instruction, Address line) {
  const ArrayResult& array = instruction.array;
  const auto offset = static_cast<std::int64_t>(line - array.base);
  const bool has_name = !array.name.empty() && display_width(array.name) <= 8;
  return fmt::format("{}{:+}", has_name ? printable(array.name) : "", offset);
}

std::string instruction_totals(const Instruction& instruction) {
  const Counters& counters = instruction.result.counters;
  const auto bytes = [&](const char* name) { return format_bytes(figure(name, counters).value_or(0)); };
  if (counters.requests() == 0) {
    return fmt::format("In all: {} and {}, {} of them for conflicts.", counted(counters.shared_requests(), "request"),
                       counted(counters.shared_passes(), "pass"), format_count(counters.shared_conflicts()));
  }
  const bool keeps_writes = counters.l2_write_sectors > 0 && counters.dram_sectors() == 0;
  const std::string why = keeps_writes ? "What it writes is still in L2." : why_dram_moves_more(counters);
  return fmt::format("In all: {}, {} used; {} moved at L1, {} at L2, {} at DRAM.{}",
                     counted(counters.requests(), "request"), bytes("bytes_used"), bytes("l1_bytes"), bytes("l2_bytes"),
                     sector_bytes(counters.dram_sectors()), why.empty() ? "" : " " + why);
}

}  // namespace warpline
