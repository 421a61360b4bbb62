#include "sim/filter/reported_kernel.h"
#include "sim/trace/description.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/progress.h"

namespace warpline::cli {
namespace {

int info_main(const Arguments& arguments) {
  const std::string path = arguments.operands().front();
  ProgressLine progress(arguments.caller());
  const auto source =
      reporting_progress(open_to_read(arguments, path, chosen_input_options(arguments)), progress.callback());
  progress.set_input(source->info());
  const InputDescription description = describe_input(*source, chosen_kernels(arguments));
  progress.erase();
  if (description.kernels.empty() && chooses_launches(arguments)) fail_for_no_kernel(arguments, path);
  print(arguments.has("json") ? description_json(description) : description_text(description));
  return 0;
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "Describe and check a trace or a pattern",
          .usage = "INPUT [OPTIONS]",
          .description =
              "Lists each kernel of INPUT with its launch, the memory that it touches and its mix of instructions. "
              "Nothing is simulated, but every record is read, so damage anywhere in the file is an error.",
          .examples = {"warpline info app.wlt", "warpline info traces/ --kernel gemm --json"},
          .options = options_of({input_options(),
                                 {{"config", "NAME|FILE", "The GPU that a program is compiled for (default h100)"},
                                  {"json", "", "Print everything as JSON"}}}),
          .least_operands = 1,
          .most_operands = 1,
          .compiles = Compiles::OneInput,
          .main = info_main};
}

}  // namespace warpline::cli
