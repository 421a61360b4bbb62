#include "sim/report/text_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/report/findings.h"
#include "sim/report/labelled_table.h"
#include "sim/report/level_figures.h"
#include "sim/report/source_accesses.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::size_t kWidth = 80;

std::string percent_cell(std::optional<double> value, int decimals = 1) {
  return value ? fmt::format("{:.{}f}%", *value, decimals) : "-";
}

std::string share_cell(std::uint64_t part, std::uint64_t whole) {
  return whole > 0 ? percent_cell(100.0 * static_cast<double>(part) / static_cast<double>(whole)) : "-";
}

std::string quotient_cell(std::uint64_t part, std::uint64_t whole, const char* suffix = "") {
  return whole > 0 ? fmt::format("{:.1f}{}", static_cast<double>(part) / static_cast<double>(whole), suffix) : "-";
}

std::string launch_lines(const KernelResult& kernel) {
  const Occupancy& occupancy = kernel.occupancy;
  std::string limit = describe_limit(kernel);
  if (kernel.limit == Limit::CopyEngine || kernel.limit == Limit::TensorCores) {
    limit +=
        fmt::format(" ({:.0f}% busy)", 100 * std::max(kernel.copy_engine_utilization, kernel.tensor_core_utilization));
  }
  if (kernel.limit == Limit::Arithmetic)
    limit += fmt::format(" ({:.0f}% busy)", 100 * std::ranges::max(kernel.pipe_utilization));
  if (kernel.limit < Limit::Latency) {
    limit += fmt::format(" ({:.0f}% busy)", 100 * kernel.utilization[static_cast<std::size_t>(kernel.limit)]);
  }
  const auto cache = [](Bytes size) { return size > 0 ? format_bytes(size) : "off"; };
  std::string added;
  for (const LevelResult& level : kernel.levels) {
    added += fmt::format("; {} {}{}", level_label(level.name), level.count > 1 ? fmt::format("{} x ", level.count) : "",
                         cache(level.size));
  }
  const std::string sample = fmt::format("all figures are estimated from {}", counted(kernel.blocks, "block"));
  std::string registers = kernel.launch.cluster.count() > 1 ? ", cluster " + format_dim(kernel.launch.cluster) : "";
  if (kernel.launch.registers != 0) registers += fmt::format(", {} registers", kernel.launch.registers);
  return (kernel.sampled ? wrap(sample, "  Sampled  ") : "") +
         wrap(fmt::format("{} ({} cycles), limited by {}", format_seconds(kernel.seconds), format_count(kernel.cycles),
                          limit),
              "  Time     ") +
         wrap(fmt::format("grid {}, block {}{}; an SM can hold {} (limit: {})", format_dim(kernel.launch.grid),
                          format_dim(kernel.launch.block), registers, counted(occupancy.blocks_per_sm, "block"),
                          occupancy.limited_by),
              "  Launch   ") +
         wrap(fmt::format("L1 {} beside {} of shared memory; L2 {}{}", cache(occupancy.l1_size),
                          format_bytes(occupancy.carveout), cache(kernel.l2_size), added),
              "  Caches   ");
}

std::string requests_table(const Counters& total) {
  TextTable table("lrrrrr");
  table.add_row({"Accesses", "requests", "sectors each", "used", "moved", "efficiency"});
  const auto add = [&](const char* name, std::uint64_t requests, std::uint64_t sectors, Bytes used) {
    if (requests == 0) return;
    table.add_row({name, format_count(requests), quotient_cell(sectors, requests), format_bytes(used),
                   sector_bytes(sectors), share_cell(used, sectors * kSectorBytes)});
  };
  add("global loads", total.load_requests, total.load_sectors, total.load_bytes_used);
  add("global stores", total.store_requests, total.store_sectors, total.store_bytes_used);
  add("local loads", total.local_load_requests, total.local_load_sectors, total.local_load_bytes_used);
  add("local stores", total.local_store_requests, total.local_store_sectors, total.local_store_bytes_used);
  add("atomics", total.atomic_requests + total.reduction_requests, total.atomic_sectors + total.reduction_sectors,
      total.atomic_bytes_used);
  add("bulk copies", total.bulk_requests, total.bulk_sectors, total.bulk_bytes_used);
  return table.render();
}

