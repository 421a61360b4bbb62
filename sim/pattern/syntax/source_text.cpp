#include "sim/pattern/syntax/source_text.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {

SourceText::SourceText(std::string_view text, std::string file) : file_(std::move(file)) {
  if (text.size() > kMaxFileSize) {
    fail("{}: a pattern may hold {} at most; keep only the kernels and their launches", file_,
         format_size(kMaxFileSize));
  }
  if (text.find('\0') != std::string_view::npos) {
    fail("{}: this is UTF-16 or binary data; save the pattern as UTF-8 text", file_);
  }
  text = without_byte_order_mark(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    text_ += text[i] == '\r' ? '\n' : text[i];
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
    if (text_.size() - line_starts_.back() > kMaxLineLength) {
      fail_at(line_starts_.back(), "this line is longer than {} bytes; break it up", format_count(kMaxLineLength));
    }
  }
}

std::uint32_t SourceText::line_of(Position at) const {
  return std::upper_bound(line_starts_.begin(), line_starts_.end(), at) - line_starts_.begin();
}

std::string SourceText::place_of(Position at) const {
  const Position start = line_starts_[line_of(at) - 1];
  return fmt::format("{}:{}:{}", file_, line_of(at), display_width(text().substr(start, at - start)) + 1);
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
  fail_at(at, "a pattern cannot take {}; leave it out, or record the real program with `warpline capture`", what);
}

void SourceText::raise(Position at, const std::string& message) const {
  constexpr std::size_t kShownBefore = 56;
  constexpr std::size_t kShown = 76;
  const Position start = line_starts_[line_of(at) - 1];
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
