#include "sim/policy/prefetcher.h"

#include "sim/policy/next_line.h"
#include "sim/policy/registry.h"
#include "sim/policy/stride.h"

namespace warpline {
namespace {

template <typename Kind>
std::unique_ptr<Prefetcher> make_kind(const CacheShape& shape, std::uint32_t degree) {
  return std::make_unique<Kind>(shape, degree);
}

Registry<PrefetcherFactory>& prefetchers() {
  static Registry<PrefetcherFactory> by_name = {
      {"none", [](const CacheShape&, std::uint32_t) { return nullptr; }},
      {"next_line", make_kind<NextLinePrefetcher>},
      {"stride", make_kind<StridePrefetcher>},
  };
  return by_name;
}

}  // namespace

void add_prefetcher(std::string name, PrefetcherFactory factory) {
  prefetchers()[std::move(name)] = std::move(factory);
}

std::vector<std::string> prefetcher_names() { return names_in(prefetchers()); }

std::unique_ptr<Prefetcher> make_prefetcher(std::string_view name, const CacheShape& shape, std::uint32_t degree) {
  return factory_in(prefetchers(), name, "prefetcher")(shape, degree);
}

}  // namespace warpline
