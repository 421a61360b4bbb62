// The h100 preset against what the probes saw on the card.
#include <gmock/gmock.h>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/model/first_wave.h"
#include "sim/model/slice/slice.h"
#include "sim/model/sm/l1_cache.h"
#include "tests/model/script.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using ProbeRow = std::vector<std::string>;

// Without the header and the GPU's name.
std::vector<ProbeRow> probe_rows(const std::string& probe, std::string_view experiment) {
  const std::string text = read_text_file(source_path("traces/validation/probes/h100/" + probe + ".csv"));
  std::vector<ProbeRow> rows;
  for (const std::string_view line : split(text, '\n')) {
    const auto cells = split(line, ',');
    if (cells.size() > 1 && cells[1] == experiment) rows.emplace_back(cells.begin() + 1, cells.end());
  }
  return rows;
}

TEST(Probes, LinesThatShareASetOnTheCardDoSoHere) {
  const L1Plan l1(load_config("h100"), 241 * kKiB, false);
  const auto rows = probe_rows("l1_policy", "index");
  ASSERT_EQ(rows.size(), 57);
  for (const ProbeRow& row : rows) {
    const std::uint64_t line = std::stoull(row[2]);
    EXPECT_EQ(l1.index(line), l1.index(std::stoull(row[4]))) << row[4];
    EXPECT_NE(l1.index(line), l1.index(line + 1));
  }
}

TEST(Probes, ASetEvictsTheLinesThatTheCardDoes) {
  std::vector<Address> set;
  for (const ProbeRow& row : probe_rows("l1_policy", "index")) {
    if (set.empty()) set.push_back(std::stoull(row[2]) * 128);
    set.push_back(std::stoull(row[4]) * 128);
  }
  const auto wrong_answers = [&](std::string_view settings) {
    Simulator simulator(changed(load_config("h100"), settings));
    int wrong = 0;
    for (const ProbeRow& row : probe_rows("l1_policy", "ways")) {
      Script script;
      char mark = 0;
      for (const char letter : row[3]) {
        const Site site = mark == '>' ? kStore : mark == '!' ? with(kLoad, CacheLevel::L2Only) : kLoad;
        mark = letter;
        if (std::isalpha(letter) != 0) script.then(site, set[std::toupper(letter) - 'A'] + (letter >= 'a' ? 32 : 0));
      }
      for (const SiteResult& site : simulator.run(script.kernel()).sites)
        wrong += (site.counters.load_hits > 0) != (row[4].at(site.index) == '1') ? 1 : 0;
    }
    return wrong;
  };
  EXPECT_LE(wrong_answers(""), 1) << "of 9,717";
  EXPECT_GT(wrong_answers("l1.guards_hits=false"), 500);
}

TEST(Probes, AHitHoldsThePipelineAsLongAsOnTheCard) {
  constexpr int kLoads = 100;
  Simulator simulator(changed(load_config("h100"), "sm.count=8 l1.latency=1 sm.instruction_latency=1"));
  const auto rows = probe_rows("l1_rates", "global");
  ASSERT_GT(rows.size(), 200);
  for (const ProbeRow& row : rows) {
    const auto cell = [&](int column) { return std::stoull(row[column]); };
    const Address width = cell(1), run = cell(3), wrap = cell(4), stride = cell(5), step = cell(6), offset = cell(7);
    if (cell(2) != 0 || run == 0) continue;
    std::vector<Address> lanes;
    for (Address lane = 0; lane < 32; ++lane) lanes.push_back(lane / run % wrap * stride + lane % run * step + offset);
    MemoryKernel kernel({.name = "hits", .block = {32}});
    const std::uint32_t site =
        kernel.add_site({.kind = Kind::Load, .space = Space::Global, .width = static_cast<std::uint16_t>(width)});
    for (int load = 0; load < kLoads; ++load) kernel.add(0, 0, {.mask = 0xffffffff, .site = site}, lanes);
    const KernelResult result = simulator.run(kernel);
    const double active = static_cast<double>(result.cycles) - load_config("h100").gpu.launch_latency;
    // The probe's own arithmetic makes its quickest loads a quarter of a cycle slower.
    EXPECT_NEAR(result.utilization[static_cast<std::size_t>(Limit::L1)] * active / kLoads, std::stod(row[9]), 0.35)
        << testing::PrintToString(row);
  }
}

