#include "sim/base/json.h"

#include <set>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {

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

std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

}  // namespace warpline
