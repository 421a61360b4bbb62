// When do reads of one line by several SMs reach L2 as one?
//
// In each round, chosen SMs wait for the same tick of the global timer, then for a delay of their own, and read a line.
// The sectors saved are l1tex__m_xbar2l1tex_read_sectors - lts__t_sectors_srcunit_tex_op_read, and should also be
// lrc__xbar2gpc_sectors_op_read - lrc__lts2lrc_sectors_op_read. `mergeable` is what one read for each team would save.
//
// alone     One SM. Nothing should be saved, unless the merger keeps data and so serves a reused line.
// partner   Two SMs. If the merger belongs to a TPC, only the sibling saves; if to a CPC, about a third of the GPC; if
//           to a GPC, all of it; if to a partition, other GPCs of that side too.
// team      n SMs of a GPC, neighbours or one to a TPC. With at most m to an entry, n - ceil(n / m) reads are saved.
//           If the limit is on TPCs, neighbours save more.
// skew      The second SM is late. With a fixed window, savings end at one skew for all four sources. If an entry lasts
//           while its read is pending, they end later for a far hit and a miss, and the second SM's latency falls by
//           the skew. If the first read is held back to wait for others, savings end early for all.
// relay     Three SMs, each as late again. If joining renews the window, the third merges as long as the second does.
// masks     If masks must be equal, only equal ones save. If the first must cover the second, 15 then 1 saves, and 1
//           then 15 does not. If sectors merge singly, the overlap is saved.
// ways      Loads past L1, loads through it and bulk copies. They merge alike, only with their own kind, or not at all.
// between   A third SM reads the line between a pair's reads. If a line has one entry, other sectors end the sharing.
// If
//           an entry is for one GPC, an SM of another ends it too.
// capacity  Pairs read bursts of lines. One table for the card or a slice saves less as pairs * burst grows, and one
//           for each GPC or TPC as its own share does. If the pairs merely drift apart, burst alone decides.
// crowd     One pair, among SMs that read lines of their own. If new reads push out old entries, large skews lose
//           first. If a full table is passed by, all skews lose alike.
//
// seen_skew is the difference of the first two SMs' clocks as they read, and jitter its median deviation. Clocks may
// differ by a constant, which a skew of 0 shows. A row with many late_rounds is void.
#include <bit>
#include <cstring>
#include <cuda/ptx>

#include "topology.cuh"

namespace ptx = cuda::ptx;

constexpr int kMostSms = 160, kMostRounds = 256, kLinesALoad = 8, kLoadsAWarp = 8, kLinesAWarp = 64, kWholeLine = 15;
constexpr uint32_t kRoundNanoseconds = 8192;
constexpr int kCrowdsLead = 500;  // cycles, in which its reads fill the table

enum class Way : uint8_t { PastL1, ThroughL1, Bulk };
constexpr const char* kWayNames[] = {"past L1", "through L1", "bulk"};

// The first four take one line a round from a known side. The others take bursts from anywhere.
enum class Source { NearHit, FarHit, NearMiss, FarMiss, Reused, Fresh };
constexpr const char* kSourceNames[] = {"near hit", "far hit", "near miss", "far miss", "reused", "fresh"};

struct Role {
  int16_t team = 0;   // the SMs of a team read the same lines
  int16_t lines = 0;  // a round
  int16_t delay = 0;
  uint8_t sectors = kWholeLine;
  Way way = Way::PastL1;
  bool leads = false;  // by one round, to bring the lines into L2
};

struct Plan {
  const char* data;
  int rounds;
  int lines_a_team;
  int lines_a_round;
  Role of_sm[kMostSms];
  uint16_t place_of_round[kMostRounds];
};

struct Record {
  uint32_t issued[kMostRounds];
  uint32_t latency[kMostRounds];
  int late_rounds;
  int blocks;
};

