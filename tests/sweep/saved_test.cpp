#include "sim/sweep/runner.h"
#include "tests/sweep/fixture.h"

namespace warpline::test {
namespace {

using SavedSweeps = SweepTest;

constexpr const char* kSaved = "--vary l2.banks=1..4 --out saved --csv";

TEST_F(SavedSweeps, OnlyMissingOrDamagedPointsRunAgain) {
  const std::string whole = sweep(kSaved).out;
  work.shell("set saved/points/*; rm $1; truncate -s 100 $2; touch -d 2000-01-01 $3 $4");
  const Outcome resumed = sweep(kSaved);
  EXPECT_THAT(resumed.err, HasSubstr("2 of 4 points are already saved"));
  EXPECT_EQ(resumed.out, whole);
  EXPECT_EQ(work.shell("find saved/points -mtime +9 | wc -l").out, "2\n");
}

TEST_F(SavedSweeps, AKilledSweepKeepsItsFinishedPoints) {
  work.write("loop.pattern",
             "const int N = 1; float a[32]; kernel k<<<1, 32>>> { for (int i = 0; i < N; i++) a[0] = 0; }");
  work.shell(
      "warpline sweep loop.pattern --vary N=1,2e9 --out saved -j 1 & "
      "until ls saved/points/*.json || ! kill -0 $!; do sleep 0.01; done; kill -KILL $!");
  EXPECT_THAT(work.shell("warpline sweep loop.pattern --vary N=1,2 --out saved").err, HasSubstr("1 of 2 points are"));
}

TEST_F(SavedSweeps, NoChangeIsServedFromOldResults) {
  work.write("gpu.json", R"({"l2.ways": 4})");
  const auto reuses = [&](const std::string& options) {
    const Outcome outcome = sweep("--vary l2.banks=2 --out saved --config gpu.json " + options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err.find("already saved") != std::string::npos;
  };
  EXPECT_FALSE(reuses(""));
  EXPECT_TRUE(reuses(""));
  for (const char* change : {"--set l1.ways=2", "-D STRIDE=2", "--cold", "--kernel tw", "--mark in=streaming"}) {
    EXPECT_FALSE(reuses(change)) << change;
  }
  work.write("gpu.json", R"({"l2.ways": 2})");
  EXPECT_FALSE(reuses(""));
  work.shell("cp -p twice.pattern old; sed -i s/16384/16385/ twice.pattern; touch -r old twice.pattern");
  EXPECT_FALSE(reuses(""));
}

TEST_F(SavedSweeps, EveryFileOfAnAccelSimTraceIsHashed) {
  work.shell("mkdir trace; cp '" + source_path("tests/trace/samples/mixed.traceg").string() +
             "' trace/kernel-1.traceg; echo kernel-1.traceg >trace/kernelslist.g");
  const auto id = [&] {
    return Json::parse(work.shell("warpline sweep trace --vary l2.ways=2 --json").out)[0]["point"];
  };
  const Json first = id();
  work.shell("echo >>trace/kernel-1.traceg");
  const Json second = id();
  work.shell("echo MemcpyHtoD,0x100,64 >>trace/kernelslist.g");
  EXPECT_NE(first, second);
  EXPECT_NE(second, id());
}

TEST_F(SavedSweeps, AnInputEditedDuringTheSweepFailsItsPoints) {
  Plan plan({.inputs = {work.path("twice.pattern")}, .variations = {{"l2.ways", {"2"}}}});
  work.shell("echo >>twice.pattern");
  run_points(plan, waiting_points(plan.sweep()), 1, nullptr);
  EXPECT_THAT(plan.sweep().points[0].error, HasSubstr("changed while the sweep ran"));
}

TEST_F(SavedSweeps, APointHoldsItsConfigItsInputsHashAndTheRelease) {
  const Json saved = Json::parse(
      work.read("saved/points/" + rows("--vary l2.banks=7 --out saved")[0]["point"].get<std::string>() + ".json"));
  EXPECT_EQ(saved["config"]["l2"]["banks"], 7);
  EXPECT_THAT(saved["point"]["input_hash"].get<std::string>(), testing::MatchesRegex("crc64:[0-9a-f]{16}"));
  EXPECT_EQ("warpline " + saved["warpline"].get<std::string>() + "\n", work.warpline({"--version"}).out);
}

TEST_F(SavedSweeps, ShardsAddUpToTheWholeAndReportNeedsNoInput) {
  const std::string study = "--vary l2.ways=0..2 --vary STRIDE=1,9 ";
  const std::string whole = sweep(study + "--csv").out;
  EXPECT_EQ(rows(study + "--shard 1/4 --out saved").size(), 2);
  EXPECT_THAT(work.shell("warpline sweep --report saved").err, HasSubstr("3 of 6 points are missing"));
  for (const char* shard : {"2/4", "3/4", "4/4"}) sweep(study + "--out saved --shard " + shard);
  EXPECT_EQ(work.shell("rm twice.pattern; warpline sweep --report saved --csv").out, whole);
}

TEST_F(SavedSweeps, AStudyFileInTheFolderIsNotOverwritten) {
  work.write("sweep.json", R"({"inputs": ["twice.pattern"], "vary": {"l2.ways": [2]}})");
  EXPECT_THAT(work.shell("warpline sweep sweep.json --out .").err, HasSubstr("choose another folder"));
  EXPECT_THAT(work.read("sweep.json"), HasSubstr("vary"));
}

TEST_F(SavedSweeps, ADamagedListIsRefused) {
  sweep(kSaved);
  for (const char* edit : {R"(s/"baseline": 0/"baseline": -1/)", R"(s/"id": "/"id": "x/)", R"(s/"axes"/"axis"/)"}) {
    const Outcome outcome = work.shell(std::string("mkdir -p bad; sed '") + edit +
                                       "' saved/sweep.json >bad/sweep.json; warpline sweep --report bad");
    EXPECT_THAT(outcome.err, HasSubstr("it is damaged")) << edit;
  }
}

// tests/slurm has the real thing.
class FakeSlurm : public SweepTest {
 protected:
  Outcome submit(const std::string& sbatch, const std::string& options, const std::string& squeue = "") const {
    work.write("bin/sbatch", "#!/bin/sh\necho \"$*\" >>submitted\n" + sbatch + "\n");
    work.write("bin/squeue", "#!/bin/sh\n" + squeue + "\n");
    return work.shell("chmod +x bin/*; PATH=$PWD/bin:$PATH warpline sweep twice.pattern --slurm --out saved " +
                      options);
  }
};

TEST_F(FakeSlurm, TasksThatNeverGiveAResultAreGivenUp) {
  const Outcome outcome = submit("echo 'sbatch: a warning'; echo 7", "--vary l2.ways=1,2,0,3 --max-running 2");
  EXPECT_THAT(outcome.err, HasSubstr("ended 3 times with no result"));
  EXPECT_EQ(work.shell("grep -c -- '--array=1-2,4%2 ' submitted").out, "3\n");
}

TEST_F(FakeSlurm, APointThatFailsIsReportedAndNotSubmittedAgain) {
  EXPECT_THAT(submit("SLURM_ARRAY_TASK_ID=1 sh saved/slurm/task.sh >log 2>&1; echo 7",
                     "--vary STRIDE=1,9 --tasks 1 --cold --kernel \"tw.*|'\"")
                  .err,
              HasSubstr("failed point STRIDE=9: twice.pattern:7"));
  EXPECT_EQ(work.shell("wc -l <submitted").out, "1\n");
}

TEST_F(FakeSlurm, AJobLeftByAnInterruptedCommandIsAwaitedAndNotSubmittedTwice) {
  work.write("saved/slurm/job", "7\n");
  const Outcome outcome =
      submit("echo 8", "--vary l2.ways=1", "warpline sweep twice.pattern --vary l2.ways=1 --out saved >log; echo 7");
  EXPECT_THAT(outcome.err, HasSubstr("job 7: 1 of 1 points finished"));
  EXPECT_EQ(work.read("submitted"), "");
}

TEST_F(FakeSlurm, ACancelledJobIsNotSubmittedAgainUntilTheCommandIsRepeated) {
  const char* squeue = "echo '7 1 COMPLETED'; echo '7 2 CANCELLED'; echo '77 1 RUNNING'";
  EXPECT_THAT(submit("echo 7", "--vary l2.ways=1,2", squeue).err, HasSubstr("job 7 was cancelled"));
  EXPECT_EQ(work.shell("wc -l <submitted").out, "1\n");
  submit("echo 7", "--vary l2.ways=1,2", squeue);
  EXPECT_EQ(work.shell("wc -l <submitted").out, "2\n");
}

TEST_F(FakeSlurm, WithNoSbatchTheRemedyIsNamed) {
  EXPECT_THAT(
      work.shell(
              "program=$(type -p warpline); PATH=. $program sweep twice.pattern --vary l2.ways=1 --slurm --out saved")
          .err,
      HasSubstr("login node"));
}

TEST_F(FakeSlurm, ARefusalIsPassedOn) {
  EXPECT_THAT(submit("echo no such partition >&2; exit 1", "--vary l2.ways=1").err, HasSubstr("no such partition"));
}

}  // namespace
}  // namespace warpline::test
