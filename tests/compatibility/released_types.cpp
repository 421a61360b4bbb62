// Every field and enumerator in the public headers of release 1.0.0. Add to this file, but never take from it.
#include <type_traits>

#include "sim/base/error.h"
#include "sim/base/json.h"
#include "sim/base/units.h"
#include "sim/base/version.h"
#include "sim/config/config.h"
#include "sim/input/open_input.h"
#include "sim/model/counters.h"
#include "sim/model/observer.h"
#include "sim/model/result.h"
#include "sim/model/simulator.h"
#include "sim/pattern/pattern.h"
#include "sim/policy/replacement.h"
#include "sim/report/csv_report.h"
#include "sim/report/json_report.h"
#include "sim/report/profiler_metrics.h"
#include "sim/report/summary.h"
#include "sim/report/text_report.h"
#include "sim/stream/kernel.h"
#include "sim/stream/memory_kernel.h"
#include "sim/stream/record.h"
#include "sim/stream/site.h"
#include "sim/stream/source.h"

namespace warpline::test {
namespace {

template <typename Wanted, typename... Fields, typename... Owners>
constexpr bool are(Fields Owners::*... /*fields*/) {
  return (std::is_same_v<Wanted, Fields> && ...);
}

// Programs index arrays with these values, and store them.
template <typename... Enumerators>
constexpr bool count_from_zero(Enumerators... enumerators) {
  int next = 0;
  return ((static_cast<int>(enumerators) == next++) && ...);
}

static_assert(are<std::string>(&GpuConfig::name, &GpuConfig::sources, &GpuConfig::validation));
static_assert(are<std::uint32_t>(&GpuConfig::compute_capability, &GpuConfig::seed));
static_assert(are<double>(&GpuConfig::clock_mhz, &GpuConfig::launch_latency, &GpuConfig::code_latency,
                          &GpuConfig::block_interval, &GpuConfig::dispatch_round));
static_assert(are<std::uint32_t>(&SmConfig::count, &SmConfig::clusters, &SmConfig::warp_size, &SmConfig::max_warps,
                                 &SmConfig::max_blocks, &SmConfig::registers, &SmConfig::register_unit,
                                 &SmConfig::schedulers, &SmConfig::burst, &SmConfig::placement_run));
static_assert(are<double>(&SmConfig::issue_interval, &SmConfig::instruction_latency, &SmConfig::barrier_latency,
                          &SmConfig::block_latency, &SmConfig::warp_interval, &SmConfig::start_spread));
static_assert(are<Placement>(&SmConfig::placement));
static_assert(are<bool>(&SharedConfig::in_l1, &SharedConfig::pairs_lanes));
static_assert(are<std::vector<Bytes>>(&SharedConfig::sizes));
static_assert(are<Bytes>(&SharedConfig::reserved, &SharedConfig::unit, &SharedConfig::headroom_limit,
                         &SharedConfig::bank_width));
static_assert(are<std::uint32_t>(&SharedConfig::headroom, &SharedConfig::banks));
static_assert(are<double>(&SharedConfig::latency));
static_assert(are<bool>(&CacheConfig::enabled, &CacheConfig::perfect));
static_assert(are<Bytes>(&CacheConfig::size, &CacheConfig::line_size));
static_assert(are<std::uint32_t>(&CacheConfig::ways, &CacheConfig::prefetch_degree));
static_assert(are<std::string>(&CacheConfig::replacement));
static_assert(are<Indexing>(&CacheConfig::set_index));
static_assert(are<double>(&CacheConfig::latency, &CacheConfig::dirty_share));
static_assert(are<Prefetching>(&CacheConfig::prefetcher));
static_assert(are<Bytes>(&L1Config::sector_size, &L1Config::carveout, &L1Config::reserved, &L1Config::coalesce_bytes,
                         &L1Config::bank_width));
static_assert(are<bool>(&L1Config::pooled_data, &L1Config::caches_loads));
static_assert(are<L1WritePolicy>(&L1Config::write_policy, &L1Config::local_write_policy));
static_assert(are<std::uint32_t>(&L1Config::coalesce_lanes, &L1Config::outstanding, &L1Config::merge_entries,
                                 &L1Config::leaving_entries));
static_assert(are<double>(&L1Config::lines_per_cycle, &L1Config::bytes_per_cycle, &L1Config::request_interval,
                          &L1Config::merge_window, &L1Config::read_merge_window));
static_assert(are<Bytes>(&ReadOnlyConfig::size));
static_assert(are<std::uint32_t>(&ReadOnlyConfig::ways));
static_assert(are<double>(&ReadOnlyConfig::latency));
static_assert(are<double>(&CrossbarConfig::read_bytes_per_cycle, &CrossbarConfig::write_bytes_per_cycle,
                          &CrossbarConfig::request_interval, &CrossbarConfig::merge_window));
static_assert(are<std::uint32_t>(&CrossbarConfig::merge_entries, &CrossbarConfig::merge_limit));
static_assert(are<std::uint32_t>(&L2Config::banks, &L2Config::partitions, &L2Config::cluster_sides));
static_assert(are<Indexing>(&L2Config::bank_index));
static_assert(are<Bytes>(&L2Config::bank_interleave, &L2Config::atomic_interleave, &L2Config::partition_interleave,
                         &L2Config::page_size, &L2Config::fetch_size, &L2Config::persist_size));
static_assert(are<double>(&L2Config::request_interval, &L2Config::bytes_per_cycle, &L2Config::write_bytes_per_cycle,
                          &L2Config::atomic_interval, &L2Config::atomic_latency, &L2Config::far_latency,
                          &L2Config::fabric_bytes_per_cycle, &L2Config::partial_share, &L2Config::persist_ratio));
static_assert(are<L2WritePolicy>(&L2Config::write_policy));
static_assert(are<std::string>(&L2Config::persist_window));
static_assert(are<std::uint32_t>(&DramConfig::channels, &DramConfig::open_rows));
static_assert(are<double>(&DramConfig::channel_bandwidth, &DramConfig::efficiency, &DramConfig::latency,
                          &DramConfig::activate_ns, &DramConfig::refresh_ns, &DramConfig::latency_spread,
                          &DramConfig::reordering, &DramConfig::turnaround_ns));
static_assert(are<Bytes>(&DramConfig::burst, &DramConfig::interleave, &DramConfig::write_batch));
static_assert(are<GpuConfig>(&Config::gpu));
static_assert(are<SmConfig>(&Config::sm));
static_assert(are<SharedConfig>(&Config::shared));
static_assert(are<L1Config>(&Config::l1));
static_assert(are<ReadOnlyConfig>(&Config::readonly));
static_assert(are<CrossbarConfig>(&Config::crossbar));
static_assert(are<L2Config>(&Config::l2));
static_assert(are<DramConfig>(&Config::dram));
static_assert(are<std::string>(&Config::name));
static_assert(are<std::vector<std::string>>(&Config::changes, &Config::notes));
static_assert(are<std::map<std::string, std::string>>(&InputOptions::defines));
static_assert(are<std::uint32_t>(&InputOptions::warp_size));
static_assert(are<bool>(&InputOptions::salvage));
static_assert(are<std::function<bool(const Launch&)>>(&InputOptions::wanted));
static_assert(are<std::string_view>(&CounterInfo::name, &CounterInfo::meaning));
static_assert(are<std::uint32_t>(&RequestEvent::sm, &RequestEvent::warp));
static_assert(are<std::uint64_t>(&RequestEvent::block));
static_assert(are<double>(&RequestEvent::ready, &RequestEvent::start, &RequestEvent::done));
static_assert(are<std::uint32_t>(&LookupEvent::cache, &LookupEvent::bank, &LookupEvent::site));
static_assert(are<Address>(&LookupEvent::line));
static_assert(are<SectorMask>(&LookupEvent::wanted, &LookupEvent::missing));
static_assert(are<bool>(&LookupEvent::line_present, &LookupEvent::write, &LookupEvent::allocates,
                        &LookupEvent::secondary, &LookupEvent::prefetch, &LookupEvent::joined));
static_assert(are<double>(&LookupEvent::cycle));
static_assert(are<std::uint32_t>(&TransactionEvent::sm, &TransactionEvent::site, &TransactionEvent::bank));
static_assert(are<Address>(&TransactionEvent::line));
static_assert(are<SectorMask>(&TransactionEvent::sectors));
static_assert(are<bool>(&TransactionEvent::write, &TransactionEvent::crossed_fabric));
static_assert(are<Level>(&TransactionEvent::served_by));
static_assert(are<double>(&TransactionEvent::start, &TransactionEvent::done));
static_assert(are<std::array<double, kResources>>(&TransactionEvent::waits));
static_assert(are<std::uint32_t>(&DramEvent::channel));
static_assert(are<Address>(&DramEvent::line));
static_assert(are<SectorMask>(&DramEvent::sectors));
static_assert(are<bool>(&DramEvent::write));
static_assert(are<double>(&DramEvent::cycle));
static_assert(are<std::uint32_t>(&Occupancy::blocks_per_sm, &Occupancy::warps_per_sm));
static_assert(are<std::string>(&Occupancy::limited_by));
static_assert(are<Bytes>(&Occupancy::carveout, &Occupancy::l1_size));
static_assert(are<std::uint32_t>(&SiteResult::index));
static_assert(are<Site>(&SiteResult::site));
static_assert(are<std::vector<std::string>>(&SiteResult::arrays));
static_assert(are<Counters>(&SiteResult::counters));
static_assert(are<std::string>(&ArrayResult::name));
static_assert(are<Space>(&ArrayResult::space));
static_assert(are<Address>(&ArrayResult::base));
static_assert(are<Bytes>(&ArrayResult::size));
static_assert(are<Counters>(&ArrayResult::counters));
static_assert(are<Launch>(&KernelResult::launch));
static_assert(are<std::uint64_t>(&KernelResult::blocks, &KernelResult::cycles));
static_assert(are<Occupancy>(&KernelResult::occupancy));
static_assert(are<Bytes>(&KernelResult::l2_size));
static_assert(are<double>(&KernelResult::seconds));
static_assert(are<Limit>(&KernelResult::limit));
static_assert(are<bool>(&KernelResult::sampled));
static_assert(are<std::array<double, kResources>>(&KernelResult::utilization, &KernelResult::mean_wait));
static_assert(are<Counters>(&KernelResult::total));
static_assert(are<std::vector<SiteResult>>(&KernelResult::sites));
static_assert(are<std::vector<ArrayResult>>(&KernelResult::arrays));
static_assert(are<std::vector<std::uint64_t>>(&KernelResult::bank_sectors));
static_assert(are<std::vector<std::string>>(&KernelResult::notes));
static_assert(are<std::uint64_t>(&Progress::blocks_done, &Progress::blocks, &Progress::records));
static_assert(are<bool>(&RunOptions::cold));
static_assert(are<std::function<bool(const Launch&)>>(&RunOptions::select));
static_assert(are<std::vector<Observer*>>(&RunOptions::observers));
static_assert(are<ProgressCallback>(&RunOptions::progress));
static_assert(are<std::function<KernelResult(Simulator&, const KernelPtr&)>>(&RunOptions::run_kernel));
static_assert(are<Config>(&RunResult::config));
static_assert(are<SourceInfo>(&RunResult::source));
static_assert(are<std::vector<KernelResult>>(&RunResult::kernels));
static_assert(are<std::map<std::string, std::string>>(&PatternOptions::defines));
static_assert(are<std::uint32_t>(&PatternOptions::warp_size));
static_assert(are<std::string>(&PatternConstant::name));
static_assert(are<std::int64_t>(&PatternConstant::value));
static_assert(are<std::uint32_t>(&CacheShape::sets, &CacheShape::ways));
static_assert(are<std::uint64_t>(&CacheShape::seed));
static_assert(are<std::vector<std::string>>(&CsvAddition::columns));
static_assert(are<std::function<void(std::size_t launch, std::vector<CsvCells>& rows)>>(&CsvAddition::fill));
static_assert(are<std::string_view>(&Figure::name, &Figure::meaning));
static_assert(are<std::uint32_t>(&Dim3::x, &Dim3::y, &Dim3::z));
static_assert(are<std::string>(&Launch::name, &Launch::mangled_name, &Launch::origin));
static_assert(are<Dim3>(&Launch::grid, &Launch::block));
static_assert(are<std::uint32_t>(&Launch::warp_size, &Launch::registers));
static_assert(are<Bytes>(&Launch::static_shared, &Launch::dynamic_shared));
static_assert(are<std::optional<std::uint32_t>>(&Launch::carveout_percent));
static_assert(are<std::uint64_t>(&Launch::stream));
static_assert(are<std::vector<std::string>>(&Launch::notes));
static_assert(are<LaneMask>(&Record::mask));
static_assert(are<Address>(&Record::base));
static_assert(are<std::int32_t>(&Record::stride, &Record::row_stride));
static_assert(are<std::uint32_t>(&Record::site, &Record::operand, &Record::before, &Record::after));
static_assert(are<std::uint8_t>(&Record::wait_memory, &Record::wait_shared, &Record::row_shift));
static_assert(are<Layout>(&Record::layout));
static_assert(are<bool>(&Record::continues));
static_assert(are<std::vector<Record>>(&Chunk::records));
static_assert(are<std::vector<Address>>(&Chunk::addresses));
static_assert(are<std::uint64_t>(&Site::pc));
static_assert(are<Kind>(&Site::kind));
static_assert(are<Space>(&Site::space));
static_assert(are<std::uint16_t>(&Site::width, &Site::l2_fetch));
static_assert(are<CacheLevel>(&Site::level));
static_assert(are<Priority>(&Site::priority));
static_assert(are<std::string>(&Site::opcode, &Site::file, &Site::text, &Site::array));
static_assert(are<std::uint32_t>(&Site::line));
static_assert(are<std::string>(&Allocation::name));
static_assert(are<Address>(&Allocation::base));
static_assert(are<Bytes>(&Allocation::size));
static_assert(are<Address>(&Free::base));
static_assert(are<Direction>(&MemoryCopy::direction));
static_assert(are<Address>(&MemoryCopy::destination, &MemoryCopy::source));
static_assert(are<Bytes>(&MemoryCopy::size));
static_assert(are<Address>(&MemorySet::base));
static_assert(are<Bytes>(&MemorySet::size));
static_assert(are<std::string>(&Device::name));
static_assert(are<std::uint32_t>(&Device::compute_capability, &Device::sms, &Device::clock_mhz,
                                 &Device::memory_clock_mhz, &Device::memory_bus_bits));
static_assert(are<Bytes>(&Device::l2_size));
static_assert(are<std::string>(&SourceInfo::format));
static_assert(are<Device>(&SourceInfo::device));
static_assert(are<std::vector<std::string>>(&SourceInfo::notes, &SourceInfo::files));
static_assert(are<std::uint64_t>(
    &Counters::instructions, &Counters::load_requests, &Counters::load_lines, &Counters::load_sectors,
    &Counters::load_hits, &Counters::load_bytes_asked, &Counters::load_bytes_used, &Counters::store_requests,
    &Counters::store_lines, &Counters::store_sectors, &Counters::store_hits, &Counters::store_bytes_asked,
    &Counters::store_bytes_used, &Counters::local_load_requests, &Counters::local_load_lines,
    &Counters::local_load_sectors, &Counters::local_load_hits, &Counters::local_load_bytes_asked,
    &Counters::local_load_bytes_used, &Counters::local_store_requests, &Counters::local_store_lines,
    &Counters::local_store_sectors, &Counters::local_store_hits, &Counters::local_store_bytes_asked,
    &Counters::local_store_bytes_used, &Counters::atomic_requests, &Counters::atomic_sectors,
    &Counters::reduction_requests, &Counters::reduction_sectors, &Counters::atomic_bytes_used, &Counters::bulk_requests,
    &Counters::bulk_sectors, &Counters::bulk_bytes_used, &Counters::prefetch_requests, &Counters::constant_requests,
    &Counters::unmodelled_requests, &Counters::shared_load_requests, &Counters::shared_load_passes,
    &Counters::shared_load_conflicts, &Counters::shared_store_requests, &Counters::shared_store_passes,
    &Counters::shared_store_conflicts, &Counters::shared_copy_requests, &Counters::shared_copy_passes,
    &Counters::shared_copy_conflicts, &Counters::shared_atomic_requests, &Counters::shared_atomic_passes,
    &Counters::shared_atomic_conflicts, &Counters::l1_fill_sectors, &Counters::l1_write_sectors,
    &Counters::l1_prefetch_sectors, &Counters::l1_prefetch_useful, &Counters::l2_read_sectors, &Counters::l2_read_hits,
    &Counters::l2_write_sectors, &Counters::l2_write_hits, &Counters::l2_atomic_sectors, &Counters::l2_atomic_hits,
    &Counters::l2_overfetch_sectors, &Counters::l2_prefetch_sectors, &Counters::l2_prefetch_useful,
    &Counters::fabric_read_sectors, &Counters::fabric_read_hits, &Counters::fabric_write_sectors,
    &Counters::dram_read_sectors, &Counters::dram_fill_sectors, &Counters::dram_write_sectors,
    &Counters::dram_activations, &Counters::latency_cycles));

static_assert(count_from_zero(Placement::RoundRobin, Placement::Neighbours, Placement::Tiled));
static_assert(count_from_zero(Indexing::Modulo, Indexing::Xor, Indexing::Rotate, Indexing::Hash, Indexing::Polynomial));
static_assert(count_from_zero(Prefetching::None, Prefetching::NextLine, Prefetching::Stride));
static_assert(count_from_zero(L1WritePolicy::Through, L1WritePolicy::Around, L1WritePolicy::Evict,
                              L1WritePolicy::Back));
static_assert(count_from_zero(L2WritePolicy::Back, L2WritePolicy::Through));
static_assert(count_from_zero(Level::L1, Level::NearL2, Level::FarL2, Level::Dram));
static_assert(count_from_zero(Limit::Issue, Limit::L1, Limit::Crossbar, Limit::L2Bank, Limit::Fabric, Limit::Dram,
                              Limit::BlockRate, Limit::Latency, Limit::Launch));
static_assert(count_from_zero(Layout::Affine, Layout::Listed));
static_assert(count_from_zero(Kind::Load, Kind::Store, Kind::Atomic, Kind::Reduction, Kind::Prefetch, Kind::AsyncCopy,
                              Kind::BulkLoad, Kind::BulkStore, Kind::CommitCopies, Kind::WaitCopies, Kind::Fence,
                              Kind::Barrier, Kind::BarrierArrive, Kind::Exit, Kind::Unmodelled));
static_assert(count_from_zero(Space::None, Space::Global, Space::Local, Space::Shared, Space::Constant));
static_assert(count_from_zero(CacheLevel::Default, CacheLevel::AllLevels, CacheLevel::L2Only, CacheLevel::ReadOnly,
                              CacheLevel::Volatile, CacheLevel::WriteThrough, CacheLevel::Uncached));
static_assert(count_from_zero(Priority::Normal, Priority::EvictFirst, Priority::EvictLast, Priority::Unchanged,
                              Priority::NoAllocate));
static_assert(count_from_zero(Direction::HostToDevice, Direction::DeviceToHost, Direction::DeviceToDevice));

}  // namespace
}  // namespace warpline::test
