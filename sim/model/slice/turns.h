#pragma once

#include <span>

#include "sim/model/mailbox.h"

namespace warpline {

// The order in which one queue serves a window's requests: by arrival, then by mailbox, then by posting.
//
// The turns fall in the cycles in which the requests were made, so that queues fill at the true rate. Requests take
// them in order of arrival, so one from a line's home side passes one that is still crossing.
class Turns {
 public:
  void sort(std::span<Mailbox* const> mailboxes);

  std::size_t size() const { return order_.size(); }
  std::uint32_t mailbox(std::size_t turn) const { return static_cast<std::uint16_t>(order_[turn] >> 32U); }
  std::uint32_t request(std::size_t turn) const { return static_cast<std::uint32_t>(order_[turn]); }

  // From the start of the window.
  std::uint32_t cycle(std::size_t turn) const { return cycles_[turn]; }

 private:
  void sort_by_counting(std::span<Mailbox* const> mailboxes);

  Batch<std::uint64_t> order_;  // arrival, mailbox and request, from the highest bits down
  Batch<std::uint16_t> cycles_;
};

}  // namespace warpline
