#include "sim/trace/text/table_kernel.h"

#include <algorithm>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/machine/sass_opcode.h"
#include "sim/trace/io/words.h"
#include "sim/trace/text/mix_cell.h"
#include "sim/trace/text/tensor_cells.h"
#include "sim/trace/text/text_source.h"
#include "sim/trace/text/thread_merge.h"

namespace warpline {
namespace {

constexpr std::uint32_t kMostTableThreads = 1024;

constexpr std::pair<std::string_view, std::string_view> kOtherSpellings[] = {
    {"r", "load"},   {"read", "load"}, {"ld", "load"},     {"l", "load"},        {"w", "store"},     {"write", "store"},
    {"st", "store"}, {"s", "store"},   {"atom", "atomic"}, {"red", "reduction"}, {"sync", "barrier"}};

template <typename Enum>
Enum named_value(const TableRow& row, Column column, Enum otherwise, Enum last) {
  std::string name = plain_name(row[column]);
  if (name.empty()) return otherwise;
  for (const auto& [other, usual] : kOtherSpellings) {
    if (column == Column::Op && name == other) name = usual;
  }
  std::vector<std::string> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (names.emplace_back(name_of(static_cast<Enum>(value))) == name) return static_cast<Enum>(value);
  }
  reject("unknown {} '{}' (the nearest is '{}')", name_of(column), shorten(row[column], 40), nearest_name(name, names));
}

// "256" or "16x16".
Dim3 shape_in(const TableRow& row, Column column) {
  if (row[column].empty()) return {};
  const std::string text = to_lower(row[column]);
  std::vector<std::string_view> parts = text.starts_with("0x") ? std::vector<std::string_view>{text} : split(text, 'x');
  if (parts.size() > 3) reject("the {} '{}' has more than three dimensions", name_of(column), shorten(text, 40));
  parts.resize(3, "1");
  const auto size = [&](int i) {
    return static_cast<std::uint32_t>(row.number_in(column, trim(parts[i]), UINT32_MAX));
  };
  return {size(0), size(1), size(2)};
}

bool needs_address(Kind kind) { return has_lanes(kind) || is_bulk(kind) || has_box(kind); }

Kind with_tensor(Kind kind) {
  if (kind == Kind::BulkLoad) return Kind::TensorLoad;
  if (kind == Kind::BulkStore) return Kind::TensorStore;
  if (kind == Kind::BulkReduction) return Kind::TensorReduction;
  return kind == Kind::BulkPrefetch ? Kind::TensorPrefetch : kind;
}

Site site_in(const TableRow& row) {
  Site site = decode_sass_opcode(row[Column::Opcode]).value_or(Site{});
  if (!row[Column::Op].empty()) site = {.kind = named_value(row, Column::Op, site.kind, kLastKind)};
  if (!row[Column::Tensor].empty()) site.kind = with_tensor(site.kind);
  if (has_box(site.kind)) site.tensor = tensor_from_cell(row[Column::Tensor]);
  if (site.space == Space::None && needs_address(site.kind)) site.space = Space::Global;
  site.space = named_value(row, Column::Space, site.space, Space::Remote);
  if (has_lanes(site.kind)) {
    site.width = row.number(Column::Size, site.width != 0 ? site.width : 4, kWidestAccess);
    if (site.width == 0 || site.space == Space::None) reject("an access needs a space and at least one byte");
  }
  site.pc = row.number(Column::Pc, 0, UINT64_MAX);
  site.level = named_value(row, Column::Level, site.level, CacheLevel::Uncached);
  site.priority = named_value(row, Column::Priority, site.priority, Priority::NoAllocate);
  site.l2_fetch = row.number(Column::L2Fetch, site.l2_fetch, 1024);
  site.opcode = row.text(Column::Opcode);
  site.file = row.text(Column::File);
  site.line = row.number(Column::Line, 0);
  site.text = row.text(Column::Text);
  site.array = row.text(Column::Array);
  return site;
}

// Masks are often printed as bare hexadecimal digits.
LaneMask mask_in(const TableRow& row, LaneMask otherwise, LaneMask warp) {
  const std::string_view cell = row[Column::Mask];
  if ((cell.size() != 8 && cell.size() != 16) || cell.find_first_not_of("0123456789abcdefABCDEF") != cell.npos) {
    return row.number(Column::Mask, otherwise, warp);
  }
  if (cell[0] != '0' && cell.find_first_not_of("0123456789") == cell.npos) {
    reject("the mask {} may be decimal or hexadecimal (write it in hexadecimal, with 0x)", cell);
  }
  return Words(cell).hex("a mask that fits the warp", warp);
}

std::int32_t stride_in(const TableRow& row) {
  const std::string_view cell = row[Column::Stride];
  if (!cell.starts_with('-')) return row.number(Column::Stride, 0, INT32_MAX);
  return static_cast<std::int32_t>(0 - row.number_in(Column::Stride, cell.substr(1), 1U << 31));
}

}  // namespace

