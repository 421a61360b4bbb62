#include "sim/explain/request.h"

#include <algorithm>

#include "sim/model/sectors.h"

namespace warpline {

PendingRequest::PendingRequest(const Config& config) : l1_unit_(std::min(config.l1.sector_size, config.l1.line_size)) {}

void PendingRequest::add(const LookupEvent& l1_lookup) {
  request_.moved += count_sectors(l1_lookup.wanted) * kSectorBytes;
  request_.cached = l1_lookup.allocates && !l1_lookup.write;
  request_.in_read_only_cache = l1_lookup.secondary;
  request_.unit = request_.cached && !l1_lookup.secondary ? l1_unit_ : kSectorBytes;
}

void PendingRequest::add(const TransactionEvent& transaction) {
  constexpr std::size_t kMostTransactions = 4 * kMaxLanes;
  if (request_.transactions.size() < kMostTransactions) request_.transactions.push_back(transaction);
}

Request PendingRequest::whole(const RequestEvent& event) const {
  Request request = request_;
  request.block = event.block;
  request.warp = event.warp;
  request.mask = event.record.mask;
  request.addresses = event.chunk.lane_addresses(event.record);
  request.ready = event.ready;
  request.done = event.done;
  return request;
}

void PendingRequest::clear() {
  request_.moved = 0;
  request_.transactions.clear();
}

}  // namespace warpline
