#include "tools/warpline/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "sim/base/text.h"
#include "tools/warpline/command.h"

namespace warpline::cli {
namespace {

constexpr auto kQuietStart = std::chrono::milliseconds(700);
constexpr auto kBetweenUpdates = std::chrono::milliseconds(200);
constexpr double kSecondsToJudge = 2;
constexpr double kSecondsWithNoBlock = 10;
constexpr double kVeryLongSeconds = 300;

std::string rough_time(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} minutes", seconds / 60);
  return fmt::format("{:.0f} hours", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) != 0), next_update_(Clock::now() + kQuietStart) {}

void ProgressLine::erase() {
  if (std::exchange(shown_, false)) fmt::print(stderr, "\r{:79}\r", "");
}

void ProgressLine::show(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (std::exchange(records_, progress.records) >= progress.records) kernel_start_ = now;
  if (now < next_update_) return;
  next_update_ = now + kBetweenUpdates;

  const double spent = std::chrono::duration<double>(now - kernel_start_).count();
  const double done = static_cast<double>(progress.blocks_done) / static_cast<double>(progress.blocks);
  const double left = done > 0 ? spent / done - spent : 0;
  const std::string name = shorten(progress.launch.name, 24);
  if (!warned_ &&
      ((spent > kSecondsToJudge && left > kVeryLongSeconds) || (spent > kSecondsWithNoBlock && done == 0))) {
    erase();
    warned_ = true;
    warn(done > 0 ? fmt::format("kernel {} will take about {} to simulate; --sample gives an estimate in seconds", name,
                                rough_time(left))
                  : fmt::format("kernel {} has run {} instructions and finished none of its {} blocks, so it may take "
                                "hours or never end; check its loops, or shorten them with -D",
                                name, format_count(progress.records), format_count(progress.blocks)));
  }
  if (!on_terminal_) return;
  const std::string line =
      fmt::format("{}: {:.0f}% of blocks, {} accesses{}", name, 100 * done, format_count(progress.records),
                  done > 0 ? ", " + rough_time(left) + " left" : "");
  fmt::print(stderr, "\r{:79}", shorten(line, 79));
  shown_ = true;
}

}  // namespace warpline::cli
