#include <gmock/gmock.h>

#include "tests/pattern/streams.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// `body` runs in four work-items, with `int t` and three arrays. It starts on line 2.
std::string opencl_kernel(const std::string& body) {
  return "kernel void k(global float* a, global float4* v, global int* n) { int t = get_global_id(0);\n" + body +
         "\n}\nenqueue k(a, v, n) global(4) local(4);";
}

// The value of an integer expression in each of those work-items.
std::vector<std::int64_t> opencl_values(const std::string& expression, const std::string& statements = "") {
  std::vector<std::int64_t> values =
      run_pattern(opencl_kernel(statements + " n[" + expression + "] = 0;")).accesses.back().offsets;
  for (std::int64_t& value : values) value /= 4;
  return values;
}

std::vector<unsigned> opencl_widths(const std::string& body) {
  std::vector<unsigned> widths;
  for (const Step& step : run_pattern(opencl_kernel(body)).accesses) widths.push_back(step.site.width);
  return widths;
}

TEST(OpenCl, MakesTheAccessesOfTheSameKernelInCuda) {
  const Streams opencl = run_pattern(R"(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
    inline uint place(uint row, uint column, uint width) { return mad24(row, width, column); }
    __kernel __attribute__((reqd_work_group_size(8, 4, 1)))
    void flip(__global float* out, const __global float* restrict in, uint width) {
      __local float tile[4][9];
      __private uint x = get_local_id(0), y = get_local_id(1);
      tile[y][x] = in[place(get_global_id(1), get_global_id(0), width)];
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      out[place(get_group_id(1) * get_local_size(1) + y, get_global_id(0), get_global_size(0))] = tile[3 - y][x];
    }
    enqueue flip(out, in, 64) global(16, 8);)");
  const Streams cuda = run_pattern(R"(
    __global__ void flip(float* out, const float* __restrict__ in, unsigned width) {
      __shared__ float tile[4][9];
      unsigned x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 4 + y, column = blockIdx.x * 8 + x;
      tile[y][x] = in[row * width + column];
      __syncthreads();
      out[row * 16 + column] = tile[3 - y][x];
    }
    flip<<<dim3(2, 2), dim3(8, 4)>>>(out, in, 64);)");
  EXPECT_EQ(opencl.launches.at(0).grid, (Dim3{2, 2, 1}));
  ASSERT_EQ(opencl.steps.size(), cuda.steps.size());
  for (std::size_t i = 0; i < cuda.steps.size(); ++i) {
    const Site &got = opencl.steps[i].site, &wanted = cuda.steps[i].site;
    EXPECT_EQ(std::tie(got.kind, got.space, got.level), std::tie(wanted.kind, wanted.space, wanted.level));
    EXPECT_EQ(opencl.steps[i].offsets, cuda.steps[i].offsets);
  }
  EXPECT_EQ(opencl.accesses[0].site.line, 7U);
  EXPECT_EQ(opencl.accesses[0].site.text, "in[place(get_global_id(1), get_global_id(0), width)]");
  EXPECT_THAT(opencl.launches[0].notes, Contains(HasSubstr("OpenCL, but nvcc's rules are assumed")));
}

TEST(OpenCl, ALocalParameterTakesItsSizeInBytes) {
  const std::string kernel =
      "kernel void k(local int* first, local float4* second, global float4* out) { size_t t = get_local_id(0);"
      "first[t] = 1; second[t] = out[t]; barrier(CLK_LOCAL_MEM_FENCE); out[t] = second[1 - t] * first[1 - t]; }";
  const Streams run =
      run_pattern(kernel + "enqueue k(3 * sizeof(cl_int), 2 * sizeof(cl_float4), out) global(2) local(2);");
  EXPECT_EQ(run.launches.at(0).static_shared, 48U);
  EXPECT_EQ(run.arrays.size(), 1U);
  const auto second = std::ranges::find(run.accesses, "second[t]", [](const Step& step) { return step.site.text; });
  ASSERT_NE(second, run.accesses.end());
  EXPECT_EQ(second->site.space, Space::Shared);
  EXPECT_THAT(second->offsets, ElementsAre(16, 32));
  EXPECT_THAT(pattern_error(kernel + "enqueue k(4, 32, out) global(2) local(2);"),
              HasSubstr("out of bounds for 'first'"));
  EXPECT_THAT(pattern_error(kernel + "enqueue k(first, 32, out) global(2) local(2);"),
              HasSubstr("give its size in bytes"));
  EXPECT_THAT(pattern_error("kernel void k(local int x) {} enqueue k(4) global(1) local(1);"),
              HasSubstr("must be a pointer"));
}

