// A program written against release 1.0.0, with which it also compiles and passes. It calls every function of the
// public headers, and fills structures by position. Add to this file, but never adapt it to a change.
#include <gmock/gmock.h>

#include "sim/base/error.h"
#include "sim/base/json.h"
#include "sim/base/units.h"
#include "sim/base/version.h"
#include "sim/config/config.h"
#include "sim/input/open_input.h"
#include "sim/model/counters.h"
#include "sim/model/observer.h"
#include "sim/model/result.h"
#include "sim/model/simulator.h"
#include "sim/pattern/pattern.h"
#include "sim/policy/replacement.h"
#include "sim/report/csv_report.h"
#include "sim/report/json_report.h"
#include "sim/report/profiler_metrics.h"
#include "sim/report/summary.h"
#include "sim/report/text_report.h"
#include "sim/stream/kernel.h"
#include "sim/stream/memory_kernel.h"
#include "sim/stream/record.h"
#include "sim/stream/site.h"
#include "sim/stream/source.h"

namespace warpline::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Address kArrayBase = 0x10000;

// One warp reads a line of floats, and then writes to two of its sectors.
std::shared_ptr<MemoryKernel> read_then_write() {
  auto kernel = std::make_shared<MemoryKernel>(
      Launch{"copy", "_Z4copyv", Dim3{1, 1, 1}, Dim3{32, 1, 1}, 32, 16, 0, 0, std::nullopt, 0, {"a note"}, "here"});
  const std::uint32_t load = kernel->add_site(Site{0x10, Kind::Load, Space::Global, 4, CacheLevel::Default,
                                                   Priority::Normal, 0, "LDG", "copy.cu", 7, "x = a[i]", "a"});
  const std::uint32_t store = kernel->add_site({.pc = 0x20, .kind = Kind::Store, .space = Space::Global, .width = 4});
  kernel->add(0, 0, Record{first_lanes(32), kArrayBase, 4, 0, load, 0, 2, 0, 0, 0, Layout::Affine, 6, false});
  const std::vector<Address> addresses = {kArrayBase, kArrayBase + 100};
  kernel->add(0, 0, {.mask = 0b101, .site = store, .wait_memory = 1}, addresses);
  return kernel;
}

RunResult run_with(const RunOptions& options = {}) {
  MemorySource source({Allocation{"a", kArrayBase, kKiB}, read_then_write(), Free{kArrayBase}},
                      SourceInfo{"mine", Device{}, {"from a test"}, {}});
  return simulate(source, load_config("a100"), options);
}

class EveryEvent : public Observer {
 public:
  void allocated(const Allocation& /*allocation*/) override { ++heard["allocated"]; }
  void freed(Address /*base*/) override { ++heard["freed"]; }
  void l2_emptied() override { ++heard["l2_emptied"]; }
  void l2_filled(Address /*base*/, Bytes /*size*/) override { ++heard["l2_filled"]; }
  void kernel_started(const Kernel& /*kernel*/, const Occupancy& /*occupancy*/, double /*cycle*/) override {
    ++heard["kernel_started"];
  }
  void request(const RequestEvent& event) override { heard["request"] += event.chunk.records[0] == event.record; }
  void l1_lookup(const LookupEvent& /*event*/) override { ++heard["l1_lookup"]; }
  void l2_lookup(const LookupEvent& /*event*/) override { ++heard["l2_lookup"]; }
  void transaction(const TransactionEvent& /*event*/) override { ++heard["transaction"]; }
  void dram(const DramEvent& /*event*/) override { ++heard["dram"]; }
  void kernel_finished(const KernelResult& /*result*/) override { ++heard["kernel_finished"]; }

  std::map<std::string, int> heard;
};

// Each warp of each block reads one line of its own.
class MadeOnDemand : public Kernel {
 public:
  const Launch& launch() const override { return launch_; }
  std::span<const Site> sites() const override { return sites_; }
  std::uint64_t block_count() const override { return 3; }
  std::uint64_t block_id(std::uint64_t block) const override { return 2 * block; }
  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<Cursor>(); }

 private:
  class Cursor : public BlockCursor {
   public:
    void start(std::uint64_t block) override { line_ = kArrayBase + 128 * block; }
    bool next(std::uint32_t /*warp*/, Chunk& chunk) override {
      chunk.clear();
      if (line_ == 0) return false;
      chunk.records.push_back({.mask = first_lanes(32), .base = line_, .stride = 4});
      line_ = 0;
      return true;
    }

   private:
    Address line_ = 0;
  };

  Launch launch_{.name = "on_demand", .grid = {8}, .block = {32}};
  std::vector<Site> sites_ = {{.kind = Kind::Load, .space = Space::Global, .width = 4}};
};

