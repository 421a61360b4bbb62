#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sim/stream/source.h"
#include "sim/trace/io/input_stream.h"
#include "sim/trace/read_options.h"

// The plain table of docs/traces.md: a row is a warp's request or one thread's access.
namespace warpline {

bool starts_table(std::string_view start);

// Whether the very first line is a header, so that nothing in the cells below can be another format's sign.
bool starts_with_table_header(std::string_view start);

std::unique_ptr<Source> open_table(InputStream input, const ReadOptions& options);

// Writes CSV that open_table reads back to the same events.
class TableWriter {
 public:
  explicit TableWriter(std::function<void(std::string_view bytes)> output);

  void add(const Event& event);

  // A warning about the whole trace.
  void add_note(std::string_view note);

 private:
  void add_kernel(const Kernel& kernel);

  std::function<void(std::string_view)> output_;
};

}  // namespace warpline
