#include <filesystem>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/filter/reported_kernel.h"
#include "sim/output/output_file.h"
#include "sim/trace/text/table.h"
#include "sim/trace/wlt/writer.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"
#include "tools/warpline/progress.h"

namespace warpline::cli {
namespace {

bool converts_to_table(const Arguments& arguments, const std::filesystem::path& output) {
  if (const std::optional<std::string> named = arguments.text("to")) {
    const std::string format = to_lower(*named);
    if (format != "wlt" && format != "csv") fail("--to: unknown format '{}'; give wlt or csv", shorten(format, 40));
    return format == "csv";
  }
  const std::string extension = to_lower(output.extension().string());
  if (extension != ".wlt" && extension != ".csv" && output != "-") {
    fail("{}: cannot tell which format to write; end the name with .wlt or .csv, or give --to", output.string());
  }
  return extension != ".wlt";
}

// Returns the number of kernels copied.
template <typename Writer>
std::uint64_t copy_events(std::unique_ptr<Source> input, const Arguments& arguments, Writer& writer) {
  const auto wanted = chosen_kernels(arguments);
  ProgressLine progress(arguments.caller());
  const auto source = reporting_progress(std::move(input), progress.callback());
  progress.set_input(source->info());
  std::uint64_t kernels = 0;
  while (const std::optional<Event> event = source->next()) {
    const auto* kernel = std::get_if<KernelPtr>(&*event);
    if (kernel != nullptr && !wanted((*kernel)->launch())) continue;
    kernels += kernel != nullptr ? 1 : 0;
    writer.add(*event);
  }
  progress.erase();
  for (const std::string& note : source->info().notes) {
    warn(note);
    writer.add_note(note);
  }
  if (kernels == 0) fail_for_no_kernel(arguments, arguments.operands().front());
  return kernels;
}

int convert_main(const Arguments& arguments) {
  const std::string from = arguments.operands()[0];
  const std::string to = arguments.operands()[1];
  const bool to_table = converts_to_table(arguments, to);
  if (arguments.has("warp-size") && arguments.has("config"))
    fail("--config has its own warp size; leave out --warp-size");
  InputOptions input = chosen_input_options(arguments);
  input.warp_size = static_cast<std::uint32_t>(arguments.whole_number("warp-size", 1, kMaxLanes).value_or(32));
  if (arguments.has("config")) input.set_gpu(chosen_config(arguments));
  auto source = open_to_read(arguments, from, input);
  const Device device = source->info().device;

  std::optional<OutputFile> file;
  if (to != "-") file.emplace(to);
  Bytes written = 0;
  const auto output = [&](std::string_view bytes) {
    file ? file->write(bytes) : print(bytes);
    written += bytes.size();
  };
  std::uint64_t kernels = 0;
  if (to_table) {
    TableWriter writer(output);
    kernels = copy_events(std::move(source), arguments, writer);
    if (device != Device{}) warn("a table does not name the GPU that the trace came from; replay it with --config");
  } else {
    wlt::Writer writer(output);
    if (device != Device{}) writer.set_device(device);
    kernels = copy_events(std::move(source), arguments, writer);
    writer.finish();
  }
  if (!file) return 0;
  file->commit();
  inform(fmt::format("wrote {} kernel{} to {} ({})", format_count(kernels), kernels == 1 ? "" : "s", to,
                     format_bytes(static_cast<double>(written))));
  return 0;
}

}  // namespace

Command convert_command() {
  return {
      .name = "convert",
      .summary = "Turn a pattern or a trace into a compact .wlt file or a plain table",
      .usage = "INPUT OUTPUT [OPTIONS]",
      .description =
          "Reads a CUDA program, a pattern, a .wlt file, an Accel-Sim trace (a file, a kernelslist.g or its folder), "
          "NVBit's mem_trace output, a Dinero trace or a table, plain or compressed.\n"
          "OUTPUT ends with .wlt or .csv. As INPUT, - is standard input. As OUTPUT, it is standard output, which "
          "gets a table unless --to says otherwise.",
      .examples = {"warpline convert traces/kernelslist.g app.wlt", "warpline convert copy.pattern copy.csv -D N=1024",
                   "warpline convert cut.wlt whole.wlt --salvage"},
      .options = options_of(
          {input_options(),
           {{"to", "FORMAT", "wlt or csv, whatever OUTPUT is called"},
            {"warp-size", "N", "Lanes in the warps of a pattern (default 32)"},
            {"config", "NAME|FILE", "The GPU that a program or a pasted kernel is compiled for (default h100)"}}}),
      .least_operands = 2,
      .most_operands = 2,
      .compiles = Compiles::OneInput,
      .main = convert_main};
}

}  // namespace warpline::cli
