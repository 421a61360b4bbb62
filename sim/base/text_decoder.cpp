#include "sim/base/text_decoder.h"

#include <boost/locale/encoding_utf.hpp>

#include "sim/base/text.h"

namespace warpline {

bool Utf16Decoder::has_mark(std::string_view start) {
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
}

std::string Utf16Decoder::decode(std::string_view bytes) {
  waiting_ += bytes;
  if (!started_ && waiting_.size() >= 2) {
    started_ = true;
    big_endian_ = waiting_[0] == '\xFE';
    waiting_.erase(0, 2);
  }
  std::u16string units(waiting_.size() / 2, u'\0');
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(waiting_[2 * i + (second ? 1 : 0)]); };
    units[i] = static_cast<char16_t>(byte(!big_endian_) << 8 | byte(big_endian_));
  }
  if (!units.empty() && boost::locale::utf::utf_traits<char16_t>::is_first_surrogate(units.back())) units.pop_back();
  waiting_.erase(0, 2 * units.size());
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string decode_text(std::string bytes) {
  if (Utf16Decoder::has_mark(bytes)) return Utf16Decoder().decode(bytes);
  bytes.erase(0, bytes.size() - without_byte_order_mark(bytes).size());
  return bytes;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = text.find_first_of("\r\n")) != std::string_view::npos;) {
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  lines.push_back(text);
  return lines;
}

}  // namespace warpline
