#include "sim/policy/replacement.h"

#include "sim/policy/drrip.h"
#include "sim/policy/fifo.h"
#include "sim/policy/random.h"
#include "sim/policy/registry.h"
#include "sim/policy/ship.h"
#include "sim/policy/srrip.h"
#include "sim/policy/tree_plru.h"

namespace warpline {
namespace {

template <typename Policy>
std::unique_ptr<ReplacementPolicy> make(const CacheShape& shape) {
  return std::make_unique<Policy>(shape);
}

std::unique_ptr<ReplacementPolicy> refuse_optimal(const CacheShape& /*shape*/) {
  fail("the optimal policy needs a first pass, so it cannot be made alone; set l2.replacement=optimal in a config");
}

Registry<PolicyFactory>& factories() {
  static Registry<PolicyFactory> by_name = {
      {"lru", [](const CacheShape&) { return nullptr; }},
      {"fifo", make<FirstInFirstOut>},
      {"random", make<SeededRandom>},
      {"plru", make<TreePseudoLru>},
      {"srrip", make<StaticRrip>},
      {"drrip", make<DynamicRrip>},
      {"ship", make<SignatureHitPredictor>},
      {"optimal", refuse_optimal},
  };
  return by_name;
}

}  // namespace

void add_replacement_policy(std::string name, PolicyFactory factory) {
  factories()[std::move(name)] = std::move(factory);
}

std::vector<std::string> replacement_policy_names() { return names_in(factories()); }

std::vector<std::string> online_policy_names() {
  std::vector<std::string> names = replacement_policy_names();
  std::erase(names, "optimal");
  return names;
}

std::unique_ptr<ReplacementPolicy> make_replacement_policy(std::string_view name, const CacheShape& shape) {
  return factory_in(factories(), name, "replacement policy")(shape);
}

}  // namespace warpline
