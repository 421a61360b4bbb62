#include "sim/playground/playground.h"
#include "sim/trace/wlt/reader.h"

// In imports.js.
extern "C" void tell_page(const char* message);

// Takes a question as JSON. Its answer, and any news before that, go to tell_page().
extern "C" void ask(const char* question) {
  using warpline::Json;
  static warpline::playground::Playground playground(
      [](const std::string& path) { return warpline::wlt::open_trace(warpline::File::open(path)); },
      [](const Json& message) { tell_page(warpline::json_line(message).c_str()); });
  tell_page(warpline::json_line(playground.answer(Json::parse(question))).c_str());
}
