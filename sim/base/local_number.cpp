#include "sim/base/local_number.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "sim/base/text.h"

namespace warpline {
namespace {

// The last is Windows-1252's no-break space.
constexpr std::string_view kDigitGroupers[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019", "\xA0"};

bool has_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
}

DecimalMark opposite_of(char mark) { return mark == '.' ? DecimalMark::Comma : DecimalMark::Point; }

}  // namespace

std::string take_local_number(std::string_view& text) {
  std::string number;
  std::string_view rest = text;
  while (!rest.empty()) {
    const bool signs_next = rest.size() > 1 && (rest[1] == '+' || rest[1] == '-');
    const bool sign = (rest[0] == '+' || rest[0] == '-') && (number.empty() || number.back() == 'e');
    const bool exponent =
        (rest[0] == 'e' || rest[0] == 'E') && !number.empty() && has_digit_at(rest, signs_next ? 2 : 1);
    if (has_digit_at(rest, 0) || rest[0] == '.' || rest[0] == ',' || sign || exponent) {
      number += exponent ? 'e' : rest[0];
      rest.remove_prefix(1);
      continue;
    }
    const auto* grouper = std::ranges::find_if(kDigitGroupers, [&](std::string_view mark) {
      const std::size_t next = mark.size();
      return !number.empty() && rest.starts_with(mark) && has_digit_at(rest, next) && has_digit_at(rest, next + 1) &&
             has_digit_at(rest, next + 2) && !has_digit_at(rest, next + 3);
    });
    if (grouper == std::end(kDigitGroupers)) break;
    rest.remove_prefix(grouper->size());
  }
  if (number.find_first_of("0123456789") == std::string::npos) return "";
  text = rest;
  return number;
}

DecimalMark decimal_mark_of(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return DecimalMark::Unseen;
  const char mark = number[last];
  if (number.find(mark) != last) return opposite_of(mark);
  const bool could_group = number.find_first_of(".,") == last && number.size() - last == 4 && last >= 1 && last <= 3 &&
                           number[0] != '0' && number.find('e') == std::string_view::npos;
  return could_group ? DecimalMark::Either : static_cast<DecimalMark>(mark);
}

DecimalMark decimal_mark_if_whole(std::string_view number) {
  return opposite_of(number.find('.') == std::string_view::npos ? ',' : '.');
}

std::optional<std::string> plain_number(std::string_view number, DecimalMark mark) {
  const char decimal = mark == DecimalMark::Comma ? ',' : '.';
  const std::string_view whole = number.substr(0, std::min(number.find(decimal), number.find('e')));
  const std::vector<std::string_view> groups = split(whole, static_cast<char>(opposite_of(decimal)));
  std::string plain(groups[0]);
  for (std::size_t i = 1; i < groups.size(); ++i) {
    // India groups by two above the thousands.
    if (plain.empty() || (groups[i].size() != 3 && (groups[i].size() != 2 || i + 1 == groups.size()))) return {};
    plain += groups[i];
  }
  std::string rest(number.substr(whole.size()));
  if (rest.find_first_of(".,", 1) != std::string::npos) return {};
  if (rest.starts_with(decimal)) rest[0] = '.';
  return plain + rest;
}

}  // namespace warpline
