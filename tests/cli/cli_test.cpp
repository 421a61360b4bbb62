#include <gmock/gmock.h>

#include <csignal>

#include "sim/base/json.h"
#include "sim/base/text.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;

class Cli : public testing::Test {
 protected:
  Cli() {
    work_.write("two.pattern", R"(const int STRIDE = 1; float a[4096];
      kernel first<<<1, 32>>> { float x = a[threadIdx.x * STRIDE]; }
      kernel second<<<1, 32>>> { float x = a[threadIdx.x * STRIDE]; })");
  }

  Json last_kernel(const std::string& options) const {
    const Outcome outcome = work_.shell("warpline run two.pattern --json " + options);
    EXPECT_EQ(outcome.err, "");
    return Json::parse(outcome.out)["kernels"].back();
  }

  std::vector<std::string> commands() const {
    std::vector<std::string> names;
    const std::string overview = work_.shell("warpline --help | sed '/^Examples/q' | grep -oP '^  \\K[a-z]+'").out;
    for (const std::string_view name : split(trim(overview), '\n')) names.emplace_back(name);
    return names;
  }

  Workspace work_;
};

TEST_F(Cli, EveryHelpHasAnExampleAndFitsEightyColumns) {
  ASSERT_THAT(commands(), testing::IsSupersetOf({"run", "config"}));
  const std::string overview = work_.warpline({"--help"}).out;
  for (const std::string_view line : split(overview, '\n')) EXPECT_LE(display_width(line), 80) << line;
  for (const std::string& command : commands()) {
    const Outcome help = work_.warpline({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out.substr(help.out.find("\nExamples:\n")), HasSubstr("warpline " + command));
    for (const std::string_view line : split(help.out, '\n')) EXPECT_LE(display_width(line), 80) << line;
  }
}

TEST_F(Cli, TheManPageHasEveryCommand) {
  const Outcome page = work_.shell("warpline --man | groff -man -ww -Tascii -P-cbou");
  EXPECT_EQ(page.err, "");
  for (const std::string& command : commands()) EXPECT_THAT(page.out, HasSubstr("warpline " + command));
  EXPECT_THAT(page.out, HasSubstr("--define, -D NAME=VALUE"));
}

TEST_F(Cli, BashCompletesCommandsOptionsPresetsAndKeys) {
  if (lacks_proc()) GTEST_SKIP() << "no /proc";
  const auto offers = [&](const std::string& words) {
    return work_
        .shell("source <(warpline --completion); COMP_WORDS=(warpline " + words + R"sh()
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      _warpline warpline "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[@]}")sh")
        .out;
  };
  EXPECT_EQ(offers("ru"), "run");
  EXPECT_EQ(offers("run x --js"), "--json");
  EXPECT_EQ(offers("run x --config rtx"), "rtx3090 rtx3060 rtx4090 rtx5090");
  EXPECT_EQ(offers("config fe"), "fermi");
  EXPECT_EQ(offers("run x --set l2.wa"), "l2.ways=");
  EXPECT_EQ(offers("run tw"), "");
  EXPECT_EQ(offers("capture -- app --"), "");
}

TEST_F(Cli, PrintsItsVersion) {
  EXPECT_THAT(work_.warpline({"--version"}).out, testing::MatchesRegex("warpline [0-9.]+\n"));
}

TEST_F(Cli, OptionsReachTheSimulation) {
  EXPECT_EQ(last_kernel("")["counters"]["l2_read_hits"], 4);
  EXPECT_EQ(last_kernel("--cold")["counters"]["l2_read_hits"], 0);
  EXPECT_EQ(last_kernel("--kernel 'f.rst'")["name"], "first");
  EXPECT_EQ(last_kernel("-D STRIDE=2")["counters"]["load_sectors"], 8);
  EXPECT_EQ(last_kernel("--config v100 --set l2.size=3MiB")["l2_size"], 3 << 20);
}

TEST_F(Cli, StandardInputGivesTheSameBytesAsAFile) {
  const std::string counts = " --csv | cut -d, -f1-4,6-";
  EXPECT_EQ(work_.shell("warpline run - <two.pattern" + counts).out,
            work_.shell("warpline run two.pattern" + counts).out);
}

TEST_F(Cli, APrintedConfigCanBeRun) {
  ASSERT_EQ(work_.shell("warpline config t4 --set l1.latency=77 > 'mon gpü.json'").status, 0);
  EXPECT_EQ(last_kernel("--config 'mon gpü.json'"), last_kernel("--config t4 --set l1.latency=77"));
}

TEST_F(Cli, BadUsageExitsWithTwoAndSaysWhatToDo) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"rum", "nearest is 'run'"},
      {"run", "usage: warpline run INPUT"},
      {"run two.pattern extra", "unexpected 'extra'"},
      {"run absent.pattern", "absent.pattern"},
      {"run two.pattern --jsno", "nearest is '--json'"},
      {"run two.pattern --config", "--config"},
      {"run two.pattern --config t4 --config a100", "more than once"},
      {"run two.pattern --top=-1", "not a number from 0"},
      {"run two.pattern --json --csv", "give one"},
      {"run two.pattern --cold --warm", "give one"},
      {"diff a.json b.json --json --csv", "give one"},
      {"run two.pattern --set l2.size", "NAME=VALUE"},
      {"run two.pattern --set l2.sise=1", "nearest is 'l2.size'"},
      {"run two.pattern --set l2.persist_window=b", "no array is named 'b'"},
      {"run two.pattern --kernel '('", "not a regular expression"},
      {"run two.pattern --kernel $(printf '(%.0s' {1..20000})", "too many brackets"},
      {"run two.pattern --kernel a$(printf '+%.0s' {1..40})", "too many brackets"},
      {"run two.pattern --kernel '((a{999}){999}){999}'", "too many brackets"},
      {"run two.pattern --kernel third", "no kernel matches"},
      {"run $'\\e[2J'", "?[2J"},
      {"config t4 --config a100", "give one"},
      {"config t4 >/dev/full", "No space left"},
      {"config t4 >&-", "cannot write the output"}};
  for (const auto& [words, remedy] : mistakes) {
    const Outcome outcome = work_.shell(std::string("warpline ") + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_EQ(outcome.out, "") << words;
    EXPECT_THAT(outcome.err, HasSubstr(remedy));
  }
}

