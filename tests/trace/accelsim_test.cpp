#include <algorithm>

#include "sim/model/simulator.h"
#include "sim/trace/summary.h"
#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

class AccelSim : public TraceTest {
 protected:
  static std::string header(std::string_view version = "4") {
    return fmt::format(
        "-kernel name = f\n-grid dim = (2,1,1)\n-block dim = (64,1,1)\n-accelsim tracer version = {}\n"
        "#traces format\n",
        version);
  }

  static std::string warp(int number, std::string_view lines) {
    return fmt::format("warp = {}\ninsts = {}\n{}", number, std::ranges::count(lines, '\n'), lines);
  }

  static std::string trace(std::string_view warps, std::string_view version = "4") {
    return fmt::format("{}#BEGIN_TB\nthread block = 0,0,0\n{}#END_TB\n", header(version), warps);
  }

  KernelPtr one_warp(std::string_view lines) const { return read("k.traceg", trace(warp(0, lines))).kernels.at(0); }

  // "before/memory,shared/after" for each record.
  std::vector<std::string> waits(std::string_view lines) const {
    std::vector<std::string> result;
    for_each_chunk(*one_warp(lines), [&](std::uint64_t, std::uint32_t, const Chunk& chunk) {
      for (const Record& record : chunk.records) {
        result.push_back(
            fmt::format("{}/{},{}/{}", record.before, record.wait_memory, record.wait_shared, record.after));
      }
    });
    return result;
  }
};

TEST_F(AccelSim, TheHeaderGivesTheLaunch) {
  const Contents contents = read_input(sample_path("mixed.traceg"));
  EXPECT_THAT(describe(contents.events), StartsWith("mixed(float*) 2x2x1 64x1x1 lanes 32 registers 24 shared 2048+0"));
  EXPECT_EQ(contents.info.device.compute_capability, 86);
  EXPECT_EQ(contents.kernels[0]->block_count(), 1);
  EXPECT_EQ(contents.kernels[0]->block_id(0), 3);
  EXPECT_EQ(contents.kernels[0]->sites()[0].line, 4);
}

TEST_F(AccelSim, EveryKindOfLineBecomesItsRecords) {
  EXPECT_THAT(accesses_of(*read_input(sample_path("mixed.traceg")).kernels.at(0)),
              ElementsAre(StartsWith("3.0 load global 8 @0x500000 0x500008 "),
                          "3.0 load global 1 @0x600000 0x600046 0x600043", "3.0 load shared 4 @0x10",
                          "3.0 load global 4 @0x700000", StartsWith("3.0 async_copy global 16 @0x800000 0x800010 "),
                          StartsWith("3.0 store shared 16 @0x100 0x110 "), "3.0 commit_copies", "3.0 wait_copies 0x0 1",
                          "3.0 bulk_load 0x900000 16", "3.0 bulk_load 0x900100 16", "3.0 barrier 0x2 64",
                          "3.0 unmodelled", StartsWith("3.0 store local 4 @0xfffc40 0xfffc40 "), "3.0 exit",
                          StartsWith("3.1 load global 8 @0x500100 "), "3.1 barrier 0x2 64", "3.1 exit"));
}

TEST_F(AccelSim, RawAndPackedTracesEqualTheGroupedOne) {
  const std::string grouped = describe(read_input(sample_path("mixed.traceg")).events);
  EXPECT_EQ(describe(read_input(sample_path("mixed.trace")).events), grouped);
  EXPECT_EQ(describe(read_input(sample_path("mixed.tracez")).events), grouped);
}

TEST_F(AccelSim, TheFirstTracerRepeatsTheWarpOnEveryLine) {
  EXPECT_THAT(
      accesses("k.traceg", trace(warp(1, "0 0 0 1 0010 00000006 0 STG.E 2 R2 R4 4 1 0x0000000000001000 -4 \n"), "1.2")),
      ElementsAre("0.1 store global 4 @0x1000 0xffc"));
}

