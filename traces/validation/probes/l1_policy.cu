// Which lines share a set of L1, and which one leaves?
//
// One thread makes a list of accesses in a fresh launch, and times each. The list lies in constant memory, so nothing
// else passes through L1.
//
// index  `line` and `answer` share a set: `line` was read, then three aligned runs of 512 lines, and then `answer` as
// the
//        fifth line of that set. If the index is linear over bits, all the differences lie in one subspace.
// ways   Accesses to lines of one set. A capital letter loads the line's first sector, and a small one its second.
// After
//        `>` the access is a store, and after `!` a load past L1. `answer` has a 1 for each load that hit.
//        - Under LRU, four other lines always push a line out.
//        - If a hit protects a line, it outlasts any number of lines that are read once.
// pool   One line more than there is data for is read round and round, so each miss names the latest victim. `list` has
//        the lines, and `answer` the positions of those that missed.
#include <sstream>

#include "probe.cuh"

constexpr int kMostSteps = 16000, kSets = 512, kWays = 4;
constexpr uint32_t kSlowestHit = 160;  // cycles

enum Action : uint32_t { kLoad, kStore, kLoadPast };

struct Step {
  uint32_t line : 26, sector : 2, action : 2;
};

__constant__ Step steps[kMostSteps];

__global__ void replay(char* data, int count, bool* hits) {
  __shared__ uint32_t seen[kMostSteps / 32];
  uint32_t zero = 0;
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    const Step step = steps[i];
    char* address = data + size_t{step.line} * kLineBytes + step.sector * kSectorBytes + zero;
    const uint32_t before = cycle_after(step.line);
    if (step.action == kStore) {
      asm volatile("st.global.u32 [%0], %1;" ::"l"(address), "r"(zero) : "memory");
      spin(1000);
    } else {
      zero = step.action == kLoad ? load_through_l1(address) : load_past_l1(address);
    }
    const uint32_t hit = cycle_after(zero) - before < kSlowestHit;
    seen[i / 32] = (i % 32 == 0 ? 0 : seen[i / 32]) | hit << i % 32;
  }
  for (int i = 0; i < count; ++i) hits[i] = seen[i / 32] >> i % 32 & 1;
}

class Bench {
 public:
  std::vector<char> run(const std::vector<Step>& list, int carveout_kib = 8) const {
    check(cudaMemcpyToSymbol(steps, list.data(), list.size() * sizeof(Step)));
    const size_t shared = (carveout_kib - 4) * kKiB;
    allow_shared(replay, shared);
    check(cudaFuncSetAttribute(replay, cudaFuncAttributePreferredSharedMemoryCarveout, 0));
    replay<<<1, 1, shared>>>(data_, list.size(), reinterpret_cast<bool*>(hits_));
    return to_host(hits_, list.size());
  }

  // The line of an aligned run that shares a set with `line`, which lies in the first run.
  uint32_t partner_in(uint32_t run_number, uint32_t line) const {
    uint32_t first = run_number * kSets;
    for (uint32_t count = kSets / 2; count > 0; count /= 2) {
      std::vector<Step> list = {{line}};
      for (uint32_t other = 1, full = 1; full < kWays; ++other) {
        if (other == run_number) continue;
        for (uint32_t i = 0; i < kSets; ++i) list.push_back({other * kSets + i});
        ++full;
      }
      for (uint32_t i = 0; i < count; ++i) list.push_back({first + i});
      list.push_back({line});
      if (run(list).back()) first += count;
    }
    return first;
  }

  uint64_t number_of(uint32_t line) const { return reinterpret_cast<uint64_t>(data_) / kLineBytes + line; }

  const size_t bytes = sized(8 * kGiB, 4 * kMiB);

 private:
  char* const data_ = device_zeros<char>(bytes);
  char* const hits_ = device_zeros<char>(kMostSteps);
};

std::string random_list(uint32_t seed, int lines, const std::string& marks, bool both_sectors) {
  std::string list;
  for (int i = 0; i < 80; ++i) {
    const uint32_t random = scramble(seed * 1000 + i);
    if (!marks.empty() && (random >> 8) % 4 == 0) list += marks[(random >> 12) % marks.size()];
    list += static_cast<char>((both_sectors && (random >> 16) % 2 ? 'a' : 'A') + (random >> 20) % lines);
  }
  return list;
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("experiment,carveout_kib,line,list,answer");
  const Bench bench;
  const uint32_t runs = bench.bytes / kLineBytes / kSets;

  const auto find = [&](uint32_t run, uint32_t line) {
    const uint32_t partner = bench.partner_in(run, line);
    table.row("index", 8, bench.number_of(line), "", bench.number_of(partner));
    return partner;
  };
  std::vector<uint32_t> set = {0};
  for (uint32_t run = 1; run < sized(runs, 4U); run *= 2) set.push_back(find(run, 0));
  for (uint32_t i = 0; i < sized(40, 1); ++i) find(1 + scramble(i + 1) % (runs - 1), scramble(i + 100) % kSets);
  set.resize(16);

  std::vector<std::string> lists = {"ABCDEABCDE",       "ABCDEFGHIJKLA",    "AABCDEFGHIJKLA",     "AaBCDEFGHIJKLA",
                                    "AABBCDEFGHIJKLAB", "AABBCCDEFGHIJABC", "AABBCCDDEFGHIJABCD", "AABBCCDDEFEFEFEF"};
  for (uint32_t i = 0; i < sized(60, 1); ++i) lists.push_back(random_list(i, 5 + i % 5, "", false));
  for (uint32_t i = 0; i < sized(20, 1); ++i) {
    lists.push_back(random_list(100 + i, 5 + i % 3, "", true));
    lists.push_back(random_list(200 + i, 5 + i % 3, ">", false));
    lists.push_back(random_list(300 + i, 4 + i % 3, "!", false));
  }
  for (const std::string& text : lists) {
    std::vector<Step> list;
    for (size_t i = 0; i < text.size(); ++i) {
      const Action action = text[i] == '>' ? kStore : text[i] == '!' ? kLoadPast : kLoad;
      const char letter = text[i += action != kLoad];
      list.push_back({set[std::toupper(letter) - 'A'], letter >= 'a', action});
    }
    std::string answer;
    for (const char hit : bench.run(list)) answer += hit ? '1' : '0';
    table.row("ways", 8, bench.number_of(0), text, answer);
  }

  for (const auto& [carveout, spacing] :
       sweep<std::pair<int, int>>({{228, 1}, {228, 3}, {228, 37}, {196, 1}, {132, 1}})) {
    const int lines = (256 - 7 - carveout) * kKiB / kLineBytes + 1;
    std::vector<Step> list;
    for (int i = 0; i < sized(kMostSteps, 2 * lines); ++i) list.push_back({static_cast<uint32_t>(i % lines * spacing)});
    const std::vector<char> hits = bench.run(list, carveout);
    std::ostringstream answer;
    for (size_t i = lines; i < hits.size(); ++i)
      if (!hits[i]) answer << i % lines << ' ';
    table.row("pool", carveout, bench.number_of(0), std::to_string(lines) + " at " + std::to_string(spacing),
              answer.str());
  }
}
