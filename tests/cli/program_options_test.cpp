// What the options for programs do to other inputs. None of this needs the CUDA toolkit.
#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

class ProgramOptions : public testing::Test {
 protected:
  ProgramOptions() {
    work_.write("pasted.cu",
                "__global__ void k(float* a) { a[threadIdx.x] = 1; }\nint main() { return 0; }\nk<<<1, 32>>>(a);\n");
  }

  Workspace work_;
};

TEST_F(ProgramOptions, APastedKernelWithAMainStillRunsWithoutNvcc) {
  for (const char* command : {"warpline run pasted.cu", "warpline run -- pasted.cu"}) {
    const Outcome outcome = work_.shell(command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_F(ProgramOptions, TheyAreRefusedWhereNothingIsCompiled) {
  EXPECT_THAT(work_.shell("warpline run pasted.cu -O3").err, testing::HasSubstr("'-O3' is for nvcc"));
  EXPECT_THAT(work_.shell("warpline run pasted.cu -D N").err, testing::HasSubstr("needs a name and a value"));
  EXPECT_THAT(work_.shell("warpline run pasted.cu --arg 1").err, testing::HasSubstr("only a program with a main"));
  EXPECT_THAT(work_.shell("warpline capture --config t4 -- true").err, testing::HasSubstr("add --cpu"));
}

TEST_F(ProgramOptions, OneLineSaysHowToInstallTheTools) {
  if (std::filesystem::exists("/usr/local/cuda/bin/nvdisasm"))
    GTEST_SKIP() << "The toolkit is where it is always found";
  work_.write("app.cu", "int main() {}\n");
  const Outcome outcome = work_.shell("PATH= CUDA_HOME= CUDA_PATH= '" + program_path().string() + "' run app.cu");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*conda-forge cuda-nvcc cuda-nvdisasm[^\n]*\n"));
}

// A sweep gives its tasks on Slurm their inputs so.
TEST_F(ProgramOptions, AnInputAfterTheDashesIsNoArgumentWhateverOptionsComeFirst) {
  for (const std::string options : {"", "--cold", "--kernel=k"}) {
    EXPECT_THAT(work_.shell("warpline sweep --vary l2.ways=8 --source absent.cpp " + options + " -- pasted.cu").err,
                testing::HasSubstr("absent.cpp"))
        << options;
  }
}

}  // namespace
}  // namespace warpline::test
