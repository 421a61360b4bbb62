// The model's caches and fast paths against plain versions of each.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <list>
#include <set>

#include "sim/model/coalescer.h"
#include "sim/model/indexer.h"
#include "sim/model/shared_banks.h"
#include "sim/model/sm/timing_wheel.h"
#include "sim/model/way_vector.h"
#include "tests/model/script.h"

namespace warpline::test {
namespace {

template <typename Number>
Number any_from(Number least, Number most) {
  return *rc::gen::resize(100, rc::gen::inRange<Number>(least, most + 1));
}

// Each set is a list with the next victim first. Addresses are of sectors.
struct NaiveCache {
  struct Entry {
    Address line;
    std::set<Address> valid;
    std::set<Address> dirty;
  };

  std::uint32_t sets = any_from(1U, 5U);
  std::uint32_t ways = any_from(1U, 19U);
  Bytes line_size = Bytes{32} << any_from(0, 4);
  Bytes fill_size = std::min(line_size, Bytes{32} << any_from(0, 2));
  bool fifo = any_from(0, 1) == 1;
  std::map<Address, std::list<Entry>> contents;
  std::uint64_t written_back = 0;

  std::string settings(const char* name) const {
    return fmt::format("{0}.size={1} {0}.ways={2} {0}.line_size={3} {0}.replacement={4}", name, sets * ways * line_size,
                       ways, line_size, fifo ? "fifo" : "lru");
  }

  std::list<Entry>& set_of(Address sector) { return contents[sector / line_size % sets]; }
  bool holds(Address sector) { return std::ranges::count(set_of(sector), sector / line_size, &Entry::line) > 0; }
  void drop(Address sector) {
    set_of(sector).remove_if([&](const Entry& entry) { return entry.line == sector / line_size; });
  }

  Entry& use(Address sector) {
    std::list<Entry>& set = set_of(sector);
    if (const auto found = std::ranges::find(set, sector / line_size, &Entry::line); found != set.end()) {
      if (!fifo) set.splice(set.end(), set, found);
      return *found;
    }
    if (set.size() == ways) {
      written_back += set.front().dirty.size();
      set.pop_front();
    }
    return set.emplace_back(Entry{sector / line_size});
  }

