#include "sim/pattern/pattern.h"

#include "sim/pattern/lowering/lower.h"
#include "sim/pattern/pattern_source.h"

namespace warpline {

std::unique_ptr<Source> open_pattern(std::string_view text, const std::string& file, const PatternOptions& options) {
  const auto module = std::make_shared<pattern::Module>(pattern::Module{{text, file}});
  pattern::lower(*module, pattern::tokenize(module->source), options);
  return pattern::source_of(module);
}

std::vector<PatternConstant> pattern_constants(std::string_view text, const std::string& file,
                                               const PatternOptions& options) {
  pattern::Module module{{text, file}};
  return pattern::lower(module, pattern::tokenize(module.source), options);
}

}  // namespace warpline
