#include "sim/trace/demangle.h"

#include <gtest/gtest.h>

namespace warpline::test {
namespace {

TEST(Demangle, ChangesOnlyMangledNames) {
  EXPECT_EQ(demangle("_ZN2ns4copyIfEEvPKT_"), "void ns::copy<float>(float const*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Z9short"), "_Z9short");
}

TEST(Demangle, AVeryLongNameStillShowsItsFunction) {
  const std::string type = "2000" + std::string(2000, 'x');
  EXPECT_EQ(demangle("_ZN7cutlass6KernelI" + type + "EEvv"), "cutlass::Kernel<" + type + "EEvv>");
  EXPECT_EQ(demangle("_ZN12_GLOBAL__N_1L4gemmI" + type + "EEvv"), "(anonymous namespace)::gemm<" + type + "EEvv>");
  EXPECT_EQ(demangle("_Z4gemm" + type), "gemm(" + type + ")");
}

TEST(Demangle, AVeryLongNameThatIsBrokenStaysAsItIs) {
  const std::string letters(2000, 'x');
  for (const char* start : {"_Z", "_ZN", "_ZL", "_Z2001", "_Z99999999999999999999999"})
    EXPECT_EQ(demangle(start + letters), start + letters) << start;
}

}  // namespace
}  // namespace warpline::test
