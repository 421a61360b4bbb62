#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/observer.h"

namespace warpline {

// One execution of an instruction by one warp, as the simulation saw it.
struct Request {
  std::uint64_t block = 0;
  std::uint32_t warp = 0;
  LaneMask mask = 0;
  LaneAddresses addresses{};
  double ready = 0;  // when the warp wanted to issue it
  double done = 0;
  Bytes moved = 0;            // between the warp and L1
  Bytes unit = kSectorBytes;  // the least that its path moves
  bool cached = false;        // it is a load that L1 keeps
  bool in_read_only_cache = false;
  std::vector<TransactionEvent> transactions;

  Address first_address() const { return addresses[std::countr_zero(mask)]; }
};

// Gathers the lookups and transactions that an observer hears of before their request.
class PendingRequest {
 public:
  explicit PendingRequest(const Config& config);

  void add(const LookupEvent& l1_lookup);
  void add(const TransactionEvent& transaction);
  bool has_transactions() const { return !request_.transactions.empty(); }

  Request whole(const RequestEvent& event) const;
  void clear();

 private:
  Bytes l1_unit_;
  Request request_;
};

}  // namespace warpline