TableKernel::TableKernel(const TableRow& first, Launch defaults, FrameStore& store)
    : launch_(std::move(defaults)),
      store_(store),
      by_thread_(first.has(Column::Thread) || first.has(Column::Lane)),
      grid_given_(!first[Column::Grid].empty()),
      block_given_(!first[Column::BlockSize].empty()),
      builder_(store) {
  launch_.grid = shape_in(first, Column::Grid);
  launch_.block = shape_in(first, Column::BlockSize);
  launch_.cluster = shape_in(first, Column::Cluster);
  if (launch_.cluster.count() == 0) reject("a cluster has at least one block");
  if (!grid_given_) launch_.grid = launch_.cluster;
  // Only a table that knows nothing of warps runs on any width.
  const bool names_warps = first.has(Column::Warp) || first.has(Column::Lane) || !by_thread_;
  launch_.warp_size = first.number(Column::WarpSize, names_warps ? 32 : launch_.warp_size);
  launch_.registers = first.number(Column::Registers, launch_.registers);
  launch_.static_shared = first.number(Column::StaticShared, 0);
  launch_.dynamic_shared = first.number(Column::DynamicShared, 0);
  if (!first[Column::Carveout].empty()) launch_.carveout_percent = first.number(Column::Carveout, 0, 100);
  launch_.code_size = first.number(Column::CodeSize, 0);
  launch_.stream = first.number(Column::Stream, 0, UINT64_MAX);
  if (!grid_given_ && launch_.cluster.count() != launch_.cluster.x)
    reject("a cluster of several dimensions needs a grid");
  check_launch_shape(launch_);
  if (launch_.block.count() > kMostTableThreads) reject("a block has at most {} threads", kMostTableThreads);
}

void TableKernel::add(const TableRow& row) {
  const KnownSite site = site_for(row);
  const WarpKey key = place_of(row);
  Record record =
      row.has(Column::WaitMemory) || row.has(Column::WaitShared) ? Record{} : record_without_registers(site.kind);
  record.site = site.index;
  record.before = row.number(Column::Before, 0);
  record.after = row.number(Column::After, 0);
  if (!row[Column::Mix].empty())
    record.mix = exact_number_among(builder_.mixes_of(site.index), mix_from_cell(row[Column::Mix], record));
  record.wait_memory = row.number(Column::WaitMemory, record.wait_memory, UINT8_MAX);
  record.wait_shared = row.number(Column::WaitShared, record.wait_shared, UINT8_MAX);
  record.continues = row.number(Column::Continues, 0, 1) == 1;
  if (row[Column::Addresses].empty() && needs_address(site.kind)) {
    if (!has_lanes(site.kind) || mask_in(row, 1, UINT64_MAX) != 0) reject("the row has no address");
    return builder_.add(key, record);
  }
  if (has_lanes(site.kind)) return add_access(row, key, record);
  record.mask = mask_in(row, first_lanes(launch_.warp_size), UINT64_MAX);
  record.base = row.number(Column::Addresses, 0, UINT64_MAX);
  record.receivers = row.number(Column::Receivers, 0, first_lanes(launch_.cluster.count()));
  if (uses_copy_engine(site.kind)) return add_copy(row, key, record);
  if (site.kind == Kind::ObjectWait && row[Column::Count].empty())
    reject("an object_wait needs the count of phases that must have ended, as 1 for the first");
  const bool arrives = is_on_object(site.kind) && site.kind != Kind::ObjectWait;
  record.operand = row.number(Column::Count, arrives ? 1 : 0);
  if (arrives || site.kind == Kind::GroupProduct) record.stride = stride_in(row);
  builder_.add(key, record);
}

void TableKernel::add_copy(const TableRow& row, WarpKey key, Record record) {
  constexpr Bytes kLastObject = 16 * kMiB;
  if (!row[Column::Object].empty()) record.set_object(row.number(Column::Object, 0, kLastObject));
  const std::optional<TensorShape>& tensor = builder_.site(record.site).tensor;
  if (!tensor) {
    record.operand = row.number(Column::Size, 16, kLargestBulkCopy);
    return builder_.add(key, record);
  }
  if (by_thread_) reject("a tensor copy belongs to a warp, so its table can have no thread or lane column");
  Chunk chunk;
  chunk.add_box(record, corner_from_cell(*tensor, row.text(Column::Corner)));
  builder_.add(key, chunk);
}

