#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/base/json.h"
#include "sim/pattern/expression.h"
#include "sim/run/run_request.h"

namespace warpline::playground {

using OpenTrace = std::function<std::unique_ptr<Source>(const std::string& path)>;

// What stands for the editor's text in errors and advice.
constexpr const char* kCodeName = "kernel.cu";

// A preset with changes such as "l2.size=25MiB l1.ways=8".
Config with_settings(Config config, std::string_view settings);

// What a page wants simulated: the text of its editor or a trace, on some GPU.
class Program {
 public:
  enum class Form : std::uint8_t { Expression, Pattern, Trace };

  struct Constant {
    std::string name;
    std::int64_t written = 0;  // what it is until a slider moves
    std::int64_t value = 0;
  };

  // The fields are those of `Program` in messages.ts. Defines that the text has no constant for are left out.
  Program(const Json& fields, OpenTrace open_trace);

  Form form() const { return form_; }
  const RunRequest& request() const { return request_; }
  const std::vector<Constant>& constants() const { return constants_; }

  // Gives new values to the constants that are worked out from changed ones. It throws if a change spoils the text.
  void follow_defines();

  std::unique_ptr<Source> open() const;

 private:
  Form form_ = Form::Pattern;
  std::string code_;
  ExpressionOptions expression_;
  OpenTrace open_trace_;
  RunRequest request_;
  std::vector<Constant> constants_;
};

}  // namespace warpline::playground
