#include "sim/report/findings.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/simulation.h"

namespace warpline::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// By kind.
std::map<std::string, std::string> findings_for(std::string_view launch, std::string_view body = "out[t] = in[t];") {
  const Config config = plain_gpu("sm.count=4 l2.banks=32 dram.channels=32");
  const std::string pattern = fmt::format(
      "float in[1048576]; float out[1048576]; kernel k<<<{}>>> {{ int t = blockIdx.x * blockDim.x + threadIdx.x; {} }}",
      launch, body);
  std::map<std::string, std::string> sentences;
  for (const Finding& finding : findings_of(run_pattern(pattern, config).kernels.at(0), config))
    sentences[finding.kind] = finding.sentence;
  return sentences;
}

TEST(Findings, NameIdleSms) {
  EXPECT_THAT(findings_for("1, 256")["idle_sms"], HasSubstr("3 of the 4 SMs are idle"));
  EXPECT_THAT(findings_for("4, 256")["idle_sms"], IsEmpty());
}

TEST(Findings, NamePartialWarps) {
  EXPECT_THAT(findings_for("64, 8")["partial_warps"], HasSubstr("75% of the lanes are idle"));
  EXPECT_THAT(findings_for("64, 256", "if (t % 4 == 0) out[t] = in[t];")["partial_warps"], HasSubstr("only 8 of"));
  EXPECT_THAT(findings_for("64, 256")["partial_warps"], IsEmpty());
}

TEST(Findings, NameAThinLastWave) {
  EXPECT_THAT(findings_for("33, 256")["thin_wave"], HasSubstr("2 waves, and the last has only 1"));
  EXPECT_THAT(findings_for("64, 256")["thin_wave"], IsEmpty());
  EXPECT_THAT(findings_for("641, 256")["thin_wave"], IsEmpty());
}

TEST(Findings, NameWhatLimitsOccupancyAndWhatWouldRaiseIt) {
  EXPECT_THAT(findings_for("64, 256, 20480")["occupancy"],
              HasSubstr("holds 16 warps of the 64 that it could, because each block has 20.0 KiB of shared memory. "
                        "With 16.0 KiB it would hold 24."));
  EXPECT_THAT(findings_for("64, 256")["occupancy"], IsEmpty());
}

TEST(Findings, SayWhyLatencyLimits) {
  EXPECT_THAT(findings_for("4, 32")["latency"], HasSubstr("ends before any unit can become busy"));
  EXPECT_THAT(findings_for("4, 32", "for (int i = t; i < 8192; i += 128) out[i] = in[i];")["latency"],
              HasSubstr("each of 4 warps has only"));
}

TEST(Findings, SpeakOfDramOnlyIfItIsRead) {
  const Config config = plain_gpu("sm.count=4 l2.banks=32 dram.channels=32");
  KernelResult kernel = run_pattern(
                            "float a[8192]; kernel k<<<1, 32>>> { for (int i = threadIdx.x; i < 8192; i += 32) "
                            "a[i] += 1; }",
                            config)
                            .kernels.at(0);
  EXPECT_THAT(findings_of(kernel, config).at(0).sentence, HasSubstr("DRAM needs"));
  kernel.total.dram_read_sectors = 0;
  EXPECT_THAT(findings_of(kernel, config).at(0).sentence, testing::Not(HasSubstr("DRAM")));
}

}  // namespace
}  // namespace warpline::test
