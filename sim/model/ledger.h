#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "sim/model/result.h"
#include "sim/stream/source.h"

namespace warpline {

// The counters of one instruction on one array.
struct Account {
  Counters counters;
  std::uint32_t id = 0;  // unique over all kernels, so that a dirty line can name its store
  std::uint32_t site = 0;
  const Allocation* allocation = nullptr;
  Address from = 0;  // the addresses that it stands for: an allocation, or the gap between two
  Address last = 0;
  Address lowest = ~Address{0};  // touched
  Address highest = 0;
};

// Charges every count to an instruction and an array.
class Ledger {
 public:
  void allocate(const Allocation& allocation);
  void release(Address base);
  const Allocation* find(std::string_view name) const;

  void open(std::span<const Site> sites);

  // For a site that has no global address, any address will do.
  Account& account(std::uint32_t site, Address address) {
    Account* latest = latest_[site];
    return latest != nullptr && address >= latest->from && address <= latest->last ? *latest : look_up(site, address);
  }

  // By the id of one of this kernel's accounts.
  Account& account_of(std::uint32_t id) { return accounts_[id - first_id_]; }

  bool is_of_this_kernel(std::uint32_t id) const { return id >= first_id_; }

  // Stores of earlier kernels have one account between them.
  Counters& counters_of(std::uint32_t id) { return id >= first_id_ ? accounts_[id - first_id_].counters : earlier_; }

  // Fills in the result's total, sites and arrays.
  void close(KernelResult& result);

 private:
  Account& look_up(std::uint32_t site, Address address);
  std::vector<std::size_t> group_into_arrays(std::vector<ArrayResult>& arrays) const;

  std::map<Address, Allocation> allocations_;
  std::set<std::pair<std::string, Address>> by_name_;
  std::span<const Site> sites_;
  std::deque<Account> accounts_;
  std::vector<Account*> latest_;
  std::map<std::pair<std::uint32_t, Address>, Account*> by_site_and_range_;
  std::uint32_t first_id_ = 1;
  Counters earlier_;
};

}  // namespace warpline
