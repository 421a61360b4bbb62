#include "sim/trace/text/text_source.h"

#include "sim/base/parse_error.h"

namespace warpline {

TextSource::TextSource(const char* format, const char* remedy, InputStream input, const ReadOptions& options)
    : input_(std::move(input)), options_(options), info_{.format = format}, remedy_(remedy) {}

std::optional<Event> TextSource::next() {
  if (ended_) return std::nullopt;
  try {
    try {
      return read_event();
    } catch (const ParseError& error) {
      fail("{}: {}; {}", input_.position(), error.what(), remedy_);
    }
  } catch (const Error& error) {
    ended_ = true;
    if (!options_.salvage) throw;
    info_.notes.push_back(salvage_note("left out a damaged kernel and all after it", error.what()));
    return std::nullopt;
  }
}

}  // namespace warpline