TEST(OpenCl, ConstantsAreFoldedCachedOrReadOnly) {
  const Streams run = run_pattern(R"(__constant int STEP = 3;
    constant float table[16] = {1, 2};
    __kernel void k(__global float* out, __constant float* weights) {
      int t = get_global_id(0);
      out[t * STEP] = table[t] + weights[t];
    }
    enqueue k(out, weights) global(2) local(2);)",
                                  {.defines = {{"STEP", "5"}}});
  std::map<std::string, Site> sites;
  for (const Step& step : run.accesses) sites[step.site.array] = step.site;
  EXPECT_EQ(sites.at("table").space, Space::Constant);
  EXPECT_EQ(sites.at("weights").level, CacheLevel::ReadOnly);
  EXPECT_THAT(run.accesses.back().offsets, ElementsAre(0, 20));
  EXPECT_THAT(run.launches[0].notes, Contains(HasSubstr("declare `__constant float weights[SIZE];`")));
}

TEST(OpenCl, IntegerFunctionsWorkOutIndices) {
  EXPECT_THAT(opencl_values("clamp(t * 3 - 2, 0, 5)"), ElementsAre(0, 1, 4, 5));
  EXPECT_THAT(opencl_values("mul24(t, 7) + abs(t - 2)"), ElementsAre(2, 8, 14, 22));
  EXPECT_THAT(opencl_values("select(9, t, t & 1)"), ElementsAre(9, 1, 9, 3));
  EXPECT_THAT(opencl_values("popcount(t) + clz(t + 1)"), ElementsAre(31, 31, 31, 31));
  EXPECT_THAT(opencl_values("rotate((uint)t << 30, 3u)"), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(opencl_values("mul_hi((uint)t << 30, 8u) + bitselect(8, t, 1)"), ElementsAre(8, 11, 12, 15));
  EXPECT_THAT(opencl_values("convert_uchar(t + 254) + as_uint(t)"), ElementsAre(254, 256, 2, 4));
  EXPECT_THAT(opencl_values("get_num_groups(0) + get_work_dim() + get_global_offset(0) + get_local_size(2)"), Each(3));
}

TEST(OpenCl, AShiftIsModuloTheWidth) {
  EXPECT_THAT(opencl_values("1 << (t + 31) >> 32 & 7"), ElementsAre(0, 1, 2, 4));
  EXPECT_THAT(opencl_values("(1L << (t + 64)) + (LONG_MAX >> 62) + SHRT_MAX / CHAR_MAX"),
              ElementsAre(260, 261, 263, 267));
}

TEST(OpenCl, ItsFunctionsMayStandWhereverArithmeticMay) {
  const Streams run =
      run_pattern(opencl_kernel("(v + get_global_id(0))->x = sizeof(get_local_id(0));\n#pragma unroll 2\n"
                                "for (int i = get_global_id(0); i < mul24(4, 3); i += get_global_size(0)) a[i] = 0;"));
  EXPECT_THAT(run.accesses.at(0).offsets, ElementsAre(0, 16, 32, 48));
  EXPECT_EQ(run.accesses.size(), 4U);
  EXPECT_THAT(run.launches.at(0).notes, Not(Contains(HasSubstr("is not unrolled"))));
}

TEST(OpenCl, VectorsAreBuiltAndPickedApart) {
  const std::string vector = "int4 p = (int4)(t, (int2)(10, 20), 30);";
  EXPECT_THAT(opencl_values("p.s0 + p.wzyx.y + p.hi.s1", vector), ElementsAre(50, 51, 52, 53));
  EXPECT_THAT(opencl_values("p.x * 100 + p.z", vector + "p.zx = p.xz; p.even += (int2)(1);"),
              ElementsAre(2101, 2102, 2103, 2104));
  EXPECT_THAT(opencl_values("((int8)(p, p * 2)).s7 + sizeof(float3) + sizeof(p.xy)", vector), Each(84));
}

TEST(OpenCl, AnAccessIsAsWideAsItsTypePromises) {
  EXPECT_THAT(opencl_widths("v[t] = (float4)(0.0f);"), ElementsAre(16));
  EXPECT_THAT(opencl_widths("((global float8*)v)[t] = 1;"), ElementsAre(16, 16));
  EXPECT_THAT(opencl_widths("v[t].xy = (float2)(1, 2);"), ElementsAre(8));
  EXPECT_THAT(opencl_widths("a[t] = dot(v[t], native_sqrt((float4)(a[9])));"), testing::UnorderedElementsAre(16, 4, 4));
  const Streams run = run_pattern(opencl_kernel("vstore2(vload3(t, a + 1).xz, t, (global float*)n);"));
  EXPECT_THAT(run.texts(), Contains("vload3(t, a + 1)").Times(2));
  EXPECT_THAT(run.accesses.at(1).offsets, ElementsAre(12, 24, 36, 48));
  EXPECT_THAT(run.accesses.at(3).offsets, ElementsAre(4, 12, 20, 28));
}

TEST(OpenCl, TakesAtomicsFencesAndHintsToUnroll) {
  const Streams run = run_pattern(opencl_kernel(R"(atomic_inc(&n[t]); mem_fence(CLK_GLOBAL_MEM_FENCE);
    a[t] = atom_cmpxchg(n + t, 0, 1);
    __attribute__((opencl_unroll_hint(2))) for (int k = 0; k < 2; k++) v[k] = 0;
    __attribute__((opencl_unroll_hint)) for (int k = 2; k < 3; k++) v[k] = 0;)"));
  EXPECT_THAT(run.texts(),
              ElementsAre("atomic_inc(&n[t])", "atom_cmpxchg(n + t, 0, 1)", "a[t]", "v[k]", "v[k]", "v[k]"));
  EXPECT_EQ(run.steps.at(1).site.kind, Kind::Fence);
  EXPECT_EQ(run.accesses[1].site.kind, Kind::Atomic);
}

TEST(OpenCl, TheErrorForAMissingLaunchHasALineThatWorks) {
  const std::string kernel =
      "__kernel void blur(__global float* image, __local float* row, const int width, float gain) {\n"
      "  image[get_global_id(1) * width + get_global_id(0)] = gain;\n}\n";
  const std::string line = "enqueue blur(image, 256 * sizeof(float), 1024, 1.0) global(1024, 1024) local(16, 16);";
  EXPECT_THAT(pattern_error(kernel), AllOf(HasSubstr(":1:15:"), HasSubstr(line)));
  EXPECT_THAT(pattern_error(kernel + "blur<<<4, 256>>>(image, 4, 4, 4);"), AllOf(HasSubstr(":4:1:"), HasSubstr(line)));
  EXPECT_THAT(pattern_error("typedef struct { float x; } Point; kernel void k(Point p, ulong n) {}"),
              HasSubstr("enqueue k((Point){1}, (ulong){1}) global"));
  const Workspace work;
  work.write("blur.cl", kernel + line);
  EXPECT_THAT(work.shell("warpline run blur.cl --config hd6970").out, HasSubstr("grid 64x64, block 16x16"));
}

TEST(OpenCl, RefusesALaunchThatCannotBe) {
  const std::string kernel = "kernel void k(global int* n) { n[0] = 0; }\nenqueue ";
  for (const auto& [launch, reason] :
       std::map<std::string, std::string>{{"k(n) global(100) local(64);", "round up to 128"},
                                          {"k(n) global(64);", "as in `local(256)`"},
                                          {"k(n) global(64, 64) local(8);", "and local(...) as many"},
                                          {"k(n) global(0) local(8);", "cannot have 0 work-items"},
                                          {"k(n);", "the number of work-items"},
                                          {"k() global(8) local(8);", "as in `enqueue k(n) global"},
                                          {"j(n) global(8) local(8);", "no `__kernel void j(...)`"}}) {
    EXPECT_THAT(pattern_error(kernel + launch), AllOf(HasSubstr(":2:"), HasSubstr(reason)));
  }
  EXPECT_THAT(pattern_error(
                  "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() {} enqueue k() global(8) local(4);"),
              HasSubstr("differs from the kernel's reqd_work_group_size"));
}

TEST(OpenCl, RefusesWhatItDoesNotTakeAndDoesNotSendItToNvcc) {
  for (const auto& [body, reason] :
       std::map<std::string, std::string>{{"image2d_t picture;", "cannot take images"},
                                          {"async_work_group_copy(a, a, 4, 0);", "asynchronous copies"},
                                          {"a[t] = sub_group_reduce_add(a[t]);", "collective function"},
                                          {"atomic_fetch_add(n, 1);", "OpenCL 1.2's atomics"},
                                          {"a[get_global_idx(0)] = 0;", "did you mean 'get_global_id'"},
                                          {"a[get_local_id(t)] = 0;", "a constant 0, 1 or 2"},
                                          {"v[t] = (float4)(1, 2, 3);", "this gives 3"},
                                          {"v[t].lo.x = 1;", "cannot be changed"},
                                          {"a[t] = v[t].s4;", "has no member 's4'"},
                                          {"a[convert_int_sat(t)] = 0;", "does not compute"},
                                          {"typedef local float cell;", "where it is used"}}) {
    EXPECT_THAT(pattern_error(opencl_kernel(body)),
                AllOf(HasSubstr(":2:"), HasSubstr(reason), Not(HasSubstr("--compile"))));
  }
}

TEST(OpenCl, ItsWordsStayPlainNamesInCudaAndPatterns) {
  const std::string body =
      "{ int global = 1, local = 2, constant = 3, enqueue = 4; a[global + local + constant + enqueue] = 0; }";
  for (const std::string& text :
       {"float a[16]; kernel k<<<1, 1>>>" + body,
        "__global__ void k(float* a, int kernel)" + body + "k<<<1, 1>>>(a, 0);",
        "#ifdef CL\n__kernel void k(__global float* a)\n#else\n__global__ void k(float* a)\n#endif\n" + body +
            "k<<<1, 1>>>(a);"}) {
    EXPECT_THAT(run_pattern(text).accesses.at(0).offsets, ElementsAre(40));
  }
}

}  // namespace
}  // namespace warpline::test