std::string levels_table(const Counters& total, const std::vector<LevelResult>& levels, std::uint64_t dirty_sectors) {
  TextTable table("lrrrrr");
  table.add_row({"Level", "read", "hits", "written", "hits", "moved/used"});
  const auto add = [&](const std::string& name, std::uint64_t read, std::optional<double> read_hits,
                       std::uint64_t written, std::optional<double> write_hits) {
    table.add_row({name, sector_bytes(read), percent_cell(read_hits), sector_bytes(written), percent_cell(write_hits),
                   quotient_cell((read + written) * kSectorBytes, total.bytes_used(), "x")});
  };
  const auto add_levels = [&](bool before_l2) {
    for (const LevelResult& level : levels) {
      const LevelCounters& counts = total.levels[level.index];
      if (level.is_before_l2 == before_l2)
        add(level_label(level.name), counts.read_sectors, read_hit_rate(counts), written_sectors(counts),
            write_hit_rate(counts));
    }
  };
  const std::uint64_t l1_reads = total.load_sectors + total.local_load_sectors;
  add("L1", l1_reads, figure("l1_read_hit_rate", total), total.l1_sectors() - l1_reads,
      figure("l1_write_hit_rate", total));
  add_levels(true);
  add("L2", total.l2_read_sectors, figure("l2_read_hit_rate", total), total.l2_write_sectors + total.l2_atomic_sectors,
      figure("l2_write_hit_rate", total));
  if (total.fabric_read_sectors + total.fabric_write_sectors > 0) {
    add("L2, far half", total.fabric_read_sectors, hit_rate_of(total.fabric_read_hits, total.fabric_read_sectors),
        total.fabric_write_sectors, std::nullopt);
  }
  add_levels(false);
  add("DRAM", total.dram_read_sectors, std::nullopt, total.dram_write_sectors, std::nullopt);
  if (dirty_sectors > 0)
    table.add_row({levels.empty() ? "still dirty in L2" : "still dirty", "", "", sector_bytes(dirty_sectors)});
  return table.render();
}

// Why what one level passes on is not what the next one gets.
std::string reasons_between_levels(const KernelResult& kernel) {
  const Counters& total = kernel.total;
  const std::uint64_t l1_misses =
      total.load_sectors + total.local_load_sectors - total.load_hits - total.local_load_hits;
  std::vector<std::string> sentences;
  if (total.bulk_requests > 0) sentences.emplace_back("Bulk copies pass L1 by.");
  if (4 * l1_misses > 5 * total.l2_read_sectors && std::ranges::none_of(kernel.levels, &LevelResult::is_before_l2) &&
      kernel.l2_size > 0) {
    sentences.push_back(fmt::format("L1 misses {}, but misses of one sector that come together share a read of L2.",
                                    sector_bytes(l1_misses)));
  }
  if (std::string why = why_dram_moves_more(total); !why.empty()) sentences.push_back(std::move(why));
  if (4 * total.dram_fill_sectors > total.dram_read_sectors) {
    sentences.push_back(fmt::format("{} of DRAM's reads complete sectors that were only partly written.",
                                    sector_bytes(total.dram_fill_sectors)));
  }
  return sentences.empty() ? "" : wrap(join(sentences, " "), "  ");
}

// It uses as little of its sectors as a wasteful load does, and yet is not ranked as one.
bool is_broadcast(const Counters& counters) {
  return counters.load_bytes_asked > counters.load_bytes_used &&
         2 * counters.bytes_used() <= counters.sectors() * kSectorBytes &&
         counters.load_bytes_asked >= counters.sectors() * kSectorBytes;
}

