#include <algorithm>
#include <cstdio>
#include <optional>
#include <thread>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/input/open_input.h"
#include "sim/output/output_file.h"
#include "sim/process/scratch_folder.h"
#include "sim/programs/toolchain.h"
#include "tools/bench/bare_loop.h"
#include "tools/bench/cost.h"
#include "tools/bench/large_inputs.h"
#include "tools/bench/sampling_error.h"
#include "tools/bench/streams.h"

namespace warpline::bench {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

constexpr double kMostMegabytes = 200;
constexpr int kShortRepeats = 5;
constexpr unsigned kMostJobs = 8;

constexpr std::string_view kLongWarps = R"(
const int BLOCKS = 1;
const int THREADS = 1;
const int READS = 1;
float data[1048576];
float out[BLOCKS * THREADS];
kernel long_warps<<<BLOCKS, THREADS>>> {
  int t = blockIdx.x * THREADS + threadIdx.x;
  float sum = 0;
  for (int r = 0; r < READS; r++) sum += data[(r * 4096 + t) % 1048576];
  out[t] = sum;
})";

void print_line(std::string_view work, std::string_view measured, std::string_view target = "") {
  fmt::print("{:<50}{:>12}  {}\n", work, measured, target);
  std::fflush(stdout);
}

void print_seconds(std::string_view work, double seconds) { print_line(work, fmt::format("{:.2f} s", seconds)); }

void print_check(std::string_view work, double value, std::string_view unit, double most) {
  print_line(work, fmt::format("{:.{}f} {}", value, value < 2 ? 2 : 1, unit),
             fmt::format("{} {} {}", value <= most ? "within" : "OVER", most, unit));
}

void print_memory(std::string_view work, const Cost& cost) {
  print_check(work, cost.memory / 1e6, "MB", kMostMegabytes);
}

Files files_in(const fs::path& folder, std::string_view ending) {
  Files files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().string().ends_with(ending)) files.push_back(entry.path());
  }
  if (files.empty()) fail("{}: it holds no {} files; check the checkout", folder.string(), ending);
  std::ranges::sort(files);
  return files;
}

template <typename Measure>
Cost median_of(int repeats, Measure measure) {
  std::vector<Cost> costs(repeats);
  std::ranges::generate(costs, measure);
  std::ranges::sort(costs, {}, &Cost::cpu);
  return costs[repeats / 2];
}

std::uint64_t instructions_in(const fs::path& trace) {
  std::uint64_t instructions = 0;
  const auto source = open_input(trace);
  while (const std::optional<Event> event = source->next()) {
    if (!std::holds_alternative<KernelPtr>(*event)) continue;
    for_each_chunk(*std::get<KernelPtr>(*event), [&](std::uint64_t, std::uint32_t, const Chunk& chunk) {
      for (const Record& record : chunk.records)
        instructions += std::uint64_t{record.before} + record.after + (record.continues ? 0 : 1);
    });
  }
  return instructions;
}

// A program, and how many threads it gets.
struct Contestant {
  std::string program;
  unsigned jobs = 1;
};

class Benchmark {
 public:
  Benchmark(std::string program, std::optional<std::string> other, const fs::path& validation)
      : program_(std::move(program)),
        other_(std::move(other)),
        pattern_folder_(validation / "patterns"),
        patterns_(files_in(pattern_folder_, ".pattern")),
        traces_(files_in(validation / "traces", ".traceg.xz")) {}

  void traces() const {
    const Files converted = converted_traces();
    CommandLine unpack = {"xz", "-dc", "--threads=1"};
    unpack.insert(unpack.end(), traces_.begin(), traces_.end());
    const Cost xz = median_of(kShortRepeats, [&] { return cost_of(unpack); });
    print_seconds(fmt::format("xz -dc of the {} traces", traces_.size()), xz.cpu);
    const auto measure = [&](std::string_view format, const Files& files, double most) {
      const Cost cost = median_of(kShortRepeats, [&] { return run_all(files, 1); });
      print_seconds(fmt::format("The traces as {}", format), cost.cpu);
      print_check("  against xz -dc", cost.cpu / xz.cpu, "x", most);
      print_memory("  peak memory", cost);
    };
    measure(".traceg.xz", traces_, 6);
    measure(".wlt", converted, 3);
  }

  void start() const {
    const CommandLine command = {program_, "run", long_warps(), "-D", "THREADS=32", "-D", "READS=100"};
    const Cost cost = median_of(21, [&] { return cost_of(command); });
    print_check("A one-warp pattern, start to exit", cost.cpu * 1e3, "ms", 20);
    print_check("  wall time", cost.wall * 1e3, "ms", 20);
  }

