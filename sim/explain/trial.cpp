#include "sim/explain/trial.h"

namespace warpline {

double share_saved(double before, double after) { return before > 0 ? 1 - after / before : 0; }

double time_saved(const Trial& before, const Trial& after) { return share_saved(before.seconds, after.seconds); }

double traffic_saved(const Trial& before, const Trial& after) {
  constexpr std::uint64_t kSectorsOfAPass = 4;
  const auto traffic = [](const Counters& counters) {
    return static_cast<double>(counters.requests() + counters.sectors() + kSectorsOfAPass * counters.shared_passes());
  };
  return share_saved(traffic(before.counters), traffic(after.counters));
}

bool spreads_l2_load(const Trial& before, const Trial& after) {
  const auto share = [](const Trial& trial) {
    return static_cast<double>(trial.busiest_l2_bank) / static_cast<double>(trial.counters.l2_sectors() + 1);
  };
  return share_saved(share(before), share(after)) >= 0.5;
}

}  // namespace warpline
