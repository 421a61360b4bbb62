#include "sim/pattern/placement.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "sim/pattern/interpreter/pattern_kernel.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

constexpr Address kFirstArray = 0x7f00'0000'0000 - kMaxArraySize;
constexpr Bytes kUnmeasuredSize = 64 * kGiB;
constexpr Bytes kLongestLead = kGiB;
constexpr Bytes kLeadAlignment = 256;  // cudaMalloc's

struct Touched {
  Address low = kLongestLead;
  Address end = 0;
  bool is_whole = true;
};

void include_record(const Chunk& chunk, const Record& record, Bytes width, Touched& touched) {
  const auto include = [&](Address address) {
    touched.low = std::min(touched.low, address);
    touched.end = std::max(touched.end, address + width);
  };
  if (record.layout == Layout::Listed) {
    for (const Address address : chunk.listed(record)) include(address);
  } else if (record.row_shift == Record{}.row_shift) {
    include(record.affine_address(std::countr_zero(record.mask)));
    include(record.affine_address(std::bit_width(record.mask) - 1));
  } else {
    for_each_lane(record.mask, [&](unsigned lane) { include(record.affine_address(lane)); });
  }
}

// False if the budget ran out.
bool measure(const PatternKernel& kernel, std::vector<Touched>& touched, std::uint64_t& budget) {
  const auto cursor = kernel.cursor();
  Chunk chunk;
  for (std::uint64_t block = 0; block < kernel.block_count(); ++block) {
    cursor->start(block);
    for (std::uint32_t warp = 0; warp < kernel.launch().warps_per_block(); ++warp) {
      while (cursor->next(warp, chunk)) {
        for (const Record& record : chunk.records) {
          const std::int32_t array = kernel.compiled.details[record.site].array;
          if (array >= 0) include_record(chunk, record, kernel.sites()[record.site].width, touched[array]);
          budget -= std::min<std::uint64_t>(budget, 1 + (std::uint64_t{record.before} + record.after) / 32);
        }
        if (budget == 0) return false;
      }
    }
  }
  return true;
}

void size_by_touch(const std::shared_ptr<Module>& module, std::uint64_t budget) {
  std::vector<Array>& arrays = module->arrays;
  for (Array& array : arrays) {
    if (array.is_sized) continue;
    array.lead = kLongestLead;
    array.size = kLongestLead + kUnmeasuredSize;
  }
  std::vector<Touched> touched(arrays.size());
  for (std::size_t i = 0; i < module->kernels.size(); ++i) {
    CompiledKernel& kernel = module->kernels[i];
    const auto is_unsized = [&](const SiteDetail& site) { return site.array >= 0 && !arrays[site.array].is_sized; };
    if (std::none_of(kernel.details.begin(), kernel.details.end(), is_unsized)) continue;
    if (measure(PatternKernel(module, i), touched, budget)) continue;
    for (const SiteDetail& site : kernel.details) {
      if (is_unsized(site)) touched[site.array].is_whole = false;
    }
    kernel.launch.notes.push_back(fmt::format(
        "The launch is too large to measure its arrays first, so each that has no size is given {}. Declare them, as "
        "in `float in[N];`, for real sizes.",
        format_bytes(kUnmeasuredSize)));
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].is_sized) continue;
    const Touched& range = touched[i];
    const Bytes lead = round_up(kLongestLead - range.low, kLeadAlignment);
    // What was not run may also reach before element 0.
    arrays[i].lead = range.is_whole ? lead : round_up(lead + 1, kArrayAlignment);
    arrays[i].size = range.is_whole ? lead + std::max(range.end, kLongestLead) - kLongestLead : kUnmeasuredSize;
  }
}

}  // namespace

void place_arrays(const std::shared_ptr<Module>& module, std::uint64_t most_records) {
  size_by_touch(module, most_records);
  Bytes used = 0;
  for (Array& array : module->arrays) {
    if (array.space != Space::Global) continue;
    array.base = kFirstArray + used;
    used += round_up(array.size, kArrayAlignment);
    if (used > kMaxArraySize) {
      module->source.fail_at(array.at, "with '{}', the arrays take more than {}; shrink them", array.name,
                             format_bytes(kMaxArraySize));
    }
  }
}

}  // namespace warpline::pattern
