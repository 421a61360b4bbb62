#include <gmock/gmock.h>

#include <algorithm>

#include "sim/base/json.h"
#include "sim/base/text.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Traces : public testing::Test {
 protected:
  Traces() { copy(source_path("tests/trace/samples"), workspace_.path()); }

  std::string out(const std::string& command) const {
    const Outcome outcome = workspace_.shell("set -eo pipefail; " + command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    return outcome.out;
  }

  std::string refusal(const std::string& command) const {
    const Outcome outcome = workspace_.shell(command);
    EXPECT_EQ(outcome.status, 2) << command;
    return outcome.err;
  }

  Json kernels(const std::string& command) const { return parse_json(out(command + " --json"), "output")["kernels"]; }

  Workspace workspace_;
};

TEST_F(Traces, ConvertedFilesGiveTheSameResults) {
  workspace_.write("pattern", R"(float a[4096]; float b[4096];
    kernel k<<<3, dim3(8, 9)>>> {
      __shared__ float tile[72];
      for (int i = 0; i < 5; i++) tile[threadIdx.y * 8 + threadIdx.x] += a[threadIdx.x * threadIdx.x * i + threadIdx.y];
      __syncthreads();
      if (threadIdx.x % 3 == 0) b[threadIdx.y * 64 + threadIdx.x] = tile[threadIdx.x];
    })");
  for (const std::string name : {"pattern", "kernelslist.g", "mem_trace.txt", "threads.csv", "accesses.din"}) {
    out("warpline convert " + name + " t.wlt && warpline convert t.wlt t.csv");
    const Json expected = kernels("warpline run --config t4 " + name);
    EXPECT_EQ(kernels("warpline run --config t4 t.wlt"), expected) << name;
    EXPECT_EQ(kernels("warpline run --config t4 t.csv"), expected) << name;
  }
}

TEST_F(Traces, EveryFormatIsKnownByContentThroughAPipe) {
  out("warpline convert mixed.traceg t.wlt");
  for (const std::string name :
       {"mixed.trace", "mixed.tracez", "t.wlt", "mem_trace.txt", "requests.csv", "accesses.din"}) {
    EXPECT_EQ(out("gzip <" + name + " | warpline info -"), out("warpline info " + name)) << name;
  }
}

TEST_F(Traces, SalvageKeepsTheKernelsBeforeACutInCompressedText) {
  out("(cat requests.csv; seq -f 'load,third,0,0,%g' 20000) | gzip | head -c 20000 >cut.gz || true");
  EXPECT_THAT(refusal("warpline info cut.gz"), HasSubstr("cut.gz: byte 20000: the file is cut short"));
  EXPECT_EQ(kernels("warpline info cut.gz --salvage").size(), 2);
}

TEST_F(Traces, InfoGivesTheLaunchFootprintAndMix) {
  const std::string text = out("warpline info .");
  EXPECT_THAT(text, AllOf(HasSubstr("compute capability 8.6"), HasSubstr("Kernel 1: mixed(float*)"),
                          HasSubstr("grid 2x2, block 64"), HasSubstr("1 copy (256 B)"), HasSubstr("TEX.LL (1)"),
                          ContainsRegex("global load +4 ")));
  for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 80) << line;
  const Json kernel = kernels("warpline info .")[0];
  EXPECT_EQ(kernel["instructions"], 16);
  EXPECT_EQ(kernel["footprint_bytes"], 32 * (16 + 2 + 1 + 16 + 2));
}

TEST_F(Traces, KernelsThatAreNotWantedAreNotRead) {
  out("cp mixed.traceg kernel-2.traceg; sed s/_Z5mixedPf/broken/ mixed.traceg | head -n 24 >kernel-1.traceg");
  workspace_.write("kernelslist.g", "kernel-1.traceg\nkernel-2.traceg\n");
  EXPECT_EQ(kernels("warpline info . --kernel mix")[0]["number"], 2);
  out("warpline convert . one.wlt --kernel mix");
  EXPECT_EQ(kernels("warpline info one.wlt").size(), 1);
}