// No block waits for another, so a replay or a missing block cannot hang the kernel.
__device__ uint64_t agree_on_start(unsigned long long* start) {
  const uint64_t proposal = (nanosecond() / kRoundNanoseconds + 4) * kRoundNanoseconds;
  const uint64_t earlier = atomicCAS(start, 0, proposal);
  return earlier != 0 ? earlier : proposal;
}

// False if the time had passed.
__device__ bool await_time(uint64_t time, int most_polls) {
  int polls = 0;
#pragma unroll 1
  while (nanosecond() < time && ++polls < most_polls) {
  }
  return polls > 0;
}

__device__ uint32_t copy_line(char* target, const char* line, uint64_t* landed, int round) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, landed, +kLineBytes);
  ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, target, line, +kLineBytes, landed);
  int polls = 0;
  while (!ptx::mbarrier_try_wait_parity(landed, round % 2))
    if (++polls == 1000) __trap();
  return polls;
}

// Four lanes read a line, a sector each.
template <int Loads>
__device__ uint32_t load_lines(const char* first, const Role& role) {
  const int lane = threadIdx.x % kLanes, sector = lane % 4;
  uint32_t words[Loads] = {}, sum = 0;
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    const int line = threadIdx.x / kLanes * kLinesAWarp + i * kLinesALoad + lane / 4;
    const char* address = first + line * kLineBytes + sector * kSectorBytes;
    if (line < role.lines && role.sectors >> sector & 1)
      words[i] = Loads == 1 && role.way == Way::ThroughL1 ? load_through_l1(address) : load_past_l1(address);
  }
  for (const uint32_t word : words) sum += word;
  return sum;
}

__global__ __launch_bounds__(256, 1) void probe_merging(const __grid_constant__ Plan plan, int most_polls,
                                                        unsigned long long* agreed, Record* records) {
  __shared__ __align__(128) char copied[kLineBytes];
  __shared__ uint64_t landed, start;
  __shared__ Record record;  // stores to global memory would disturb the rounds
  const Role role = plan.of_sm[sm_id()];
  if (threadIdx.x == 0) {
    start = agree_on_start(agreed);
    ptx::mbarrier_init(&landed, 1);
    ptx::fence_proxy_async();
  }
  __syncthreads();
  const uint64_t first_time = start - role.leads * kRoundNanoseconds;
  const bool reads = static_cast<int>(threadIdx.x / kLanes * kLinesAWarp) < role.lines;
  // An idle block stays too, so that no SM is given a second one.
  if (threadIdx.x == 0) await_time(first_time - kRoundNanoseconds, most_polls);
  __syncthreads();

  int late_rounds = 0;
#pragma unroll 1
  for (int round = 0; reads && round < plan.rounds; ++round) {
    const size_t line = size_t{plan.place_of_round[round]} * plan.lines_a_round + role.team * plan.lines_a_team;
    const char* first = plan.data + line * kLineBytes;
    // Half a round off, so that the leader's traffic never meets the team's.
    const uint64_t time = first_time + round * kRoundNanoseconds + role.leads * kRoundNanoseconds / 2;
    late_rounds += !await_time(time, most_polls);
    spin(role.delay);
    const uint32_t issued = cycle();
    uint32_t result = 0;
    if (role.lines > kLinesALoad) {
      result = load_lines<kLoadsAWarp>(first, role);
    } else if (role.way != Way::Bulk) {
      result = load_lines<1>(first, role);
    } else if (threadIdx.x == 0) {
      result = copy_line(copied, first, &landed, round);
    }
    __syncwarp();
    const uint32_t latency = cycle_after(result) - issued;
    if (threadIdx.x == 0) record.issued[round] = issued, record.latency[round] = latency;
  }
  if (threadIdx.x != 0) return;
  Record& kept = records[sm_id()];
  for (int round = 0; reads && round < plan.rounds; ++round)
    kept.issued[round] = record.issued[round], kept.latency[round] = record.latency[round];
  kept.late_rounds = late_rounds;
  atomicAdd(&kept.blocks, 1);
}

