// Turns a Ledger's accounts into a result's instructions, arrays and inflows.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "sim/config/config.h"
#include "sim/model/ledger.h"

namespace warpline {
namespace {

// Caching allocators take their blocks in multiples of this.
constexpr Bytes kPoolUnit = 2 * kMiB;

bool accessed_memory(const Counters& counters) {
  return counters.requests() + counters.shared_requests() + counters.prefetch_requests + counters.constant_requests +
             counters.unmodelled_requests + counters.remote_requests + counters.product_requests >
         0;
}

template <typename Row>
void sort_costliest_first(std::vector<Row>& rows) {
  const auto cost = [](const Counters& counters) {
    return std::pair(wasted_bytes(counters), counters.sectors() + counters.dram_sectors() + counters.shared_passes());
  };
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Row& left, const Row& right) { return cost(left.counters) > cost(right.counters); });
}

// As in u[i - 1]: an instruction that runs up to a pointer and past it belongs to that pointer, if it starts nearer to
// it than to the one before. The accounts are in order of site and address.
void reach_below_pointers(const std::vector<Account*>& touched) {
  for (std::size_t place = 1; place < touched.size(); ++place) {
    Account& below = *touched[place - 1];
    const Account& above = *touched[place];
    if (below.site != above.site || below.allocation != above.allocation) continue;
    const Address pointer = above.part->pointer;
    const bool is_one_run = below.highest + kLargestLine >= pointer && above.lowest <= pointer + kLargestLine;
    if (is_one_run && below.lowest > below.part->pointer && below.lowest - below.part->pointer > pointer - below.lowest)
      below.part = above.part;
  }
}

}  // namespace

// Views of one tensor overlap, as do `a` and `a + 1`. So an instruction that runs on from its first part into one where
// another instruction starts is still on its first array.
void Ledger::join_views() {
  std::vector<Account*> touched;
  for (const auto& entry : by_key_) {
    Account& account = accounts_[entry.second];
    if (account.part != nullptr && accessed_memory(account.counters)) touched.push_back(&account);
  }
  reach_below_pointers(touched);
  const auto runs_on = [&](std::size_t place) {
    return place > 0 && touched[place - 1]->site == touched[place]->site &&
           touched[place - 1]->allocation == touched[place]->allocation;
  };
  std::set<const PointedPart*> starts;
  for (std::size_t place = 0; place < touched.size(); ++place) {
    if (!runs_on(place)) starts.insert(touched[place]->part);
  }
  for (std::size_t place = 0; place < touched.size(); ++place) {
    if (runs_on(place) && starts.contains(touched[place]->part)) touched[place]->part = touched[place - 1]->part;
  }
}

// No one tells how large a tensor is, so it reaches as far as the kernel does.
std::map<const PointedPart*, ArrayResult> Ledger::pointed_arrays() const {
  std::map<const PointedPart*, std::pair<Address, Address>> reaches;
  for (const Account& account : accounts_) {
    if (account.part == nullptr || account.lowest > account.highest) continue;
    const PointedPart& part = *account.part;
    auto& [first, last] = reaches.try_emplace(&part, part.pointer, part.pointer).first->second;
    // Accesses are known by their lines, which may begin a little before the pointer.
    if (account.lowest + kLargestLine <= part.pointer) first = std::min(first, std::max(account.lowest, account.from));
    last = std::max(last, std::min(account.highest, last_address(part.allocation->base, part.allocation->size)));
  }
  std::map<const PointedPart*, ArrayResult> arrays;
  for (const PointedPart& part : parts_) {
    const Allocation& allocation = *part.allocation;
    const auto [first, last] = reaches.try_emplace(&part, part.pointer, part.pointer).first->second;
    const bool is_alone = part.last - part.first == allocation.size - 1;
    const bool may_be_pool = allocation.name.empty() && allocation.size % kPoolUnit == 0;
    const bool is_whole = is_alone && (!may_be_pool || last - first >= allocation.size - allocation.size / 16);
    arrays[&part] = {.name = part.name,
                     .base = is_whole ? allocation.base : first,
                     .size = is_whole ? allocation.size : last - first + 1,
                     .allocation = allocation};
  }
  return arrays;
}

