// The JSON and CSV of analysis_report.h.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/analysis/analysis_report.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

// Of one instruction, or with null of the kernel.
Json classes_json(const KernelAnalysis& analysis, const SiteResult* site) {
  Json json;
  for (const LevelAnalysis& its : analysis.levels) {
    const MissCounts counts = site != nullptr ? its.misses_of(site->index) : its.misses;
    for (std::size_t kind = 0; kind < kMissClasses; ++kind) {
      json[its.name][std::string(name_of(static_cast<MissClass>(kind)))] = counts.sectors[kind];
    }
  }
  return json;
}

Json sizes_json(const ArrayFootprint& array) {
  return {{"working_set", array.working_set},
          {"written", array.written},
          {"in_l2", array.in_l2},
          {"in_l2_twice", array.in_l2_twice}};
}

Json curve_point_json(const CurvePoint& point, const MissCurve& curve) {
  const double reads = static_cast<double>(std::max<std::uint64_t>(curve.reads, 1));
  return {{"size", point.size},
          {"misses", point.misses},
          {"miss_rate", 100 * static_cast<double>(point.misses) / reads},
          {"fetched_bytes", point.fetched * kSectorBytes}};
}

Json curve_json(const MissCurve& curve) {
  Json json = {{"reads", curve.reads},
               {"knee", curve.knee ? Json(*curve.knee) : Json()},
               {"simulated", curve_point_json(curve.simulated, curve)},
               {"points", Json::array()}};
  for (const CurvePoint& point : curve.points) json["points"].push_back(curve_point_json(point, curve));
  return json;
}

void add_cells(CsvCells& cells, const std::string& prefix, const Json& object) {
  for (const auto& member : object.items()) cells[prefix + member.key()] = member.value().dump();
}

void add_class_cells(CsvCells& cells, const Json& classes) {
  for (const auto& level : classes.items()) add_cells(cells, level.key() + "_miss_", level.value());
}

void add_array_cells(std::vector<CsvCells>& rows, const KernelAnalysis& analysis, const KernelResult& kernel) {
  std::map<std::tuple<Address, Space, std::string_view>, std::size_t> row_of;
  std::size_t next_row = 1 + kernel.sites.size();
  for (const ArrayResult& array : kernel.arrays) row_of[{array.base, array.space, array.name}] = next_row++;
  for (const ArrayFootprint& array : analysis.arrays) {
    const auto [row, is_new] = row_of.try_emplace({array.base, array.space, array.name}, rows.size());
    if (is_new)
      rows.push_back({{"scope", "array"}, {"name", array.name}, {"space", std::string(name_of(array.space))}});
    add_cells(rows[row->second], "", sizes_json(array));
  }
}

void add_curve_rows(std::vector<CsvCells>& rows, const KernelAnalysis& analysis) {
  for (const LevelAnalysis& level : analysis.levels) {
    const MissCurve& curve = level.curve;
    if (curve.knee) rows.front()[level.name + "_knee"] = std::to_string(*curve.knee);
    for (const CurvePoint& point : curve.points) {
      rows.push_back({{"scope", "curve"}, {"name", level.name}});
      add_cells(rows.back(), "curve_", curve_point_json(point, curve));
    }
  }
}

std::vector<std::string> analysis_columns(const AnalysisChoice& choice, const KernelAnalysis& example) {
  std::vector<std::string> columns;
  const auto add = [&](const std::string& prefix, const Json& object) {
    for (const auto& member : object.items()) columns.push_back(prefix + member.key());
  };
  if (choice.miss_classes) {
    for (const LevelAnalysis& level : example.levels)
      add(level.name + "_miss_", classes_json(example, nullptr)[level.name]);
  }
  if (choice.working_sets) add("", sizes_json({}));
  if (choice.miss_curves) {
    for (const LevelAnalysis& level : example.levels) columns.push_back(level.name + "_knee");
    add("curve_", curve_point_json({}, {}));
  }
  return columns;
}

void add_analysis(Json& json, const AnalysisChoice& choice, const KernelAnalysis& analysis,
                  const KernelResult& kernel) {
  if (choice.miss_classes) {
    json["miss_classes"] = classes_json(analysis, nullptr);
    for (std::size_t site = 0; site < kernel.sites.size(); ++site) {
      json["instructions"][site]["miss_classes"] = classes_json(analysis, &kernel.sites[site]);
    }
  }
  if (choice.working_sets) {
    Json arrays = Json::array();
    for (const ArrayFootprint& array : analysis.arrays) {
      arrays.push_back({{"name", array.name}, {"space", name_of(array.space)}, {"size", array.size}});
      arrays.back().update(sizes_json(array));
      if (array.count > 1) arrays.back()["arrays"] = array.count;
    }
    json["working_sets"] = std::move(arrays);
  }
  if (choice.miss_curves) {
    for (const LevelAnalysis& level : analysis.levels) json["miss_curves"][level.name] = curve_json(level.curve);
  }
}

}  // namespace

JsonAddition analysis_json(const Analyzer& analyzer, const RunResult& result) {
  if (!analyzer.choice().any()) return {};
  return {[&](std::size_t launch, Json& kernel) {
    add_analysis(kernel, analyzer.choice(), analyzer.kernels().at(launch), with_rows(result.kernels[launch]));
  }};
}

CsvAddition analysis_csv(const Analyzer& analyzer, const RunResult& result) {
  if (!analyzer.choice().any() || analyzer.kernels().empty()) return {};
  return {analysis_columns(analyzer.choice(), analyzer.kernels().front()),
          [&](std::size_t launch, std::vector<CsvCells>& rows) {
            const KernelAnalysis& analysis = analyzer.kernels().at(launch);
            const KernelResult kernel = with_rows(result.kernels[launch]);
            if (analyzer.choice().miss_classes) {
              add_class_cells(rows.front(), classes_json(analysis, nullptr));
              for (std::size_t site = 0; site < kernel.sites.size(); ++site) {
                add_class_cells(rows[1 + site], classes_json(analysis, &kernel.sites[site]));
              }
            }
            add_array_cells(rows, analysis, kernel);
            if (analyzer.choice().miss_curves) add_curve_rows(rows, analysis);
          }};
}

}  // namespace warpline
