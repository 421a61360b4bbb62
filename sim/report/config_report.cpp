#include "sim/report/config_report.h"

#include <fmt/core.h>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/config/config_json.h"
#include "sim/config/keys.h"
#include "sim/report/summary.h"

namespace warpline {
namespace {

std::string comment(const std::string& text, const std::string& indent) {
  const std::string wrapped = wrap(printable(text), "", 77 - indent.size());
  std::string lines;
  for (const std::string_view line : split(trim(wrapped), '\n')) lines += fmt::format("{}// {}\n", indent, line);
  return lines;
}

}  // namespace

std::string presets_text() {
  TextTable table("llrrrrl");
  table.add_row({"Preset", "GPU", "SMs", "L1", "L2", "DRAM GB/s", "Validated"});
  for (const std::string& name : preset_names()) {
    const Config config = load_config(name);
    table.add_row({name, config.gpu.name, std::to_string(config.sm.count), format_size(config.l1.size),
                   fmt::format("{:g}MiB", static_cast<double>(config.l2.size) / kMiB),
                   fmt::format("{:.0f}", config.dram.channels * config.dram.channel_bandwidth),
                   config.gpu.validation.empty() ? "no" : "yes"});
  }
  return table.render(0) +
         "\nL1 is of one SM. A validated preset was checked against its card's counters.\n"
         "'warpline config NAME' prints one in full, with its sources.\n";
}

std::string config_text(const Config& config) {
  std::string text = comment(config_label(config), "");
  for (const std::string& note : config.notes) text += comment(note, "");
  text += "{\n";
  if (!config.preset.empty()) {
    text += comment("Supplies any key that is not set below, such as those of later releases", "  ");
    text += fmt::format("  \"extends\": \"{}\",\n", config.preset);
  }
  std::string section;
  for (const ConfigKey& key : keys_of(config)) {
    const std::size_t dot = key.name.rfind('.');
    if (key.name.substr(0, dot) != section) {
      const bool was_level = section.starts_with("level.");
      text += section.empty() ? "" : "\n  },\n";
      section = key.name.substr(0, dot);
      if (section.starts_with("level.") && !was_level) text += "  \"level\": {\n";
      text += fmt::format("  \"{}\": {{\n", section.substr(section.find('.') + 1));
    } else {
      text += ",\n";
    }
    const std::string detail = key.type == KeyType::Choice ? key.range() : key.unit;
    text += comment(key.meaning + (detail.empty() ? "" : " (" + detail + ")"), "    ");
    const Json value = std::visit([](const auto& held) { return Json(held); }, key.get(config));
    text += fmt::format("    \"{}\": {}", key.name.substr(dot + 1), trim(json_text(value)));
  }
  return text + (config.levels.empty() ? "\n  }\n}\n" : "\n  }\n  }\n}\n");
}

}  // namespace warpline
