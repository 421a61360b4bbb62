#include "sim/explain/fixes/source_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "sim/base/text.h"
#include "sim/report/source_file.h"

namespace warpline {
namespace {

using Words = std::vector<std::string>;

bool is_in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Names, numbers and single marks, by line, with no comments.
std::vector<Words> words_by_line(std::string_view text) {
  std::vector<Words> lines(1);
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const std::string_view rest = text.substr(at);
    const bool is_comment = rest.starts_with("//") || rest.starts_with("/*");
    end = at + 1;
    if (is_comment) end = rest[1] == '/' ? text.find('\n', at) : std::min(text.find("*/", at + 2), text.size()) + 2;
    while (is_in_word(text[at]) && end < text.size() && is_in_word(text[end])) ++end;
    const std::string_view word = text.substr(at, end - at);
    if (!is_comment && !trim(word).empty()) lines.back().emplace_back(word);
    lines.resize(lines.size() + std::ranges::count(word, '\n'));
  }
  return lines;
}

bool holds(const Words& line, std::string_view word) { return std::ranges::find(line, word) != line.end(); }

bool starts_a_loop(const Words& line) { return holds(line, "for") || holds(line, "while") || holds(line, "do"); }

bool starts_a_function(const Words& line) {
  return holds(line, "__global__") || holds(line, "__device__") || holds(line, "kernel");
}

// Of "float", "uchar4" or "__half2"; 0 for any other word.
Bytes size_of_type(std::string_view type) {
  constexpr auto kScalars = std::to_array<std::pair<std::string_view, Bytes>>(
      {{"char", 1},   {"uchar", 1},  {"bool", 1},     {"int8_t", 1},        {"uint8_t", 1}, {"short", 2},
       {"ushort", 2}, {"half", 2},   {"__half", 2},   {"__nv_bfloat16", 2}, {"int16_t", 2}, {"uint16_t", 2},
       {"int", 4},    {"uint", 4},   {"unsigned", 4}, {"float", 4},         {"int32_t", 4}, {"uint32_t", 4},
       {"long", 8},   {"double", 8}, {"size_t", 8},   {"int64_t", 8},       {"uint64_t", 8}});
  for (const auto& [scalar, size] : kScalars) {
    if (!type.starts_with(scalar)) continue;
    const std::string_view count = type.substr(scalar.size());
    if (count.empty()) return size;
    if (count == "2" || count == "3" || count == "4") return size * (count[0] - '0');
  }
  return 0;
}

// A sum of products of numbers and of the constants above it.
std::optional<std::uint64_t> value_of(std::span<const std::string> words, std::span<const Words> lines,
                                      unsigned depth = 0) {
  const auto constant = [&](const std::string& name) -> std::optional<std::uint64_t> {
    constexpr double kLargest = 1 << 20;
    if (const auto number = parse_number(name)) return *number <= kLargest ? std::optional(*number) : std::nullopt;
    for (std::size_t line = lines.size(); line-- > 0;) {
      const Words& above = lines[line];
      auto first = std::ranges::find(above, name);
      if (first == above.end() || first == above.begin() || first + 1 == above.end()) continue;
      if (first[-1] != "define" && first[1] != "=") continue;
      first += first[1] == "=" ? 2 : 1;
      const auto last = std::find_if(first, above.end(), [](const auto& word) { return word == ";" || word == ","; });
      return value_of({first, last}, lines.first(line), depth + 1);
    }
    return std::nullopt;
  };
  constexpr std::size_t kMostWords = 5;
  constexpr unsigned kDeepest = 3;
  if (words.size() > 2 && words.front() == "(" && words.back() == ")") words = words.subspan(1, words.size() - 2);
  if (words.size() % 2 == 0 || words.size() > kMostWords || depth > kDeepest) return std::nullopt;
  std::uint64_t sum = 0;
  std::uint64_t product = 1;
  for (std::size_t at = 0; at < words.size(); at += 2) {
    const std::optional<std::uint64_t> value = constant(words[at]);
    const std::string_view mark = at + 1 < words.size() ? std::string_view(words[at + 1]) : "+";
    if (!value || (mark != "+" && mark != "*")) return std::nullopt;
    product *= *value;
    if (mark == "+") sum += std::exchange(product, 1);
  }
  return sum;
}

// As in `(const Particle* all,`. Its type may be unknown, and it still hides the same name further up.
bool is_pointer_parameter(const Words& line, std::size_t at) {
  if (at < 2 || at + 1 == line.size() || (line[at + 1] != "," && line[at + 1] != ")")) return false;
  return line[at - 1].starts_with("__restrict") || (line[at - 1] == "*" && is_in_word(line[at - 2].front()));
}

// The declaration of the name at place `at` of the last line, if it is one.
std::optional<Declaration> declaration_at(std::span<const Words> lines, std::size_t at) {
  const Words& line = lines.back();
  Declaration found;
  std::size_t start = at;
  for (; start > 0 && line[start - 1] != ";"; --start) {
    if (line[start - 1] == "__shared__") found.space = Space::Shared;
    if (line[start - 1] == "__constant__") found.space = Space::Constant;
  }
  for (std::size_t before = at; before-- > start && found.element == 0;) {
    const std::string& word = line[before];
    found.element = size_of_type(word);
    if (found.element > 0) found.type = word;
    const bool qualifies = word == "*" || word == "const" || word == "volatile" || word.starts_with("__restrict");
    if (!qualifies && found.space == Space::Global) break;
  }
  if (found.element == 0 && found.space == Space::Global) return std::nullopt;
  for (auto open = line.begin() + at + 1; open != line.end() && *open == "[";) {
    const auto close = std::find(open, line.end(), "]");
    if (close == line.end()) break;
    found.dimensions.push_back(join({open + 1, close}, " "));
    found.last_dimension = value_of({open + 1, close}, lines);
    open = close + 1;
  }
  return found;
}

}  // namespace

