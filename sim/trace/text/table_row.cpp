#include "sim/trace/text/table_row.h"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <charconv>
#include <cmath>

#include "sim/base/csv.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/trace/io/parse_error.h"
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

TableRow::TableRow(std::string_view header) : separator_(csv_separator(uncommented(header))) {
  places_.fill(kAbsent);
  for (const std::string& heading : split_csv_row(uncommented(header), separator_)) {
    if (const std::optional<Column> column = column_named(heading)) {
      if (has(*column)) reject("two columns give the {}", name_of(*column));
      places_[static_cast<std::size_t>(*column)] = width_;
      hexadecimal_[static_cast<std::size_t>(*column)] = to_lower(heading).find("hex") != heading.npos;
      if (column == Column::Addresses) address_heading_ = heading;
    } else if (!heading.empty()) {
      ignored_.push_back(shorten(heading, 40));
    }
    ++width_;
  }
}

bool TableRow::read(std::string_view line) {
  if (trim(line).starts_with('#')) return false;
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
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  if (cells_.size() > width_) {
    reject("the row has {} cells, but the header has {} (a cell with a separator in it needs quotes)", cells_.size(),
           width_);
  }
  return !cells_.empty() && (*this)[Column::Addresses] != address_heading_;
}

std::string TableRow::text(Column column) const {
  const std::string_view cell = (*this)[column];
  return std::string(cell.substr(cell.starts_with('\'') && cell.find_first_of("=+-@") == 1 ? 1 : 0));
}

std::uint64_t TableRow::number_in(Column column, std::string_view text, std::uint64_t most) const {
  const bool prefixed = text.starts_with("0x") || text.starts_with("0X");
  const bool hexadecimal = prefixed || hexadecimal_[static_cast<std::size_t>(column)];
  std::optional<std::uint64_t> value =
      hexadecimal ? whole_digits<16>(text.substr(prefixed ? 2 : 0)) : whole_digits<10>(text);
  if (!value && hexadecimal)
    value = whole_digits<16>(boost::erase_all_copy(std::string(text.substr(prefixed ? 2 : 0)), "_"));
  if (!value && !hexadecimal) {
    const std::string plain = without_marks(column, text);
    value = whole_digits<10>(plain);
    const std::optional<double> real = value ? std::nullopt : parse_number(plain);
    // Spreadsheets show numbers of twelve digits or more in this form, and save what they show.
    if (real >= 1e11 && plain.find_first_of("eE") != plain.npos) {
      reject("the {} '{}' has lost digits to a spreadsheet (format the column as text, or start numbers with 0x)",
             name_of(column), shorten(text, 40));
    }
    if (real >= 0 && *real < 0x1p53 && *real == std::floor(*real)) value = static_cast<std::uint64_t>(*real);
  }
  if (!value) {
    reject("the {} '{}' is not a whole number{}", name_of(column), shorten(text, 40),
           whole_digits<16>(text) ? " (a hexadecimal one starts with 0x)" : " of 0 or more");
  }
  if (*value > most) reject("the {} {} is above the limit of {}", name_of(column), shorten(text, 40), most);
  return *value;
}

// Takes out the marks that group digits and a fraction of zeros, and makes the decimal mark a point.
std::string TableRow::without_marks(Column column, std::string_view text) const {
  std::string plain(text);
  for (const char* grouping : {"_", "'", " ", "\u00A0", "\u202F", "\xA0"}) boost::erase_all(plain, grouping);
  const std::size_t last = plain.find_last_of(".,");
  if (last == plain.npos) return plain;
  const char mark = plain[last];
  const std::string_view after = std::string_view(plain).substr(last + 1);
  const bool alone = plain.find_first_of(".,") == last;
  bool groups = plain.find(mark) != last;
  if (alone && after.size() == 3 && whole_digits<10>(after) && last >= 1 && last <= 3 && plain[0] != '0') {
    // A whole number has no other fraction than zeros.
    if (after == "000" && separator_ != ',') {
      reject("the {} '{}' may have a decimal mark or a thousands mark (save numbers without either)", name_of(column),
             text);
    }
    groups = after != "000" || mark == ',';
  }
  boost::erase_all(plain, std::string(1, groups ? mark : mark == '.' ? ',' : '.'));
  std::ranges::replace(plain, ',', '.');
  const std::size_t point = plain.find('.');
  if (point != plain.npos && plain.find_first_not_of('0', point + 1) == plain.npos) plain.erase(point);
  return plain;
}

}  // namespace warpline
