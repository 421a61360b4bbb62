#include "tools/warpline/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <chrono>
#include <cstdlib>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/output/output_file.h"
#include "sim/process/process.h"
#include "sim/sweep/runner.h"
#include "tools/warpline/sweep_study.h"

namespace warpline::cli {
namespace {

// Well under Slurm's default limit of 1000 tasks in an array.
constexpr std::uint64_t kDefaultTasks = 256;

// A point is given up after this many jobs that ended without any new result.
constexpr int kMostFruitlessJobs = 3;

// A controller may be busy or restarting for minutes.
constexpr int kMostFailedQueries = 10;

// Between two looks at the folder.
constexpr std::chrono::duration<double> kFirstPause(0.25);
constexpr std::chrono::duration<double> kLongestPause(5);

// Between two questions to the controller, which all users share. It remembers an ended job for 300 s by default.
constexpr std::chrono::seconds kFirstQueryGap(5);
constexpr std::chrono::seconds kLongestQueryGap(60);

constexpr std::string_view kEndStates[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                           "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};

// Slurm's state of each task that it remembers, by the task's index.
using TaskStates = std::map<std::string, std::string>;

CommandLine chosen_sbatch_options(const Arguments& arguments) {
  CommandLine words;
  for (const std::string& text : arguments.all("sbatch")) {
    for (const std::string& word : boost::program_options::split_unix(text)) {
      if (word.starts_with("--array") || word.starts_with("-a") || word.starts_with("--wrap")) {
        fail("--sbatch {}: the sweep makes its own array and script; use --tasks and --max-running", word);
      }
      words.push_back(word);
    }
  }
  return words;
}

// The last line that is a job's id, with ";CLUSTER" if it went to another. Sites add warnings to sbatch's output.
std::string job_in(std::string_view output) {
  std::string job;
  for (const std::string_view line : split(output, '\n')) {
    const std::string_view id = trim(line.substr(0, line.find(';')));
    if (!id.empty() && id.find_first_not_of("0123456789") == id.npos) job = trim(line);
  }
  return job;
}

ProcessResult run_slurm_tool(const CommandLine& command) {
  try {
    return run_and_collect(command);
  } catch (const Error&) {
    fail("cannot run Slurm's {}; use --slurm on a cluster's login node, or --shard with another scheduler", command[0]);
  }
}

// People keep defaults for squeue in these, such as a partition or an account, and those would hide the job.
void drop_squeue_defaults() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("SQUEUE_")) names.emplace_back(split(*entry, '=').front());
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

// Empty if Slurm did not answer. Asking for one job by its id would fail once that job is forgotten.
std::optional<TaskStates> query_job(const std::string& job, std::string& complaint) {
  const std::size_t semicolon = job.find(';');
  CommandLine command = {"squeue", "--me", "--all", "--array", "--states=all", "--noheader", "--format=%F %K %T"};
  if (semicolon != job.npos) command.push_back("--clusters=" + job.substr(semicolon + 1));
  const ProcessResult result = run_slurm_tool(command);
  complaint = trim(result.output);
  if (result.status != 0) return std::nullopt;
  TaskStates states;
  for (const std::string_view line : split(result.output, '\n')) {
    const std::vector<std::string_view> words = split(trim(line), ' ');
    if (words.front() == job.substr(0, semicolon)) states.emplace(words.size() > 1 ? words[1] : "", words.back());
  }
  return states;
}

bool have_all_ended(const TaskStates& states) {
  return std::ranges::all_of(states, [](const auto& task) { return std::ranges::count(kEndStates, task.second) > 0; });
}

class SlurmSweep {
 public:
  SlurmSweep(const Arguments& arguments, Sweep& sweep, const SweepFolder& folder)
      : arguments_(arguments),
        sweep_(sweep),
        folder_(folder),
        files_(absolute(folder.path()) / "slurm"),
        options_(chosen_sbatch_options(arguments)),
        tasks_(std::min<std::size_t>(arguments.whole_number("tasks", 1, kMostPoints).value_or(kDefaultTasks),
                                     sweep.points.size())),
        most_running_(arguments.whole_number("max-running", 1, kMostPoints)) {}

  void run() {
    for (const SweepPoint* point : waiting_points(sweep_)) folder_.forget_failure(*point);
    create_directories(files_);
    drop_squeue_defaults();
    // An interrupted command leaves its job running. If that was cancelled since, this command asks for the rest.
    if (exists(files_ / "job")) wait_for(job_in(read_text_file(files_ / "job")));
    int fruitless = 0;
    for (bool again = false; !waiting_points(sweep_).empty() && fruitless < kMostFruitlessJobs; again = true) {
      const std::size_t before = waiting_points(sweep_).size();
      const std::string job = submit(again);
      if (wait_for(job)) return give_up(fmt::format("job {} was cancelled; the same command runs what is left", job));
      fruitless = waiting_points(sweep_).size() < before ? 0 : fruitless + 1;
    }
    give_up(
        fmt::format("its task ended {} times with no result; see the logs in {}, and check that the nodes share that "
                    "folder and that --sbatch asks for enough time and memory",
                    kMostFruitlessJobs, files_.string()));
  }

 private:
  void give_up(const std::string& reason) {
    for (SweepPoint* point : waiting_points(sweep_)) point->error = reason;
  }