struct Case {
  const char* experiment;
  std::vector<int> sms;
  Source source = Source::FarMiss;  // the longest that a read can be pending
  int skew = 0;                     // of each SM of a team behind the one before
  int first_sectors = kWholeLine, later_sectors = kWholeLine;
  Way first_way = Way::PastL1, later_way = Way::PastL1;
  int team_size = kMostSms;
  int burst = 1;
  int crowd_burst = 0;          // of every other SM
  std::string_view masks = "";  // of each SM in turn, where they differ: one hexadecimal digit each
};

class Bench {
 public:
  const std::vector<int> gpc_of_sm = find_gpcs();

  std::vector<int> sms_of(int gpc) const {
    std::vector<int> sms;
    for (int sm = 0; sm < gpu.multiProcessorCount; ++sm)
      if (gpc_of_sm[sm] == gpc) sms.push_back(sm);
    return sms;
  }

  int sm_of_another_gpc(int sm, bool is_on_its_side) const {
    for (int other = 0; other < gpu.multiProcessorCount; ++other) {
      const bool shares_side = partitions_.side_of_sm[other] == partitions_.side_of_sm[sm];
      if (gpc_of_sm[other] != gpc_of_sm[sm] && shares_side == is_on_its_side) return other;
    }
    return gpu.multiProcessorCount - 1;
  }

  void run(const Case& c) const {
    const Plan plan = plan_of(c);
    const int warps = (plan.lines_a_team + kLinesAWarp - 1) / kLinesAWarp;
    check(cudaMemset(agreed_, 0, sizeof *agreed_));
    check(cudaMemset(records_, 0, kMostSms * sizeof(Record)));
    ballast_.clean_l2();
    allow_shared(probe_merging, over_half_of_shared());
    probe_merging<<<gpu.multiProcessorCount, warps * kLanes, over_half_of_shared()>>>(plan, sized(1 << 16, 2), agreed_,
                                                                                      records_);
    report(c, plan, to_host(records_, gpu.multiProcessorCount));
  }

 private:
  Plan plan_of(const Case& c) const {
    Plan plan{.rounds = sized(kMostRounds, 3), .lines_a_team = std::max(c.burst, c.crowd_burst)};
    for (size_t i = 0; i < c.sms.size(); ++i) {
      const int rank = i % c.team_size;
      Role& role = plan.of_sm[c.sms[i]];
      role.team = i / c.team_size;
      role.lines = c.burst;
      role.delay = rank * c.skew + (c.crowd_burst > 0 ? kCrowdsLead : 0);
      role.sectors = rank == 0 ? c.first_sectors : c.later_sectors;
      if (!c.masks.empty()) role.sectors = std::stoi(std::string(1, c.masks[rank]), nullptr, 16);
      role.way = rank == 0 ? c.first_way : c.later_way;
    }
    int teams = plan.of_sm[c.sms.back()].team + 1;
    for (int sm = 0; c.crowd_burst > 0 && sm < gpu.multiProcessorCount; ++sm) {
      Role& role = plan.of_sm[sm];
      if (role.lines == 0) role.team = teams++, role.lines = c.crowd_burst;
    }
    plan.lines_a_round = teams * plan.lines_a_team;
    if (c.source == Source::Reused || c.source == Source::Fresh) {
      plan.data = bursts_;
      plan.rounds = std::min<size_t>(plan.rounds, burst_bytes_ / kLineBytes / plan.lines_a_round);
      for (int round = 0; round < plan.rounds; ++round)
        plan.place_of_round[round] = c.source == Source::Fresh ? round : round % 2;
    } else {
      take_lines_of_one_side(c, plan);
    }
    return plan;
  }

