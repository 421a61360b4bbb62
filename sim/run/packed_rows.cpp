#include "sim/run/packed_rows.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "sim/base/binary.h"
#include "sim/model/kernel_runner.h"

namespace warpline {
namespace {

// What a row is about. The launches of one kernel mostly have these in common.
struct SiteHeading {
  std::uint32_t index = 0;
  Site site;
  std::vector<std::string> arrays;
};
using ArrayHeading = std::tuple<std::string, Space, Address, Bytes, std::string, Address, Bytes>;

class Headings {
 public:
  std::size_t number_of(SiteResult row) {
    row.site.mixes = std::vector<InstructionMix>();
    std::vector<std::size_t>& alike = site_numbers_[{row.index, row.site.pc, row.arrays}];
    const auto known = std::ranges::find_if(alike, [&](std::size_t number) { return sites_[number].site == row.site; });
    if (known != alike.end()) return *known;
    sites_.push_back({row.index, std::move(row.site), std::move(row.arrays)});
    return alike.emplace_back(sites_.size() - 1);
  }

  std::size_t number_of(const ArrayResult& row) {
    const Allocation& holder = row.allocation;
    const auto [entry, is_new] = array_numbers_.try_emplace(
        {row.name, row.space, row.base, row.size, holder.name, holder.base, holder.size}, arrays_.size());
    if (is_new) arrays_.push_back(&entry->first);
    return entry->second;
  }

  void fill(SiteResult& row, std::size_t number) const {
    const SiteHeading& heading = sites_[number];
    row = {heading.index, heading.site, heading.arrays};
  }

  void fill(ArrayResult& row, std::size_t number) const {
    Allocation& holder = row.allocation;
    std::tie(row.name, row.space, row.base, row.size, holder.name, holder.base, holder.size) = *arrays_[number];
  }

 private:
  std::deque<SiteHeading> sites_;
  std::map<std::tuple<std::uint32_t, std::uint64_t, std::vector<std::string>>, std::vector<std::size_t>> site_numbers_;
  std::vector<const ArrayHeading*> arrays_;
  std::map<ArrayHeading, std::size_t> array_numbers_;
};

using CounterWords = std::array<std::uint64_t, sizeof(Counters) / sizeof(std::uint64_t)>;

// Most counters of a row are 0. The others are each written after their place, which counts from 1.
void write_counters(ByteWriter& out, const Counters& counters) {
  const auto words = std::bit_cast<CounterWords>(counters);
  for (std::size_t place = 0; place < words.size(); ++place) {
    if (words[place] == 0) continue;
    out.number(place + 1);
    out.number(words[place]);
  }
  out.number(0);
}

Counters read_counters(ByteReader& in) {
  CounterWords words{};
  while (const auto place = in.number<std::size_t>()) words[place - 1] = in.number();
  return std::bit_cast<Counters>(words);
}

template <typename Row>
void write_rows(ByteWriter& out, std::vector<Row> rows, Headings& headings) {
  out.number(rows.size());
  for (Row& row : rows) {
    write_counters(out, row.counters);
    out.number(headings.number_of(std::move(row)));
  }
}

template <typename Row>
std::vector<Row> read_rows(ByteReader& in, const Headings& headings) {
  std::vector<Row> rows(in.number<std::size_t>());
  for (Row& row : rows) {
    const Counters counters = read_counters(in);
    headings.fill(row, in.number<std::size_t>());
    row.counters = counters;
  }
  return rows;
}

}  // namespace

struct PackedRows {
  std::shared_ptr<const Headings> headings;
  std::string bytes;
};

void pack_rows(RunOptions& options) {
  options.run_kernel = [run = kernel_runner_of(options), headings = std::make_shared<Headings>()](
                           Simulator& simulator, const KernelPtr& kernel) {
    KernelResult result = run(simulator, kernel);
    ByteWriter out;
    write_rows(out, std::exchange(result.sites, {}), *headings);
    write_rows(out, std::exchange(result.arrays, {}), *headings);
    result.packed_rows = std::make_shared<PackedRows>(PackedRows{headings, out.bytes});
    return result;
  };
}

KernelResult with_rows(KernelResult result) {
  if (const std::shared_ptr<const PackedRows> packed = std::move(result.packed_rows)) {
    ByteReader in(packed->bytes);
    result.sites = read_rows<SiteResult>(in, *packed->headings);
    result.arrays = read_rows<ArrayResult>(in, *packed->headings);
  }
  return result;
}

}  // namespace warpline
