// CUDA programs as inputs of the commands, with no GPU.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/base/json.h"
#include "sim/process/process.h"
#include "tests/support/captured_trace.h"
#include "tests/support/named_ranges.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kApp = R"(#include <cassert>
#include <cstdio>
#include <string>
#include "size.h"
__global__ void fill(float* a, int step) {
  assert(step > 0);
  a[(blockIdx.x * blockDim.x + threadIdx.x) * step] = 1;
}
int main(int count, char** words) {
  const std::string wish = count > 1 ? words[1] : "";
  printf("said [%s]\n", wish.c_str());
  float* values;
  cudaMalloc(&values, N * sizeof(float));
  fill<<<N / 64, 64>>>(values, 1);
  if (wish == "past") fill<<<N / 64, 64>>>(values, 2);
  if (wish == "assert") fill<<<1, 1>>>(values, 0);
  if (wish == "wide") fill<<<1, 2000>>>(values, 1);
  if (wish == "texture") cudaDestroyTextureObject(0);
  if (wish == "crash") values[0] = 1;
  if (wish == "kill") return system("kill $(cut -d ' ' -f 4 /proc/$PPID/stat); sleep 0.5");
  if (wish != "huge") return wish == "fail";
  cudaMalloc(&values, size_t{60} << 30);
  cudaMemset(values, 0, size_t{60} << 30);
  fill<<<1, 32>>>(values, 1 << 26);
  return system("grep VmHWM /proc/$PPID/status");
}
)";

// The tests share one folder and its cache, so that the program is compiled once.
class Programs : public testing::Test {
 protected:
  void SetUp() override {
    if (!find_cuda_tool("nvcc") || !find_cuda_tool("nvdisasm")) GTEST_SKIP() << "Needs nvcc and nvdisasm";
    work().write("app.cu", kApp);
    work().write("size.h", "#ifndef N\n#define N 1024\n#endif\n");
  }

  static const Workspace& work() {
    static const Workspace kFolder;
    return kFolder;
  }

  static Outcome shell(const std::string& command) {
    return work().shell("export XDG_CACHE_HOME=$PWD/cache; " + command);
  }

  static Json kernels(const std::string& options) {
    const Outcome outcome = shell("warpline run --json " + options);
    EXPECT_NE(outcome.out, "") << outcome.err;
    return Json::parse(outcome.out)["kernels"];
  }

  static double stores(const std::string& options) {
    return kernels(options)[0]["ncu"]["l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"];
  }

  static std::size_t count_of(const std::string& text, std::string_view part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
    return count;
  }
};

TEST_F(Programs, RunSaysThatItRunsHostCodeAndKeepsItsOutputApart) {
  const Outcome outcome = shell("warpline run app.cu -- '--two words'");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("its host code"), HasSubstr("said [--two words]")));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("7 store a["), HasSubstr("\n  a "), Not(HasSubstr("said"))));
  EXPECT_EQ(shell("warpline run app.cu -- --json '' -h").out, outcome.out);
}

TEST_F(Programs, LaunchesHaveTheirRangesAndArraysTheirParameters) {
  if (shell(fmt::format("echo '#include <nvtx3/nvToolsExt.h>' >nvtx.cu && '{}' -E nvtx.cu >nvtx.i",
                        *find_cuda_tool("nvcc")))
          .status != 0)
    return;
  const std::string program = fmt::format("'{}'", source_path("tests/gpu/ranges.cu").string());
  expect_ranges_and_names(kernels(program));
  EXPECT_EQ(kernels(program + " --range 'whole/(step|worker)'").size(), 2);
  ASSERT_EQ(shell("warpline convert " + program + " ranges.wlt").status, 0);
  expect_ranges_and_names(kernels("ranges.wlt"));
}

TEST_F(Programs, AnArrayIsMarkedByItsParameterOrByItsAllocation) {
  const auto marked = [](const std::string& name) {
    return kernels("app.cu --mark " + name + "=uncached")[0]["counters"];
  };
  EXPECT_EQ(marked("a"), marked("values"));
  EXPECT_EQ(kernels("app.cu")[0]["arrays"][0]["allocation"]["name"], "values");
  for (const std::string name : {"a", "values"})
    EXPECT_EQ(shell("warpline run app.cu --set l2.persist_size=1MiB --set l2.persist_window=" + name).status, 0);
}

