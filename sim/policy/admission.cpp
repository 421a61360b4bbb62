#include "sim/policy/admission.h"

#include "sim/policy/reads_only.h"
#include "sim/policy/registry.h"
#include "sim/policy/second_miss.h"

namespace warpline {
namespace {

Registry<AdmissionFactory>& admission_policies() {
  static Registry<AdmissionFactory> by_name = {
      {"all", [](const CacheShape&) { return nullptr; }},
      {"reads", [](const CacheShape&) { return std::make_unique<ReadsOnly>(); }},
      {"second_miss", [](const CacheShape& shape) { return std::make_unique<SecondMiss>(shape); }},
  };
  return by_name;
}

}  // namespace

void add_admission_policy(std::string name, AdmissionFactory factory) {
  admission_policies()[std::move(name)] = std::move(factory);
}

std::vector<std::string> admission_policy_names() { return names_in(admission_policies()); }

std::unique_ptr<AdmissionPolicy> make_admission_policy(std::string_view name, const CacheShape& shape) {
  return factory_in(admission_policies(), name, "admission policy")(shape);
}

}  // namespace warpline