std::string remarks(const Counters& total) {
  std::string text;
  if (total.shared_requests() > 0) {
    const bool has_wide_requests = total.shared_passes() - total.shared_conflicts() > total.shared_requests();
    text += wrap(fmt::format("{} take{} {} over the banks, {} of them for conflicts{}",
                             counted(total.shared_requests(), "request"), total.shared_requests() == 1 ? "s" : "",
                             counted(total.shared_passes(), "pass"), format_count(total.shared_conflicts()),
                             has_wide_requests ? "; even with none, a wide access takes several" : ""),
                 "  Shared   ");
  }
  if (const std::uint64_t written = total.bulk_store_sectors + total.bulk_reduction_sectors;
      total.bulk_load_sectors + written > 0) {
    text += wrap(fmt::format("{} in whole sectors come to the SMs, with padding and for every receiver; {} leave",
                             sector_bytes(total.bulk_load_sectors), sector_bytes(written)),
                 "  Copies   ");
  }
  if (total.object_waits > 0) {
    text += wrap(fmt::format("{} on barrier objects, of {} cycles on average", format_count(total.object_waits),
                             quotient_cell(total.object_wait_cycles, total.object_waits)),
                 "  Waits    ");
  }
  if (total.product_requests > 0) {
    text += wrap(fmt::format("warp groups' products read {} of shared memory in {}",
                             format_bytes(total.product_shared_bytes), counted(total.product_requests, "instruction")),
                 "  Tensor   ");
  }
  if (total.remote_requests > 0) {
    text += wrap(fmt::format("{} requests move {} to or from other blocks' shared memory",
                             format_count(total.remote_requests), sector_bytes(total.remote_sectors)),
                 "  Cluster  ");
  }
  const auto prefetches = [&](const char* level, std::uint64_t sectors, std::uint64_t useful) {
    if (sectors == 0) return;
    text += wrap(fmt::format("{} into {}: {} useful, {} wasted", sector_bytes(sectors), level, sector_bytes(useful),
                             sector_bytes(sectors - std::min(useful, sectors))),
                 "  Prefetch ");
  };
  prefetches("L1", total.l1_prefetch_sectors, total.l1_prefetch_useful);
  prefetches("L2", total.l2_prefetch_sectors, total.l2_prefetch_useful);
  return text;
}

// A row has one hit rate for each level: that of its reads, or if it has none, of its writes.
std::vector<std::string> memory_row(std::string label, const Counters& counters) {
  const bool reads = counters.load_requests + counters.local_load_requests > 0 ||
                     (counters.l2_read_sectors > 0 && counters.l2_read_sectors == counters.l2_sectors());
  return {std::move(label),
          format_count(counters.requests() + counters.prefetch_requests),
          quotient_cell(counters.sectors(), counters.requests()),
          percent_cell(figure("efficiency", counters), 0),
          percent_cell(figure(reads ? "l1_read_hit_rate" : "l1_write_hit_rate", counters), 0),
          percent_cell(figure(reads ? "l2_read_hit_rate" : "l2_write_hit_rate", counters), 0),
          sector_bytes(counters.dram_sectors())};
}

std::vector<std::string> shared_row(std::string label, const Counters& counters) {
  return {std::move(label), format_count(counters.shared_requests()),
          quotient_cell(counters.shared_passes(), counters.shared_requests()),
          format_count(counters.shared_conflicts())};
}

// The costliest rows of global and local memory, then those of shared memory.
template <typename Row, typename Label>
std::string ranking(const std::string& title, const std::vector<Row>& rows, std::size_t top, std::uint64_t write_backs,
                    Label label) {
  using Cells = std::vector<std::vector<std::string>>;
  Cells memory = {{title, "requests", "sectors each", "used", "L1 hit", "L2 hit", "DRAM"}};
  Cells shared = {{title + ", shared memory", "requests", "passes each", "conflicts"}};
  std::size_t memory_rows = 0;
  std::size_t shared_rows = 0;
  for (const Row& row : rows) {
    const Counters& counters = row.counters;
    if (counters.requests() + counters.dram_sectors() > 0 && ++memory_rows <= top) {
      memory.push_back(memory_row(label(row), counters));
    } else if (counters.shared_requests() > 0 && ++shared_rows <= top) {
      shared.push_back(shared_row(label(row), counters));
    }
  }
  if (write_backs > 0) memory.push_back({"earlier write-backs", "", "", "", "", "", sector_bytes(write_backs)});
  const auto render = [top](std::string_view alignment, const Cells& cells, std::size_t count) -> std::string {
    if (count == 0 || top == 0) return "";
    return "\n" + labelled_table(alignment, cells) +
           (count > top ? fmt::format("  and {} more (--top {})\n", count - top, count) : "");
  };
  return render("lrrrrrr", memory, memory_rows) + render("lrrr", shared, shared_rows);
}

