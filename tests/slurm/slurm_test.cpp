#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

constexpr const char* kLoop = R"(
const int STEPS = 1;
float a[1 << 20];
float out[32];
kernel loop<<<1, 32>>> {
  float sum = 0;
  for (int k = 0; k < STEPS; k++) sum += a[hash(k * 32 + threadIdx.x) % (1 << 20)];
  out[threadIdx.x] = sum;
})";

// Of two tasks, the first gets a short point and then the long one. It is killed between the two results.
constexpr const char* kScenario = R"sh(
export SQUEUE_PARTITION=other SQUEUE_NAMES=other
warpline sweep "my loop.pattern" --vary STEPS=1,2,150000,3 --csv --out results \
  --slurm --tasks 2 --sbatch='--partition=studies --comment="a study"' >slurm.csv &
sweep=$!
until [ -e "results/points/$1.json" ] || ! kill -0 $sweep; do sleep 0.01; done
kill -KILL "$(cat cluster/task.1)"
wait $sweep || exit
scontrol show jobs >jobs.txt
)sh";

// The job is held, and its second task is cancelled before it starts: Slurm keeps no record of that.
constexpr const char* kCancelling = R"sh(
mkdir bin
printf '#!/bin/sh\n%s "$@"\necho >>asked\n' "$(type -p squeue)" >bin/squeue
chmod +x bin/squeue
PATH=$PWD/bin:$PATH warpline sweep loop.pattern --vary STEPS=1,2 --out results --slurm --sbatch='--partition=studies --hold' &
sweep=$!
until [ -s asked ] || ! kill -0 $sweep; do sleep 0.01; done
scancel "$(cat results/slurm/job)_2"
scontrol release "$(cat results/slurm/job)"
wait $sweep
)sh";

class Slurm : public testing::Test {
 protected:
  void SetUp() override {
    if (work.shell("PATH=$PATH:/usr/sbin hash sbatch slurmctld slurmd munged").status != 0) {
      GTEST_SKIP() << "Needs Slurm: install the packages in tests/slurm/packages.txt";
    }
  }

  const Workspace work;
};

TEST_F(Slurm, ACancelledTaskIsNotSubmittedAgain) {
  work.write("loop.pattern", kLoop);
  work.write("scenario.sh", kCancelling);
  const Outcome outcome =
      work.shell(fmt::format("'{}' bash scenario.sh", source_path("tests/slurm/with_cluster.sh").string()));
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("was cancelled; the same command runs what is left"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("lost task")));
  EXPECT_THAT(outcome.err, HasSubstr("1 of 2 points finished"));
}

TEST_F(Slurm, AKilledTaskIsRunAgainAndTheMergedResultEqualsALocalRun) {
  work.write("my loop.pattern", kLoop);
  work.write("scenario.sh", kScenario);
  const Outcome local = work.warpline({"sweep", "my loop.pattern", "--vary", "STEPS=1,2,150000,3", "--csv"});
  ASSERT_EQ(local.status, 0) << local.err;
  const std::string first_point =
      work.shell("warpline sweep 'my loop.pattern' --vary STEPS=1 --json | grep -oE '\"point\":\"\\w+'")
          .out.substr(9, 16);

  const Outcome cluster = work.shell(
      fmt::format("'{}' bash scenario.sh {}", source_path("tests/slurm/with_cluster.sh").string(), first_point));
  ASSERT_EQ(cluster.status, 0) << cluster.err;
  EXPECT_THAT(cluster.err, HasSubstr("with 2 tasks"));
  EXPECT_THAT(cluster.err, HasSubstr("with 1 lost task"));
  EXPECT_THAT(cluster.err, HasSubstr("4 of 4 points finished"));
  EXPECT_THAT(work.read("jobs.txt"), HasSubstr("Comment=a study"));
  EXPECT_THAT(work.shell("cat results/slurm/*.log").out, HasSubstr("1 of 2 points are already saved"));
  EXPECT_EQ(work.read("slurm.csv"), local.out);
}

}  // namespace
}  // namespace warpline::test
