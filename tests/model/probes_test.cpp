// The h100 preset against what the probes saw on the card.
#include <gmock/gmock.h>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/model/first_wave.h"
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