// Returns each account's array.
std::vector<std::size_t> Ledger::group_into_arrays(std::vector<ArrayResult>& arrays) const {
  std::vector<const Account*> by_address;
  for (const auto& entry : by_key_) {
    const Account& account = accounts_[entry.second];
    if (accessed_memory(account.counters) && sites_[account.site].kind != Kind::Unmodelled) {
      by_address.push_back(&account);
    }
  }
  std::stable_sort(by_address.begin(), by_address.end(),
                   [](const Account* left, const Account* right) { return left->lowest < right->lowest; });

  std::vector<std::size_t> array_of(accounts_.size(), accounts_.size());
  std::map<std::tuple<Space, std::string, Address>, std::size_t> known;
  const std::map<const PointedPart*, ArrayResult> pointed = pointed_arrays();
  Address unnamed_base = 0;
  Address unnamed_last = 0;
  bool in_unnamed = false;
  for (const Account* account : by_address) {
    const Site& site = sites_[account->site];
    ArrayResult array;
    if (!has_global_addresses(site)) {
      array = {site.array.empty() ? fmt::format("({})", name_of(site.space)) : site.array, site.space};
    } else if (account->part != nullptr) {
      array = pointed.at(account->part);
    } else if (const Allocation* allocation = account->allocation) {
      array = {allocation->name, Space::Global, allocation->base, allocation->size, {}, *allocation};
    } else {
      if (!in_unnamed || account->lowest > unnamed_last) unnamed_base = account->lowest;
      in_unnamed = true;
      unnamed_last = std::max(unnamed_last, account->highest);
      array = {"", Space::Global, unnamed_base, unnamed_last - unnamed_base + 1};
    }
    if (array.name.empty()) array.name = fmt::format("{:#x}", array.base);
    const auto [entry, is_new] = known.try_emplace({array.space, array.name, array.base}, arrays.size());
    if (is_new) arrays.push_back(array);
    arrays[entry->second].size = array.size;
    arrays[entry->second].counters += account->counters;
    array_of[account->id - first_id_] = entry->second;
  }
  return array_of;
}

void Ledger::list_inflows(const std::vector<std::size_t>& array_of, KernelResult& result) const {
  std::map<std::pair<std::uint32_t, std::size_t>, Inflow> by_producer;
  for (const AccountInflow& part : inflows_) {
    const std::size_t array = array_of[part.account - first_id_];
    if (array >= result.arrays.size()) continue;
    Inflow& inflow =
        by_producer.try_emplace({part.producer, array}, Inflow{part.producer, result.arrays[array].name}).first->second;
    inflow.found_in_l2 += part.found_in_l2 * kSectorBytes;
    inflow.read_back += part.read_back * kSectorBytes;
  }
  // A launch that reads what thousands of others wrote would make the results grow with the square of the run. So an
  // older launch is counted with a later one of its kernel and ranges.
  constexpr std::size_t kMostInflowsApart = 64;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> entry_of_kind;
  for (auto entry = by_producer.rbegin(); entry != by_producer.rend(); ++entry) {
    const auto [producer, array] = entry->first;
    const auto [kept, is_new] = entry_of_kind.try_emplace({kinds_.at(producer - 1), array});
    if (is_new || result.inflows.size() < kMostInflowsApart) {
      kept->second = result.inflows.size();
      result.inflows.push_back(std::move(entry->second));
    } else {
      result.inflows[kept->second].found_in_l2 += entry->second.found_in_l2;
      result.inflows[kept->second].read_back += entry->second.read_back;
    }
  }
  std::ranges::reverse(result.inflows);
}

void Ledger::close(KernelResult& result) {
  join_views();
  const std::vector<std::size_t> array_of = group_into_arrays(result.arrays);
  list_inflows(array_of, result);
  result.serial = serial_;
  result.total = earlier_;
  for (const auto& entry : by_key_) {
    const Account& account = accounts_[entry.second];
    result.total += account.counters;
    if (!accessed_memory(account.counters)) continue;
    if (result.sites.empty() || result.sites.back().index != account.site) {
      result.sites.push_back({account.site, sites_[account.site]});
    }
    SiteResult& site = result.sites.back();
    site.counters += account.counters;
    const std::size_t array = array_of[account.id - first_id_];
    if (array < result.arrays.size() && (site.arrays.empty() || site.arrays.back() != result.arrays[array].name)) {
      site.arrays.push_back(result.arrays[array].name);
    }
  }
  sort_costliest_first(result.sites);
  sort_costliest_first(result.arrays);
}

}  // namespace warpline
