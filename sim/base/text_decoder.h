#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// Turns UTF-16, which PowerShell and spreadsheets write, into UTF-8 piece by piece. Its byte-order mark gives the
// order.
class Utf16Decoder {
 public:
  static bool has_mark(std::string_view start);

  // The text of the whole characters so far; the first bytes of another wait for the next call.
  std::string decode(std::string_view bytes);

 private:
  std::string waiting_;
  bool started_ = false;
  bool big_endian_ = false;
};

// The text of a whole file as UTF-8, without its byte-order mark.
std::string decode_text(std::string bytes);

// Lines may end with LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace warpline
