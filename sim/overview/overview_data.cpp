#include <fmt/core.h>

#include "sim/base/text.h"
#include "sim/overview/flows.h"
#include "sim/overview/fusion.h"
#include "sim/overview/overview_report.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

Json cost_json(Json json, const Cost& cost, const Overview& overview) {
  json["launches"] = cost.launches;
  json["seconds"] = cost.seconds;
  json["share"] = overview.share_of_time(cost.seconds);
  json["l2_bytes"] = cost.l2_bytes;
  json["dram_read_bytes"] = cost.dram_read_bytes;
  json["dram_write_bytes"] = cost.dram_write_bytes;
  return json;
}

Json bound_json(const std::optional<FusionBound>& bound) {
  return bound ? Json{{"seconds", bound->seconds}, {"dram_bytes", bound->dram_bytes}} : Json();
}

template <typename Item, typename Describe>
Json list_json(const std::vector<Item>& items, Describe describe) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json program_json(const Overview& overview) {
  const auto group_json = [&](const LaunchGroup& group) {
    return cost_json({{"name", group.name}}, group.cost, overview);
  };
  Json json = {{"total", cost_json(Json::object(), overview.total, overview)}};
  json["kernels"] = list_json(overview.kernels, [&](const KernelGroup& kernel) {
    return cost_json({{"name", kernel.name},
                      {"short_name", kernel.short_name},
                      {"operators", kernel.operators},
                      {"slowest_launch", kernel.slowest + 1}},
                     kernel.cost, overview);
  });
  json["operators"] = list_json(overview.operators, group_json);
  json["ranges"] = list_json(overview.ranges, group_json);
  json["lines"] = list_json(overview.lines, [&](const CostlyLine& line) {
    return Json{{"kernel", overview.kernels[line.kernel].short_name},
                {"location", line.location},
                {"access", line.access},
                {"wasted_bytes", wasted_bytes(line.counters)}};
  });
  json["flows"] = list_json(overview.flows, [](const Flow& flow) {
    return Json{{"from", flow.from},
                {"to", flow.to},
                {"arrays", flow.arrays},
                {"handovers", flow.handovers},
                {"found_in_l2_bytes", flow.found_in_l2},
                {"read_back_bytes", flow.read_back},
                {"fusion_bound", bound_json(flow.fusion)}};
  });
  json["changes"] = list_json(overview.changes, [&](const Change& change) {
    return Json{{"kind", change.kind},
                {"title", change.title},
                {"how", change.how},
                {"kernel", change.kernel ? Json(overview.kernels[*change.kernel].short_name) : Json()},
                {"location", change.location},
                {"seconds_saved", change.seconds},
                {"is_bound", change.is_bound}};
  });
  json["fixes_tried"] = overview.has_tried_fixes;
  json["notes"] = overview.notes;
  return json;
}

std::optional<FusionBound> bound_with_previous(const RunResult& result, std::size_t launch) {
  if (launch == 0) return std::nullopt;
  return fusion_bound(result.kernels[launch - 1], result.kernels[launch], result.config);
}

// `array` is null for the whole launch.
void add_inflow_cells(CsvCells& cells, const KernelResult& reader, const std::string* array, const RunResult& result) {
  Inflow sum;
  std::vector<std::string> writers;
  for (const Inflow& inflow : reader.inflows) {
    if (array != nullptr && inflow.array != *array) continue;
    sum.found_in_l2 += inflow.found_in_l2;
    sum.read_back += inflow.read_back;
    const std::optional<std::size_t> writer = producer_of(inflow, result);
    if (writer && (writers.empty() || writers.back() != std::to_string(*writer + 1)))
      writers.push_back(std::to_string(*writer + 1));
  }
  cells["written_by"] = join(writers, " ");
  cells["found_in_l2_bytes"] = std::to_string(sum.found_in_l2);
  cells["read_back_bytes"] = std::to_string(sum.read_back);
}

void add_overview_cells(std::vector<CsvCells>& rows, std::size_t launch, const Overview& overview,
                        const RunResult& result, bool has_flows) {
  const KernelResult one = with_rows(result.kernels[launch]);
  const std::size_t rank = overview.kernel_of[launch];
  for (std::size_t array = 0; CsvCells & cells : rows) {
    cells["short_name"] = overview.kernels[rank].short_name;
    cells["operator"] = operator_of(one.launch);
    cells["ranges"] = join(one.launch.ranges, "/");
    if (cells["scope"] != "array" || array == one.arrays.size()) continue;
    const ArrayResult& its = one.arrays[array++];
    if (its.allocation.size > 0) cells["allocation"] = name_of(its.allocation);
    if (has_flows && its.space == Space::Global) add_inflow_cells(cells, one, &its.name, result);
  }
  CsvCells& cells = rows.front();
  cells["kernel_rank"] = std::to_string(rank + 1);
  if (has_flows) add_inflow_cells(cells, one, nullptr, result);
  if (const auto bound = has_flows ? bound_with_previous(result, launch) : std::nullopt)
    cells["fusion_bound_seconds"] = fmt::format("{}", bound->seconds);
  for (const Change& change : overview.changes) {
    if (change.kernel != rank || overview.kernels[rank].slowest != launch) continue;
    cells["change"] = change.title;
    cells["change_seconds_saved"] = fmt::format("{}", change.seconds);
    cells["change_is_bound"] = change.is_bound ? "true" : "false";
  }
}

void add_flow_fields(Json& kernel, std::size_t launch, const RunResult& result) {
  kernel["inflows"] = list_json(result.kernels[launch].inflows, [&](const Inflow& inflow) {
    const std::optional<std::size_t> writer = producer_of(inflow, result);
    return Json{{"from_launch", writer ? Json(*writer + 1) : Json()},
                {"array", inflow.array},
                {"found_in_l2_bytes", inflow.found_in_l2},
                {"read_back_bytes", inflow.read_back}};
  });
  kernel["fusion_bound"] = bound_json(bound_with_previous(result, launch));
}

}  // namespace

JsonAddition with_overview(JsonAddition first, const Overview& overview, const RunResult& result) {
  first.fill = [&overview, &result, has_flows = knows_flows(result), earlier = std::move(first.fill)](
                   std::size_t launch, Json& kernel) {
    if (earlier) earlier(launch, kernel);
    kernel["short_name"] = overview.kernels[overview.kernel_of[launch]].short_name;
    kernel["operator"] = operator_of(result.kernels[launch].launch);
    if (has_flows) add_flow_fields(kernel, launch, result);
  };
  first.of_run["program"] = program_json(overview);
  return first;
}

CsvAddition with_overview(CsvAddition first, const Overview& overview, const RunResult& result) {
  first.columns.insert(
      first.columns.end(),
      {"short_name", "operator", "ranges", "kernel_rank", "allocation", "written_by", "found_in_l2_bytes",
       "read_back_bytes", "fusion_bound_seconds", "change", "change_seconds_saved", "change_is_bound"});
  first.fill = [&overview, &result, has_flows = knows_flows(result), earlier = std::move(first.fill)](
                   std::size_t launch, std::vector<CsvCells>& rows) {
    if (earlier) earlier(launch, rows);
    add_overview_cells(rows, launch, overview, result, has_flows);
  };
  return first;
}

}  // namespace warpline