// A set of L2 in each partition, and an SM on each side, for the steps of probe `l2_policy`.
class OneSet {
 public:
  explicit OneSet(std::string_view settings = "")
      : config_(changed(changed(load_config("h100"), "l2.size=4KiB l2.banks=2 dram.channels=1 l2.cluster_sides=2"),
                        settings)) {
    ledger_.open(sites_);
    books_.tally.open(ledger_);
    slice_.restart();
    // On the card the set starts full.
    for (int line = 100; line < 116; ++line) play("rn" + std::to_string(line));
  }

  // Returns where a read hit.
  char play(std::string_view step) {
    const ByteMasks word = {0xf};
    const char action = static_cast<char>(std::tolower(step[0]));
    const std::uint16_t side = action == step[0] ? 0 : 1;
    LineRequest request = {.from = {.account = books_.tally.account(0, 0).id, .cluster = side},
                           .line = line_named(step.substr(1)),
                           .bytes = word.data(),
                           .sectors = 1};
    if (action == 'f') request.from.priority = Priority::EvictFirst;
    if (action == 's' || action == 'p') request.kind = AccessKind::Write;
    if (action == 's') request.whole = 1;
    Counters& counters = books_.tally.counters_of(request.from.account) = {};
    now_ += 2000 * kCycle;
    SideTrip trip(now_, now_);
    slice_.cache(0, side).serve(request, trip);
    return counters.l2_read_hits > 0 ? 'N' : counters.fabric_read_hits > 0 ? 'H' : 'M';
  }

  std::uint64_t dirty_lines() const { return slice_.cache(0, 0).dirty_sectors(); }

 private:
  std::uint64_t line_named(std::string_view name) const {
    std::uint64_t line = std::stoull(std::string(name.substr(1))) << 12U;
    while (maps_[0].home(line) != (name[0] == 'c' ? 1U : 0U)) ++line;
    return line;
  }

  Config config_;
  std::vector<CachePlan> plans_ = cache_plans(config_);
  std::vector<CacheMap> maps_ = {CacheMap(config_)};
  std::array<Site, 1> sites_ = {kLoad};
  Ledger ledger_;
  Books books_;
  Arena arena_;
  Slice slice_{config_, plans_, maps_, 0, books_, arena_};
  Ticks now_ = 0;
};

TEST(Probes, ReadsHitInThePartitionOfL2InWhichTheyDoOnTheCard) {
  const auto rows = probe_rows("l2_policy", "reads");
  ASSERT_EQ(rows.size(), 12);
  for (const ProbeRow& row : rows) {
    OneSet set;
    std::string places;
    for (const std::string_view step : split(row[1], ' ')) places += set.play(step);
    EXPECT_EQ(places, row[2]);
  }
}

TEST(Probes, L2CleansAndEvictsTheLinesThatTheCardDoes) {
  const auto rows = probe_rows("l2_policy", "stores");
  ASSERT_EQ(rows.size(), 75);
  struct Errors {
    int present = 0;
    long dirty = 0;
  };
  const auto errors_with = [&](std::string_view settings) {
    Errors errors;
    for (const ProbeRow& row : rows) {
      const std::string& states = row[2];
      const long dirty = std::ranges::count(states, 'D') + std::ranges::count(states, 'P');
      for (std::size_t line = 0; line < states.size(); ++line) {
        OneSet set(settings);
        for (const std::string_view step : split(row[1], ' ')) set.play(step);
        if (line == 0) errors.dirty += std::abs(static_cast<long>(set.dirty_lines()) - dirty);
        const bool is_valid = states[line] == 'c' || states[line] == 'D';
        errors.present += (set.play("rn" + std::to_string(line)) == 'N') != is_valid ? 1 : 0;
      }
    }
    return errors;
  };
  const Errors early = errors_with(""), late = errors_with("l2.cleans_early=false");
  EXPECT_LE(early.present, 26) << "of 1,800";
  EXPECT_LE(early.dirty, 34) << "of 483";
  EXPECT_GT(late.present, early.present);
  EXPECT_GT(late.dirty, early.dirty);
}

