#include "sim/base/json.h"

#include <set>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

// JSON lets DEL and the C1 controls stand raw, but a terminal obeys them.
std::string dump_for_terminal(const Json& json, int indent) {
  const std::string raw = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  std::string text;
  text.reserve(raw.size() + 1);
  for (std::size_t at = 0; at < raw.size(); ++at) {
    const bool is_c1 = raw[at] == '\xC2' && static_cast<unsigned char>(raw[at + 1]) < 0xA0;
    if (is_c1 || raw[at] == '\x7F') {
      at += is_c1 ? 1 : 0;
      text += fmt::format("\\u{:04x}", static_cast<unsigned char>(raw[at]));
    } else {
      text += raw[at];
    }
  }
  return text;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view file) {
  constexpr int kDeepestNesting = 64;
  std::vector<std::set<std::string>> keys_of_open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kDeepestNesting) fail("{}: nested deeper than {} levels; flatten it", file, kDeepestNesting);
    if (event == Json::parse_event_t::object_start) keys_of_open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) keys_of_open_objects.pop_back();
    if (event == Json::parse_event_t::key && !keys_of_open_objects.back().insert(value.get<std::string>()).second) {
      fail("{}: the key '{}' is given twice; keep one", file, shorten(value.get<std::string>(), 80));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("{}: {}; correct the JSON there (keys need double quotes, and no comma may end a list)", file,
         shorten(message.substr(message.find("] ") + 2), 240));
  }
}

std::string json_text(const Json& json) { return dump_for_terminal(json, 2) + '\n'; }

std::string json_line(const Json& json) { return dump_for_terminal(json, -1); }

}  // namespace warpline