class AlwaysTheFirstWay : public ReplacementPolicy {
 public:
  void filled(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}
  void hit(std::uint32_t /*set*/, std::uint32_t /*way*/) override {}
  std::uint32_t victim(std::uint32_t /*set*/) override { return 0; }
};

TEST(ReleasedHeaders, UnitsAndJson) {
  EXPECT_EQ(divide_rounding_up(kGiB + 1, kMiB), 1025);
  EXPECT_EQ(round_up(33, kSectorBytes), 64);
  EXPECT_EQ(parse_number("2.5"), 2.5);
  EXPECT_EQ(parse_size("512B"), kLargestLine);
  EXPECT_EQ(format_bytes(1536), "1.50 KiB");
  EXPECT_EQ(parse_size(format_size(3 * kMiB)), 3 * kMiB);
  EXPECT_EQ(format_count(1234), "1,234");
  EXPECT_THAT(format_seconds(0.002), HasSubstr("ms"));
  EXPECT_GE(version(), "1.0.0");
  EXPECT_EQ(parse_json(json_text(Json{{"a", number_json(2)}}), "mine.json")["a"], 2);
  EXPECT_THROW(fail("{} is wrong", 1), Error);
}

TEST(ReleasedHeaders, Configs) {
  EXPECT_THAT(preset_names(), Contains("t4"));
  Config config = config_for_device(Device{"NVIDIA H100 80GB HBM3", 90, 132, 50 * kMiB, 1980, 2619, 5120});
  set_key(config, "l2.size", "25MiB");
  validate(config);
  EXPECT_EQ(config.l2.size, 25 * kMiB);
  EXPECT_EQ(config.l1.carveout, kAutomatic);
  EXPECT_TRUE(config.l2.on());
  EXPECT_THAT(config_label(config), HasSubstr("h100"));
  EXPECT_THROW(set_key(config, "l2.sise", "1"), Error);
}

TEST(ReleasedHeaders, Streams) {
  const auto kernel = read_then_write();
  Chunk copied;
  for_each_chunk(*kernel, [&](std::uint64_t /*block*/, std::uint32_t /*warp*/, const Chunk& chunk) {
    for (const Record& record : chunk.records) copied.add_copy(record, chunk);
  });
  const std::vector<Address> one = {8};
  copied.add({.mask = LaneMask{1} << (kMaxLanes - 1)}, one);
  ASSERT_EQ(copied.records.size(), 3);
  EXPECT_FALSE(copied.full());
  EXPECT_EQ(copied.records[0].affine_address(3), kArrayBase + 12);
  EXPECT_EQ(copied.records[0].before, 2);
  EXPECT_EQ(copied.lane_addresses(copied.records[1])[2], kArrayBase + 100);
  EXPECT_EQ(copied.listed(Record{.mask = 0, .layout = Layout::Listed}).size(), 0);
  std::vector<unsigned> lanes;
  for_each_lane(copied.records[1].mask, [&](unsigned lane) { lanes.push_back(lane); });
  EXPECT_THAT(lanes, ElementsAre(0, 2));

  const Site& site = kernel->sites()[0];
  EXPECT_TRUE(has_lanes(site.kind) && returns_data(site.kind) && !is_bulk(site.kind));
  EXPECT_EQ(name_of(site.kind), "load");
  EXPECT_EQ(name_of(site.space), "global");
  EXPECT_NE(name_of(CacheLevel::L2Only), name_of(site.level));
  EXPECT_NE(name_of(Priority::EvictFirst), name_of(site.priority));
  EXPECT_EQ(location_of(site), "copy.cu:7");
  EXPECT_THAT(site_label(site), HasSubstr("x = a[i]"));
  EXPECT_EQ(name_of(Allocation{"a", 0, 1}), "a");
  EXPECT_EQ(kernel->launch().warps_per_block(), kernel->launch().grid.count());
  EXPECT_EQ(kernel->launch().origin, "here");
}

TEST(ReleasedHeaders, PatternsAndFiles) {
  const char* text = "const int N = 32; float a[N]; kernel k<<<1, N>>> { a[threadIdx.x] = 0; }";
  const PatternOptions options{{{"N", "64"}}, 32};
  EXPECT_EQ(pattern_constants(text, "mine.pattern", options).at(0).value, 64);
  EXPECT_EQ(simulate(*open_pattern(text, "mine.pattern", options), load_config("t4")).kernels[0].total.requests(), 2);

  const InputOptions first_only{{}, 32, false, [](const Launch& launch) { return launch.name == "mixed"; }};
  const std::unique_ptr<Source> source =
      open_input(WARPLINE_SOURCE_DIR "/tests/compatibility/version-1.wlt", first_only);
  EXPECT_EQ(source->info().device.sms, 82);
  EXPECT_TRUE(source->next().has_value());
}