TEST(Probes, AsynchronousCopiesPastL1TakeTheSectorsThatTheyDoOnTheCard) {
  int checked = 0;
  for (const ProbeRow& row : probe_rows("async_copies.counters", "16")) {
    if (row[1] != "cg") continue;
    const Address row_bytes = std::stoull(row[2]);
    const auto by = [&](std::string_view how) {
      return row[3].starts_with(how) ? std::stoull(row[3].substr(row[3].size() - 2)) : 0;
    };
    MemoryKernel kernel({.name = "tile", .block = {256}});
    const std::uint32_t from =
        kernel.add_site({.kind = Kind::AsyncCopy, .space = Space::Global, .width = 16, .level = CacheLevel::L2Only});
    const std::uint32_t to = kernel.add_site({.kind = Kind::Store, .space = Space::Shared, .width = 16});
    for (std::uint32_t warp = 0; warp < 8; ++warp) {
      std::vector<Address> sources, targets;
      for (Address byte = Address{warp} * 512; sources.size() < 32; byte += 16) {
        const Address line = byte / row_bytes, column = byte % row_bytes;
        sources.push_back(by("source") + line * 1024 + column);
        targets.push_back(by("target") + line * (row_bytes + by("padded")) +
                          (column ^ line * by("swizzled") % std::min<Address>(row_bytes, 128)));
      }
      kernel.add(0, warp, {.mask = 0xffffffff, .site = from}, sources);
      kernel.add(0, warp, {.mask = 0xffffffff, .site = to, .continues = true}, targets);
    }
    constexpr std::uint64_t kTiles = 64;
    const Counters total = Simulator(changed(load_config("h100"), "sm.count=8")).run(kernel).total;
    EXPECT_THAT(
        (std::array{kTiles * total.load_sectors, kTiles * total.l1_fill_sectors, kTiles * total.l2_read_sectors}),
        testing::ElementsAre(std::stoull(row[12]), std::stoull(row[15]), std::stoull(row[17])))
        << row[2] << ' ' << row[3];
    ++checked;
  }
  EXPECT_EQ(checked, 24);
}

// The blocks are those of the probe's launch `full`.
TEST(Probes, BlocksThatShareAnSmOnTheCardDoSoHere) {
  const std::vector<std::uint32_t> sms = first_wave_sms(load_config("h100"), 8 * 132UL);
  for (const std::vector<std::size_t>& blocks : {std::vector<std::size_t>{4, 92, 192, 292, 400, 496, 596, 696},
                                                 {8, 140, 272, 412, 544, 676, 808, 932},
                                                 {96, 228, 360, 500, 632, 764, 888, 1012},
                                                 {132, 264, 404, 536, 668, 800, 924, 1048}}) {
    for (const std::size_t block : blocks) EXPECT_EQ(sms[block], sms[blocks[0]]) << block;
  }
}

TEST(Probes, TheFirstWaveLoadsTheSmsEvenlyWhateverTheirNumber) {
  for (const std::uint32_t count : {1, 2, 7, 16, 33, 108, 132}) {
    for (const std::uint64_t blocks : {0, 1, 9, 131, 133, 500}) {
      std::vector<std::uint64_t> held(count);
      for (const std::uint32_t sm :
           first_wave_sms(changed(load_config("h100"), "sm.count=" + std::to_string(count)), blocks))
        ++held.at(sm);
      EXPECT_EQ(std::ranges::min(held), blocks / count) << count;
      EXPECT_EQ(std::ranges::max(held), divide_rounding_up(blocks, count)) << count;
    }
  }
}

}  // namespace
}  // namespace warpline::test
