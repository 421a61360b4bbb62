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
  table.add_row({"Preset", "GPU", "SMs", "L1", "L2", "GB/s", "Validated"});
  for (const std::string& name : preset_names()) {
    const Config config = load_config(name);
    table.add_row({name, config.gpu.name, std::to_string(config.sm.count), format_size(config.l1.size),
                   format_size(config.l2.size),
                   fmt::format("{:.0f}", config.dram.channels * config.dram.channel_bandwidth),
                   config.gpu.validation.empty() ? "no" : "by counters"});
  }
  return table.render(0) + "\n'warpline config NAME' prints one in full, with its sources.\n";
}

std::string config_text(const Config& config) {
  std::string text = comment(config_label(config), "");
  for (const std::string& note : config.notes) text += comment(note, "");
  text += "{\n";
  if (!config.preset.empty()) {
    text += comment("Supplies any key that is not set below, such as those of later releases", "  ");
    text += fmt::format("  \"extends\": \"{}\",\n", config.preset);
  }
  const Json values = config_json(config);
  std::string section;
  for (const ConfigKey& key : config_keys()) {
    const std::size_t dot = key.name.find('.');
    if (key.name.substr(0, dot) != section) {
      text += fmt::format("{}  \"{}\": {{\n", section.empty() ? "" : "\n  },\n", key.name.substr(0, dot));
      section = key.name.substr(0, dot);
    } else {
      text += ",\n";
    }
    const std::string detail = key.type == KeyType::Choice ? key.range() : key.unit;
    text += comment(key.meaning + (detail.empty() ? "" : " (" + detail + ")"), "    ");
    const std::string name = key.name.substr(dot + 1);
    text += fmt::format("    \"{}\": {}", name, trim(json_text(values[section][name])));
  }
  return text + "\n  }\n}\n";
}

}  // namespace warpline