  void growth() const {
    // The pattern with the most requests, and one whose blocks and footprint grow tenfold.
    grow("matmul_naive_384_16x16", "N=832", 832.0 * 832 * 832 / (384 * 384 * 384));
    grow("update_96mib", "MIB=960", 10);
    one_wave("A trace of 132 warps of 100,000 requests",
             {"-D", "BLOCKS=132", "-D", "THREADS=32", "-D", "READS=100000"});
    one_wave("A trace of 8,448 warps of 2,000 requests",
             {"-D", "BLOCKS=1056", "-D", "THREADS=256", "-D", "READS=2000"});
  }

  void large() const {
    const fs::path trace = scratch_ / "large.traceg";
    write_large_text_trace(trace);
    const Cost replay = run(trace, 1);
    print_seconds(fmt::format("A text trace of {:.2f} GB", static_cast<double>(file_size(trace)) / 1e9), replay.cpu);
    print_memory("  peak memory", replay);
    remove(trace);

    const fs::path program = scratch_ / "launches.wlt";
    write_repeated_program(pattern_folder_ / "../../captured/layer.wlt", 10'000, program);
    for (const CommandLine& options : {CommandLine{}, CommandLine{"--json"}}) {
      const Cost cost = run(program, 1, options);
      print_seconds("A program of 10,000 launches " + join(options, " "), cost.cpu);
      print_memory("  peak memory", cost);
    }
  }

  void jobs() {
    patterns_alone_ = race("The patterns", patterns_, 1);
    race("The traces as .wlt", converted_traces(), kShortRepeats);
  }

  // The first run fills the cache of listings.
  void machine(const fs::path& source) const {
    constexpr double kLeastRate = 20;  // million instructions a second
    if (!find_cuda_tool("nvcc") || !find_cuda_tool("nvdisasm"))
      return print_line("A tiled product with no GPU", "not run", "needs nvcc and nvdisasm");
    const fs::path trace = scratch_ / "product.wlt";
    const CommandLine command = {
        program_, "capture", "--cpu", "-o", trace, "--", compile_program({source, {source}}).executable};
    cost_of(command);
    const Cost cost = median_of(kShortRepeats, [&] { return cost_of(command); });
    const double rate = static_cast<double>(instructions_in(trace)) / cost.cpu / 1e6;
    print_seconds("A tiled product, executed and recorded with no GPU", cost.cpu);
    print_line("  warp instructions a second", fmt::format("{:.1f} M", rate),
               fmt::format("{} {} M", rate >= kLeastRate ? "at least" : "UNDER", kLeastRate));
    print_memory("  peak memory", cost);
  }

  void patterns() {
    const Cost cost = patterns_alone();
    print_seconds(fmt::format("The {} patterns", patterns_.size()), cost.cpu);
    print_memory("  peak memory", cost);
    const BareLoop bare = run_bare_loop(patterns_);
    print_line("  requests", format_count(bare.requests));
    print_line("  sectors", format_count(bare.sectors));
    print_line("  L1 tag lookups", format_count(bare.l1_lookups));
    print_line("  L2 tag lookups", format_count(bare.l2_lookups));
    print_seconds(
        fmt::format("  the bare loop ({:.0f}% hits)", 100.0 * bare.hits / (bare.l1_lookups + bare.l2_lookups)),
        bare.cpu);
    print_check("  against the bare loop", cost.cpu / bare.cpu, "x", 4);
  }

  unsigned cores() const { return cores_; }

 private:
  static Cost run_as(const Contestant& who, const fs::path& input, CommandLine options = {}) {
    options.insert(options.begin(),
                   {who.program, "run", input, "--config", "h100", "--jobs", std::to_string(who.jobs)});
    return cost_of(std::move(options));
  }

  Cost run(const fs::path& input, unsigned jobs, CommandLine options = {}) const {
    return run_as({program_, jobs}, input, std::move(options));
  }

  Cost run_all(const Files& inputs, unsigned jobs) const {
    Cost sum;
    for (const fs::path& input : inputs) sum += run(input, jobs);
    return sum;
  }

  // The contestants take each input in turn, so that a machine whose speed drifts treats them alike. Returns the cost
  // on one thread.
  Cost race(const std::string& title, const Files& inputs, int repeats) const {
    std::vector<Contestant> contestants = {{program_, 1}, {program_, 2}};
    if (cores_ > 2) contestants.push_back({program_, std::min(cores_, kMostJobs)});
    if (other_) contestants.push_back({*other_, 1});
    std::vector<Cost> totals(contestants.size());
    for (const fs::path& input : inputs) {
      for (std::size_t index = 0; index < contestants.size(); ++index)
        totals[index] += median_of(repeats, [&] { return run_as(contestants[index], input); });
    }
    const Cost& alone = totals.front();
    print_seconds(title + ", --jobs 1, wall", alone.wall);
    if (other_) {
      print_seconds("  the other program", totals.back().wall);
      print_check("  against the other program", alone.wall / totals.back().wall, "x", 1);
    }
    for (std::size_t index = 1; index < contestants.size() && contestants[index].jobs > 1; ++index)
      print_gain(title, contestants[index].jobs, alone, totals[index]);
    return alone;
  }

  const Cost& patterns_alone() {
    if (patterns_alone_.cpu == 0) patterns_alone_ = run_all(patterns_, 1);
    return patterns_alone_;
  }

  void convert(const fs::path& from, const fs::path& to, CommandLine options = {}) const {
    options.insert(options.begin(), {program_, "convert", from, to});
    const ProcessResult result = run_and_collect(options);
    if (result.status != 0) fail("this failed: {}\n{}", shell_line(options), result.output);
  }

  Files converted_traces() const {
    Files converted;
    for (const fs::path& trace : traces_)
      convert(trace, converted.emplace_back(scratch_ / (trace.filename().string() + ".wlt")));
    return converted;
  }

  fs::path long_warps() const {
    fs::path path = scratch_ / "long_warps.pattern";
    write_file(path, kLongWarps);
    return path;
  }

  void grow(const std::string& name, const std::string& define, double factor) const {
    const fs::path pattern = pattern_folder_ / (name + ".pattern");
    const Cost small = median_of(3, [&] { return run(pattern, 1); });
    const Cost large = run(pattern, 1, {"-D", define});
    print_seconds(name, small.cpu);
    print_memory("  peak memory", small);
    print_check(fmt::format("  time for ten times the input (-D {})", define), large.cpu / small.cpu * 10 / factor, "x",
                11);
    print_memory("  its peak memory", large);
  }

  void one_wave(std::string_view title, const CommandLine& defines) const {
    const fs::path trace = scratch_ / "one_wave.wlt";
    convert(long_warps(), trace, defines);
    print_memory(title, run(trace, 1));
    print_memory("  with --jobs 2", run(trace, 2));
  }

  static void print_gain(const std::string& title, unsigned jobs, const Cost& alone, const Cost& cost) {
    const double gain = alone.wall / cost.wall;
    const double least = jobs == 2 ? 1.7 : 5.0 * jobs / kMostJobs;
    print_seconds(fmt::format("{}, --jobs {}, wall", title, jobs), cost.wall);
    print_line("  as fast as --jobs 1", fmt::format("{:.2f} x", gain),
               fmt::format("{} {:.2g} x", gain >= least ? "at least" : "UNDER", least));
    print_line("  CPU time against --jobs 1", fmt::format("{:.2f} x", cost.cpu / alone.cpu));
    print_memory("  peak memory", cost);
  }

  std::string program_;
  std::optional<std::string> other_;  // to measure beside it
  fs::path pattern_folder_;
  Files patterns_;
  Files traces_;
  ScratchFolder scratch_;
  unsigned cores_ = std::thread::hardware_concurrency();
  Cost patterns_alone_;
};

void run_parts(const std::vector<std::string>& words) {
  if (words.size() < 2) fail("give the program and traces/validation, as tools/benchmark does");
  if (words.size() == 5 && words[2] == "--streams") return print_stream_agreement(words[3], words[4]);
  const std::vector<std::string> usual = {"traces", "start", "growth", "jobs", "machine", "patterns"};
  std::vector<std::string> known = usual;
  known.insert(known.end(), {"sampling", "loops", "large"});
  std::vector<std::string> parts(words.begin() + 2, words.end());
  std::optional<std::string> other;
  if (const auto option = std::ranges::find(parts, "--beside"); option != parts.end()) {
    if (option + 1 == parts.end()) fail("--beside needs the path of another build of warpline");
    other = option[1];
    parts.erase(option, option + 2);
  }
  for (const std::string& part : parts) {
    if (std::ranges::count(known, part) == 0)
      fail("no part is named '{}'; give {}", shorten(part, 40), join(known, ", "));
  }
  if (parts.empty()) parts = usual;
  const auto chosen = [&](const char* part) { return std::ranges::count(parts, part) > 0; };

  Benchmark benchmark(words[0], other, words[1]);
  print_line(fmt::format("CPU time unless named; {} cores", benchmark.cores()), "Measured", "Target");
  if (chosen("traces")) benchmark.traces();
  if (chosen("start")) benchmark.start();
  if (chosen("growth")) benchmark.growth();
  if (chosen("jobs")) benchmark.jobs();
  if (chosen("machine")) benchmark.machine(fs::path(words[1]) / "../../tools/bench/tiled_product.cu");
  if (chosen("large")) benchmark.large();
  // From here on this process simulates, and is too large to measure another's memory.
  if (chosen("patterns")) benchmark.patterns();
  if (chosen("sampling")) print_sampling_error(words[1], SampledKernels::ManyBlocks);
  if (chosen("loops")) print_sampling_error(words[1], SampledKernels::LongLoops);
}

}  // namespace
}  // namespace warpline::bench

int main(int count, char** words) {
  try {
    warpline::bench::run_parts({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpline-bench: %s\n", error.what());
    return 2;
  }
}
