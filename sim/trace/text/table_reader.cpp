#include "sim/base/csv.h"
#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/text/table.h"
#include "sim/trace/text/table_kernel.h"
#include "sim/trace/text/text_source.h"

#include <algorithm>
#include <bitset>
#include <set>

namespace warpline {
namespace {

constexpr std::size_t kTableSearched = 64 * kKiB;

constexpr Column kEssentialColumns[] = {Column::Op, Column::Block, Column::Warp, Column::Thread, Column::Lane};

// Rows that are not instructions.
enum class RowKind {
  Instruction,
  Launch,
  Note,
  Range,
  Pointer,
  TraceNote,
  Allocate,
  Free,
  Memset,
  CopyToDevice,
  CopyToHost,
  CopyOnDevice
};

RowKind row_kind(std::string_view op) {
  constexpr std::string_view kNames[] = {"launch",         "note",         "range",         "pointer",
                                         "trace_note",     "allocate",     "free",          "memset",
                                         "copy_to_device", "copy_to_host", "copy_on_device"};
  for (std::size_t i = 0; i < std::size(kNames); ++i) {
    if (op.size() == kNames[i].size() && (op[0] | 0x20) == kNames[i][0] && plain_name(op) == kNames[i]) {
      return static_cast<RowKind>(i + 1);
    }
  }
  return RowKind::Instruction;
}

Event memory_operation(RowKind kind, const TableRow& row) {
  if (row[Column::Addresses].empty()) reject("the row has no address");
  if (kind != RowKind::Free) row.require_cell(Column::Size);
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
    for (std::size_t i = 0; i <= index.value_or(0); ++i) {
      input_.next_line(line);
      if (i < index && is_table_header(line)) {
        reject("line {} is a header with other columns than this one (keep one header)", *index + 1);
      }
    }
    lines_end_in_return_ = input_.had_return();
    if (!index) reject("a table needs a header line with a column named 'address'");
    row_.emplace(line);
    if (!row_->ignored_columns().empty()) {
      info_.notes.push_back("ignored the unknown columns " + shorten(join(row_->ignored_columns(), ", "), 200));
    }
  }

  bool next_row() {
    if (std::exchange(row_unused_, false)) return true;
    for (std::string_view line; input_.next_line(line);) {
      const bool goes_on =
          line.find('"') != line.npos && !trim(line).starts_with('#') && ends_inside_quotes(line, row_->separator());
      const TableRow::Content content = row_->read(goes_on ? continued_row(line) : line);
      if (content == TableRow::Content::Cells) return true;
      if (content == TableRow::Content::CommentedRow) note_once("a row that starts with # is a comment");
    }
    return false;
  }

  // A quoted cell may hold line breaks.
  std::string_view continued_row(std::string_view line) {
    const std::string start = input_.position();
    long_row_ = line;
    for (RowEnd end = RowEnd::Later; end != RowEnd::Reached;) {
      long_row_ += input_.had_return() && !lines_end_in_return_ ? "\r\n" : "\n";
      end = input_.next_line(line) ? end_of_continued_row(line, row_->separator()) : RowEnd::StrayQuote;
      if (end == RowEnd::StrayQuote || long_row_.size() > InputStream::kLongestLine) {
        fail("{}: a cell's quote is never closed; close it, and double any quote within the cell", start);
      }
      long_row_ += line;
    }
    return long_row_;
  }

  // For what the format allows, but a slip would also give.
  void note_once(std::string_view what) {
    if (noted_.emplace(what).second)
      info_.notes.push_back(fmt::format("{}: here and below, {}", input_.position(), what));
  }

