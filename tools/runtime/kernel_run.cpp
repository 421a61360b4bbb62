#include "tools/runtime/kernel_run.h"

#include <cfenv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>

#include "sim/base/text.h"
#include "tools/nvtx/ranges.h"

namespace warpline::runtime {
namespace {

// A program built with -ffast-math has told the processor to drop subnormal numbers.
class PlainFloatingPoint {
 public:
  PlainFloatingPoint() {
    std::fegetenv(&programs_);
    std::fesetenv(FE_DFL_ENV);
  }
  PlainFloatingPoint(const PlainFloatingPoint&) = delete;
  PlainFloatingPoint& operator=(const PlainFloatingPoint&) = delete;
  ~PlainFloatingPoint() { std::fesetenv(&programs_); }

 private:
  std::fenv_t programs_{};
};

class KernelRun : public machine::Surroundings {
 public:
  KernelRun(Runtime& runtime, const machine::Job& job) : runtime_(runtime), job_(job) {
    if (job.records) writer_.emplace(runtime.journal.writer());
  }

  void run() {
    const PlainFloatingPoint plain;
    machine::Outcome outcome = machine::execute(job_, runtime_.memory, runtime_.sources, *this);
    runtime_.cycle += outcome.cycles + static_cast<std::uint64_t>(runtime_.settings.config.gpu.launch_latency);
    if (!writer_) return;
    Launch launch = job_.launch;
    launch.notes = std::move(outcome.notes);
    writer_->finish(launch, outcome.sites);
    runtime_.journal.report_requests(outcome.requests);
  }

 private:
  void record(std::uint64_t block, std::uint32_t warp, const Chunk& chunk) override {
    writer_->add(block, warp, chunk);
  }
  Address allocate(Bytes size) override { return runtime_.heap.allocate(runtime_.memory, size); }
  bool release(Address address) override { return runtime_.heap.release(address); }

  void print(std::string_view text) override {
    runtime_.printed += text;
    if (runtime_.printed.size() > kMiB) runtime_.flush_printed();
  }

  void progress(std::uint64_t instructions, std::uint64_t blocks_done) override {
    constexpr double kSecondsToJudge = 5;
    constexpr double kSecondsWithNoEnd = 15;
    constexpr double kVeryLongSeconds = 300;
    if (kill(runtime_.settings.warpline_process, 0) != 0 && errno == ESRCH) fail("warpline has ended");
    const double spent = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    if (std::exchange(blocks_done_, blocks_done) != blocks_done) last_block_ended_ = spent;
    const auto blocks = static_cast<double>(job_.launch.grid.count());
    const double left = blocks_done == 0 ? 0 : last_block_ended_ * (blocks / static_cast<double>(blocks_done) - 1);
    if (spent - last_block_ended_ > kSecondsWithNoEnd) {
      warn(fmt::format(
          "has run {} instructions with no end in sight, so it may take hours or never end; check its loops",
          format_count(instructions)));
    } else if (spent > kSecondsToJudge && left > kVeryLongSeconds) {
      warn(fmt::format("will take about {:.0f} minutes to execute; give the program a smaller problem", left / 60));
    }
  }

  void warn(const std::string& text) {
    if (std::exchange(has_warned_, true)) return;
    std::fputs(fmt::format("warpline: warning: kernel {} {}. Ctrl-C keeps the kernels that have finished.\n",
                           shorten(job_.launch.name, 40), text)
                   .c_str(),
               stderr);
  }

  Runtime& runtime_;
  const machine::Job& job_;
  std::optional<wlt::KernelWriter> writer_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::uint64_t blocks_done_ = 0;
  double last_block_ended_ = 0;  // seconds
  bool has_warned_ = false;
};

std::vector<Pointer> pointers_given_to(const machine::Job& job, Runtime& runtime) {
  const machine::Instruction* entry = job.program.code_at(job.program.entry)->at(job.program.entry);
  return runtime.pointers.pointers_of(job.launch.name, entry->listed, job.facts.parameters, job.parameters,
                                      [&](Address address) { return runtime.memory.find(address) != nullptr; });
}

}  // namespace

// After a trap the program goes on, with the error that a GPU would give to each of its later calls.
void run_kernel(Runtime& runtime, machine::Job job) {
  if (runtime.lasting_error != Status::Success) return;
  runtime.flush_printed();
  job.launch.ranges = nvtx::open_ranges();
  job.records = runtime.journal.wants(job.launch);
  if (job.records && !runtime.is_pattern) job.launch.pointers = pointers_given_to(job, runtime);
  job.number = ++runtime.launches;
  job.first_cycle = runtime.cycle;
  try {
    KernelRun(runtime, job).run();
  } catch (const machine::Trap& trap) {
    runtime.flush_printed();
    runtime.journal.report_failure(trap.what());
    runtime.lasting_error = trap.is_assertion ? Status::Assert : Status::LaunchFailure;
  }
}

}  // namespace warpline::runtime