TEST(ReleasedHeaders, ASimulatorTellsItsObserverOfEverything) {
  Simulator simulator(load_config("a100"));
  EveryEvent observer;
  simulator.watch(observer);
  simulator.on_progress(
      [](const Progress& progress) { EXPECT_EQ(progress.launch.name, progress.kernel.launch().name); });
  simulator.apply(Allocation{"a", kArrayBase, kKiB});
  simulator.apply(MemoryCopy{Direction::HostToDevice, kArrayBase, 0, kKiB});
  simulator.apply(MemorySet{kArrayBase, kKiB});
  simulator.empty_l2();
  EXPECT_EQ(simulator.run(MadeOnDemand()).total.load_sectors, 12);
  std::vector<SectorMask> lines;
  simulator.for_each_l2_line([&](Address /*line*/, SectorMask valid) { lines.push_back(valid); });
  EXPECT_THAT(lines, Contains(0b1111));
  simulator.apply(Free{kArrayBase});
  EXPECT_THAT(observer.heard,
              testing::AllOf(testing::SizeIs(11), testing::Each(testing::Pair(testing::_, testing::Gt(0)))));
}

TEST(ReleasedHeaders, RunOptionsAndResults) {
  EveryEvent observer;
  const RunResult result =
      run_with(RunOptions{true,
                          [](const Launch& launch) { return launch.name == "copy"; },
                          {&observer},
                          ProgressCallback(),
                          [](Simulator& simulator, const KernelPtr& kernel) { return simulator.run(*kernel); }});
  EXPECT_EQ(observer.heard["kernel_finished"], 1);
  const KernelResult& kernel = result.kernels.at(0);
  Counters sum;
  for (const SiteResult& site : kernel.sites) sum += site.counters;
  EXPECT_EQ(sum, kernel.total);
  EXPECT_THAT((std::vector{sum.requests(), sum.l1_sectors(), sum.sectors(), sum.bytes_used(), sum.l2_sectors(),
                           sum.dram_sectors(), sum.l1_hits(), wasted_bytes(sum)}),
              ElementsAre(2, 6, 6, 136, 6, 4, 2, 112));
  EXPECT_EQ(sum.shared_requests() + sum.shared_passes() + sum.shared_conflicts(), 0);
  for (const CounterInfo& counter : kCounters) {
    EXPECT_EQ(kernel.arrays.at(0).counters.*counter.field > 0, sum.*counter.field > 0)
        << counter.name << ": " << counter.meaning;
  }
  EXPECT_EQ(busiest_limit(std::array<double, kResources>{0, 0, 0, 0, 0, 0.9, 0}), Limit::Dram);
  EXPECT_EQ(name_of(Limit::Dram), "dram");
  EXPECT_THAT(std::string(describe(Limit::Dram)), HasSubstr("DRAM"));
}

TEST(ReleasedHeaders, Policies) {
  const PolicyFactory factory = [](const CacheShape& /*shape*/) { return std::make_unique<AlwaysTheFirstWay>(); };
  add_replacement_policy("first_way", factory);
  EXPECT_THAT(replacement_policy_names(), Contains("first_way"));
  EXPECT_EQ(make_replacement_policy("first_way", CacheShape{4, 2, 1})->victim(3), 0);
}

TEST(ReleasedHeaders, Reports) {
  const RunResult result = run_with();
  const KernelResult& kernel = result.kernels.at(0);
  EXPECT_THAT(run_text(result, 5, [](std::size_t /*launch*/) { return "mine\n"; }), HasSubstr("mine\n"));
  EXPECT_THAT(kernel_text(kernel, 5), HasSubstr("copy.cu:7"));
  EXPECT_EQ(run_json(result)["kernels"][0]["cycles"], kernel_json(kernel, result.config)["cycles"]);
  const CsvAddition addition{{"mine"},
                             [](std::size_t /*launch*/, std::vector<CsvCells>& rows) { rows[0]["mine"] = "yes"; }};
  EXPECT_THAT(run_csv(result, addition), HasSubstr(",yes\n"));
  EXPECT_THAT(run_notes(result), Contains("from a test"));
  EXPECT_THAT(format_dim({4, 2}), HasSubstr("4"));
  const Metrics metrics = ncu_metrics(kernel);
  EXPECT_EQ(metrics.at("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"), 4);
  EXPECT_TRUE(nvprof_metrics(kernel, result.config).contains("gld_efficiency"));
  for (const Figure& each : summary_figures())
    EXPECT_EQ(figure(each.name, kernel.total), each.of(kernel.total)) << each.meaning;
}

}  // namespace
}  // namespace warpline::test
