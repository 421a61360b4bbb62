#include "sim/base/text.h"
#include "sim/trace/io/parse_error.h"
#include "sim/trace/text/table.h"
#include "sim/trace/text/table_kernel.h"
#include "sim/trace/text/text_source.h"

namespace warpline {
namespace {

constexpr std::size_t kTableSearched = 64 * kKiB;

// Rows that are not instructions.
enum class RowKind {
  Instruction,
  Launch,
  Note,
  TraceNote,
  Allocate,
  Free,
  Memset,
  CopyToDevice,
  CopyToHost,
  CopyOnDevice
};

RowKind row_kind(std::string_view op) {
  constexpr std::string_view kNames[] = {"launch", "note",           "trace_note",   "allocate",      "free",
                                         "memset", "copy_to_device", "copy_to_host", "copy_on_device"};
  for (std::size_t i = 0; i < std::size(kNames); ++i) {
    if (op.size() == kNames[i].size() && (op[0] | 0x20) == kNames[i][0] && plain_name(op) == kNames[i]) {
      return static_cast<RowKind>(i + 1);
    }
  }
  return RowKind::Instruction;
}

Event memory_operation(RowKind kind, const TableRow& row) {
  if (row[Column::Addresses].empty()) reject("the row has no address");
  const Address address = row.number(Column::Addresses, 0, UINT64_MAX);
  const Bytes size = row.number(Column::Size, 0, ~address);
  switch (kind) {
    case RowKind::Allocate:
      return Allocation{row.text(Column::Array), address, size};
    case RowKind::Free:
      return Free{address};
    case RowKind::Memset:
      return MemorySet{address, size};
    case RowKind::CopyToDevice:
      return MemoryCopy{Direction::HostToDevice, address, 0, size};
    case RowKind::CopyToHost:
      return MemoryCopy{Direction::DeviceToHost, 0, address, size};
    default:
      return MemoryCopy{Direction::DeviceToDevice, address, row.number(Column::Source, 0, ~size), size};
  }
}

class TableSource : public TextSource {
 public:
  TableSource(InputStream input, const ReadOptions& options)
      : TextSource("table", "docs/traces.md describes the columns", std::move(input), options) {}

 private:
  void read_header() {
    const std::optional<std::size_t> index = find_table_header(input_.peek(kTableSearched));
    std::string_view line;
    for (std::size_t i = 0; i <= index.value_or(0); ++i) input_.next_line(line);
    if (!index) reject("a table needs a header line with a column named 'address'");
    row_.emplace(line);
    if (!row_->ignored_columns().empty()) {
      info_.notes.push_back("ignored the unknown columns " + shorten(join(row_->ignored_columns(), ", "), 200));
    }
  }

  bool next_row() {
    if (std::exchange(row_unused_, false)) return true;
    for (std::string_view line; input_.next_line(line);) {
      if (row_->read(line)) return true;
    }
    return false;
  }

  std::optional<Event> read_event() override {
    if (!row_) read_header();
    const TableRow& row = *row_;
    std::optional<TableKernel> kernel;
    while (next_row()) {
      const RowKind kind = row_kind(row[Column::Op]);
      if (kind == RowKind::Note || kind == RowKind::TraceNote) {
        kernel&& kind == RowKind::Note ? kernel->add_note(row.text(Column::Text))
                                       : info_.notes.push_back(row.text(Column::Text));
        continue;
      }
      const bool renamed = !row[Column::Kernel].empty() && row[Column::Kernel] != kernel_cell_;
      if (kernel && (renamed || kind != RowKind::Instruction)) {
        row_unused_ = true;
        break;
      }
      if (kind != RowKind::Instruction && kind != RowKind::Launch) return memory_operation(kind, row);
      if (renamed) {
        kernel_cell_ = row[Column::Kernel];
        kernel_name_ = row.text(Column::Kernel);
      }
      if (!kernel) {
        kernel.emplace(row, Launch{.name = kernel_name_, .warp_size = options_.warp_size, .origin = input_.position()},
                       store_);
      }
      if (kind == RowKind::Instruction) kernel->add(row);
    }
    if (!kernel) return std::nullopt;
    return kernel->finish();
  }

  std::optional<TableRow> row_;
  bool row_unused_ = false;  // it ended the previous kernel
  std::string kernel_cell_;
  std::string kernel_name_ = "table";
};

}  // namespace

bool starts_table(std::string_view start) { return find_table_header(start.substr(0, kTableSearched)).has_value(); }

std::unique_ptr<Source> open_table(InputStream input, const ReadOptions& options) {
  return std::make_unique<TableSource>(std::move(input), options);
}

}  // namespace warpline