TEST_F(Programs, CompilesAgainOnlyWhenSomethingChanged) {
  const std::string list = "find cache -name app -printf '%p %T@\\n' | sort";
  EXPECT_EQ(stores("app.cu"), 32);
  const std::string before = shell(list).out;
  EXPECT_EQ(stores("app.cu --set l2.size=25MiB"), 32);
  EXPECT_THAT(shell(list).out, AllOf(before, HasSubstr("/app ")));
  work().write("size.h", "#define N 2048\n");
  EXPECT_EQ(stores("app.cu"), 64);
  EXPECT_THAT(shell("warpline run app.cu -D N=64").err, HasSubstr("its own #define of N would override -D"));
}

TEST_F(Programs, PrintfRefusesAWidthThatWouldFillMemory) {
  work().write("width.cu", R"(#include <cstdio>
__global__ void say(int width) { printf("[%*d]", width, 7); }
int main() { say<<<1, 1>>>(3); say<<<1, 32>>>(1 << 30); })");
  EXPECT_THAT(shell("warpline run width.cu").err, AllOf(HasSubstr("[  7]"), HasSubstr("a million or more")));
}

TEST_F(Programs, AFaultStopsTheRunAndKeepsWhatHadFinished) {
  for (const auto& [wish, message] :
       {std::pair("past",
                  "app.cu:7: thread (0,0,0) of block (8,0,0) of kernel fill(float*, int) writes 4 bytes out of bounds, "
                  "at offset 4,096 of the memory from cudaMalloc at app.cu:13"),
        {"assert",
         "app.cu:6: thread (0,0,0) of block (0,0,0) of kernel fill(float*, int) fails the assertion 'step > 0'"},
        {"texture", "app.cu:18: the program calls cudaDestroyTextureObject"},
        {"crash", "Segmentation fault"}}) {
    const Outcome outcome = shell(std::string("warpline run app.cu --json -- ") + wish);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(Json::parse(outcome.out)["kernels"].size(), 1);
  }
}

TEST_F(Programs, AKillWhileTheProgramRunsEndsTheCommandAndLeavesNoTrace) {
  for (const char* command : {"run app.cu", "sweep app.cu --vary N=128,256"}) {
    const Outcome outcome =
        shell(fmt::format("mkdir -p scratch; TMPDIR=$PWD/scratch warpline {} -- kill; echo $?; ls scratch", command));
    EXPECT_EQ(outcome.out, "143\n") << command;
  }
}

TEST_F(Programs, TheReportTellsOfALaunchOrAProgramThatFailed) {
  EXPECT_THAT(shell("warpline run app.cu --json -- wide").out, HasSubstr("a block of 2000x1x1 threads"));
  EXPECT_THAT(shell("warpline run app.cu --json -- fail").out, HasSubstr("ended with status 1"));
}

TEST_F(Programs, TheRuntimeReusesItsHeapAndRefusesBadArguments) {
  work().write("edges.cu", R"(#include <cstdio>
__device__ void* volatile held;
__global__ void grow() {
  int size = 0;
  for (held = malloc(16); held != nullptr && size < 1 << 20; size += 4096) {
    void* before = held;
    held = malloc(size + 4096);
    free(before);
  }
  printf("grew to %d\n", size);
}
int main() {
  grow<<<1, 1>>>();
  cudaGraphExec_t ready = nullptr;
  void* rows;
  size_t pitch;
  printf("errors %d %d %d %d\n", cudaGraphInstantiate(&ready, nullptr), cudaGraphLaunch(ready, 0),
         cudaMallocPitch(&rows, &pitch, 512, size_t{1} << 55), cudaMallocPitch(&rows, &pitch, -4, 1));
})");
  EXPECT_THAT(shell("warpline info edges.cu").err, AllOf(HasSubstr("grew to 1048576"), HasSubstr("errors 1 1 2 2")));
}

TEST_F(Programs, UntouchedDeviceMemoryTakesNone) {
  const std::string err = shell("warpline run app.cu -- huge").err;
  ASSERT_THAT(err, HasSubstr("VmHWM:"));
  EXPECT_LT(std::stol(err.substr(err.find("VmHWM:") + 6)), 1'000'000) << "kilobytes, for 60 GiB";
}

