#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

class Outputs : public testing::Test {
 protected:
  Outputs() {
    work_.write("a.pattern", "float a[64]; kernel k<<<1, 32>>> { a[threadIdx.x] = 1; }");
    work_.write("base.json", R"({"extends": "t4"})");
    work_.write("gpu.json", R"({"extends": "base.json"})");
    work_.write("gpu.html", R"({"extends": "t4"})");
    work_.write("study.json", R"({"inputs": ["a.pattern"], "vary": {"l2.ways": "8,16"}})");
    work_.write("traces/kernelslist.g", "kernel-1.traceg\nkernel-2.traceg\n");
    for (const char* name : {"traces/kernel-1.traceg", "traces/kernel-2.traceg"}) {
      copy_file(source_path("tests/trace/samples/mixed.traceg"), work_.path(name));
    }
    work_.shell("warpline convert a.pattern a.wlt; ln -s a.pattern soft.html; ln a.pattern hard.svg");
  }

  void expect_refusal(const std::string& words, const char* reason) const {
    const std::string state = "find . -type f -exec cksum {} + | sort";
    const std::string before = work_.shell(state).out;
    const Outcome outcome = work_.shell("warpline " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, testing::HasSubstr(reason)) << words;
    EXPECT_EQ(work_.shell(state).out, before) << words;
  }

  Workspace work_;
};

TEST_F(Outputs, NoneReplacesAFileThatTheCommandReads) {
  for (const char* words :
       {"run a.pattern --html a.pattern", "run a.pattern --html soft.html", "run soft.html --html ./a.pattern",
        "run - --html soft.html <a.pattern", "explain a.pattern --svg hard.svg", "convert a.wlt a.wlt",
        "run a.pattern --config gpu.json --dram-trace gpu.json",
        "run a.pattern --config gpu.json --dram-trace base.json", "run traces --dram-trace traces/kernelslist.g",
        "convert traces traces/kernel-2.traceg --to csv",
        "sweep a.pattern --vary config=t4,gpu.html --html gpu.html"}) {
    expect_refusal(words, "this is the input");
  }
}

TEST_F(Outputs, ADramTraceSparesTheSourceThatThePageQuotes) {
  expect_refusal("run a.wlt --dram-trace a.pattern --html page.html", "give the output another name");
  expect_refusal("run a.wlt --dram-trace page.html --html page.html", "give each its own");
  expect_refusal("run a.wlt --dram-trace a.pattern", "not a DRAM trace");
}

TEST_F(Outputs, APageOrAPictureReplacesOnlyItsOwnKind) {
  expect_refusal("sweep --html a.wlt a.pattern --vary l2.ways=8,16", "not an HTML page");
  expect_refusal("explain 'a[i]' --svg a.wlt", "not an SVG picture");
  expect_refusal("explain 'a[i]' --svg soft.html", "not an SVG picture");
  const std::string both = "warpline run a.pattern --html page && warpline explain a.pattern --svg picture";
  EXPECT_EQ(work_.shell("touch page && " + both + " && " + both).status, 0);
}

TEST_F(Outputs, AReadOnlyFileIsRefused) {
  work_.shell("chmod 444 a.wlt");
  expect_refusal("convert a.pattern a.wlt", "read-only");
}

TEST_F(Outputs, AReplacedFileKeepsItsModeAndANewOneFollowsTheUmask) {
  const std::string page = "warpline run a.pattern --html page.html >/dev/null && stat -c %a page.html";
  EXPECT_EQ(work_.shell("umask 027; " + page + "; chmod 600 page.html; " + page).out, "640\n600\n");
}

TEST_F(Outputs, ASweepRewritesItsOwnFolderButAPageDoesNot) {
  const std::string sweep = "warpline sweep study.json --out saved";
  EXPECT_EQ(work_.shell(sweep + " && truncate -s 9 saved/points/* && " + sweep).status, 0);
  expect_refusal("sweep --report saved --html saved/sweep.json", "not an HTML page");
}

}  // namespace
}  // namespace warpline::test
