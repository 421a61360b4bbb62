#include "sim/config/gpgpusim_options.h"

#include <algorithm>
#include <cctype>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"

namespace warpline {

GpgpusimOptions::GpgpusimOptions(std::string_view text, std::string file) : file_(std::move(file)) {
  constexpr std::string_view kWordEnds = " \t\r\n#";
  Option* waiting = nullptr;
  for (std::size_t line = 1; !text.empty();) {
    std::size_t size = 1;
    if (text[0] == '#') {
      size = text.find_first_of("\r\n");
    } else if (kWordEnds.find(text[0]) == std::string_view::npos) {
      const bool quoted = text[0] == '"';
      size = quoted ? text.find('"', 1) : text.find_first_of(kWordEnds);
      if (quoted && size++ == std::string_view::npos) fail("{}:{}: a quote is never closed; close it", file_, line);
      const std::string_view word = text.substr(0, size);
      if (word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0) {
        // A switch needs no value.
        waiting = &options_[to_lower(word.substr(word.starts_with("-gpgpu_") ? 7 : 1))];
        *waiting = {std::string(word), "1", line};
      } else if (waiting != nullptr) {
        waiting->value = quoted ? word.substr(1, size - 2) : word;
        waiting = nullptr;
      } else {
        fail("{}:{}: expected an option such as -gpgpu_n_mem, but found '{}'; put quotes round a value with spaces",
             file_, line, shorten(word, 40));
      }
    }
    size = std::min(size, text.size());
    line += std::ranges::count(text.substr(0, size), '\n');
    text.remove_prefix(size);
  }
}

std::optional<std::string> GpgpusimOptions::text(const std::string& name) {
  const auto found = options_.find(name);
  if (found == options_.end()) return std::nullopt;
  found->second.used = true;
  return found->second.value;
}

std::optional<double> GpgpusimOptions::number(const std::string& name) {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  return number_in(name, *value);
}

double GpgpusimOptions::number_in(const std::string& name, std::string_view part) const {
  const std::optional<double> value = parse_number(trim(part));
  if (!value || *value < 0)
    refuse(name, fmt::format("'{}' is not a number of 0 or more; correct it", shorten(part, 40)));
  return *value;
}

std::vector<std::string> GpgpusimOptions::unused() const {
  std::vector<std::string> names;
  for (const auto& entry : options_) {
    if (!entry.second.used) names.push_back(shorten(entry.second.spelling, 60));
  }
  return names;
}

void GpgpusimOptions::refuse(const std::string& name, std::string_view fault) const {
  const auto found = options_.find(name);
  if (found == options_.end()) fail("{}: {}", file_, fault);
  fail("{}:{}: {}: {}", file_, found->second.line, found->second.spelling, fault);
}

}  // namespace warpline
