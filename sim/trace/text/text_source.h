#pragma once

#include <optional>
#include <string_view>

#include "sim/stream/source.h"
#include "sim/trace/io/input_stream.h"
#include "sim/trace/read_options.h"
#include "sim/trace/store/kernel_builder.h"

namespace warpline {

// What the sources that read one text file from start to end have in common: errors with their line, and salvage.
class TextSource : public Source {
 public:
  const SourceInfo& info() const final { return info_; }
  std::optional<Event> next() final;

 protected:
  TextSource(const char* format, const char* remedy, InputStream input, const ReadOptions& options);

  // May throw ParseError about the line that was read last.
  virtual std::optional<Event> read_event() = 0;

  InputStream input_;
  ReadOptions options_;
  SourceInfo info_;
  FrameStore store_;

 private:
  const char* remedy_;
  bool ended_ = false;
};

// A record for a format that shows no registers: loads go ahead, and all else waits for the loads before it.
constexpr Record record_without_registers(Kind kind) {
  const std::uint8_t wait = kind == Kind::Load || kind == Kind::Prefetch || kind == Kind::AsyncCopy ? 0 : 1;
  return {.wait_memory = wait, .wait_shared = wait};
}

}  // namespace warpline
