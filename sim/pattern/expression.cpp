#include "sim/pattern/expression.h"

#include <algorithm>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lower.h"
#include "sim/pattern/lowering/types.h"
#include "sim/pattern/pattern_source.h"

namespace warpline {
namespace {

constexpr Bytes kExpressionSharedSize = 48 * kKiB;  // what any GPU gives a block without being asked

void check_element_type(const std::string& type) {
  const pattern::NameSet known = pattern::TypeTable().builtin_names();
  const bool is_integer = type == "unsigned" || type == "long long" || type == "unsigned long long";
  if (is_integer || (known.contains(type) && type != "void" && type != "auto" && type != "thread_block")) return;
  fail("'{}' is not an element type; did you mean {}?", shorten(type, 40),
       nearest_name(type, std::vector<std::string>(known.begin(), known.end())));
}

std::string dim3_text(const Dim3& size) { return fmt::format("dim3({}, {}, {})", size.x, size.y, size.z); }

// The kernel's text up to the expression.
std::string expression_prologue(const pattern::Tokens& tokens, const ExpressionOptions& options) {
  std::string text;
  pattern::NameSet declared;
  for (const auto& define : options.pattern.defines) {
    text += fmt::format("const auto {} = 0;", define.first);
    declared.insert(define.first);
  }
  std::string shared;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const bool is_member = i > 0 && (tokens[i - 1].is(".") || tokens[i - 1].is("->"));
    if (tokens[i].kind != pattern::Token::Kind::Name || !tokens[i + 1].is("[") || is_member) continue;
    if (!declared.insert(tokens[i].text).second) continue;
    (options.shared ? shared : text) +=
        fmt::format("{}{} {}[];", options.shared ? "extern __shared__ " : "", options.type, tokens[i].text);
  }
  text += fmt::format("kernel expression<<<{}, {}, {}>>> {{ {}", dim3_text(options.grid), dim3_text(options.block),
                      options.shared ? kExpressionSharedSize : 0, shared);
  for (const char* name : {"i", "t", "tid", "idx"}) {
    if (!declared.contains(name)) text += fmt::format("int {} = blockIdx.x * blockDim.x + threadIdx.x;", name);
  }
  return text + "{";
}

}  // namespace

std::unique_ptr<Source> open_expression(std::string_view expression, const ExpressionOptions& options) {
  check_element_type(options.type);
  const auto module = std::make_shared<pattern::Module>(pattern::Module{{expression, "expression"}});
  module->is_expression = true;
  const pattern::SourceText& source = module->source;
  const pattern::Tokens typed = pattern::tokenize(source);
  pattern::Tokens tokens = pattern::tokenize_at(expression_prologue(typed, options), source.file(), 0);
  tokens.insert(tokens.end(), typed.begin(), typed.end());
  const pattern::Tokens epilogue = pattern::tokenize_at(";}}", source.file(), source.text().size());
  tokens.insert(tokens.end(), epilogue.begin(), epilogue.end());
  pattern::lower(*module, tokens, options.pattern);
  const std::vector<Site>& sites = module->kernels.front().sites;
  if (std::none_of(sites.begin(), sites.end(), [](const Site& site) { return has_lanes(site.kind); })) {
    source.fail_at(0, "this makes no access; index an array, as in a[threadIdx.x * 2]");
  }
  return pattern::source_of(module);
}

}  // namespace warpline
