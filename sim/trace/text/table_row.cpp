#include "sim/trace/text/table_row.h"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <charconv>
#include <cmath>

#include "sim/base/csv.h"
#include "sim/base/local_number.h"
#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/trace/io/words.h"

namespace warpline {
namespace {

// Each column's name, then the others that it goes by.
constexpr std::array<std::string_view, kColumnCount> kColumnNames = {"kernel kernel_name",
                                                                     "block block_id blockidx cta",
                                                                     "warp warp_id",
                                                                     "mask active_mask",
                                                                     "address addr addresses",
                                                                     "stride",
                                                                     "count",
                                                                     "before",
                                                                     "after",
                                                                     "wait_memory",
                                                                     "wait_shared",
                                                                     "continues",
                                                                     "op kind operation type access rw r/w",
                                                                     "space memory",
                                                                     "bytes size width",
                                                                     "pc",
                                                                     "opcode",
                                                                     "level",
                                                                     "priority",
                                                                     "l2_fetch",
                                                                     "file",
                                                                     "line",
                                                                     "text label site",
                                                                     "array",
                                                                     "grid",
                                                                     "block_size",
                                                                     "warp_size",
                                                                     "registers",
                                                                     "static_shared",
                                                                     "dynamic_shared",
                                                                     "carveout",
                                                                     "stream",
                                                                     "source",
                                                                     "cluster_shape",
                                                                     "tensor_map",
                                                                     "box_corner",
                                                                     "barrier_object",
                                                                     "receiver_mask",
                                                                     "instruction_mix",
                                                                     "code_size",
                                                                     "thread thread_id threadidx tid",
                                                                     "lane lane_id"};

constexpr std::size_t kMostTitleLines = 100;
constexpr std::size_t kLongestTableHeader = 16 * kKiB;

std::optional<Column> column_named(std::string_view heading) {
  const std::string name = plain_name(heading.substr(0, heading.find_first_of("([")));
  for (std::size_t i = 0; i < kColumnCount; ++i) {
    for (Words names(kColumnNames[i]); !names.done();) {
      if (names.next() == name) return static_cast<Column>(i);
    }
  }
  return std::nullopt;
}

// numpy writes its header as a comment.
std::string_view uncommented(std::string_view header) { return header.starts_with("# ") ? header.substr(2) : header; }

// The number of known columns, or 0 if the line cannot be a header.
std::size_t header_score(std::string_view line) {
  if (line.size() > kLongestTableHeader) return 0;
  line = uncommented(line);
  const char separator = csv_separator(line);
  const std::vector<std::string> headings = split_csv_row(line, separator);
  std::size_t known = 0;
  bool has_address = false;
  for (const std::string& heading : headings) {
    const std::optional<Column> column = column_named(heading);
    known += column ? 1 : 0;
    has_address |= column == Column::Addresses;
  }
  // A sentence with "address" in it is a title.
  return has_address && (separator != ' ' || 2 * known > headings.size()) ? known : 0;
}

[[noreturn]] void reject_spreadsheet_error(std::string_view cell) {
  reject("the cell '{}' is a spreadsheet's error (correct its formula, or delete the row)", shorten(cell, 40));
}

template <int Base>
std::optional<std::uint64_t> whole_digits(std::string_view text) {
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value, Base);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view name_of(Column column) { return Words(kColumnNames.at(static_cast<std::size_t>(column))).next(); }

std::string plain_name(std::string_view text) {
  std::string name = to_lower(trim(text));
  std::ranges::replace_if(
      name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

std::optional<std::size_t> find_table_header(std::string_view start) {
  // As InputStream counts lines.
  const std::vector<std::string_view> lines =
      split(start, start.substr(0, 4 * kKiB).find('\n') == start.npos ? '\r' : '\n');
  std::optional<std::size_t> best;
  std::size_t best_score = 0;
  for (std::size_t i = 0; i < std::min(lines.size(), kMostTitleLines); ++i) {
    if (const std::size_t score = header_score(lines[i]); score > best_score) {
      best = i;
      best_score = score;
    }
  }
  return best;
}

bool is_table_header(std::string_view line) {
  const std::size_t known = line.starts_with('#') ? 0 : header_score(line);
  // Words with spaces between them may be a title, as "Memory address" is.
  return known > 1 && csv_separator(line) != ' ' && known == split_csv_row(line, csv_separator(line)).size();
}

TableRow::TableRow(std::string_view header) : separator_(csv_separator(uncommented(header))) {
  places_.fill(kAbsent);
  headings_ = split_csv_row(uncommented(header), separator_);
  for (const std::string& heading : headings_) {
    if (const std::optional<Column> column = column_named(heading)) {
      if (has(*column)) reject("two columns give the {}", name_of(*column));
      places_[static_cast<std::size_t>(*column)] = width_;
      hexadecimal_[static_cast<std::size_t>(*column)] = to_lower(heading).find("hex") != heading.npos;
    } else if (!heading.empty()) {
      ignored_.push_back(shorten(heading, 40));
    }
    ++width_;
  }
  while (headings_.back().empty()) headings_.pop_back();
}

void TableRow::split_cells(std::string_view line) {
  cells_.clear();
  if (line.find('"') != line.npos) {
    unquoted_ = split_csv_row(line, separator_);
    cells_.assign(unquoted_.begin(), unquoted_.end());
  } else if (separator_ == ' ') {
    for (Words words(line); !words.done();) cells_.push_back(words.next());
  } else {
    for (std::size_t begin = 0, end = 0; end != line.npos; begin = end + 1) {
      end = line.find(separator_, begin);
      cells_.push_back(end == begin ? std::string_view() : trim(line.substr(begin, end - begin)));
    }
  }
  cells_given_ = cells_.size();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
}

TableRow::Content TableRow::read(std::string_view line) {
  if (trim(line).starts_with('#')) {
    split_cells(trim(line));
    if (is_spreadsheet_error(cells_[0])) reject_spreadsheet_error(cells_[0]);
    // A column too narrow for its number is shown, and by some programs saved, as a run of these.
    const bool is_overflow = cells_[0].size() > 2 && cells_[0].find_first_not_of('#') == line.npos;
    split_cells(uncommented(trim(line)));
    const auto is_number = [](std::string_view cell) { return cell.find_first_of("0123456789") == 0; };
    if (cells_given_ != width_ || std::ranges::none_of(cells_, is_number)) return Content::Nothing;
    if (is_overflow) reject_spreadsheet_error(cells_[0]);
    return Content::CommentedRow;
  }
  split_cells(line);
  if (cells_.size() > width_) {
    reject("the row has {} cells, but the header has {} (a cell with a separator in it needs quotes)", cells_.size(),
           width_);
  }
  return cells_.empty() || std::ranges::equal(cells_, headings_) ? Content::Nothing : Content::Cells;
}

void TableRow::require_cell(Column column) const {
  if (!has(column) || places_[static_cast<std::size_t>(column)] < cells_given_) return;
  reject("the row has {} of the header's {} cells, and no {} (complete it; an empty cell needs its separator)",
         cells_given_, headings_.size(), name_of(column));
}

std::string TableRow::text(Column column) const {
  if (is_spreadsheet_error((*this)[column])) reject_spreadsheet_error((*this)[column]);
  return std::string(csv_text((*this)[column]));
}

std::uint64_t TableRow::number_in(Column column, std::string_view text, std::uint64_t most) const {
  const bool prefixed = text.starts_with("0x") || text.starts_with("0X");
  const bool hexadecimal = prefixed || hexadecimal_[static_cast<std::size_t>(column)];
  std::optional<std::uint64_t> value =
      hexadecimal ? whole_digits<16>(text.substr(prefixed ? 2 : 0)) : whole_digits<10>(text);
  if (!value && hexadecimal)
    value = whole_digits<16>(boost::erase_all_copy(std::string(text.substr(prefixed ? 2 : 0)), "_"));
  if (!value && !hexadecimal) value = local_number_in(column, text);
  if (!value) {
    reject("the {} '{}' is not a whole number{}", name_of(column), shorten(text, 40),
           whole_digits<16>(text) ? " (a hexadecimal one starts with 0x)" : " of 0 or more");
  }
  if (*value > most) reject("the {} {} is above the limit of {}", name_of(column), shorten(text, 40), most);
  return *value;
}

std::optional<std::uint64_t> TableRow::local_number_in(Column column, std::string_view text) const {
  // A spreadsheet marks a number kept as text with an apostrophe.
  const std::string bare = boost::erase_all_copy(std::string(text.substr(text.starts_with('\'') ? 1 : 0)), "_");
  std::string_view rest = bare;
  const std::string number = take_local_number(rest);
  DecimalMark mark = decimal_mark_of(number);
  if (mark == DecimalMark::Either) {
    // A whole number has no other fraction than zeros.
    if (number.ends_with("000") && separator_ != ',') {
      reject("the {} '{}' may have a decimal mark or a thousands mark (save numbers without either)", name_of(column),
             text);
    }
    mark = number.ends_with(".000") ? DecimalMark::Point : decimal_mark_if_whole(number);
  }
  const std::optional<std::string> plain = plain_number(number, mark);
  const std::optional<double> real = plain && rest.empty() ? parse_number(*plain) : std::nullopt;
  if (!real || *real < 0 || *real != std::floor(*real)) return std::nullopt;
  if (plain->find('e') != std::string::npos) {
    // Spreadsheets show numbers of twelve digits or more in this form, and save what they show.
    if (*real >= 1e11) {
      reject("the {} '{}' has lost digits to a spreadsheet (format the column as text, or start numbers with 0x)",
             name_of(column), shorten(text, 40));
    }
    return static_cast<std::uint64_t>(*real);
  }
  // A double would round a long address.
  const std::size_t point = std::min(plain->find('.'), plain->size());
  if (plain->find_first_not_of('0', point + 1) != std::string::npos) return std::nullopt;
  const std::size_t sign = plain->starts_with('+') ? 1 : 0;
  return whole_digits<10>(std::string_view(*plain).substr(sign, point - sign));
}

}  // namespace warpline