TEST_F(Cli, AThreadThatCannotStartNamesTheRemedy) {
  work_.write("wide.pattern", "float a[256]; kernel k<<<256, 256>>> { a[threadIdx.x] = 1; }");
  // Memory is plentiful, but holds only a few stacks of this size.
  const std::string limited = "ulimit -s 1000000 -v 3900000 && warpline --version || exit 77; warpline ";
  for (const char* words : {"run wide.pattern -j 1000", "sweep two.pattern --vary l2.latency=201..1200 -j 1000"}) {
    const Outcome outcome = work_.shell(limited + words);
    if (outcome.status == 77) GTEST_SKIP() << "AddressSanitizer cannot start under ulimit -v.";
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr("fewer --jobs")) << words;
  }
}

TEST_F(Cli, EveryCommandWarnsOfAKernelWithNoEnd) {
  if (lacks_proc()) GTEST_SKIP() << "no /proc";
  work_.write("endless.pattern",
              "float a[8]; kernel k<<<1000000, 32>>> { for (unsigned i = 10; i >= 0; i--) a[i & 7] = 1; }");
  for (const std::string words : {"run", "info", "sweep --vary l2.ways=8,16"}) {
    const Outcome outcome = work_.shell("exec 3< <(exec timeout 120 warpline " + words +
                                        " endless.pattern 2>&1); grep -m1 -o 'check its loops' <&3; kill $!");
    EXPECT_EQ(outcome.out, "check its loops\n") << words;
  }
}

TEST_F(Cli, AClosedPipeEndsItQuietly) {
  if (lacks_proc()) GTEST_SKIP() << "no /proc";
  const Outcome outcome = work_.shell("exec 3> >(true); wait $!; env --default-signal warpline config t4 >&3; echo $?");
  EXPECT_EQ(outcome.out, std::to_string(128 + SIGPIPE) + "\n");
  EXPECT_EQ(outcome.err, "");
}

class Converting : public Cli {
 protected:
  Converting() {
    work_.write("long.pattern",
                "float a[65536]; kernel k<<<10000000, 256>>> { float x = a[hash(threadIdx.x) % 65536]; }");
  }
};

TEST_F(Converting, NeitherCtrlCNorAKillLeavesAFile) {
  if (lacks_proc()) GTEST_SKIP() << "no /proc";
  for (const int signal : {SIGINT, SIGKILL}) {
    const Outcome outcome = work_.shell("signal=" + std::to_string(signal) + R"sh(; mkdir -p out
      env --default-signal warpline convert long.pattern out/long.csv &
      until ls -l /proc/$!/fd | grep -q /work/out/ || ! kill -0 $!; do sleep 0.02; done
      kill -$signal $!; wait $!; echo $?; ls -A out)sh");
    EXPECT_EQ(outcome.out, std::to_string(128 + signal) + "\n");
  }
}

TEST_F(Converting, AFullDiskLeavesNoFile) {
  const Outcome outcome =
      work_.shell("mkdir out; ulimit -f 16; warpline convert long.pattern out/long.csv; echo $?; ls -A out");
  EXPECT_EQ(outcome.out, "2\n");
  EXPECT_THAT(outcome.err, HasSubstr("out/long.csv: cannot write"));
}

}  // namespace
}  // namespace warpline::test
