#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "sim/model/result.h"
#include "sim/stream/allocations.h"

namespace warpline {

// The counters of one instruction on one array.
struct Account {
  Counters counters;
  std::uint32_t id = 0;  // unique over all kernels, so that a dirty line can name its store
  std::uint32_t site = 0;
  const Allocation* allocation = nullptr;
  Address from = 0;  // the addresses that it stands for: an allocation, a pointer's part of one, or a gap
  Address last = 0;
  Address lowest = ~Address{0};  // touched
  Address highest = 0;
  const PointedPart* part = nullptr;
};

// Sectors that one account read of what an earlier launch wrote.
struct AccountInflow {
  std::uint32_t account = 0;
  std::uint32_t producer = 0;
  std::uint64_t found_in_l2 = 0;
  std::uint64_t read_back = 0;
};

class Tally;

// Charges every count to an instruction and an array. While a kernel runs, each thread counts in a Tally of its own.
class Ledger {
 public:
  void allocate(const Allocation& allocation);
  void release(Address base);
  const Allocation* find(std::string_view name) const;
  const AllocationMap& allocations() const { return allocations_; }

  void open(std::span<const Site> sites, const Launch& launch = {});
  std::uint32_t serial() const { return serial_; }  // of the open launch
  void add(const Tally& tally);
  void add(const AccountInflow& inflow) { inflows_.push_back(inflow); }

  // Fills in the result's serial, total, sites, arrays and inflows.
  void close(KernelResult& result);

 private:
  friend class Tally;
  using Key = std::pair<std::uint32_t, Address>;  // a site, and where its account's addresses begin

  static bool has_global_addresses(const Site& site);
  Account blank_account(std::uint32_t site, Address address) const;
  std::uint32_t id_of(const Account& blank);

  // In ledger_closing.cpp.
  void join_views();
  std::map<const PointedPart*, ArrayResult> pointed_arrays() const;
  std::vector<std::size_t> group_into_arrays(std::vector<ArrayResult>& arrays) const;
  void list_inflows(const std::vector<std::size_t>& array_of, KernelResult& result) const;

  AllocationMap allocations_;
  std::vector<PointedPart> parts_;
  std::set<std::pair<std::string, Address>> by_name_;
  std::span<const Site> sites_;
  std::mutex mutex_;               // for id_of
  std::vector<Account> accounts_;  // their order depends on the threads, so results follow that of the keys
  std::map<Key, std::size_t> by_key_;
  std::uint32_t first_id_ = 1;
  Counters earlier_;
  std::uint32_t serial_ = 0;
  std::vector<std::size_t> kinds_;  // of each launch so far: a hash of its name and ranges
  std::vector<AccountInflow> inflows_;
};

class Tally {
 public:
  // After Ledger::open.
  void open(Ledger& ledger);

  std::span<const Site> sites() const { return sites_; }

  // For a site that has no global address, any address will do.
  Account& account(std::uint32_t site, Address address) {
    const Latest& latest = latest_[site];
    return address >= latest.from && address <= latest.last ? *latest.account : look_up(site, address);
  }

  bool is_of_this_kernel(std::uint32_t id) const { return id >= first_id_; }

  // Stores of earlier kernels have one account between them.
  Counters& counters_of(std::uint32_t id) {
    const std::uint32_t index = id - first_id_;
    if (index < accounts_.size() && accounts_[index]) [[likely]]
      return accounts_[index]->counters;
    return unopened(id);
  }

 private:
  friend class Ledger;
  struct Latest {
    Address from = 1;
    Address last = 0;
    Account* account = nullptr;
  };

  Account& look_up(std::uint32_t site, Address address);
  Counters& unopened(std::uint32_t id);

  Ledger* ledger_ = nullptr;
  std::span<const Site> sites_;
  std::uint32_t first_id_ = 0;
  std::vector<std::unique_ptr<Account>> accounts_;
  std::vector<Latest> latest_;
  std::map<Ledger::Key, Account*> by_key_;
  Counters earlier_;
};

}  // namespace warpline
