#include "sim/report/profiler_metrics.h"

#include <algorithm>

namespace warpline {
namespace {

double percent_or_zero(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

void add_lookups(Metrics& metrics, const std::string& name, double sectors, double hits) {
  metrics[name + ".sum"] = sectors;
  metrics[name + "_lookup_hit.sum"] = hits;
  metrics[name + "_lookup_miss.sum"] = sectors - hits;
}

// Local lines stay in L1 from one of the profiler's replays to the next, so a thread's first stores meet them as often
// as its loads do.
double local_store_hits_in_replay(const Counters& total) {
  const double share = percent_or_zero(total.local_load_hits, total.local_load_sectors) / 100;
  return std::max<double>(total.local_store_hits, std::round(share * total.local_store_sectors));
}

void add_l1(Metrics& metrics, const Counters& total) {
  const auto add = [&](const std::string& operation, double requests, double sectors, double hits) {
    metrics["l1tex__t_requests_pipe_lsu_mem_" + operation + ".sum"] = requests;
    add_lookups(metrics, "l1tex__t_sectors_pipe_lsu_mem_" + operation, sectors, hits);
    metrics["l1tex__t_bytes_pipe_lsu_mem_" + operation + ".sum"] = sectors * kSectorBytes;
    metrics["l1tex__t_sector_pipe_lsu_mem_" + operation + "_hit_rate.pct"] = percent_or_zero(hits, sectors);
    metrics["l1tex__average_t_sectors_per_request_pipe_lsu_mem_" + operation + ".ratio"] =
        requests > 0 ? sectors / requests : 0;
  };
  add("global_op_ld", total.load_requests, total.load_sectors, total.load_hits);
  add("global_op_st", total.store_requests, total.store_sectors, total.store_hits);
  add("global_op_atom", total.atomic_requests, total.atomic_sectors, 0);
  add("global_op_red", total.reduction_requests, total.reduction_sectors, 0);
  add("local_op_ld", total.local_load_requests, total.local_load_sectors, total.local_load_hits);
  const double local_store_hits = local_store_hits_in_replay(total);
  add("local_op_st", total.local_store_requests, total.local_store_sectors, local_store_hits);
  const double hits = static_cast<double>(total.l1_hits() - total.local_store_hits) + local_store_hits;
  add_lookups(metrics, "l1tex__t_sectors", total.l1_sectors(), hits);
  metrics["l1tex__t_sector_hit_rate.pct"] = percent_or_zero(hits, total.l1_sectors());
  const std::uint64_t copies_read =
      total.bulk_sectors - std::min(total.bulk_sectors, total.bulk_store_sectors + total.bulk_reduction_sectors);
  metrics["l1tex__m_xbar2l1tex_read_sectors.sum"] =
      static_cast<double>(total.l1_fill_sectors + total.bulk_load_sectors) - static_cast<double>(copies_read);
  metrics["l1tex__m_l1tex2xbar_write_sectors.sum"] = total.l1_write_sectors;
  metrics["l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"] = total.bulk_load_sectors * kSectorBytes;
  metrics["l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum"] = total.bulk_store_sectors * kSectorBytes;
  metrics["l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_red.sum"] = total.bulk_reduction_sectors * kSectorBytes;
  metrics["smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"] =
      percent_or_zero(total.load_bytes_used, total.load_sectors * kSectorBytes);
  metrics["smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct"] =
      percent_or_zero(total.store_bytes_used, total.store_sectors * kSectorBytes);
}

void add_shared(Metrics& metrics, const Counters& total) {
  const auto add = [&](const std::string& operation, double requests, double passes, double conflicts) {
    metrics["smsp__inst_executed_op_shared_" + operation + ".sum"] = requests;
    metrics["l1tex__data_pipe_lsu_wavefronts_mem_shared_op_" + operation + ".sum"] = passes;
    metrics["l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_" + operation + ".sum"] = conflicts;
  };
  add("ld", total.shared_load_requests, total.shared_load_passes, total.shared_load_conflicts);
  // The profiler counts asynchronous copies apart.
  add("st", total.shared_store_requests - total.shared_copy_requests,
      total.shared_store_passes - total.shared_copy_passes, total.shared_store_conflicts - total.shared_copy_conflicts);
}

// The profiler counts every store as a hit, a lookup in each partition that a request meets, and the read that
// completes a partly written sector as a miss.
void add_l2(Metrics& metrics, const Counters& total) {
  const double from_sms_hits = total.l2_read_hits + total.l2_write_sectors + total.l2_atomic_hits;
  const double fabric = total.fabric_read_sectors + total.fabric_write_sectors;
  const double fabric_hits = total.fabric_read_hits + total.fabric_write_sectors;
  const double all = static_cast<double>(total.l2_sectors() + total.dram_fill_sectors) + fabric;
  add_lookups(metrics, "lts__t_sectors", all, from_sms_hits + fabric_hits);
  metrics["lts__t_sector_hit_rate.pct"] = percent_or_zero(from_sms_hits + fabric_hits, all);
  metrics["lts__t_bytes.sum"] = all * kSectorBytes;
  add_lookups(metrics, "lts__t_sectors_srcunit_tex", total.l2_sectors(), from_sms_hits);
  add_lookups(metrics, "lts__t_sectors_srcunit_tex_op_read", total.l2_read_sectors, total.l2_read_hits);
  add_lookups(metrics, "lts__t_sectors_srcunit_tex_op_write", total.l2_write_sectors, total.l2_write_sectors);
  metrics["lts__t_sectors_srcunit_tex_op_red.sum"] = total.reduction_sectors + total.bulk_reduction_sectors;
  metrics["lts__t_sectors_srcunit_tex_op_atom.sum"] = total.atomic_sectors;
  metrics["lts__t_sectors_srcunit_ltcfabric.sum"] = fabric;
  add_lookups(metrics, "lts__t_sectors_srcunit_ltcfabric_op_read", total.fabric_read_sectors, total.fabric_read_hits);
  metrics["lts__t_sectors_op_read.sum"] = total.l2_read_sectors + total.fabric_read_sectors;
}

}  // namespace

Metrics ncu_metrics(const KernelResult& kernel) {
  const Counters& total = kernel.total;
  const std::uint64_t dram_reads = total.dram_read_sectors + kernel.code_sectors;
  Metrics metrics = {{"gpu__time_duration.sum", kernel.seconds * 1e9},
                     {"gpc__cycles_elapsed.max", kernel.cycles},
                     {"sm__cycles_elapsed.max", kernel.cycles},
                     {"smsp__inst_executed.sum", total.instructions},
                     {"launch__shared_mem_config_size", kernel.occupancy.carveout},
                     {"dram__sectors_read.sum", dram_reads},
                     {"dram__sectors_write.sum", total.dram_write_sectors},
                     {"dram__bytes_read.sum", dram_reads * kSectorBytes},
                     {"dram__bytes_write.sum", total.dram_write_sectors * kSectorBytes},
                     {"dram__bytes.sum", (total.dram_sectors() + kernel.code_sectors) * kSectorBytes}};
  add_l1(metrics, total);
  add_shared(metrics, total);
  add_l2(metrics, total);
  return metrics;
}

Metrics nvprof_metrics(const KernelResult& kernel, const Config& config) {
  const Counters& total = kernel.total;
  // Before L1 had sectors, a transaction was all that a request wanted of one line.
  const bool by_lines = config.l1.sector_size >= config.l1.line_size;
  const double loads = by_lines ? total.load_lines : total.load_sectors;
  const double stores = by_lines ? total.store_lines : total.store_sectors;
  return {{"gld_efficiency", percent_or_zero(total.load_bytes_asked, total.load_sectors * kSectorBytes)},
          {"gst_efficiency", percent_or_zero(total.store_bytes_asked, total.store_sectors * kSectorBytes)},
          {"gld_transactions", loads},
          {"gst_transactions", stores},
          {"gld_transactions_per_request", percent_or_zero(loads, total.load_requests) / 100},
          {"gst_transactions_per_request", percent_or_zero(stores, total.store_requests) / 100},
          {"global_hit_rate", percent_or_zero(total.load_hits, total.load_sectors)},
          {"shared_load_transactions", total.shared_load_passes},
          {"shared_store_transactions", total.shared_store_passes},
          {"shared_ld_bank_conflict", total.shared_load_conflicts},
          {"shared_st_bank_conflict", total.shared_store_conflicts},
          {"l2_read_transactions", total.l2_read_sectors},
          {"l2_write_transactions", total.l2_write_sectors},
          {"l2_tex_read_hit_rate", percent_or_zero(total.l2_read_hits, total.l2_read_sectors)},
          {"dram_read_transactions", total.dram_read_sectors},
          {"dram_write_transactions", total.dram_write_sectors},
          {"dram_read_bytes", total.dram_read_sectors * kSectorBytes},
          {"dram_write_bytes", total.dram_write_sectors * kSectorBytes},
          {"inst_executed", total.instructions}};
}

}  // namespace warpline