TEST_F(Programs, LoadsOfConstantsWhoseLanesDifferGoToTheConstantCache) {
  work().write("table.cu", R"(__constant__ float table[4096];
__global__ void look_up(float* out, int step) { out[threadIdx.x] = table[threadIdx.x * step]; }
int main() {
  float* out;
  cudaMalloc(&out, 128);
  for (const int step : {0, 32}) look_up<<<1, 32>>>(out, step);
})");
  const Json kernels = parse_json(shell("warpline run table.cu --json").out, "output")["kernels"];
  EXPECT_EQ(kernels.at(0)["counters"]["constant_requests"], 0);
  EXPECT_EQ(kernels.at(1)["counters"]["constant_misses"], 32);
  shell(
      "warpline convert table.cu table.wlt; warpline convert table.wlt table.csv; warpline convert table.csv back.wlt");
  for (const char* trace : {"table.wlt", "back.wlt"}) {
    const Launch launch = read_captured(work().path(trace)).kernels.at(0)->launch();
    EXPECT_THAT(launch.code_size, AllOf(testing::Gt(100), testing::Lt(1000))) << trace;
  }
}

TEST_F(Programs, ASweepExecutesOnceForEachSetOfConstants) {
  const std::string sweep =
      "warpline sweep app.cu --vary N=128,256 --vary l2.size=10MiB,25MiB,50MiB --csv --out saved -- ";
  const Outcome outcome = shell(sweep + "x");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(count_of(outcome.out, "fill("), 6);
  EXPECT_EQ(count_of(outcome.err, "said [x]"), 2);
  EXPECT_THAT(shell(sweep + "x").err, Not(HasSubstr("said")));
  EXPECT_EQ(count_of(shell(sweep + "y").err, "said [y]"), 2);
}

TEST_F(Programs, ExplainAndConvertTakeAProgram) {
  EXPECT_THAT(shell("warpline explain app.cu").out, HasSubstr("app.cu:7"));
  ASSERT_EQ(shell("warpline convert app.cu app.wlt").status, 0);
  EXPECT_EQ(kernels("app.wlt"), kernels("app.cu"));
}

TEST_F(Programs, NoOutputReplacesASourceOrAHeader) {
  EXPECT_EQ(shell("warpline run app.cu --html app.cu").status, 2);
  EXPECT_EQ(shell("warpline convert app.cu size.h --to wlt").status, 2);
  EXPECT_EQ(work().read("app.cu"), kApp);
  EXPECT_THAT(work().read("size.h"), HasSubstr("#define N"));
}

