#include "sim/config/config.h"
#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

class Gpgpusim : public TraceTest {
 protected:
  Config imported(std::string_view text) const { return load_config(workspace_.write("g.config", text).string()); }
  std::string refusal(std::string_view text) const {
    return error_of([&] { imported(text); });
  }
};

TEST_F(Gpgpusim, ShapesPoliciesAndTimesCarryOver) {
  const Config config = imported(sample_bytes("gpgpusim.config"));
  validate(config);
  EXPECT_EQ(config.sm.count, 6);
  EXPECT_EQ(config.sm.max_warps, 48);
  EXPECT_EQ(config.l1.size, 96 * kKiB);
  EXPECT_THAT(config.shared.sizes, ElementsAre(0, 32 * kKiB, 64 * kKiB));
  EXPECT_EQ(config.l1.replacement, "fifo");
  EXPECT_EQ(config.l1.write_policy, L1WritePolicy::Around);
  EXPECT_EQ(config.l1.outstanding, 192);
  EXPECT_EQ(config.l2.size, 6 * 32 * kKiB);
  EXPECT_EQ(config.l2.banks, 6);
  EXPECT_EQ(config.l2.write_policy, L2WritePolicy::Through);
  EXPECT_EQ(config.l1.latency, 25);
  EXPECT_EQ(config.dram.latency, 25 + 140 + 200);
  EXPECT_EQ(config.dram.channel_bandwidth, 40);
}

TEST_F(Gpgpusim, WhatDoesNotCarryOverIsNamed) {
  EXPECT_THAT(imported(sample_bytes("gpgpusim.config")).notes,
              Contains(AllOf(HasSubstr("-gpgpu_dram_timing_opt"), HasSubstr("hash 'P' of -gpgpu_cache:dl2"),
                             testing::Not(HasSubstr("n_mem")))));
}

TEST_F(Gpgpusim, AnOldFileHasWholeLinesAndSeparateSharedMemory) {
  const Config config =
      imported("-gpgpu_cache:dl1 32:128:4,L:L:m:N,A:32:8,8\r\n-gpgpu_shmem_size 49152\r\n-gpgpu_cache:dl2 none");
  validate(config);
  EXPECT_EQ(config.l1.size, 16 * kKiB);
  EXPECT_EQ(config.l1.sector_size, 128);
  EXPECT_FALSE(config.shared.in_l1);
  EXPECT_FALSE(config.l2.on());
}

TEST_F(Gpgpusim, FaultsNameTheirLineAndOption) {
  EXPECT_THAT(refusal("#\n-gpgpu_n_mem many"), HasSubstr("g.config:2: -gpgpu_n_mem: 'many' is not a number"));
  EXPECT_THAT(refusal("-gpgpu_n_mem 0"), HasSubstr("g.config:1: -gpgpu_n_mem: dram.channels cannot be '0'"));
  EXPECT_THAT(refusal("-gpgpu_cache:dl1 S:4"), HasSubstr("this is not a cache"));
  EXPECT_THAT(refusal("-a \"b\n"), HasSubstr("g.config:1: a quote is never closed"));
}

TEST_F(Gpgpusim, AFermisRatesAreThoseOfItsHalvedClock) {
  const Config config = imported("-gpgpu_cache:dl1 N:32:128:4,L:L:m:N:H,S:64:8,8 -gpgpu_clock_domains 700:700:700:924");
  EXPECT_EQ(config.gpu.clock_mhz, 700);
  EXPECT_EQ(config.l1.bytes_per_cycle, 128);
  EXPECT_EQ(config.crossbar.read_bytes_per_cycle, 32);
  EXPECT_EQ(config.l2.bytes_per_cycle, 32);
  EXPECT_EQ(config.l2.request_interval, 1);
  EXPECT_EQ(config.sm.issue_interval, 1);
  EXPECT_EQ(config.l1.latency, 35);
}

TEST_F(Gpgpusim, TheInterconnectAndL2FollowTheirOwnClocks) {
  const Config config = imported("# a comment\r-gpgpu_clock_domains 1000:2000:500:900\r");
  const Config v100 = load_config("v100");
  EXPECT_EQ(config.crossbar.read_bytes_per_cycle, 2 * v100.crossbar.read_bytes_per_cycle);
  EXPECT_EQ(config.l2.bytes_per_cycle, v100.l2.bytes_per_cycle / 2);
}

}  // namespace
}  // namespace warpline::test
