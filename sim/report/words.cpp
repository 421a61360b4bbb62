#include "sim/report/words.h"

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/config/config.h"

namespace warpline {

std::string listed(std::span<const std::string> items) {
  if (items.size() < 2) return join(items, "");
  return join(items.first(items.size() - 1), ", ") + " and " + items.back();
}

std::string sector_bytes(std::uint64_t sectors) { return format_bytes(sectors * kSectorBytes); }

std::string why_dram_moves_more(const Counters& counters) {
  const bool fetches_more =
      counters.l2_overfetch_sectors > 0 && 4 * counters.dram_read_sectors > 5 * counters.l2_read_sectors;
  return fetches_more ? "DRAM moves more because a miss in L2 fetches neighbouring sectors too." : "";
}

std::string brief_limit(const KernelResult& kernel) {
  const std::string limit = describe_limit(kernel);
  return limit.substr(0, limit.find(':'));
}

}  // namespace warpline
