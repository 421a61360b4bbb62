#include "sim/sweep/diff.h"

#include "tools/warpline/commands.h"

namespace warpline::cli {
namespace {

int diff_main(const Arguments& arguments) {
  const std::uint64_t top = arguments.whole_number("top", 0, 1000000).value_or(10);
  const std::vector<std::string> files = arguments.operands();
  SavedRun before = load_saved_run(files[0]);
  const RunDiff diff(files[0], std::move(before), files[1], load_saved_run(files[1]));
  print(arguments.has("json") ? diff.json() : arguments.has("csv") ? diff.csv() : diff.text(top));
  return 0;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Set two saved results side by side, kernel by kernel and line by line",
          .usage = "A B [OPTIONS]",
          .description =
              "A and B are what 'warpline run --json' printed, or points that 'warpline sweep --out' saved: before "
              "and after a change of code or cache. Lines that have moved are found by their text or their array.",
          .examples = {"warpline run old.pattern --json > before.json", "warpline run new.pattern --json > after.json",
                       "warpline diff before.json after.json"},
          .options = {{"top", "N", "Changed lines and arrays to list for each kernel (default 10)"},
                      {"json", "", "Print every metric as JSON"},
                      {"csv", "", "Print every metric as one table"}},
          .least_operands = 2,
          .most_operands = 2,
          .main = diff_main};
}

}  // namespace warpline::cli
