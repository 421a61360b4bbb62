#include "sim/policy/replacement.h"

#include <map>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/policy/fifo.h"
#include "sim/policy/random.h"
#include "sim/policy/srrip.h"
#include "sim/policy/tree_plru.h"

namespace warpline {
namespace {

template <typename Policy>
std::unique_ptr<ReplacementPolicy> make(const CacheShape& shape) {
  return std::make_unique<Policy>(shape);
}

std::map<std::string, PolicyFactory, std::less<>>& factories() {
  static std::map<std::string, PolicyFactory, std::less<>> by_name = {
      {"lru", [](const CacheShape&) { return nullptr; }},
      {"fifo", make<FirstInFirstOut>},
      {"random", make<SeededRandom>},
      {"plru", make<TreePseudoLru>},
      {"srrip", make<StaticRrip>},
  };
  return by_name;
}

}  // namespace

void add_replacement_policy(std::string name, PolicyFactory factory) {
  factories()[std::move(name)] = std::move(factory);
}

std::vector<std::string> replacement_policy_names() {
  std::vector<std::string> names;
  for (const auto& entry : factories()) names.push_back(entry.first);
  return names;
}

std::unique_ptr<ReplacementPolicy> make_replacement_policy(std::string_view name, const CacheShape& shape) {
  const auto found = factories().find(name);
  if (found == factories().end()) {
    fail("unknown replacement policy '{}'; use one of {}", name, join(replacement_policy_names(), ", "));
  }
  return found->second(shape);
}

}  // namespace warpline