TEST_F(AccelSim, ArithmeticThatNeedsALoadHoldsBackTheNextRecord) {
  EXPECT_THAT(waits("0000 ffffffff 1 R4 LDG.E.64 1 R2 8 1 0x1000 8\n"
                    "0010 ffffffff 1 R6 LDG.E 1 R2 4 1 0x2000 4\n"
                    "0020 ffffffff 1 R2 IADD3 1 R2 0\n"
                    "0030 ffffffff 1 R8 FADD 2 R8 R5 0\n"
                    "0040 ffffffff 1 R9 FMUL 1 R8 0\n"
                    "0050 ffffffff 1 R7 LDS 1 R3 4 1 0x0 4\n"
                    "0060 ffffffff 0 STG.E.64 2 R4 R6 8 1 0x3000 8\n"
                    "0070 ffffffff 0 STG.E 2 R4 R6 4 1 0x4000 4\n"
                    "0080 ffffffff 0 EXIT 0 0\n"),
              ElementsAre("0/0,0/0", "0/0,0/0", "1/2,0/2", "0/1,1/0", "0/0,0/0", "0/0,0/0"));
}

TEST_F(AccelSim, OnlyTheLastExitEndsAWarp) {
  EXPECT_THAT(accesses_of(*one_warp("0000 fffffffe 0 EXIT 0 0\n0010 00000001 0 STG.E 2 R2 R4 4 2 0x1000\n"
                                    "0020 00000001 0 EXIT 0 0\n")),
              ElementsAre("0.0 store global 4 @0x1000", "0.0 exit"));
}

TEST_F(AccelSim, AMatrixLoadUsesOnlyItsRowsLanes) {
  EXPECT_THAT(accesses_of(*one_warp("0000 ffffffff 1 R4 LDSM.16.M88 1 R2 2 1 0x40 16\n")),
              ElementsAre("0.0 load shared 16 @0x40 0x50 0x60 0x70 0x80 0x90 0xa0 0xb0"));
}

TEST_F(AccelSim, UnknownArithmeticIsAnInstructionAndUnknownMemoryIsReported) {
  const KernelSummary summary =
      summarize(*one_warp("0300 ffffffff 1 R6 F2FP.PACK_AB 2 R255 R6 0\n"
                          "0310 ffffffff 1 R6 LDNEW.E 1 R2 4 1 0x1000 4\n"));
  EXPECT_EQ(summary.instructions, 2);
  EXPECT_THAT(summary.unmodelled, ElementsAre(testing::Pair("LDNEW.E", 1)));
}

TEST_F(AccelSim, ALoadWithNoActiveLaneIsOnlyAnInstruction) {
  EXPECT_THAT(waits("c3c0 00000000 1 R28 LD.E.64 1 R24 8 1 0x0 0\nc3d0 ffffffff 0 EXIT 0 0\n"), ElementsAre("1/0,0/0"));
}

TEST_F(AccelSim, AWarpThatStopsBeforeItsPeersIsNotedAndHoldsNobodyUp) {
  const std::string bar = "0000 ffffffff 0 BAR.SYNC 0 0\n";
  workspace_.write("k.traceg", trace(warp(0, bar + bar + "0010 ffffffff 0 EXIT 0 0\n") + warp(1, bar)));
  const KernelResult result = simulate(*open_input(workspace_.path("k.traceg")), load_config("t4")).kernels.at(0);
  EXPECT_EQ(result.total.instructions, 4);
  EXPECT_THAT(result.notes, Contains(HasSubstr("without an EXIT: 1")));
}

TEST_F(AccelSim, EmptyBlocksAreLeftOut) {
  const KernelPtr kernel = read("k.traceg", trace(warp(0, "") + warp(1, ""))).kernels.at(0);
  EXPECT_THAT(Simulator(load_config("t4")).run(*kernel).notes, ElementsAre(HasSubstr("0 of the grid's 2 blocks")));
}

TEST_F(AccelSim, KnownFaultsOfOldTracersAreNoted) {
  const Contents contents =
      read("k.traceg", trace(warp(0, "0000 00000001 1 R4 LDG.E 1 R2 4 2 0x0 4 4\n0010 ffffffff 0 EXIT 0 0\n"), "3"));
  EXPECT_THAT(contents.kernels.at(0)->launch().notes, ElementsAre(HasSubstr("address 0"), HasSubstr("more addresses")));
}