// Where all sites come from one file, its name is said once.
std::string only_file(const KernelResult& kernel) {
  if (kernel.sites.empty()) return "";
  const std::string& file = kernel.sites.front().site.file;
  const auto is_there = [&](const SiteResult& site) { return site.site.file == file && site.site.line > 0; };
  return std::ranges::all_of(kernel.sites, is_there) ? file : "";
}

}  // namespace

std::string notes_text(const std::vector<std::string>& notes, const char* prefix) {
  std::string text;
  for (const std::string& note : notes) text += wrap(printable(note), prefix);
  return text.empty() ? text : "\n" + text;
}

std::string kernel_text(const KernelResult& kernel, std::size_t top, const Config* config) {
  const std::string file = only_file(kernel);
  std::string text = launch_lines(kernel) + (config != nullptr ? findings_text(kernel, *config) : "");
  if (!file.empty()) text += "  Source   " + shorten(file.substr(file.find_last_of('/') + 1), kWidth - 11) + "\n";
  if (!kernel.launch.ranges.empty())
    text += wrap(shorten_words(shorten(join(kernel.launch.ranges, " / "), 4 * kWidth), kWidth - 11), "  Ranges   ");
  text += remarks(kernel.total);
  if (kernel.total.requests() > 0) {
    text += "\n" + requests_table(kernel.total) + "\n" +
            levels_table(kernel.total, kernel.levels, kernel.dirty_sectors) + reasons_between_levels(kernel);
  }
  const std::uint64_t write_backs = earlier_write_back_sectors(kernel);
  const std::vector<SourceAccess> accesses = source_accesses(kernel);
  text += ranking(
      file.empty() ? "Worst first" : "Line, worst first", accesses, top, write_backs, [&](const SourceAccess& access) {
        const Site& site = access.costliest->site;
        return (file.empty() ? location_of(site) : std::to_string(site.line)) + " " +
               distinct_label(*access.costliest, kernel) + (is_broadcast(access.counters) ? " (a broadcast)" : "");
      });
  text += ranking("Array", kernel.arrays, top, write_backs, [](const ArrayResult& array) { return array.name; });
  return text + notes_text(kernel.notes, "  Note: ");
}

std::string setting_text(const RunResult& result) {
  const std::string& gpu = result.config.gpu.name;
  return wrap(printable(config_label(result.config) + (gpu.empty() ? "" : " (" + gpu + ")")), "GPU: ") +
         wrap(conditions_label(result.conditions), "Conditions: ");
}

std::string launch_heading(const RunResult& result, std::size_t launch, const std::string& short_name) {
  const std::string label = result.kernels.size() > 1 ? fmt::format("Kernel {}: ", launch + 1) : "Kernel: ";
  const std::string& name = result.kernels[launch].launch.name;
  const bool fits = label.size() + display_width(name) <= kWidth;
  return "\n" + shorten(label + (fits || short_name.empty() ? name : short_name), kWidth) + "\n";
}

std::string all_kernels_text(const RunResult& result) {
  if (result.kernels.size() < 2) return "";
  double seconds = 0;
  Counters total;
  for (const KernelResult& kernel : result.kernels) {
    seconds += kernel.seconds;
    total += kernel.total;
  }
  return fmt::format("\nAll {} kernels: {}\n\n", result.kernels.size(), format_seconds(seconds)) +
         levels_table(total, result.kernels.back().levels, result.kernels.back().all_dirty_sectors);
}

std::string run_text(const RunResult& result, std::size_t top,
                     const std::function<std::string(std::size_t)>& addition) {
  std::string text = setting_text(result);
  for (std::size_t launch = 0; launch < result.kernels.size(); ++launch) {
    text += launch_heading(result, launch) + kernel_text(result.kernels[launch], top, &result.config);
    if (addition) text += addition(launch);
  }
  return text + all_kernels_text(result) + notes_text(run_notes(result));
}

}  // namespace warpline
