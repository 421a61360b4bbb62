#include "sim/base/error.h"
#include "sim/capture/driver.h"
#include "sim/config/config_json.h"
#include "sim/report/config_report.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"

namespace warpline::cli {
namespace {

Answer answer_config(const Arguments& arguments) {
  const std::vector<std::string> names = arguments.operands();
  const bool detect = arguments.has("detect");
  if (detect && (!names.empty() || arguments.has("config"))) fail("--detect chooses the preset itself; name none");
  if (!names.empty() && arguments.has("config")) fail("'{}' and --config both name a config; give one", names.front());
  if (names.empty() && !detect && !arguments.has("config") && !arguments.has("set")) {
    return {{{"text", presets_text}, {"json", [] { return json_text(preset_names()); }}}};
  }
  const Config config = names.empty() ? chosen_config(arguments, detect ? present_device() : Device{})
                                      : with_settings(load_config(names.front()), arguments);
  return {{{"text", [config] { return config_text(config); }},
           {"json", [config] { return json_text(config_file_json(config)); }}}};
}

}  // namespace

Command config_command() {
  return {.name = "config",
          .summary = "List the presets, or print one with the meaning of each key",
          .usage = "[NAME|FILE] [OPTIONS]",
          .description =
              "With no name, lists the presets. With one, prints every key and its meaning, as a file that "
              "--config reads. A file of your own needs only the keys that differ:\n"
              R"({"extends": "h100", "l2": {"size": "25MiB"}})",
          .examples = {"warpline config", "warpline config a100 --set l2.size=80MiB > bigger.json",
                       "warpline config --detect > my-gpu.json"},
          .options = options_of(
              {config_options("h100"),
               {{"detect", "", "Describe the GPU in this machine: its family's preset, with the driver's figures"},
                {"json", "", "Print plain JSON, with no comments"}}}),
          .most_operands = 1,
          .answer = answer_config};
}

}  // namespace warpline::cli
