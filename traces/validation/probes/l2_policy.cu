// Which line leaves a set of L2, and when is a written line cleaned or filled?
//
// Lines of one set are found first: a line that was read as evict-first leaves at the next miss in its set. Two SMs,
// one on each partition, then play random scripts on those lines, one access at a time, and time every read.
//
// A step is an action and a line. Lines `n0`, `n1`, ... have their home in the set, and lines `c0`, `c1`, ... have only
// their copy there. A capital action is the other SM's.
//
//   r read    f read as evict-first    s store a sector    p store a word    d discard the line, and read it
//
// set      The lines that were found, by their number in 1 GiB. Even gaps mean that a range loads the sets evenly.
// reads    Where each read hit: in the reader's partition (N), at the line's home (H), or nowhere (M). Any policy for
//          replacement can be played against this, as can the idea that a line has the same set in both partitions.
// stores   The state of each line `n` after the script: absent (-), clean (c), dirty (D) or partly written (P). It is
//          dirty if a discard loses its last store. Each look changes the set, so the script is played anew for each.
#include <random>

#include "topology.cuh"

constexpr int kChunkLines = 256, kMostSteps = 4096, kSettleCycles = 2000;
constexpr int kSlowestHit = 340, kLeastCrossing = 110, kMostCrossing = 270;  // cycles
constexpr char kTimeHome = 'h';

__device__ uint32_t load_evict_first(const void* address) {
  uint64_t policy;
  uint32_t word;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  asm volatile("ld.global.cg.L2::cache_hint.u32 %0, [%1], %2;" : "=r"(word) : "l"(address), "l"(policy) : "memory");
  return word;
}

template <bool kEvictFirst>
__device__ uint32_t cycles_to_read(const char* address) {
  const uint32_t before = cycle();
  return cycle_after(kEvictFirst ? load_evict_first(address) : load_past_l1(address)) - before;
}

// Reads each group of lines, and then times the canary.
__global__ void watch_canary(int sm, const char* pool, const char* canary, const uint32_t* firsts, int groups,
                             int group_lines, uint32_t* cycles) {
  if (sm_id() != sm) return;
  for (int group = 0; group < groups; ++group) {
    if (threadIdx.x == 0) keep(load_evict_first(canary));
    __syncthreads();
    if (threadIdx.x < group_lines) keep(load_past_l1(pool + size_t{firsts[group] + threadIdx.x} * kLineBytes));
    __syncthreads();
    if (threadIdx.x == 0) cycles[group] = cycles_to_read<true>(canary);
  }
}

struct Step {
  uint32_t line;
  char action;
  uint8_t player;
};

__device__ uint32_t play(Step step, char* line, uint32_t stamp) {
  if (step.action == 'r') return cycles_to_read<false>(line);
  if (step.action == 'f') return cycles_to_read<true>(line);
  if (step.action == kTimeHome) return threadIdx.x == 0 ? cycles_to_home(line) : 0;
  if (step.action == 'd') {
    if (threadIdx.x == 0) asm volatile("discard.global.L2 [%0], 128;" ::"l"(line) : "memory");
    spin(kSettleCycles);
    return stamp - load_past_l1(line);  // the steps since the store that DRAM has
  }
  if (threadIdx.x < (step.action == 's' ? kSectorBytes / 4 : 1))
    reinterpret_cast<volatile uint32_t*>(line)[threadIdx.x] = stamp;
  return 0;
}