  std::string script() const {
    const CommandLine program = {this_program(), "sweep", "--out", absolute(folder_.path())};
    const std::string jobs =
        arguments_.has("jobs") ? shell_line({*arguments_.text("jobs")}) : "\"${SLURM_CPUS_PER_TASK:-1}\"";
    return fmt::format("#!/bin/sh\ncd {} || exit\nexec {} --shard \"$SLURM_ARRAY_TASK_ID/{}\" --jobs {} {}\n",
                       shell_line({std::filesystem::current_path()}), shell_line(program), tasks_, jobs,
                       shell_line(study_words(arguments_)));
  }

  // Returns the job's id.
  std::string submit(bool again) const {
    std::set<std::size_t> tasks;
    for (const SweepPoint* point : waiting_points(sweep_)) tasks.insert((point - sweep_.points.data()) % tasks_ + 1);
    std::string array;
    for (const std::size_t task : tasks) {
      if (!tasks.contains(task - 1)) {
        array += fmt::format("{}{}", array.empty() ? "" : ",", task);
      } else if (!tasks.contains(task + 1)) {
        array += fmt::format("-{}", task);
      }
    }
    if (most_running_) array += fmt::format("%{}", *most_running_);

    write_file(files_ / "task.sh", script());
    CommandLine command = {"sbatch", "--parsable", "--job-name=warpline", "--chdir=" + files_.string(),
                           "--output=%A_%a.log"};
    command.insert(command.end(), options_.begin(), options_.end());
    command.insert(command.end(), {"--array=" + array, files_ / "task.sh"});
    const ProcessResult result = run_slurm_tool(command);
    std::string job = job_in(result.output);
    if (result.status != 0 || job.empty()) {
      fail("sbatch refused the job; change --sbatch or --tasks. It said:\n{}", trim(result.output));
    }
    rewrite_file(files_ / "job", job + '\n');
    inform(fmt::format("submitted job {} with {} {}task{}", job, tasks.size(), again ? "lost " : "",
                       tasks.size() == 1 ? "" : "s"));
    return job;
  }

  // A task that is cancelled before it starts leaves neither a record nor a log.
  bool shows_cancelling(const std::string& job, const TaskStates& before, const TaskStates& now) const {
    const auto has_vanished = [&](const auto& task) {
      const std::string log = fmt::format("{}_{}.log", job.substr(0, job.find(';')), task.first);
      return task.second == "PENDING" && !now.contains(task.first) && !exists(files_ / log);
    };
    return std::ranges::any_of(before, has_vanished) ||
           std::ranges::any_of(now, [](const auto& task) { return task.second == "CANCELLED"; });
  }

  // Returns whether someone cancelled any of its tasks.
  bool wait_for(const std::string& job) {
    if (job.empty()) return false;
    std::string shown;
    int failed_queries = 0;
    bool was_cancelled = false;
    TaskStates last_states;
    auto next_query = std::chrono::steady_clock::now();
    auto gap = kFirstQueryGap;
    for (auto pause = kFirstPause;; pause = std::min(pause * 1.2, kLongestPause)) {
      std::optional<TaskStates> states;
      if (std::chrono::steady_clock::now() >= next_query) {
        std::string complaint;
        states = query_job(job, complaint);
        failed_queries = states ? 0 : failed_queries + 1;
        if (failed_queries == kMostFailedQueries) {
          fail("squeue keeps failing ({}); run this command again later, and it will find job {}", complaint, job);
        }
        if (states) was_cancelled |= shows_cancelling(job, std::exchange(last_states, *states), *states);
        next_query = std::chrono::steady_clock::now() + std::exchange(gap, std::min(2 * gap, kLongestQueryGap));
      }
      // Opening the folder makes NFS forget which files it found missing.
      const std::filesystem::directory_iterator refreshed(folder_.path() / "points");
      for (SweepPoint* point : waiting_points(sweep_)) {
        folder_.load_result(*point);
        folder_.load_failure(*point);
      }
      const std::size_t waiting = waiting_points(sweep_).size();
      const std::string progress =
          fmt::format("job {}: {} of {} points finished", job, sweep_.points.size() - waiting, sweep_.points.size());
      if (std::exchange(shown, progress) != progress) inform(progress);
      if (waiting == 0 || (states && have_all_ended(*states))) break;
      std::this_thread::sleep_for(pause);
    }
    std::filesystem::remove(files_ / "job");
    return was_cancelled;
  }

  const Arguments& arguments_;
  Sweep& sweep_;
  const SweepFolder& folder_;
  std::filesystem::path files_;  // the script, the logs and the running job's id
  CommandLine options_;
  std::size_t tasks_;
  std::optional<std::uint64_t> most_running_;
};

}  // namespace

std::vector<Option> slurm_options() {
  return {{"slurm", "", "Run the points as a Slurm job array over the --out folder, and wait for it"},
          {"sbatch", "OPTIONS", "Pass options to sbatch, as --sbatch='--time=30 --mem=4G'", true},
          {"tasks", "N", "Tasks in the array (default: one for each point, up to 256)"},
          {"max-running", "N", "Tasks that may run at once"}};
}

void run_on_slurm(const Arguments& arguments, Sweep& sweep, const SweepFolder& folder) {
  SlurmSweep(arguments, sweep, folder).run();
}

}  // namespace warpline::cli
