#include "sim/sweep/input_cache.h"

#include "sim/base/error.h"
#include "sim/stream/memory_kernel.h"

namespace warpline {

std::unique_ptr<Source> InputCache::open(const std::string& path, const InputOptions& options) {
  // A trace reads the same for every GPU, but a pattern is compiled for one.
  const bool is_trace = error_.empty() && info_.format != "pattern";
  if (is_trace) options_.compute_capability = options.compute_capability;
  if (path != path_ || options.for_pattern() != options_.for_pattern()) {
    *this = {};
    try {
      const std::unique_ptr<Source> source = open_input(path, options);
      while (std::optional<Event> event = source->next()) events_.push_back(std::move(*event));
      info_ = source->info();
    } catch (const Error& error) {
      error_ = error.what();
    }
    path_ = path;
    options_ = options;
  }
  if (!error_.empty()) throw Error(error_);
  return std::make_unique<MemorySource>(events_, info_);
}

}  // namespace warpline
