#include "sim/report/csv_report.h"

#include <fmt/core.h>

#include "sim/base/csv.h"
#include "sim/base/text.h"
#include "sim/report/launch_by_launch.h"
#include "sim/report/level_figures.h"
#include "sim/report/summary.h"
#include "sim/run/packed_rows.h"

namespace warpline {
namespace {

std::vector<std::string> column_names() {
  std::vector<std::string> names = {"launch",  "kernel",        "scope",  "name",    "location",  "pc",      "kind",
                                    "space",   "arrays",        "config", "grid",    "block",     "l1_size", "carveout",
                                    "l2_size", "blocks_per_sm", "cycles", "seconds", "limited_by"};
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    names.push_back(fmt::format("{}_utilization", name_of(static_cast<Limit>(resource))));
    names.push_back(fmt::format("{}_mean_wait", name_of(static_cast<Limit>(resource))));
  }
  for (const Figure& figure : summary_figures()) names.emplace_back(figure.name);
  for (const CounterInfo& counter : kCounters) names.emplace_back(counter.name);
  names.insert(names.end(),
               {"notes", "blocks_simulated", "sampled", "conditions", "earlier_write_back_bytes", "dirty_bytes"});
  return names;
}

CsvCells kernel_cells(const KernelResult& kernel, const RunResult& result) {
  std::vector<std::string> notes = run_notes(result);
  notes.insert(notes.end(), kernel.notes.begin(), kernel.notes.end());
  CsvCells cells = {{"scope", "kernel"},
                    {"name", kernel.launch.name},
                    {"grid", format_dim(kernel.launch.grid)},
                    {"block", format_dim(kernel.launch.block)},
                    {"l1_size", std::to_string(kernel.occupancy.l1_size)},
                    {"carveout", std::to_string(kernel.occupancy.carveout)},
                    {"l2_size", std::to_string(kernel.l2_size)},
                    {"blocks_per_sm", std::to_string(kernel.occupancy.blocks_per_sm)},
                    {"cycles", std::to_string(kernel.cycles)},
                    {"seconds", fmt::format("{}", kernel.seconds)},
                    {"limited_by", std::string(name_of(kernel.limit))},
                    {"notes", join(notes, " ")},
                    {"blocks_simulated", std::to_string(kernel.blocks)},
                    {"sampled", kernel.sampled ? "true" : "false"},
                    {"conditions", conditions_label(result.conditions)},
                    {"earlier_write_back_bytes", std::to_string(earlier_write_back_sectors(kernel) * kSectorBytes)},
                    {"dirty_bytes", std::to_string(kernel.dirty_sectors * kSectorBytes)}};
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    const std::string name(name_of(static_cast<Limit>(resource)));
    cells[name + "_utilization"] = fmt::format("{:.4f}", kernel.utilization[resource]);
    cells[name + "_mean_wait"] = fmt::format("{:.2f}", kernel.mean_wait[resource]);
  }
  return cells;
}

}  // namespace

void write_run_csv(const RunResult& result, const CsvAddition& addition, const TextSink& write) {
  std::vector<std::string> columns = column_names();
  for (const LevelConfig& level : result.config.levels) {
    for (const auto& figure : level_figures({})) columns.push_back(level_column(level.name, figure.first));
  }
  columns.insert(columns.end(), addition.columns.begin(), addition.columns.end());
  write(csv_row(columns));
  for (std::size_t launch = 0; launch < result.kernels.size(); ++launch) {
    const KernelResult kernel = with_rows(result.kernels[launch]);
    std::vector<CsvCells> rows;
    const auto add_row = [&](CsvCells cells, const Counters& counters) {
      for (const Figure& figure : summary_figures()) {
        if (const auto value = figure.of(counters)) cells[std::string(figure.name)] = fmt::format("{}", *value);
      }
      for (const CounterInfo& counter : kCounters) {
        cells[std::string(counter.name)] = std::to_string(counters.*counter.field);
      }
      for (const LevelResult& level : kernel.levels) {
        for (const auto& [name, value] : level_figures(counters.levels[level.index])) {
          if (value) cells[level_column(level.name, name)] = fmt::format("{}", *value);
        }
      }
      rows.push_back(std::move(cells));
    };
    add_row(kernel_cells(kernel, result), kernel.total);
    for (const SiteResult& site : kernel.sites) {
      add_row({{"scope", "instruction"},
               {"name", site_label(site.site)},
               {"location", location_of(site.site)},
               {"pc", std::to_string(site.site.pc)},
               {"kind", std::string(name_of(site.site.kind))},
               {"space", std::string(name_of(site.site.space))},
               {"arrays", join(site.arrays, " ")}},
              site.counters);
    }
    for (const ArrayResult& array : kernel.arrays) {
      add_row({{"scope", "array"}, {"name", array.name}, {"space", std::string(name_of(array.space))}}, array.counters);
    }
    if (addition.fill) addition.fill(launch, rows);
    std::string text;
    for (CsvCells& cells : rows) {
      cells["launch"] = std::to_string(launch + 1);
      cells["kernel"] = kernel.launch.name;
      cells["config"] = config_label(result.config);
      std::vector<std::string> row(columns.size());
      for (std::size_t column = 0; column < columns.size(); ++column) row[column] = cells[columns[column]];
      text += csv_row(row);
    }
    write(text);
  }
}

std::string run_csv(const RunResult& result, const CsvAddition& addition) {
  std::string text;
  write_run_csv(result, addition, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace warpline
