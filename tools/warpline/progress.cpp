#include "tools/warpline/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "sim/base/text.h"
#include "tools/warpline/command.h"

namespace warpline::cli {
namespace {

constexpr auto kQuietStart = std::chrono::milliseconds(700);
constexpr auto kBetweenUpdates = std::chrono::milliseconds(200);
constexpr double kSecondsToJudge = 2;
constexpr double kSecondsWithNoEnd = 15;
constexpr double kVeryLongSeconds = 300;

std::string rough_time(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} minutes", seconds / 60);
  return fmt::format("{:.0f} hours", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine(const Caller& caller)
    : caller_(caller), on_terminal_(isatty(STDERR_FILENO) != 0), next_update_(Clock::now() + kQuietStart) {}

ProgressLine::ProgressLine(const Caller& caller, std::atomic<bool>& warned)
    : caller_(caller), on_terminal_(false), warned_(warned), next_update_(Clock::now() + kQuietStart) {}

void ProgressLine::erase() {
  if (std::exchange(shown_, false)) fmt::print(stderr, "\r{:79}\r", "");
}

// Until a survey sees its warps end, it is repeated each time that the kernel's age doubles, for a tenth of that age.
void ProgressLine::survey(const Kernel& kernel, Clock::time_point now) {
  if (survey_.complete || now < next_survey_) return;
  const Clock::duration age = now - kernel_start_;
  survey_ = survey_warps(kernel, [end = now + age / 10](std::uint64_t) { return Clock::now() < end; });
  next_survey_ = now + age;
}

// By records, because a wave's blocks all end at about the same time. By blocks where the survey fell short.
double ProgressLine::share_done(const Progress& progress) const {
  const auto blocks = static_cast<double>(progress.blocks);
  const double by_blocks = static_cast<double>(progress.blocks_done) / blocks;
  const double by_records = static_cast<double>(progress.records) / (survey_.records_of_block * blocks);
  return by_records < 1 ? std::max(by_records, by_blocks) : by_blocks;
}

std::optional<std::string> ProgressLine::warning(const Progress& progress, double spent, double left) const {
  const std::string name = shorten(progress.launch.name, 24);
  if (spent > kSecondsToJudge && left > kVeryLongSeconds &&
      survey_.records_of_block * progress.blocks > progress.records) {
    std::string text =
        fmt::format("kernel {} will take {} {}", name, survey_.complete ? "about" : "at least", rough_time(left));
    if (is_pattern_)
      text += survey_.complete ? "; -D can make it smaller" : "; check its loops, or shorten them with -D";
    if (survey_.complete && can_sample_ && can_sample_(progress.kernel)) text += "; --sample gives a quick estimate";
    return text;
  }
  if (spent < kSecondsWithNoEnd || !is_pattern_ || survey_.complete || progress.blocks_done > 0) return std::nullopt;
  return fmt::format(
      "kernel {} has made {} accesses with no end in sight, so it may take hours or never end; check its loops, or "
      "shorten them with -D",
      name, format_count(progress.records));
}

void ProgressLine::show(const Progress& progress) {
  caller_.throw_if_stopped();
  const Clock::time_point now = Clock::now();
  if (std::exchange(records_, progress.records) >= progress.records) {
    kernel_start_ = next_survey_ = now;
    survey_ = {.complete = false};
  }
  if (now < next_update_ || (warned_ && !on_terminal_)) return;
  next_update_ = now + kBetweenUpdates;
  const double spent = std::chrono::duration<double>(now - kernel_start_).count();
  if (!on_terminal_ && spent <= kSecondsToJudge) return;

  survey(progress.kernel, now);
  const double done = share_done(progress);
  const double left = done > 0 ? spent / done - spent : 0;
  if (const auto text = warning(progress, spent, left); text && !warned_.exchange(true)) {
    erase();
    warn(*text);
  }
  if (!on_terminal_) return;
  std::string line = fmt::format("{}: {} accesses", shorten(progress.launch.name, 24), format_count(progress.records));
  if (done > 0 && survey_.complete) line += fmt::format(", {:.0f}%, {} left", 100 * done, rough_time(left));
  if (done > 0 && !survey_.complete) line += fmt::format(", at least {} left", rough_time(left));
  fmt::print(stderr, "\r{:79}", shorten(line, 79));
  shown_ = true;
}

}  // namespace warpline::cli
