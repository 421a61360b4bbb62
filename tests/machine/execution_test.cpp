// Small listings written for these tests, which need no toolkit. tests/conformance checks each instruction's results.
#include <gmock/gmock.h>

#include <cstring>

#include "sim/machine/execution/execute.h"
#include "tests/machine/short_listing.h"
#include "tests/support/workspace.h"

namespace warpline::machine {
namespace {

using test::error_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Machine : public testing::Test, private Surroundings {
 protected:
  static constexpr Address kCode = 0x1000;

  // R0 holds the thread's number, R2 and R3 the address of its word of `words_`, and R4 and R5 that of the first.
  void run(std::string_view body, unsigned threads = 32, unsigned blocks = 1) {
    const std::string lines =
        "S2R R0, SR_TID.X\nLDC.64 R4, c[0x0][0x210]\nIMAD.WIDE R2, R0, 0x4, R4\n" + std::string(body) + "\nEXIT";
    Code code(parse_sass_section(test::listing_of(lines)), kCode, 90, {});
    const Job job{.launch = {.name = "k", .grid = {blocks}, .block = {threads}},
                  .program = {.architecture = 90, .entry = kCode, .code_at = [&](Address) { return &code; }},
                  .parameters = std::string(reinterpret_cast<const char*>(&words_.base), sizeof(Address)),
                  .blocks_per_sm = 2};
    outcome_ = execute(job, memory_, sources_, *this);
  }

  std::string failure(std::string_view body, unsigned threads = 32, unsigned blocks = 1) {
    return error_of([&] { run(body, threads, blocks); });
  }

  std::uint32_t word(unsigned index) const {
    std::uint32_t value = 0;
    std::memcpy(&value, words_.bytes + 4 * index, sizeof value);
    return value;
  }

  std::vector<LaneMask> masks() const {
    std::vector<LaneMask> all;
    all.reserve(records_.size());
    for (const Record& record : records_) all.push_back(record.mask);
    return all;
  }

  InstructionMix mix_of(unsigned record) const {
    return outcome_.sites[records_[record].site].mixes.at(records_[record].mix - 1);
  }
  std::uint32_t uses(unsigned record, Pipe pipe) const { return mix_of(record).uses[static_cast<std::size_t>(pipe)]; }

  DeviceMemory memory_;
  Region words_ = *memory_.allocate(512, Region::Place::Device, [] { return "words"; });
  std::vector<Record> records_;  // of the first warp
  Outcome outcome_;

 private:
  void record(std::uint64_t block, std::uint32_t warp, const Chunk& chunk) override {
    if (block == 0 && warp == 0) records_.insert(records_.end(), chunk.records.begin(), chunk.records.end());
  }
  void print(std::string_view) override {}
  Address allocate(Bytes) override { return 0; }
  bool release(Address) override { return false; }
  void progress(std::uint64_t, std::uint64_t) override {}

  SourceLines sources_;
};

TEST_F(Machine, CountsEveryInstructionOfALoopWithNoAccess) {
  run(R"(MOV R6, RZ
         loop:
         IADD3 R6, R6, 0x1, RZ
         ISETP.LT.AND P0, PT, R6, 0xa, PT
         @P0 BRA `(loop)
         STG.E [R2.64], R6)");
  EXPECT_EQ(word(31), 10);
  EXPECT_EQ(records_[0], (Record{.mask = 0xffffffff, .base = words_.base, .stride = 4, .before = 34, .mix = 1}));
  EXPECT_EQ(mix_of(0).jumps, 9);
  EXPECT_EQ(outcome_.instructions, 36);
  EXPECT_EQ(outcome_.sites[0].line, 8);
}

TEST_F(Machine, PlacesAWaitWhereTheCodeHasIt) {
  run(R"(LDG.E R6, [R2.64]#800000000000
         NOP
         IADD3 R6, R6, 0x1, RZ#41c00000000000
         STG.E [R2.64], R6)");
  EXPECT_EQ(records_[1].wait_memory, 1);
  EXPECT_EQ(records_[1].before, 1);
  EXPECT_EQ(records_[1].after, 1);
}

TEST_F(Machine, CountsThePipesThatTheInstructionsBeforeARecordUse) {
  run(R"(STG.E [R2.64], R0
         DADD R6, R6, R6
         I2F.F64 R6, R0
         IMAD.WIDE R8, R0, 0x4, R4
         FADD R8, R8, R8
         SHFL.BFLY PT, R8, R0, 0x1, 0x1f
         HMMA.16816.F32 R12, R12, R16, R12
         LOP3.LUT R9, R0, 0xc, RZ, 0xc0, !PT
         LDC R8, c[0x0][R9]
         STG.E [R2.64], R0)");
  EXPECT_EQ(uses(1, Pipe::Double), 2);
  EXPECT_EQ(uses(1, Pipe::Special), 1);
  EXPECT_EQ(uses(1, Pipe::Multiply), 2);
  EXPECT_EQ(uses(1, Pipe::Float), 2);
  EXPECT_EQ(uses(1, Pipe::Integer), 1);
  EXPECT_EQ(uses(1, Pipe::Shuffle), 1);
  EXPECT_EQ(uses(1, Pipe::Tensor), 16 * 8 * 16 / kMultiplyAddsOfUse);
  EXPECT_EQ(uses(1, Pipe::Constant), 4) << "one for each distinct address";
}

TEST_F(Machine, CountsAccessesWithNoLaneAndWaitsForTheirRegisters) {
  run(R"(STG.E [R2.64], R0
         @!PT LDG.E R6, [R2.64]#840000000000
         @!PT STS [R0], R0
         @!PT FADD R8, R8, R8
         IADD3 R6, R6, 0x1, RZ#41cc0000000000
         STG.E [R2.64], R6)");
  EXPECT_EQ(mix_of(0).empty_accesses, 0);
  EXPECT_EQ(mix_of(1).empty_accesses, 2);
  EXPECT_GE(mix_of(1).cycles_before, 24);
}

TEST_F(Machine, AddsUpStallsOnEachSideOfTheWait) {
  run(R"(LDG.E R6, [R2.64]#840000000000
         NOP#1ca0000000000
         IADD3 R6, R6, 0x1, RZ#41cc0000000000
         STG.E [R2.64], R6)");
  EXPECT_EQ(mix_of(1).cycles_before, 2 + 5);
  EXPECT_EQ(mix_of(1).cycles_after, 6);
}

TEST_F(Machine, AResultThatVariesInTimeHoldsUpOnlyWhatWaitsForIt) {
  run(R"(STG.E [R2.64], R0
         MUFU.RCP R6, R0#420000000000
         FADD R7, R0, R0
         STG.E [R2.64], R0
         MUFU.RCP R6, R0#420000000000
         FADD R7, R6, R6#21c00000000000
         STG.E [R2.64], R0)");
  EXPECT_EQ(mix_of(1).cycles_before, 3);
  EXPECT_EQ(mix_of(2).cycles_before, 1 + 17 + 1);
}

TEST(InstructionTiming, AProductTakesTheTensorCoreByItsShapeAndType) {
  const auto halves = [](const char* opcode) { return timing_of({.opcode = opcode}).uses * kMultiplyAddsOfUse; };
  EXPECT_EQ(halves("HMMA.1688.F32"), 1280) << "the least";
  EXPECT_EQ(halves("HMMA.1688.F32.TF32"), 2048);
  EXPECT_EQ(halves("IMMA.16832.S8.S8"), 2048);
  EXPECT_EQ(halves("IMMA.8816.U8.U8"), 1280);
  EXPECT_EQ(halves("DMMA.884"), 5376);
  EXPECT_EQ(halves("DMMA.16x8x4"), 5376);
}

TEST_F(Machine, RunsTheSmallerSideOfABranchFirstAndThenJoinsThem) {
  run(R"(ISETP.GE.AND P0, PT, R0, 0x18, PT
         BSSY B0, `(after)
         @P0 BRA `(few)
         STG.E [R2.64], R0
         BRA `(join)
         few:
         STG.E [R2.64], RZ
         join:
         BSYNC B0
         after:
         LDG.E R6, [R2.64])");
  EXPECT_THAT(masks(), ElementsAre(0xff000000, 0x00ffffff, 0xffffffff, 0xffffffff));
}

TEST_F(Machine, LetsALaneLeaveALockWhileTheOthersSpin) {
  run(R"(MOV R7, 0x1
         BSSY B0, `(locked)
         spin:
         YIELD
         ATOMG.E.EXCH.STRONG.GPU PT, R6, [R4.64], R7
         ISETP.NE.AND P0, PT, R6, RZ, PT
         @P0 BRA `(spin)
         BSYNC B0
         locked:
         LDG.E R6, [R4.64+0x4]
         IADD3 R6, R6, 0x1, RZ
         STG.E [R4.64+0x4], R6
         STG.E [R4.64], RZ)",
      64, 3);
  EXPECT_EQ(word(1), 192);
}

TEST_F(Machine, StoresToItsOwnStackDoNotKeepASpinningLaneGoing) {
  run(R"(LDC.64 R8, c[0x0][0x20]
         IADD3 R8, R8, c[0x0][0x28], RZ
         ISETP.EQ.AND P1, PT, R0, RZ, PT
         BSSY B0, `(after)
         @P1 BRA `(join)
         spin:
         YIELD
         ST.E [R8.64+-0x4], R0
         LDG.E.STRONG.GPU R6, [R4.64]
         ISETP.EQ.AND P0, PT, R6, RZ, PT
         @P0 BRA `(spin)
         join:
         BSYNC B0
         after:
         STG.E [R2.64], R8)",
      2);
  EXPECT_NE(word(1), 0);
}

TEST_F(Machine, WarpsOfABlockReadBeforeAnyOfThemWrites) {
  run("LDG.E R6, [R4.64]\nIADD3 R6, R6, 0x1, RZ\nSTG.E [R4.64], R6", 256);
  EXPECT_EQ(word(0), 1);
}

constexpr std::string_view kAwaitLastBlock = R"(S2R R6, SR_CTAID.X
    IADD3 R6, R6, 0x1, RZ
    ISETP.EQ.AND P0, PT, R6, c[0x0][0xc], PT
    @P0 STG.E [R4.64], R6
    spin:
    LDG.E.STRONG.GPU R6, [R4.64]
    ISETP.EQ.AND P0, PT, R6, RZ, PT
    @P0 BRA `(spin))";

TEST_F(Machine, BlocksThatFitTogetherCanWaitForEachOther) { EXPECT_EQ(failure(kAwaitLastBlock, 32, 2), "no error"); }

TEST_F(Machine, WaitingForABlockThatCannotStartIsADeadlock) {
  EXPECT_THAT(failure(kAwaitLastBlock, 32, 3), AllOf(HasSubstr("deadlock"), HasSubstr("only 2 blocks fit")));
}

TEST_F(Machine, ABarrierThatLacksThreadsIsADeadlock) {
  EXPECT_THAT(failure("BAR.SYNC 0x1, 0x60", 64), AllOf(HasSubstr("k.cu:4: thread (0,0,0)"), HasSubstr("deadlock")));
}

TEST_F(Machine, ABarrierObjectThatNeverCompletesIsADeadlock) {
  EXPECT_THAT(
      failure("spin:\nCS2R R6, SR_GLOBALTIMERLO\nSYNCS.PHASECHK.TRANS64.TRYWAIT P0, [URZ], RZ\n@!P0 BRA `(spin)"),
      HasSubstr("deadlock"));
}

TEST_F(Machine, NamesTheThreadAndAllocationOfABadAccess) {
  EXPECT_THAT(failure("STG.E [R2.64+0x188], R0"),
              HasSubstr("k.cu:4: thread (30,0,0) of block (0,0,0) of kernel k writes 4 bytes out of bounds, at offset "
                        "512 of words (512 bytes)"));
  EXPECT_THAT(failure("LDG.E R6, [R2.64+-0x4]"), HasSubstr("4 bytes before words"));
  EXPECT_THAT(failure("LDG.E.64 R6, [R2.64]"), AllOf(HasSubstr("thread (1,0,0)"), HasSubstr("misaligned")));
  EXPECT_THAT(failure("LDS R6, [R0.X4+0x400]"), HasSubstr("at offset 0 of shared memory (0 bytes)"));
  EXPECT_THAT(failure("LDL R6, [RZ]"), HasSubstr("local memory"));
  EXPECT_THAT(failure("LDC R6, c[0x3][R0]"), HasSubstr("constant memory"));
}

TEST_F(Machine, RefusesWhatItDoesNotKnowOnlyIfThatRuns) {
  EXPECT_THAT(failure("FROB R6, R0"), AllOf(HasSubstr("k.cu:4:"), HasSubstr("the instruction FROB")));
  EXPECT_THAT(failure("FADD.ODD R6, R0, R0"), HasSubstr("the modifier .ODD of FADD.ODD"));
  EXPECT_THAT(failure("TEX.LL RZ, R5, R4, R0, 2D, 0x1"), HasSubstr("a texture"));
  for (const char* odd :
       {"MOV R6, R0, R0", "MOV R6", "MOV R6, -R0", "MOV R300, R0", "BRA `(nowhere)", "LDG.E R6, R2"}) {
    EXPECT_THAT(failure(odd), HasSubstr("needs the instruction '" + std::string(odd)));
  }
  EXPECT_EQ(failure("@!PT FROB R6, R0"), "no error");
}

TEST_F(Machine, RefusesShapesAndTypesThatItsRegistersCannotHold) {
  for (const char* odd :
       {"HGMMA.64x256x16.F32 UR4, gdesc[UR4], RZ", "HGMMA.64x8x32.F32 R8, R4, gdesc[UR4], RZ",
        "HMMA.1689.F32 R8, R4, R6, R8", "DMMA.882 R8, R4, R6, R8", "IMMA.16864.S8.E4M3 R8, R4, R6, R8",
        "I2F.S64 R6, R4.B3", "I2IP.S64.S32.SAT R6, R0, R0, R0", "F2FP.F64.PACK_B R6, R0", "MOV R6, 0x10000000000000000",
        "MOV R6, 0x", "LDG.E R6, [R2.64+0x7fffffffffffffff+0x1]"}) {
    EXPECT_THAT(failure(odd), HasSubstr("needs the instruction '" + std::string(odd)));
  }
}

TEST_F(Machine, ACollectiveEndsOnceAndLeadsOnwards) {
  EXPECT_EQ(failure("WARPSYNC.COLLECTIVE.ALL `(after)\nENDCOLLECTIVE\nafter:"), "no error");
  for (const char* odd : {"ENDCOLLECTIVE", "WARPSYNC.COLLECTIVE.ALL `(after)\nafter:\nENDCOLLECTIVE"})
    EXPECT_THAT(failure(odd), HasSubstr("an ENDCOLLECTIVE with no"));
  EXPECT_THAT(failure("back:\nWARPSYNC.COLLECTIVE.ALL `(back)\nENDCOLLECTIVE"), HasSubstr("needs the instruction"));
}

TEST(MachineCode, RefusesAListingWithAGapInItsOffsets) {
  EXPECT_THAT(error_of([] { Code(parse_sass_section("/*0000*/ NOP ;\n/*0100*/ EXIT ;"), 0, 90, {}); }),
              HasSubstr("at offset 0x100 in place of 0x10"));
}

}  // namespace
}  // namespace warpline::machine