__global__ void play_script(int2 sms, char* pool, const Step* script, int steps, uint32_t stamp, volatile int* turn,
                            uint32_t* answers) {
  __shared__ uint32_t kept[kMostSteps];
  if (sm_id() != sms.x && sm_id() != sms.y) return;
  const int player = sm_id() == sms.y;
  for (int i = 0; i < steps; ++i) {
    const Step step = script[i];
    if (step.player != player) continue;
    for (int polls = 0; i > 0 && script[i - 1].player != player && *turn != i && polls < 1 << 20; ++polls) {
    }
    char* line = pool + size_t{step.line} * kLineBytes;
    // A neighbour brings the translation.
    keep(load_past_l1(pool + size_t{step.line ^ 64} * kLineBytes));
    __syncwarp();
    const uint32_t answer = play(step, line, stamp + i);
    if (threadIdx.x == 0) kept[i] = answer;
    spin(kSettleCycles);
    if (i + 1 < steps && script[i + 1].player != player) *turn = i + 1;
  }
  __syncwarp();
  for (int i = threadIdx.x; i < steps; i += kLanes)
    if (script[i].player == player) answers[i] = kept[i];
}

template <typename T>
void to_device(T* array, const std::vector<T>& values) {
  check(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
}

class Bench {
 public:
  std::vector<uint32_t> homes, copies;

  Bench() {
    const std::vector<int>& sides = partitions_.side_of_sm;
    sms_.y = std::ranges::find(sides, 1 - sides[0]) - sides.begin();
    allow_shared(watch_canary, over_half_of_shared());
    allow_shared(play_script, over_half_of_shared());
    const char* canary = partitions_.pool + partitions_.lines[sides[0]][0] * kLineBytes;
    std::vector<uint32_t> chunks, lines;
    for (uint32_t line = 0; line < pool_bytes_ / kLineBytes; line += kChunkLines) chunks.push_back(line);
    for (const uint32_t first : evicting(canary, chunks, kChunkLines))
      for (int i = 0; i < kChunkLines; ++i) lines.push_back(first + i);
    for (int pass = 0; pass < 3; ++pass) lines = evicting(canary, lines, 1);
    for (const uint32_t line : lines) {
      const std::vector<uint32_t> cycles = run({{line, kTimeHome, 0}, {line, kTimeHome, 1}});
      (cycles[0] < cycles[1] ? homes : copies).push_back(line);
    }
    for (const uint8_t player : {0, 1}) {
      for (const std::vector<uint32_t>* kind : {&homes, &copies}) {
        std::vector<Step> script;
        for (const uint32_t line : *kind) script.insert(script.end(), 2, {line, 'r', player});
        const std::vector<uint32_t> cycles = run(script);
        std::vector<uint32_t> hits{0};
        for (size_t i = 1; i < cycles.size(); i += 2) hits.push_back(cycles[i]);
        hit_cycles_[player][kind == &copies] = median(hits);
      }
    }
  }

  std::string where_reads_hit(const std::vector<Step>& script) {
    const std::vector<uint32_t> cycles = run(script);
    std::string places;
    for (size_t i = 0; i < script.size(); ++i) places += place_of(script[i], cycles[i]);
    return places;
  }

  char state_after(std::vector<Step> script, uint32_t line) {
    size_t age = 1;
    const auto stores_line = [&](const Step& step) { return step.line == line && step.action != 'r'; };
    while (age <= script.size() && !stores_line(script.end()[-age])) ++age;
    const bool was_stored = age <= script.size();
    script.push_back({line, 'r', 0});
    const bool is_valid = where_reads_hit(script).back() == 'N';
    script.back().action = 'd';
    const bool is_dirty = was_stored && run(script).back() != age;
    return is_dirty ? (is_valid ? 'D' : 'P') : is_valid ? 'c' : '-';
  }

 private:
  char place_of(const Step& step, uint32_t cycles) const {
    const bool is_copy = std::ranges::binary_search(copies, step.line);
    const int beyond = static_cast<int>(cycles - hit_cycles_[step.player][is_copy]);
    return beyond < kLeastCrossing ? 'N' : beyond < kMostCrossing && is_copy != (step.player == 1) ? 'H' : 'M';
  }

  std::vector<uint32_t> evicting(const char* canary, const std::vector<uint32_t>& firsts, int group_lines) const {
    std::vector<uint32_t> found;
    if (firsts.empty()) return found;
    to_device(firsts_, firsts);
    ballast_.clean_l2();
    watch_canary<<<gpu.multiProcessorCount, kChunkLines, over_half_of_shared()>>>(sms_.x, pool_, canary, firsts_,
                                                                                  firsts.size(), group_lines, answers_);
    const std::vector<uint32_t> cycles = to_host(answers_, firsts.size());
    for (size_t i = 0; i < firsts.size(); ++i)
      if (cycles[i] > kSlowestHit + kLeastCrossing) found.push_back(firsts[i]);
    return found;
  }

  std::vector<uint32_t> run(const std::vector<Step>& script) {
    to_device(script_, script);
    check(cudaMemset(turn_, 0, sizeof *turn_));
    ballast_.clean_l2();
    play_script<<<gpu.multiProcessorCount, kLanes, over_half_of_shared()>>>(sms_, pool_, script_, script.size(),
                                                                            stamp_ += kMostSteps, turn_, answers_);
    return to_host(answers_, script.size());
  }

  const Partitions partitions_ = find_partitions();
  const Ballast ballast_{};
  const size_t pool_bytes_ = sized(kGiB, kMiB), most_groups_ = pool_bytes_ / kLineBytes;
  char* const pool_ = device_zeros<char>(pool_bytes_);
  uint32_t* const firsts_ = device_zeros<uint32_t>(most_groups_);
  uint32_t* const answers_ = device_zeros<uint32_t>(most_groups_);
  Step* const script_ = device_zeros<Step>(kMostSteps);
  int* const turn_ = device_zeros<int>(1);
  int2 sms_{};
  uint32_t hit_cycles_[2][2] = {};
  uint32_t stamp_ = 0;
};

struct Script {
  std::vector<Step> steps;
  std::string text;
};

Script random_script(const Bench& bench, std::string_view actions, std::string_view kinds, int lines, int steps) {
  static std::mt19937 random(1);
  Script script;
  while (steps-- > 0) {
    const char action = actions[random() % actions.size()], kind = kinds[random() % kinds.size()];
    const size_t number = random() % (lines / kinds.size());
    script.steps.push_back({(kind == 'c' ? bench.copies : bench.homes)[number], static_cast<char>(std::tolower(action)),
                            std::isupper(action) != 0});
    script.text += std::string{action, kind} + std::to_string(number) + (steps > 0 ? " " : "");
  }
  return script;
}

int main(int argc, char** argv) {
  constexpr int kStoredLines = 24, kMostLines = 32;
  start_probe(argc, argv);
  Bench bench;
  const Table table("experiment,script,answer");
  for (const auto& [kind, lines] : {std::pair{"n", &bench.homes}, {"c", &bench.copies}}) {
    std::string numbers;
    for (const uint32_t line : *lines) numbers += (numbers.empty() ? "" : " ") + std::to_string(line);
    table.row("set", kind, numbers);
  }
  if (std::min(bench.homes.size(), bench.copies.size()) < kMostLines) {
    std::cerr << "too few lines of one set were found\n";
    return options.small ? 0 : 1;
  }
  for (const auto& [actions, kinds] : {std::pair{"r", "n"}, {"r", "nc"}, {"rR", "nc"}, {"rrf", "n"}}) {
    for (const int lines : {18, 24, kMostLines}) {
      const Script script = random_script(bench, actions, kinds, lines, 300);
      table.row("reads", script.text, bench.where_reads_hit(script.steps));
    }
  }
  for (const char* actions : {"rrrs", "rs", "s", "rrp", "rsp"}) {
    for (int steps = 10; steps <= 80; steps += 5) {
      const Script script = random_script(bench, actions, "n", kStoredLines, steps);
      std::string states;
      for (int line = 0; line < kStoredLines; ++line) states += bench.state_after(script.steps, bench.homes[line]);
      table.row("stores", script.text, states);
    }
  }
}
