#include "sim/pattern/pattern_source.h"

#include "sim/pattern/interpreter/pattern_kernel.h"
#include "sim/pattern/placement.h"
#include "sim/stream/memory_kernel.h"

namespace warpline::pattern {

std::unique_ptr<Source> source_of(const std::shared_ptr<Module>& module) {
  constexpr std::uint64_t kMostRecordsToMeasure = 16'000'000;  // about a second
  place_arrays(module, kMostRecordsToMeasure);
  std::vector<Event> events;
  for (const Array& array : module->arrays) {
    if (array.space == Space::Global && array.size > 0)
      events.emplace_back(Allocation{array.name, array.base, array.size});
  }
  for (std::size_t i = 0; i < module->kernels.size(); ++i)
    events.emplace_back(std::make_shared<PatternKernel>(module, i));
  SourceInfo info{.format = "pattern", .files = module->source.files()};
  if (info.files.size() == 1) info.files.clear();
  return std::make_unique<MemorySource>(std::move(events), std::move(info));
}

}  // namespace warpline::pattern