TEST_F(AccelSim, FaultsNameTheirLine) {
  EXPECT_THAT(error_in("k.traceg", trace(warp(0, "0000 00000007 1 R4 LDG.E 1 R2 4 2 0x1000 4\n"))),
              HasSubstr("k.traceg:10: the line ends where a step for each lane should be"));
  EXPECT_THAT(error_in("k.traceg", trace(warp(0, "0000 00000001 1 R4 LDG.E 1 R2 4 2 0x10000000000000000\n"))),
              HasSubstr("k.traceg:10: expected an address"));
  EXPECT_THAT(error_in("k.traceg", trace(warp(2, ""))), HasSubstr("k.traceg:8: warp 2 lies outside a block of 64"));
  EXPECT_THAT(error_in("k.traceg", trace("warp = 0\ninsts = 9\n")), HasSubstr(":10: warp 0 ends after 0 of its 9"));
  EXPECT_THAT(error_in("k.traceg", "-kernel name = f\n-grid dim = (0,1,1)\n-block dim = (1,1,1)\n#\n"),
              HasSubstr("a grid has 1 to"));
}

TEST_F(AccelSim, AClusterThatDoesNotDivideTheGridNamesItsFile) {
  EXPECT_THAT(error_in("k.traceg", trace("cluster cta = 2,0,0\n")),
              AllOf(HasSubstr("k.traceg:9: a cluster has"), HasSubstr("record the trace again")));
}

TEST_F(AccelSim, ATraceCutAtAnyByteGivesAPositionOrWhatIsThere) {
  for (const char* name : {"mixed.traceg", "mixed.trace", "mixed.tracez"}) {
    const std::string bytes = sample_bytes(name);
    const std::vector<std::string> whole = accesses(name, bytes);
    for (std::size_t size = 1; size < bytes.size(); ++size) {
      std::vector<std::string> found;
      const std::string error = error_of([&] { found = accesses(name, bytes.substr(0, size)); });
      ASSERT_THAT(error, ContainsRegex(std::string(name) + "(:|: byte )[0-9]+: |^no error$")) << size;
      ASSERT_THAT(found, testing::IsSubsetOf(whole)) << name << " cut to " << size;
    }
  }
}

TEST_F(AccelSim, AListMayEndWithACopy) {
  const std::string text = describe(read_input(sample_path("kernelslist.g")).events);
  EXPECT_THAT(text,
              AllOf(StartsWith("allocate  0x500000 512\nmixed("), testing::EndsWith("copy 0 0x500000 0x0 256\n")));
  EXPECT_EQ(describe(read_input(sample_path("")).events), text);
}

TEST_F(AccelSim, AFolderWithoutAListIsReadInTheOrderOfItsNumbers) {
  workspace_.write("kernel-10.traceg", sample_bytes("mixed.traceg"));
  workspace_.write("kernel-10.trace", sample_bytes("mixed.trace"));
  workspace_.write("kernel-9.traceg", trace(""));
  const Contents contents = read_input(workspace_.path());
  ASSERT_EQ(contents.kernels.size(), 2);
  EXPECT_EQ(contents.kernels[0]->launch().name, "f");
}

TEST_F(AccelSim, SalvageKeepsTheWholeKernelsOfAList) {
  workspace_.write("kernel-1.traceg", sample_bytes("mixed.traceg").substr(0, 700));
  workspace_.write("kernel-3.traceg", sample_bytes("mixed.traceg"));
  const std::string list = "kernel-1.traceg\nkernel-2.traceg\nkernel-3.traceg.xz\nSync\n";
  EXPECT_THAT(error_in("kernelslist.g", list), AllOf(HasSubstr("kernelslist.g:2: "), HasSubstr("missing")));
  const Contents contents = read("kernelslist.g", list, {.salvage = true});
  EXPECT_EQ(contents.kernels.size(), 1);
  EXPECT_THAT(contents.info.notes,
              ElementsAre(HasSubstr("kernel-2"), HasSubstr("'Sync'"), HasSubstr("kernel-1.traceg:")));
}

}  // namespace
}  // namespace warpline::test
