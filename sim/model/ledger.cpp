// Opens accounts and counts in them. ledger_closing.cpp makes a result of them.
#include "sim/model/ledger.h"

#include <algorithm>

#include "sim/base/text.h"

namespace warpline {

bool Ledger::has_global_addresses(const Site& site) {
  return site.space == Space::Global || is_bulk(site.kind) || has_box(site.kind);
}

void Ledger::allocate(const Allocation& allocation) {
  if (allocation.size == 0) return;
  // What it overlaps must have been freed unseen.
  if (const Allocation* holder = allocation_holding(allocations_, allocation.base)) release(holder->base);
  auto next = allocations_.lower_bound(allocation.base);
  while (next != allocations_.end() && next->first - allocation.base < allocation.size) release((next++)->first);
  allocations_[allocation.base] = allocation;
  by_name_.emplace(name_of(allocation), allocation.base);
}

void Ledger::release(Address base) {
  if (const auto freed = allocations_.extract(base)) by_name_.erase({name_of(freed.mapped()), base});
}

const Allocation* Ledger::find(std::string_view name) const {
  const auto found = by_name_.lower_bound({std::string(name), 0});
  return found != by_name_.end() && found->first == name ? &allocations_.at(found->second) : nullptr;
}

void Ledger::open(std::span<const Site> sites, const Launch& launch) {
  sites_ = sites;
  parts_ = pointed_parts(allocations_, launch.pointers);
  kinds_.push_back(std::hash<std::string>()(launch.name + "\n" + join(launch.ranges, "\n")));
  ++serial_;
  inflows_.clear();
  first_id_ += static_cast<std::uint32_t>(accounts_.size());
  accounts_.clear();
  by_key_.clear();
  earlier_ = {};
}

Account Ledger::blank_account(std::uint32_t site, Address address) const {
  if (!has_global_addresses(sites_[site])) return {.site = site, .last = ~Address{0}};
  const auto part = std::ranges::lower_bound(parts_, address, {}, &PointedPart::last);
  if (part != parts_.end() && part->first <= address)
    return {.site = site, .allocation = part->allocation, .from = part->first, .last = part->last, .part = &*part};
  if (const Allocation* holder = allocation_holding(allocations_, address))
    return {.site = site, .allocation = holder, .from = holder->base, .last = last_address(holder->base, holder->size)};
  const auto next = allocations_.upper_bound(address);
  return {.site = site,
          .from = next != allocations_.begin() ? std::prev(next)->first + std::prev(next)->second.size : 0,
          .last = next != allocations_.end() ? next->first - 1 : ~Address{0}};
}

std::uint32_t Ledger::id_of(const Account& blank) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = by_key_.try_emplace({blank.site, blank.from}, accounts_.size());
  if (is_new) accounts_.emplace_back(blank).id = static_cast<std::uint32_t>(first_id_ + entry->second);
  return accounts_[entry->second].id;
}

void Ledger::add(const Tally& tally) {
  earlier_ += tally.earlier_;
  for (std::size_t index = 0; index < tally.accounts_.size(); ++index) {
    if (!tally.accounts_[index]) continue;
    const Account& part = *tally.accounts_[index];
    Account& account = accounts_[index];
    account.counters += part.counters;
    account.lowest = std::min(account.lowest, part.lowest);
    account.highest = std::max(account.highest, part.highest);
  }
}

void Tally::open(Ledger& ledger) {
  ledger_ = &ledger;
  sites_ = ledger.sites_;
  first_id_ = ledger.first_id_;
  accounts_.clear();
  latest_.assign(sites_.size(), {});
  by_key_.clear();
  earlier_ = {};
}

Counters& Tally::unopened(std::uint32_t id) {
  if (id < first_id_) return earlier_;
  accounts_.resize(std::max<std::size_t>(accounts_.size(), id - first_id_ + 1));
  return (accounts_[id - first_id_] = std::make_unique<Account>(Account{.id = id}))->counters;
}

Account& Tally::look_up(std::uint32_t site, Address address) {
  const Account blank = ledger_->blank_account(site, address);
  Account*& found = by_key_[{site, blank.from}];
  if (found == nullptr) {
    const std::uint32_t id = ledger_->id_of(blank);
    counters_of(id);
    found = accounts_[id - first_id_].get();
  }
  latest_[site] = {blank.from, blank.last, found};
  return *found;
}

}  // namespace warpline