  void take_lines_of_one_side(const Case& c, Plan& plan) const {
    const int home = partitions_.side_of_sm[c.sms[0]] ^ (c.source == Source::FarHit || c.source == Source::FarMiss);
    plan.data = partitions_.pool;
    std::copy_n(partitions_.lines[home].begin(), plan.rounds, plan.place_of_round);
    if (c.source != Source::NearHit && c.source != Source::FarHit) return;
    // An SM of the home side fetches the line, which leaves no copy on the other.
    for (int sm = 0; sm < gpu.multiProcessorCount; ++sm) {
      if (partitions_.side_of_sm[sm] != home || gpc_of_sm[sm] == gpc_of_sm[c.sms[0]]) continue;
      plan.of_sm[sm] = {.lines = 1, .leads = true};
      return;
    }
    if (!options.small) std::cerr << "no SM was found to fetch the lines, so these hits are misses\n";
  }

  void report(const Case& c, const Plan& plan, const std::vector<Record>& records) const {
    const int first_sm = c.sms[0], second_sm = c.sms[c.sms.size() > 1];
    const Record &first = records[first_sm], &second = records[second_sm];
    std::vector<int> skews, deviations;
    for (int round = 0; round < plan.rounds; ++round) skews.push_back(second.issued[round] - first.issued[round]);
    const int seen_skew = median(skews);
    for (const int skew : skews) deviations.push_back(std::abs(skew - seen_skew));
    const auto latency = [&](const Record& r) { return median(std::vector(r.latency, r.latency + plan.rounds)); };

    int asked = 0, late_rounds = 0, sms_without_block = 0;
    for (int sm = 0; sm < gpu.multiProcessorCount; ++sm) {
      asked += plan.rounds * plan.of_sm[sm].lines * std::popcount(plan.of_sm[sm].sectors);
      late_rounds = std::max(late_rounds, records[sm].late_rounds);
      sms_without_block += records[sm].blocks == 0;
    }
    const int followers = c.sms.size() - (plan.of_sm[c.sms.back()].team + 1);
    const int mergeable =
        plan.rounds * followers * c.burst * std::popcount<unsigned>(c.first_sectors & c.later_sectors);
    std::string sms;
    for (const int sm : c.sms) sms += (sms.empty() ? "" : " ") + std::to_string(sm);
    table_.row(c.experiment, c.sms.size(), sms, gpc_of_sm[first_sm] == gpc_of_sm[second_sm],
               partitions_.side_of_sm[first_sm] == partitions_.side_of_sm[second_sm],
               kSourceNames[static_cast<int>(c.source)], c.skew, c.first_sectors, c.later_sectors, c.masks,
               kWayNames[static_cast<int>(c.first_way)], kWayNames[static_cast<int>(c.later_way)], c.burst,
               c.crowd_burst, plan.rounds, asked, mergeable, latency(first), latency(second), seen_skew,
               median(deviations), late_rounds, sms_without_block);
  }

  const Partitions partitions_ = find_partitions();
  const Ballast ballast_{};
  const size_t burst_bytes_ = sized(256 * kMiB, 16 * kMiB);
  const char* const bursts_ = device_zeros<char>(burst_bytes_);
  unsigned long long* const agreed_ = device_zeros<unsigned long long>(1);
  Record* const records_ = device_zeros<Record>(kMostSms);
  const Table table_{
      "experiment,sm_count,sms,same_gpc,same_side,source,skew,first_sectors,later_sectors,masks,first_way,later_way,"
      "burst,"
      "crowd_burst,rounds,asked,mergeable,first_latency,second_latency,seen_skew,jitter,late_rounds,sms_without_block"};
};

