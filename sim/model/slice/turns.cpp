#include "sim/model/slice/turns.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "sim/model/host_prefetch.h"

namespace warpline {
namespace {

// Fewer requests are sorted sooner than a window's cycles are counted through.
constexpr std::size_t kLeastCounted = 24;

}  // namespace

void Turns::sort(std::span<Mailbox* const> mailboxes) {
  std::size_t count = 0;
  for (const Mailbox* mailbox : mailboxes) count += mailbox->requests.size();
  order_.resize(count);
  cycles_.resize(count);
  if (count >= kLeastCounted) return sort_by_counting(mailboxes);
  std::size_t turn = 0;
  for (std::uint64_t number = 0; number < mailboxes.size(); ++number) {
    std::uint64_t place = number << 32U;
    for (const Posted& posted : mailboxes[number]->requests) {
      order_[turn] = std::uint64_t{posted.arrival} << 48U | place++;
      cycles_[turn++] = posted.cycle;
    }
  }
  std::sort(order_.begin(), order_.end());
  std::sort(cycles_.begin(), cycles_.end());
}

void Turns::sort_by_counting(std::span<Mailbox* const> mailboxes) {
  std::array<std::uint32_t, 2 * Window::kLongest> by_arrival{};
  std::array<std::uint32_t, Window::kLongest> by_cycle{};
  for (const Mailbox* mailbox : mailboxes) {
    for (const Posted& posted : mailbox->requests) {
      host_prefetch_ahead(&posted, 12);
      ++by_arrival[posted.arrival];
      ++by_cycle[posted.cycle];
    }
  }
  std::exclusive_scan(by_arrival.begin(), by_arrival.end(), by_arrival.begin(), 0U);
  std::exclusive_scan(by_cycle.begin(), by_cycle.end(), by_cycle.begin(), 0U);
  std::uint64_t* const order = order_.data();
  std::uint16_t* const cycles = cycles_.data();
  for (std::uint64_t number = 0; number < mailboxes.size(); ++number) {
    std::uint64_t place = number << 32U;
    for (const Posted& posted : mailboxes[number]->requests) {
      const std::uint16_t cycle = posted.cycle;
      order[by_arrival[posted.arrival]++] = place++;
      cycles[by_cycle[cycle]++] = cycle;
    }
  }
}

}  // namespace warpline
