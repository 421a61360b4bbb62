#pragma once

#include "sim/policy/admission.h"

namespace warpline {

// A store that misses passes the cache by.
class ReadsOnly : public AdmissionPolicy {
 public:
  bool admits(const CacheAccess& access) override { return access.kind != AccessKind::Write; }
};

}  // namespace warpline