SourceCode::SourceCode(const Kernel& kernel, const std::filesystem::path& input) {
  std::map<std::string, std::vector<const Site*>> sites_by_file;
  for (const Site& site : kernel.sites()) {
    if (site.line > 0) sites_by_file[site.file].push_back(&site);
  }
  for (const auto& [file, sites] : sites_by_file) {
    const std::string text = find_source_file(sites, input).text;
    if (!text.empty()) files_[file] = words_by_line(text);
  }
}

std::span<const SourceCode::Words> SourceCode::lines_above(const Site& site) const {
  const auto file = files_.find(site.file);
  if (file == files_.end() || site.line > file->second.size()) return {};
  return std::span(file->second).first(site.line);
}

std::uint32_t SourceCode::loop_around(const Site& site) const {
  const std::span<const Words> lines = lines_above(site);
  int closed = 0;       // blocks that end between a line and the site
  bool governs = true;  // whether the line's statement runs on to the site, or to a block round it
  for (std::size_t number = lines.size(); number > 0; --number) {
    const Words& line = lines[number - 1];
    if (line.empty() || line.front() == "#") continue;
    if (number < lines.size()) {
      governs = governs && line.back() != ";" && line.back() != "}";
      for (auto word = line.rbegin(); word != line.rend(); ++word) {
        closed += *word == "}" ? 1 : *word == "{" ? -1 : 0;
        governs |= closed < 0;
        closed = std::max(closed, 0);
      }
    }
    if (governs && starts_a_loop(line)) return static_cast<std::uint32_t>(number);
    if (starts_a_function(line)) break;
  }
  return 0;
}

std::optional<LoopForm> SourceCode::form_of_loop_around(const Site& site) const {
  constexpr std::size_t kMostLines = 500;
  const std::uint32_t first = loop_around(site);
  if (first == 0) return std::nullopt;
  const std::vector<Words>& lines = files_.at(site.file);
  Words words;
  for (std::size_t line = first - 1; line < std::min(lines.size(), first + kMostLines); ++line) {
    if (!holds(lines[line], "#")) words.insert(words.end(), lines[line].begin(), lines[line].end());
  }
  // A line may hold several loops, and then any of them may be the site's.
  LoopForm form = LoopForm::Free;
  for (std::size_t at = 0; at < std::min(lines[first - 1].size(), words.size()); ++at) {
    if (starts_a_loop({words[at]})) form = std::max(form, form_of_loop(std::span(words).subspan(at)));
  }
  return form;
}

bool SourceCode::stores_a_formula(const Site& site) const {
  if (!has(site)) return false;
  const Words& line = lines_above(site).back();
  const auto assignment = std::find(line.rbegin(), line.rend(), "=").base();
  return std::find(assignment, line.end(), ";") - assignment != 1;
}

std::string SourceCode::spaced_line(const Site& site) const {
  return " " + join(has(site) ? lines_above(site).back() : words_by_line(site.text).front(), " ") + " ";
}

bool SourceCode::parts_thread_from_block(const Site& site) const {
  return has_statement(site, [](const Words& words) { return holds(words, "threadIdx") != holds(words, "blockIdx"); });
}

bool SourceCode::has_constant_for_block_size(const Site& site) const {
  return has_statement(site, [](const Words& words) {
    return std::ranges::count(words, "blockIdx") > std::ranges::count(words, "blockDim");
  });
}

bool SourceCode::has_statement(const Site& site, bool (*is_such)(const Words&)) const {
  std::size_t line = lines_above(site).size();
  if (line == 0) return false;
  const std::vector<Words>& lines = files_.at(site.file);
  while (--line > 0 && !starts_a_function(lines[line])) {
  }
  int depth = 0;
  Words statement;
  for (; line < lines.size() && (depth > 0 || line < site.line); ++line) {
    for (const std::string& word : lines[line]) {
      depth += word == "{" ? 1 : word == "}" ? -1 : 0;
      statement.push_back(word);
      if (word != ";") continue;
      if (is_such(statement)) return true;
      statement.clear();
    }
  }
  return false;
}

std::optional<Declaration> SourceCode::declaration_of(std::string_view array, const Site& site) const {
  for (std::span<const Words> lines = lines_above(site); !lines.empty(); lines = lines.first(lines.size() - 1)) {
    const auto name = std::ranges::find(lines.back(), array);
    if (name == lines.back().end()) continue;
    std::optional<Declaration> found = declaration_at(lines, name - lines.back().begin());
    if (!found && is_pointer_parameter(lines.back(), name - lines.back().begin())) return std::nullopt;
    if (!found) continue;
    found->location = location_of({.file = site.file, .line = static_cast<std::uint32_t>(lines.size())});
    return found;
  }
  return std::nullopt;
}

std::vector<std::string> SourceCode::arrays_at(const Site& site) const {
  std::vector<std::string> names;
  const Words words = words_by_line(site.text).front();
  for (const std::string& word : words) {
    if (!is_in_word(word.front()) || std::ranges::count(names, word) > 0) continue;
    const std::optional<Declaration> declaration = declaration_of(word, site);
    if (declaration && declaration->space == site.space && !declaration->dimensions.empty()) names.push_back(word);
  }
  return names;
}

}  // namespace warpline