void TableKernel::add_access(const TableRow& row, WarpKey key, Record record) {
  if (by_thread_) {
    record.mask = 1;
    record.base = row.number(Column::Addresses, 0, UINT64_MAX);
    return builder_.add(key, record);
  }
  addresses_.clear();
  for (Words words(row[Column::Addresses]); !words.done();) {
    const std::string_view word = words.next();
    if (addresses_.size() == launch_.warp_size) reject("more addresses than a warp's {} lanes", launch_.warp_size);
    if (!addresses_.empty() && word.size() == 3 && word[0] == '0' && word[1] != 'x') {
      reject("spaces part the lanes' addresses, so they cannot group digits in '{}'",
             shorten(row[Column::Addresses], 40));
    }
    addresses_.push_back(row.number_in(Column::Addresses, word, UINT64_MAX));
  }
  const LaneMask warp = first_lanes(launch_.warp_size);
  const bool strided = addresses_.size() == 1 && !row[Column::Stride].empty();
  record.mask = mask_in(row, strided ? warp : first_lanes(addresses_.size()), warp);
  if (strided || record.mask == 0) {
    record.stride = stride_in(row);
    record.base = addresses_[0] - static_cast<Address>(std::int64_t{record.stride} * std::countr_zero(record.mask));
    return builder_.add(key, record);
  }
  if (addresses_.size() != static_cast<std::size_t>(std::popcount(record.mask))) {
    reject("the mask has {} lanes, but the row gives {} of their addresses and no stride", std::popcount(record.mask),
           addresses_.size());
  }
  builder_.add(key, record, addresses_);
}

TableKernel::KnownSite TableKernel::site_for(const TableRow& row) {
  site_cells_.clear();
  for (auto column = static_cast<int>(Column::Op); column <= static_cast<int>(Column::Array); ++column) {
    site_cells_.append(row[static_cast<Column>(column)]).push_back('\n');
  }
  site_cells_.append(row[Column::Tensor]);
  if (const auto known = sites_.find(site_cells_); known != sites_.end()) return known->second;
  if (sites_.size() >= KernelBuilder::kMostSites) reject("more than {} different instructions", sites_.size());

  // "LOAD" and "load", or "4" and "4.0", are one site.
  Site site = site_in(row);
  const std::string meaning =
      fmt::format("{} {} {} {} {} {} {} {}\n{}\n{}\n{}\n{}\n{}", site.pc, name_of(site.kind), name_of(site.space),
                  site.width, name_of(site.level), name_of(site.priority), site.l2_fetch, site.line, site.opcode,
                  site.file, site.text, site.array, site.tensor ? tensor_cell(*site.tensor) : "");
  const auto [same, added] = sites_.try_emplace(meaning, KnownSite{0, site.kind});
  if (added) {
    if (row[Column::Pc].empty()) site.pc = builder_.site_count();
    same->second.index = builder_.add_site(std::move(site));
  }
  const KnownSite found = same->second;
  return sites_[site_cells_] = found;
}

// In a table of threads each thread has a key to itself, until finish() makes warps of them.
WarpKey TableKernel::place_of(const TableRow& row) {
  const std::uint32_t lanes = launch_.warp_size;
  std::uint64_t thread = row.has(Column::Thread)
                             ? row.number(Column::Thread, 0, std::uint64_t{1} << 40)
                             : row.number(Column::Warp, 0) * lanes + row.number(Column::Lane, 0, lanes - 1);
  const std::uint64_t threads = block_given_ ? launch_.block.count() : kMostTableThreads / lanes * lanes;
  const std::uint64_t room = by_thread_ ? threads : round_up(threads, lanes);
  std::uint64_t block = row.number(Column::Block, 0, kMostBlocks - 1);
  if (!row.has(Column::Block)) {
    block = thread / room;
    thread %= room;
  }
  if (thread >= room) {
    reject("{} {} lies outside a block of {} threads (beside a block column, it counts from the block's start)",
           by_thread_ ? "thread" : "warp", by_thread_ ? thread : thread / lanes, threads);
  }
  if (block >= (grid_given_ ? launch_.grid.count() : INT32_MAX)) reject("block {} lies outside the grid", block);
  if (!grid_given_) launch_.grid.x = std::max<std::uint32_t>(launch_.grid.x, round_up(block + 1, launch_.cluster.x));
  if (!block_given_) launch_.block.x = std::max<std::uint32_t>(launch_.block.x, thread + (by_thread_ ? 1 : lanes));
  return warp_key(block, by_thread_ ? thread : thread / lanes);
}

KernelPtr TableKernel::finish() {
  if (!by_thread_) return builder_.finish(std::move(launch_));
  const KernelPtr threads = builder_.finish({.grid = launch_.grid, .block = launch_.block, .warp_size = 1});
  return merge_threads(*threads, std::move(launch_), store_);
}

}  // namespace warpline
