#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

using Nvbit = TraceTest;
using Dinero = TraceTest;

TEST_F(Nvbit, LaunchesAndAccessesAreFoundAmongTheProgramsOutput) {
  const Contents contents = read_input(sample_path("mem_trace.txt"));
  ASSERT_EQ(contents.kernels.size(), 2);
  EXPECT_THAT(describe(contents.events), StartsWith("void add<int, 2>(int*, int) 2x1x1 64x1x1 lanes 32 registers 20"));
  EXPECT_THAT(accesses_of(*contents.kernels[0]),
              ElementsAre(AllOf(StartsWith("1.0 load global 8 @0x7e0010000000 "), testing::EndsWith(" 0x7e0010000098")),
                          StartsWith("1.1 store shared 4 @0x0 0x4 ")));
  EXPECT_THAT(accesses_of(*contents.kernels[1]), ElementsAre(StartsWith("0.0 async_copy global 16 @0x7e0020000000 "),
                                                             "0.0 store shared 16 @0x0 0x10 0x20 0x30"));
}

std::string launch_line(const char* name, int id, int stream = 0) {
  return fmt::format(
      "MEMTRACE: CTX 0x1 - LAUNCH - Kernel pc 0x2 - Kernel name {} - grid launch id {} - grid size 1,1,1 - block size "
      "32,1,1 - nregs 16 - shmem 0 - cuda stream id {}\n",
      name, id, stream);
}

std::string access_line(int id, Address address) {
  std::string line =
      fmt::format("MEMTRACE: CTX 0x1 - grid_launch_id {} - CTA 0,0,0 - warp 0 - LDG.E - {:#x}", id, address);
  for (int lane = 1; lane < 32; ++lane) line += " 0x0";
  return line + '\n';
}

// As "name @0x10 @0x20".
std::vector<std::string> kernels_and_addresses(const Contents& contents) {
  std::vector<std::string> lines;
  for (const KernelPtr& kernel : contents.kernels) {
    std::string& line = lines.emplace_back(kernel->launch().name);
    for (const std::string& access : accesses_of(*kernel)) line += access.substr(access.find(" @"));
  }
  return lines;
}

TEST_F(Nvbit, LaunchesAheadOfTheirAccessesAreMatchedByIdInEitherVersion) {
  for (const int offset : {0, 1}) {
    const Contents contents =
        read("t.txt", launch_line("silent", offset) + launch_line("a", 1 + offset) + launch_line("b", 2 + offset) +
                          access_line(1, 0x10) + launch_line("c", 3 + offset) + access_line(1, 0x14) +
                          access_line(2, 0x20) + access_line(3, 0x30));
    EXPECT_THAT(kernels_and_addresses(contents), ElementsAre("a @0x10 @0x14", "b @0x20", "c @0x30")) << offset;
    EXPECT_THAT(contents.info.notes, ElementsAre("launches with no access, left out: 1"));
  }
}

TEST_F(Nvbit, KernelsOfTwoStreamsMayBeMixed) {
  EXPECT_THAT(
      kernels_and_addresses(read("t.txt", launch_line("a", 1, 7) + launch_line("b", 2, 8) + access_line(0, 0x10) +
                                              access_line(1, 0x20) + access_line(0, 0x14))),
      ElementsAre("a @0x10 @0x14", "b @0x20"));
}

TEST_F(Nvbit, AnExcerptAndAnAppendedRunKeepTheirNames) {
  EXPECT_THAT(kernels_and_addresses(read(
                  "t.txt", launch_line("a", 5) + access_line(5, 0x10) + launch_line("b", 6) + access_line(6, 0x20))),
              ElementsAre("a @0x10", "b @0x20"));
  EXPECT_THAT(kernels_and_addresses(read(
                  "t.txt", launch_line("a", 1) + access_line(0, 0x10) + launch_line("b", 1) + access_line(0, 0x20))),
              ElementsAre("a @0x10", "b @0x20"));
}

TEST_F(Nvbit, TheOldLayoutNeedsNoLaunchLineAndZeroIsAnIdleLane) {
  std::string line = "CTA 5,2,0 - warp 7 - LDG.E - 0x0 0x1004";
  for (int lane = 2; lane < 32; ++lane) line += " 0x0";
  const KernelPtr kernel = read("t.txt", line + "\n").kernels.at(0);
  EXPECT_THAT(accesses_of(*kernel), ElementsAre("0.0 load global 4 @0x1004"));
  EXPECT_THAT(kernel->launch().notes, Contains(HasSubstr("no LAUNCH line")));
}

TEST_F(Nvbit, AnEditedLayoutIsRefused) {
  EXPECT_THAT(error_in("t.txt", "hello\nMEMTRACE: CTX 0x1 - SM_id 0 - grid_launch_id 0 - CTA 0,0,0\n"),
              AllOf(HasSubstr("t.txt:2: expected 'grid_launch_id', but found 'SM_id'"), HasSubstr("unchanged")));
}

TEST_F(Nvbit, ACutLastLineIsLeftOutWithItsPosition) {
  const std::string bytes = sample_bytes("mem_trace.txt");
  const std::size_t line = bytes.find("50%");
  for (std::size_t size = line + 30; size < bytes.find(" \n", line); ++size) {
    const Contents contents = read("t.txt", bytes.substr(0, size));
    ASSERT_EQ(accesses_of(*contents.kernels.at(0)).size(), 1) << size;
    ASSERT_THAT(contents.info.notes, ElementsAre(HasSubstr("t.txt:4: the last line is cut short")));
  }
}

TEST_F(Nvbit, SalvageKeepsTheKernelsBeforeAFault) {
  std::string bytes = sample_bytes("mem_trace.txt");
  bytes[bytes.find("LDGSTS") + 20] = 'z';
  EXPECT_THAT(error_in("t.txt", bytes), HasSubstr("t.txt:6: "));
  EXPECT_EQ(read("t.txt", bytes, {.salvage = true}).kernels.size(), 1);
}

TEST_F(Dinero, BothFormsBecomeOneWarpsAccesses) {
  EXPECT_THAT(accesses("trace", sample_bytes("accesses.din")),
              ElementsAre("0.0 load global 4 @0x2000", "0.0 store global 4 @0x2040", "0.0 unmodelled 0x400 0",
                          "0.0 store global 2 @0x301e 0x3020 0x3022"));
}

TEST_F(Dinero, AnUnknownLabelNamesItsLine) {
  EXPECT_THAT(error_in("t.din", "0 10\n\n7 20\n"), HasSubstr("t.din:3: expected a label from 0 to 5"));
}

}  // namespace
}  // namespace warpline::test