TEST_F(Programs, SourcesAndFlagsGoToNvcc) {
  work().write("first.cu",
               "#include <step.h>\n__device__ int at(int i);\n__managed__ int a[4096];\n"
               "__global__ void k() { a[at(threadIdx.x)] = STEP; }\nint main() { k<<<1, 32>>>(); "
               "cudaDeviceSynchronize(); return a[8] - STEP; }\n");
  work().write("second.cu", "#ifdef WIDE\n__device__ int at(int i) { return 8 * i; }\n#endif\n");
  shell("mkdir -p headers; echo '#define STEP 3' > headers/step.h");
  const Outcome outcome = shell("warpline run first.cu second.cu -rdc=true -I headers -DWIDE -G --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(Json::parse(outcome.out)["kernels"][0]["ncu"]["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"], 32);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("managed memory"), Not(HasSubstr("ended with status"))));
  EXPECT_THAT(shell("warpline run first.cu").err, AllOf(HasSubstr("nvcc cannot compile it"), HasSubstr("step.h")));
}

TEST_F(Programs, CaptureRunsAProgramBuiltElsewhereIfItsRuntimeIsShared) {
  const std::string nvcc = *find_cuda_tool("nvcc");
  ASSERT_EQ(
      shell(nvcc + " app.cu -o fixed && " + nvcc + " -cudart shared -Xfatbin -compress-all app.cu -o shared").status,
      0);
  EXPECT_THAT(shell("warpline capture --cpu -- ./fixed").err, HasSubstr("-cudart shared"));
  // Its code is for an older GPU, so an H100 gets its PTX.
  for (const std::string config : {"t4", "h100"}) {
    const Outcome outcome = shell("warpline capture --cpu --config " + config + " -o built.wlt -- ./shared fail");
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_EQ(outcome.out, "said [fail]\n");
    EXPECT_THAT(shell("warpline run built.wlt").out, HasSubstr("GPU: " + config));
  }
}

TEST_F(Programs, CompileTakesAPastedKernelThatAPatternCannot) {
  work().write("pasted.cu", R"(const int STRIDE = 1;
    int order[32] = {3, 2, 1};
    __global__ void k(float* out, const int* order, int stride) {
      int lane;
      asm("mov.u32 %0, %%laneid;" : "=r"(lane));
      out[lane * stride + order[lane]] = 1;
    }
    k<<<STRIDE / STRIDE, 32>>>(out - 8, order, STRIDE);)");
  EXPECT_THAT(shell("warpline run pasted.cu").err, HasSubstr("--compile"));
  const Json kernel = kernels("pasted.cu --compile -D STRIDE=1k")[0];
  EXPECT_EQ(kernel["ncu"]["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"], 32);
  EXPECT_THAT(shell("warpline run pasted.cu --compile -D STRIDE=1k").out,
              AllOf(HasSubstr("6 store out["), HasSubstr("\n  order ")));
}

TEST_F(Programs, CompileTakesAPatternAndKeepsItsLines) {
  work().write("two.pattern", "float a[4096];\nkernel k<<<2, 32>>> {\n  a[threadIdx.x * 2] = 1;\n}\n");
  EXPECT_EQ(stores("two.pattern --compile"), 2);
  EXPECT_THAT(shell("warpline run two.pattern --compile").out,
              AllOf(HasSubstr("3 store a[threadIdx.x * 2]"), HasSubstr("\n  a ")));
}

TEST_F(Programs, AKernelKnowsTheArchitectureThatItsSourceWasCompiledFor) {
  // CUB chooses its kernels by this.
  work().write(
      "old.cu",
      "#include <cstdio>\n__global__ void k() {}\nint main() { cudaFuncAttributes a; cudaFuncGetAttributes(&a, k);\n"
      "printf(\"%d in %d\\n\", a.ptxVersion, a.binaryVersion); k<<<1, 1>>>(); }\n");
  EXPECT_THAT(shell("warpline info old.cu -arch=sm_75").err, HasSubstr("75 in 90"));
}

TEST_F(Programs, AGpuOutsideTheRangeGetsTheNearestCodeAndANote) {
  EXPECT_THAT(shell("warpline run app.cu --config v100 --json").out, HasSubstr("sm_75 stands in"));
  EXPECT_THAT(shell("warpline run app.cu --config hd6970").err, HasSubstr("choose an NVIDIA GPU"));
  EXPECT_THAT(shell("warpline run app.cu --config orin --json").out, HasSubstr("that for sm_86 stands in"));
}

// tools/validate scores the other inputs of this table.
TEST_F(Programs, ACompiledPatternsTensorCopiesCountAsOnTheCard) {
  const Outcome compared =
      shell(fmt::format("warpline compare '{0}/programs/tiles.pattern' --compile '{0}/h100-programs.csv' "
                        "--tolerance l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum=0 "
                        "--tolerance l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum=0",
                        source_path("traces/validation").string()));
  EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
}

TEST_F(Programs, CountsEqualThoseOfACaptureOnTheCard) {
  const std::string folder = source_path("traces/captured").string();
  for (const char* name : {"transpose", "reduce", "spmv", "particles"}) {
    const std::string stem = fmt::format("'{}/{}", folder, name);
    const Json ours = kernels(stem + ".cu'"), captured = kernels(stem + ".wlt'");
    ASSERT_EQ(ours.size(), captured.size());
    for (std::size_t i = 0; i < ours.size(); ++i) {
      for (const char* metric : {"l1tex__t_sectors.sum", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"}) {
        EXPECT_EQ(ours[i]["ncu"].at(metric), captured[i]["ncu"].at(metric)) << name << " " << metric;
      }
    }
  }
}

}  // namespace
}  // namespace warpline::test
