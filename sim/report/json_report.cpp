#include "sim/report/json_report.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/base/text.h"
#include "sim/base/version.h"
#include "sim/config/config_json.h"
#include "sim/report/findings.h"
#include "sim/report/launch_by_launch.h"
#include "sim/report/level_figures.h"
#include "sim/report/profiler_metrics.h"
#include "sim/report/summary.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

void add_counters(Json& json, const Counters& counters, const KernelResult& kernel) {
  Json summary = Json::object();
  for (const Figure& figure : summary_figures()) {
    const std::optional<double> value = figure.of(counters);
    summary[std::string(figure.name)] = value ? number_json(*value) : Json();
  }
  Json raw = Json::object();
  for (const CounterInfo& counter : kCounters) raw[std::string(counter.name)] = counters.*counter.field;
  json["summary"] = std::move(summary);
  json["counters"] = std::move(raw);
  for (const LevelResult& level : kernel.levels) {
    const LevelCounters& counts = counters.levels[level.index];
    Json& its = json["levels"][level.name];
    for (const auto& [name, value] : level_figures(counts)) its[name] = value ? number_json(*value) : Json();
    for (const LevelCounterInfo& counter : kLevelCounters) its[std::string(counter.name)] = counts.*counter.field;
  }
}

Json metrics_json(const Metrics& metrics) {
  Json json = Json::object();
  for (const auto& [name, value] : metrics) json[name] = number_json(value);
  return json;
}

Json resources_json(const std::array<double, kResources>& values) {
  Json json = Json::object();
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    json[std::string(name_of(static_cast<Limit>(resource)))] = values[resource];
  }
  return json;
}

Json site_json(const SiteResult& result, const KernelResult& kernel) {
  const Site& site = result.site;
  Json json = {{"pc", site.pc},
               {"location", location_of(site)},
               {"file", site.file},
               {"line", site.line},
               {"text", site.text},
               {"opcode", site.opcode},
               {"kind", name_of(site.kind)},
               {"space", name_of(site.space)},
               {"width", site.width},
               {"arrays", result.arrays}};
  add_counters(json, result.counters, kernel);
  return json;
}

Json array_json(const ArrayResult& array, const KernelResult& kernel) {
  Json json = {{"name", array.name},
               {"space", name_of(array.space)},
               {"base", fmt::format("{:#x}", array.base)},
               {"size", array.size}};
  if (const Allocation& holder = array.allocation; holder.size > 0)
    json["allocation"] = {
        {"name", name_of(holder)}, {"base", fmt::format("{:#x}", holder.base)}, {"size", holder.size}};
  add_counters(json, array.counters, kernel);
  return json;
}

}  // namespace

Json number_json(double value) {
  constexpr double kLargestExact = 9e15;
  return value == std::floor(value) && std::abs(value) < kLargestExact ? Json(static_cast<std::int64_t>(value))
                                                                       : Json(value);
}

Json kernel_json(const KernelResult& kernel, const Config& config) {
  const Launch& launch = kernel.launch;
  const Occupancy& occupancy = kernel.occupancy;
  Json json = {{"name", launch.name},
               {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
               {"block", {launch.block.x, launch.block.y, launch.block.z}},
               {"registers", launch.registers},
               {"shared_memory", launch.static_shared + launch.dynamic_shared},
               {"blocks_simulated", kernel.blocks},
               {"sampled", kernel.sampled},
               {"occupancy",
                {{"blocks_per_sm", occupancy.blocks_per_sm},
                 {"warps_per_sm", occupancy.warps_per_sm},
                 {"limited_by", occupancy.limited_by}}},
               {"carveout", occupancy.carveout},
               {"l1_size", occupancy.l1_size},
               {"l2_size", kernel.l2_size},
               {"cycles", kernel.cycles},
               {"seconds", kernel.seconds},
               {"limited_by", name_of(kernel.limit)},
               {"findings", findings_json(kernel, config)},
               {"utilization", resources_json(kernel.utilization)},
               {"mean_wait", resources_json(kernel.mean_wait)}};
  json["cluster"] = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
  json["ranges"] = launch.ranges;
  json["copy_engine_utilization"] = kernel.copy_engine_utilization;
  json["tensor_core_utilization"] = kernel.tensor_core_utilization;
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe)
    json["pipe_utilization"][name_of(static_cast<Pipe>(pipe))] = kernel.pipe_utilization[pipe];
  add_counters(json, kernel.total, kernel);
  for (const LevelResult& level : kernel.levels) {
    json["levels"][level.name].update(
        {{"count", level.count}, {"size", level.size}, {"utilization", level.utilization}});
  }
  json["earlier_write_back_bytes"] = earlier_write_back_sectors(kernel) * kSectorBytes;
  json["dirty_bytes"] = kernel.dirty_sectors * kSectorBytes;
  json["ncu"] = metrics_json(ncu_metrics(kernel));
  json["nvprof"] = metrics_json(nvprof_metrics(kernel, config));
  json["instructions"] = Json::array();
  for (const SiteResult& site : kernel.sites) json["instructions"].push_back(site_json(site, kernel));
  json["arrays"] = Json::array();
  for (const ArrayResult& array : kernel.arrays) json["arrays"].push_back(array_json(array, kernel));
  json["l2_bank_sectors"] = kernel.bank_sectors;
  json["notes"] = kernel.notes;
  return json;
}

Json conditions_json(const Conditions& conditions) {
  Json json = {{"cold", conditions.cold},
               {"define", conditions.defines},
               {"kernel", conditions.kernel ? Json(*conditions.kernel) : Json()}};
  if (conditions.range) json["range"] = *conditions.range;
  if (!conditions.data.empty()) json["data"] = conditions.data;
  return json;
}

namespace {

Json json_without_launches(const RunResult& result) {
  return {{"warpline", version()},
          {"input", {{"format", result.source.format}, {"gpu", result.source.device.name}}},
          {"config_name", result.config.name},
          {"config_changes", result.config.changes},
          {"config", config_json(result.config)},
          {"conditions", conditions_json(result.conditions)},
          {"notes", run_notes(result)},
          {"kernels", Json::array()}};
}

}  // namespace

Json run_json(const RunResult& result) {
  Json json = json_without_launches(result);
  for (const KernelResult& kernel : result.kernels)
    json["kernels"].push_back(kernel_json(with_rows(kernel), result.config));
  return json;
}

void write_run_json(const RunResult& result, const JsonAddition& addition, const TextSink& write) {
  constexpr std::string_view kListOpening = "\n  \"kernels\": [";
  Json run = json_without_launches(result);
  run.update(addition.of_run);
  const std::string frame = json_text(run);
  const std::size_t inside_list = frame.find(kListOpening) + kListOpening.size();
  write(frame.substr(0, inside_list));
  for (std::size_t launch = 0; launch < result.kernels.size(); ++launch) {
    Json kernel = kernel_json(with_rows(result.kernels[launch]), result.config);
    if (addition.fill) addition.fill(launch, kernel);
    const std::string text = json_text(kernel);
    write(fmt::format("{}\n    {}", launch > 0 ? "," : "", fmt::join(split(trim(text), '\n'), "\n    ")));
  }
  write("\n  " + frame.substr(inside_list));
}

}  // namespace warpline
