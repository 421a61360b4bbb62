#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {

template <typename Factory>
using Registry = std::map<std::string, Factory, std::less<>>;

template <typename Factory>
std::vector<std::string> names_in(const Registry<Factory>& registry) {
  std::vector<std::string> names;
  names.reserve(registry.size());
  for (const auto& entry : registry) names.push_back(entry.first);
  return names;
}

template <typename Factory>
const Factory& factory_in(const Registry<Factory>& registry, std::string_view name, std::string_view what) {
  const auto found = registry.find(name);
  if (found == registry.end()) fail("unknown {} '{}'; use one of {}", what, name, join(names_in(registry), ", "));
  return found->second;
}

}  // namespace warpline