  // Scripts leave out the empty cells at a row's end. A row has lost a cell if it says nothing without it, or if every
  // access above has one.
  void check_length(const TableRow& row) {
    if (row.is_short()) {
      for (std::size_t i = 0; i < kColumnCount; ++i) {
        const auto column = static_cast<Column>(i);
        const bool is_usual = has_accesses_ && always_filled_[i] && !row[Column::Addresses].empty();
        if (is_usual || std::ranges::count(kEssentialColumns, column) > 0) row.require_cell(column);
      }
      if (!row[Column::Addresses].empty()) note_once("the cells that a short row lacks are empty");
    }
    if (row[Column::Addresses].empty()) return;
    if (!std::exchange(has_accesses_, true)) always_filled_.set();
    for (std::size_t i = 0; i < kColumnCount; ++i) {
      if (always_filled_[i] && row[static_cast<Column>(i)].empty()) always_filled_.reset(i);
    }
  }

  void check_instruction(const TableRow& row) {
    check_length(row);
    const auto is_blank = [&](Column column) { return row.has(column) && row[column].empty(); };
    for (const Column column : {Column::Thread, Column::Lane}) {
      if (is_blank(column)) reject("the row has no {}", name_of(column));
    }
    if (is_blank(Column::Op) && row[Column::Opcode].empty()) note_once("a row with no op is a load");
    if (is_blank(Column::Block)) note_once("a row with no block is of block 0");
    if (is_blank(Column::Warp) && !row.has(Column::Thread)) note_once("a row with no warp is of warp 0");
  }

  // False unless the row is a note, a range or a pointer. A note outside any launch is the trace's.
  bool take_annotation(RowKind kind, const TableRow& row, std::optional<TableKernel>& kernel) {
    if (kind == RowKind::TraceNote || (kind == RowKind::Note && !kernel)) {
      info_.notes.push_back(row.text(Column::Text));
      return true;
    }
    if (kind != RowKind::Note && kind != RowKind::Range && kind != RowKind::Pointer) return false;
    if (!kernel) reject("a range or a pointer belongs to a launch, so it must come after that launch's first row");
    if (kind == RowKind::Note) kernel->add_note(row.text(Column::Text));
    if (kind == RowKind::Range) kernel->add_range(row.text(Column::Text));
    if (kind == RowKind::Pointer)
      kernel->add_pointer({row.text(Column::Array), row.number(Column::Addresses, 0, UINT64_MAX)});
    return true;
  }

  std::optional<Event> read_event() override {
    if (!row_) read_header();
    const TableRow& row = *row_;
    std::optional<TableKernel> kernel;
    while (next_row()) {
      const RowKind kind = row_kind(row[Column::Op]);
      if (take_annotation(kind, row, kernel)) continue;
      const bool renamed = !row[Column::Kernel].empty() && row[Column::Kernel] != kernel_cell_;
      if (kernel && (renamed || kind != RowKind::Instruction)) {
        row_unused_ = true;
        break;
      }
      if (kind != RowKind::Instruction && kind != RowKind::Launch) {
        if (kind != RowKind::Free && row[Column::Size].empty()) note_once("a range with no bytes is empty");
        return memory_operation(kind, row);
      }
      if (renamed) {
        kernel_cell_ = row[Column::Kernel];
        kernel_name_ = row.text(Column::Kernel);
      }
      if (!kernel) {
        kernel.emplace(row, Launch{.name = kernel_name_, .warp_size = options_.warp_size, .origin = input_.position()},
                       store_);
      }
      if (kind != RowKind::Instruction) continue;
      check_instruction(row);
      kernel->add(row);
    }
    if (!kernel) return std::nullopt;
    return kernel->finish();
  }

  std::optional<TableRow> row_;
  bool row_unused_ = false;  // it ended the previous kernel
  bool lines_end_in_return_ = false;
  bool has_accesses_ = false;
  std::bitset<kColumnCount> always_filled_;  // by those accesses
  std::string long_row_;
  std::set<std::string_view> noted_;
  std::string kernel_cell_;
  std::string kernel_name_ = "table";
};

}  // namespace

bool starts_table(std::string_view start) { return find_table_header(start.substr(0, kTableSearched)).has_value(); }

bool starts_with_table_header(std::string_view start) {
  return is_table_header(start.substr(0, start.find_first_of("\r\n")));
}

std::unique_ptr<Source> open_table(InputStream input, const ReadOptions& options) {
  return std::make_unique<TableSource>(std::move(input), options);
}

}  // namespace warpline
