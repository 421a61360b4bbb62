#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/input/open_input.h"

namespace warpline {

// The input that one thread read last, so that a trace is parsed once and not for each point.
class InputCache {
 public:
  std::unique_ptr<Source> open(const std::string& path, const InputOptions& options);

 private:
  std::string path_;
  InputOptions options_;
  std::vector<Event> events_;
  SourceInfo info_;
  std::string error_;
};

}  // namespace warpline