  // Returns the sectors that were absent from the unit around `sector`.
  std::vector<Address> fill(Address sector) {
    std::vector<Address> absent;
    Entry& entry = use(sector);
    for (Address part = 0; part < fill_size; part += 32) {
      const Address neighbour = sector / fill_size * fill_size + part;
      if (entry.valid.insert(neighbour).second) absent.push_back(neighbour);
    }
    return absent;
  }
};

RC_GTEST_PROP(Reference, BothCachesCountAsNaiveOnesDo, ()) {
  NaiveCache l1;
  NaiveCache l2;
  const std::string policy = *rc::gen::element<std::string>("through", "around", "evict");
  const Address sectors = any_from<Address>(1, 2 * l1.sets * l1.ways * l1.line_size / 32);
  Script script;
  Counters naive;
  for (int step = 0; step < 300; ++step) {
    const Address sector = 32 * any_from<Address>(0, sectors);
    const bool stores = any_from(0, 3) == 0;
    script.then(stores ? kSectorStore : kLoad, sector);
    if (stores) {
      if (policy == "evict") l1.drop(sector);
      if (policy == "through" || l1.holds(sector)) {
        NaiveCache::Entry& entry = l1.use(sector);
        if (l1.fill_size == 32) entry.valid.insert(sector);
      }
      l2.use(sector).valid.insert(sector);
      l2.use(sector).dirty.insert(sector);
      continue;
    }
    const std::vector<Address> absent = l1.fill(sector);
    naive.load_hits += l1.fill_size / 32 - absent.size();
    // Sectors of one L2 line are looked up together, before any of them is fetched.
    std::map<Address, std::vector<Address>> requests;
    for (const Address wanted : absent) requests[wanted / l2.line_size].push_back(wanted);
    for (auto& request : requests) {
      naive.l2_read_hits +=
          std::erase_if(request.second, [&](Address wanted) { return l2.use(wanted).valid.contains(wanted); });
      for (const Address wanted : request.second) naive.dram_read_sectors += l2.fill(wanted).size();
    }
  }
  const Counters total =
      script.total(fmt::format("{} {} l1.sector_size={} l2.fetch_size={} l1.write_policy={}", l1.settings("l1"),
                               l2.settings("l2"), l1.fill_size, l2.fill_size, policy));
  RC_ASSERT(total.load_hits == naive.load_hits);
  RC_ASSERT(total.l2_read_hits == naive.l2_read_hits);
  RC_ASSERT(total.dram_read_sectors == naive.dram_read_sectors);
  RC_ASSERT(total.dram_write_sectors == l2.written_back);
}

// From few enough shapes that some are met again at another address.
Record any_regular_record() {
  return {.mask = *rc::gen::element<LaneMask>(first_lanes(32), first_lanes(64), 0xf0f0'0a00),
          .base = 4096 * any_from<Address>(16, 99) + *rc::gen::element<Address>(0, 4, 128, 253),
          .stride = *rc::gen::element(0, 4, -16, 132),
          .row_stride = 520,
          .row_shift = *rc::gen::element<std::uint8_t>(3, 6)};
}

Chunk listed_form(Record record) {
  Chunk chunk;
  for_each_lane(record.mask, [&](unsigned lane) { chunk.addresses.push_back(record.affine_address(lane)); });
  record.layout = Layout::Listed;
  chunk.records.push_back(record);
  return chunk;
}

std::vector<std::uint64_t> numbers_of(const Coalesced& request) {
  std::vector<std::uint64_t> numbers = {request.footprint.bytes_asked, request.footprint.bytes_used};
  for (const LineAccess& access : std::span(request.footprint.lines).first(request.footprint.count)) {
    numbers.insert(numbers.end(), {request.first_line + access.line, access.sectors, access.whole});
  }
  return numbers;
}

RC_GTEST_PROP(Reference, RememberedShapesAreThoseOfListedAddresses, (bool serialize)) {
  L1Config l1;
  l1.line_size = Bytes{32} << any_from(0, 4);
  l1.coalesce_lanes = any_from(1U, 64U);
  Coalescer coalescer(l1);
  SharedBanks banks({.banks = any_from(1U, 64U), .bank_width = Bytes{4} << any_from(0, 2)});
  const Kind kind = serialize ? Kind::Atomic : Kind::Load;
  for (int step = 0; step < 60; ++step) {
    const Record record = any_regular_record();
    const std::uint32_t width = *rc::gen::element(4U, 16U);
    const Chunk listed = listed_form(record);
    const auto remembered = numbers_of(coalescer.global(record, {}, width, serialize));
    RC_ASSERT(remembered == numbers_of(coalescer.global(listed.records[0], listed, width, serialize)));
    RC_ASSERT(banks.cost(record, {}, width, kind) == banks.cost(listed.records[0], listed, width, kind));
  }
}

RC_GTEST_PROP(Reference, ARequestCostsItsDistinctSectorsAndBankWords, ()) {
  const std::uint32_t width = 1U << any_from(0, 4);
  Chunk chunk = {{{.mask = first_lanes(32), .layout = Layout::Listed}}};
  std::set<Address> bytes;
  std::set<Address> sectors;
  std::map<Address, std::set<Address>> words_of_bank;
  for (int lane = 0; lane < 32; ++lane) {
    const Address address = chunk.addresses.emplace_back(any_from<Address>(0, 2000));
    for (Address byte = address; byte < address + width; ++byte) {
      bytes.insert(byte);
      sectors.insert(byte / 32);
    }
    words_of_bank[address / 4 % 32].insert(address / 4);
  }
  const std::vector<std::uint64_t> numbers = numbers_of(Coalescer({}).global(chunk.records[0], chunk, width, false));
  std::size_t counted = 0;
  for (std::size_t mask = 3; mask < numbers.size(); mask += 3) counted += std::popcount(numbers[mask]);
  RC_ASSERT(numbers[1] == bytes.size());
  RC_ASSERT(counted == sectors.size());
  std::size_t deepest = 0;
  for (const auto& bank : words_of_bank) deepest = std::max(deepest, bank.second.size());
  RC_ASSERT(SharedBanks({}).cost(chunk.records[0], chunk, 1, Kind::Load).passes == deepest);
}

TEST(Reference, VectorBitsAreThoseOfALoop) {
  for (unsigned bits = 0; bits < 256; ++bits) {
    const WayVector truth = (WayVector{1, 2, 4, 8, 16, 32, 64, 128} & static_cast<std::int16_t>(bits)) != 0;
    EXPECT_EQ(way_bits(truth, ~truth), bits | (bits ^ 0xffU) << 8U);
    EXPECT_EQ(plain_way_bits(truth), bits);
  }
}

RC_GTEST_PROP(Reference, IndexingByReciprocalIsDivision, ()) {
  const std::uint32_t count = any_from(1U, 1U << any_from(0, 10));
  const std::uint64_t run = any_from<std::uint64_t>(0, (std::uint64_t{1} << any_from(1, 62)) / count);
  std::set<std::uint32_t> rotated;
  for (std::uint64_t number = run * count; number < (run + 1) * count; ++number) {
    RC_ASSERT(Indexer(Indexing::Modulo, count)(number) == number % count);
    RC_ASSERT(std::max(Indexer(Indexing::Hash, count)(number), Indexer(Indexing::Xor, count)(number)) < count);
    RC_ASSERT(Indexer(Indexing::Polynomial, count)(number) < count);
    rotated.insert(Indexer(Indexing::Rotate, count)(number));
  }
  RC_ASSERT(rotated.size() == count && *rotated.rbegin() == count - 1);
}

RC_GTEST_PROP(Reference, TheWheelWakesInTheOrderOfASortedList, ()) {
  constexpr std::uint32_t kSleepers = 20;
  TimingWheel wheel;
  wheel.start(kSleepers);
  std::multimap<std::uint32_t, std::uint32_t> sorted;
  const auto put_to_sleep = [&](std::uint32_t sleeper) {
    const std::uint32_t cycle = wheel.cycle() + *rc::gen::element(0, 0, 1, 2, 63, 64, 130);
    if (cycle >= Window::kLongest) return;
    wheel.add(sleeper, cycle);
    sorted.emplace(cycle, sleeper);
  };
  for (std::uint32_t sleeper = 0; sleeper < kSleepers; ++sleeper) put_to_sleep(sleeper);
  for (int step = 0; !sorted.empty(); ++step) {
    const auto next = sorted.extract(sorted.begin());
    RC_ASSERT(wheel.pop() == next.mapped());
    RC_ASSERT(wheel.cycle() == next.key());
    if (step < 200) put_to_sleep(next.mapped());
  }
  RC_ASSERT(wheel.pop() == TimingWheel::kNobody);
}

}  // namespace
}  // namespace warpline::test