std::vector<int> first_of(const std::vector<int>& sms, size_t count, size_t step = 1) {
  std::vector<int> chosen;
  for (size_t i = 0; i < sms.size() && chosen.size() < count; i += step) chosen.push_back(sms[i]);
  return chosen;
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  if (gpu.multiProcessorCount > kMostSms) check(cudaErrorNotSupported);
  const Bench bench;
  std::vector<int> all(gpu.multiProcessorCount);
  std::iota(all.begin(), all.end(), 0);
  const int largest = std::ranges::max(all, {}, [&](int gpc) { return bench.sms_of(gpc).size(); });
  const std::vector<int> gpc = bench.sms_of(largest);
  // The SMs of a TPC have consecutive numbers.
  const std::vector<int> siblings = first_of(gpc, 2), cousins = first_of(gpc, 2, 2);

  for (const Source source : {Source::FarMiss, Source::Reused}) bench.run({"alone", {gpc[0]}, source});
  const int near = bench.sm_of_another_gpc(gpc[0], true), far = bench.sm_of_another_gpc(gpc[0], false);
  const auto between = [&](std::vector<int> sms, std::string_view masks) {
    bench.run({.experiment = "between", .sms = sms, .skew = 100, .first_sectors = 1, .masks = masks});
  };
  for (const int third : {gpc.back(), near, far})
    for (const char* masks : {"111", "121", "1f1"}) between({gpc[0], third, gpc[1]}, masks);
  for (const char* masks : {"122", "1211", "1222", "1212"}) between(first_of(gpc, std::strlen(masks)), masks);
  for (const char* masks : {"111", "122"}) between({gpc[0], near, near ^ 1}, masks);
  between({gpc[0], near, gpc[1], near ^ 1}, "1111");
  for (const Source source : {Source::NearHit, Source::FarHit, Source::NearMiss, Source::FarMiss})
    for (const int skew : sweep({0, 50, 100, 150, 200, 300, 400, 550, 700, 1000, 1500}))
      bench.run({"skew", siblings, source, skew});
  for (const int sm : sized(all, siblings))
    if (sm != gpc[0] && (bench.gpc_of_sm[sm] == largest || bench.gpc_of_sm[sm] == sm))
      bench.run({"partner", {gpc[0], sm}});
  for (const int count : sweep({3, 4, 5, 6, 8, 9, 12, 16})) bench.run({"team", first_of(gpc, count)});
  for (const int count : sweep({3, 4, 5, 8})) bench.run({"team", first_of(gpc, count, 2)});
  bench.run({"team", all});

  for (const int skew : sweep({0, 80}))
    for (const auto& [first, later] : sweep<std::pair<int, int>>({{1, 1}, {1, 2}, {15, 1}, {1, 15}, {3, 6}, {3, 12}}))
      bench.run({"masks", siblings, Source::FarMiss, skew, first, later});
  for (const auto& [first, later] : {std::pair{Way::ThroughL1, Way::ThroughL1},
                                     {Way::ThroughL1, Way::PastL1},
                                     {Way::Bulk, Way::PastL1},
                                     {Way::PastL1, Way::Bulk}})
    bench.run({.experiment = "ways", .sms = siblings, .first_way = first, .later_way = later});
  for (const Source source : {Source::NearHit, Source::FarMiss})
    for (const int skew : sweep({0, 100, 300, 700}))
      bench.run({"ways", siblings, source, skew, kWholeLine, kWholeLine, Way::Bulk, Way::Bulk});
  for (const int count : {4, 8})
    bench.run({.experiment = "ways", .sms = first_of(gpc, count), .first_way = Way::Bulk, .later_way = Way::Bulk});

  for (const Source source : {Source::Reused, Source::Fresh})
    for (const std::vector<int>& sms : {siblings, gpc, all})
      for (const int burst : sweep({8, 32, 128, 512}))
        bench.run({.experiment = "capacity", .sms = sms, .source = source, .team_size = 2, .burst = burst});
  for (const int crowd : sweep({0, 32, 256}))
    for (const int skew : sweep({0, 150, 400}))
      bench.run({.experiment = "crowd",
                 .sms = siblings,
                 .source = Source::Fresh,
                 .skew = skew,
                 .burst = 8,
                 .crowd_burst = crowd});
  for (const int skew : sweep({100, 200, 400})) bench.run({"relay", first_of(gpc, 3), Source::FarMiss, skew});
  for (const Source source : {Source::NearHit, Source::FarMiss})
    for (const int skew : sweep({0, 100, 300, 700})) bench.run({"skew", cousins, source, skew});
}
