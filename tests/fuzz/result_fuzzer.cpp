// Any text must be refused as a saved result, or be one that `diff` can report.
#include "sim/sweep/diff.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  return test::expect_no_crash([&] {
    const SavedRun run = load_saved_run(test::fuzzed_file(test::fuzzed_bytes(data, size)));
    SavedRun other = run;
    if (!other.kernels.empty()) other.kernels.back().totals = {};
    const RunDiff diff("a.json", run, "b.json", other);
    diff.text(10);
    diff.csv();
    diff.json();
  });
}