TEST_F(Traces, AConversionThatFailsLeavesNoFile) {
  EXPECT_THAT(refusal("head -c 900 mixed.traceg | warpline convert - t.wlt"), ContainsRegex("standard input:[0-9]+: "));
  EXPECT_THAT(refusal("warpline convert mixed.traceg t.wlt --kernel none"), HasSubstr("no kernel matches"));
  EXPECT_THAT(refusal("warpline convert mixed.traceg t.wlt -D N=1"), HasSubstr("only patterns have constants"));
  EXPECT_FALSE(exists(workspace_.path("t.wlt")));
  EXPECT_THAT(refusal("warpline convert mixed.traceg t.txt"), HasSubstr(".wlt or .csv"));
  EXPECT_THAT(refusal("warpline convert threads.csv ./threads.csv"), HasSubstr("this is the input"));
}

TEST_F(Traces, WhatIsNoTraceIsRefusedWithTheFormats) {
  EXPECT_THAT(refusal("echo hello | warpline info -"), AllOf(HasSubstr("'hello'"), HasSubstr("Accel-Sim")));
  EXPECT_THAT(refusal("warpline info /dev/null"), HasSubstr("empty"));
  EXPECT_THAT(refusal("warpline info absent"), HasSubstr("absent: cannot read it"));
  EXPECT_THAT(refusal("mkdir none; warpline info none"), HasSubstr("no kernelslist.g"));
  EXPECT_THAT(refusal("(echo address; head -c 20M /dev/zero) | warpline info -"), HasSubstr(":2: the line is longer"));
}

TEST_F(Traces, TheDramTraceHasALineForEachSectorInOrderOfTime) {
  workspace_.write("t.csv", "op,address,stride\nload,0x10000,4\nstore,0x20000,4\n");
  const std::string run = "warpline run t.csv --config v100 --set l2.write_policy=through --dram-trace d.txt ";
  const Json counters = kernels(run)[0]["ncu"];
  const std::string lines = workspace_.read("d.txt");
  EXPECT_EQ(lines, "LD 0x10000\nLD 0x10020\nLD 0x10040\nLD 0x10060\nST 0x20000\nST 0x20020\nST 0x20040\nST 0x20060\n");
  EXPECT_EQ(std::ranges::count(lines, 'L'), counters["dram__sectors_read.sum"]);
  EXPECT_EQ(std::ranges::count(lines, 'S'), counters["dram__sectors_write.sum"]);

  out(run + "--dram-format dramsim3 --dram-burst 64; sort -c -s -n -k3 d.txt");
  EXPECT_THAT(
      workspace_.read("d.txt"),
      ContainsRegex("^0x10000 READ [0-9]+\n0x10040 READ [0-9]+\n0x20000 WRITE [0-9]+\n0x20040 WRITE [0-9]+\n$"));
  EXPECT_THAT(refusal("warpline run t.csv --dram-format dramsim3"), HasSubstr("add --dram-trace"));
}

TEST_F(Traces, ARunSaysWhatAGpgpusimConfigLost) {
  EXPECT_THAT(out("warpline run threads.csv --config gpgpusim.config 2>&1"), HasSubstr("-gpgpu_dram_timing_opt"));
}

TEST(Inputs, CudaIsKnownByAnyOfItsNamesOrByItsContent) {
  const Workspace work;
  for (const char* name : {"kernel.cuh", "kernel.h", "KERNEL.CU", "kernel.cpp", "kernel.txt"}) {
    work.write(name, "#pragma once\n__global__ void bump(int* v) { v[threadIdx.x] += 1; }\n");
    EXPECT_THAT(work.warpline({"run", name}).err, testing::HasSubstr("'bump' is never launched")) << name;
  }
  work.write("notes.txt", "some words\n");
  EXPECT_THAT(work.warpline({"run", "notes.txt"}).err, testing::HasSubstr("give CUDA source"));
}

}  // namespace
}  // namespace warpline::test
