#include "tools/warpline/run_analyses.h"

#include "sim/base/error.h"
#include "tools/warpline/common_options.h"

namespace warpline::cli {

std::vector<Option> mark_options() {
  return {{"mark", "TARGET=HINT",
           "Treat an array, a line (kernel.cu:12) or an instruction (pc:0x40) as uncached, streaming or read_only",
           true}};
}

std::vector<Option> analysis_options() {
  return {{"miss-classes", "", "Say why reads miss: first touch, capacity, conflict, sector, another SM"},
          {"working-sets", "", "Give the bytes of each array that a kernel touches, and leaves in L2"},
          {"miss-curves", "", "Give the misses of L1 and L2 at every size, and the knee"}};
}

std::vector<Mark> chosen_marks(const Arguments& arguments) {
  std::vector<Mark> marks;
  for (const std::string& text : arguments.all("mark")) {
    const auto [target, treatment] = split_assignment(text, "--mark");
    marks.push_back({target, parse_treatment(treatment)});
  }
  return marks;
}

AnalysisChoice chosen_analyses(const Arguments& arguments) {
  const AnalysisChoice choice = {arguments.has("miss-classes"), arguments.has("working-sets"),
                                 arguments.has("miss-curves")};
  if (choice.any() && arguments.has("sample")) {
    fail("miss classes, working sets and miss curves need every block; leave out --sample");
  }
  return choice;
}

}  // namespace warpline::cli
