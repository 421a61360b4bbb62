#include "sim/pattern/syntax/source_text.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

SourceText::SourceText(std::string_view text, std::string file) { add_file(text, std::move(file)); }

Position SourceText::add_file(std::string_view text, std::string file) {
  if (text_.size() + text.size() > kMaxFileSize) {
    fail("{}: a pattern may hold {} at most, with its headers; keep only the kernels and their launches", file,
         format_size(kMaxFileSize));
  }
  if (text.find('\0') != std::string_view::npos) {
    fail("{}: this is UTF-16 or binary data; save the pattern as UTF-8 text", file);
  }
  if (!files_.empty()) text_ += '\n';
  const auto begin = static_cast<Position>(text_.size());
  files_.push_back({std::move(file), begin, line_starts_.size()});
  line_starts_.push_back(begin);
  text = without_byte_order_mark(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    text_ += text[i] == '\r' ? '\n' : text[i];
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
    if (text_.size() - line_starts_.back() > kMaxLineLength) {
      fail_at(line_starts_.back(), "this line is longer than {} bytes; break it up", format_count(kMaxLineLength));
    }
  }
  return begin;
}

std::vector<std::string> SourceText::files() const {
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const File& file : files_) names.push_back(file.name);
  return names;
}

const SourceText::File& SourceText::entry_of(Position at) const {
  return *std::prev(std::ranges::upper_bound(files_, at, {}, &File::begin));
}

std::size_t SourceText::index_of_line(Position at) const {
  return std::ranges::upper_bound(line_starts_, at) - line_starts_.begin() - 1;
}

std::uint32_t SourceText::line_of(Position at) const { return index_of_line(at) - entry_of(at).lines_before + 1; }

std::string SourceText::place_of(Position at) const {
  const Position start = line_starts_[index_of_line(at)];
  return fmt::format("{}:{}:{}", file_of(at), line_of(at), display_width(text().substr(start, at - start)) + 1);
}

std::string SourceText::excerpt(Position begin, Position end) const {
  constexpr Position kLongest = 200;
  std::string result;
  for (const char c : text().substr(begin, std::min(end - begin, 2 * kLongest))) {
    const bool blank = c == ' ' || c == '\t' || c == '\n';
    if (!blank || !result.ends_with(' ')) result += blank ? ' ' : c;
  }
  return shorten(result, kLongest);
}

void SourceText::unsupported(Position at, std::string_view what) const {
  fail_at(at, "a pattern cannot take {}; write the same accesses without it, or add --compile to send it through nvcc",
          what);
}

void SourceText::raise(Position at, std::string message) const {
  constexpr std::string_view kCompile = ", or add --compile to send it through nvcc";
  if (!can_go_to_nvcc() && message.ends_with(kCompile)) message.resize(message.size() - kCompile.size());
  constexpr std::size_t kShownBefore = 56;
  constexpr std::size_t kShown = 76;
  const Position start = line_starts_[index_of_line(at)];
  std::string line(text().substr(start, text().find('\n', start) - start));
  std::replace(line.begin(), line.end(), '\t', ' ');
  std::size_t column = at - start;
  if (line.size() > kShown && column > kShownBefore) {
    line.replace(0, column - kShownBefore + 3, "...");
    column = kShownBefore;
  }
  const std::size_t indent = display_width(printable(line.substr(0, column)));
  fail("{}: {}\n  {}\n  {}^", place_of(at), printable(message), shorten(line, kShown), std::string(indent, ' '));
}

}  // namespace warpline::pattern
