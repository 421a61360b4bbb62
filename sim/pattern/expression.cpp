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

using pattern::Token;
using pattern::Tokens;

// What is typed: declarations of arrays in global memory, and the statements of the kernel.
struct Parts {
  Tokens arrays;
  Tokens statements;
  pattern::NameSet declared;
};

// `int b[1024] = i * 2;` and `__device__ float a[32][32];` are global, since a local array can be written as neither.
Parts parts_of(const Tokens& typed) {
  Parts parts;
  for (auto first = typed.begin(); first != typed.end();) {
    const auto last = std::find_if(first, typed.end(), [](const Token& token) { return token.is(";"); });
    const auto bracket = std::find_if(first, last, [](const Token& token) { return token.kind != Token::Kind::Name; });
    const auto equals = std::find_if(bracket, last, [](const Token& token) { return token.is("="); });
    const bool declares_array =
        last != typed.end() && bracket - first >= 2 && bracket->is("[") && !first->is("else") && !first->is("do");
    const bool is_global = declares_array && (first->is("__device__") || first->is("__constant__") ||
                                              (equals != last && !equals[1].is("{")));
    if (declares_array) parts.declared.insert(bracket[-1].text);
    const auto end = last == typed.end() ? last : last + 1;
    Tokens& part = is_global ? parts.arrays : parts.statements;
    part.insert(part.end(), first, end);
    first = end;
  }
  return parts;
}

// `open` is the first bracket after the name of an array that has not been declared.
void check_one_index(const pattern::SourceText& source, const Tokens& tokens, std::size_t open,
                     const ExpressionOptions& options) {
  std::size_t close = open;
  for (int depth = 1; depth > 0 && close + 1 < tokens.size();) {
    ++close;
    depth += tokens[close].is("[") ? 1 : tokens[close].is("]") ? -1 : 0;
  }
  if (close + 1 >= tokens.size() || !tokens[close + 1].is("[")) return;
  source.fail_at(tokens[close + 1].begin,
                 "the length of a row of '{0}' is unknown; declare the array before the expression, as in `{1} {2} "
                 "{0}{3}; {0}[threadIdx.y][threadIdx.x]`",
                 shorten(tokens[open - 1].text, 64), options.shared ? "__shared__" : "__device__", options.type,
                 options.shared ? "[32][32]" : "[1024][1024]");
}

// The kernel's text up to the expression.
std::string expression_prologue(const pattern::SourceText& source, const Parts& parts,
                                const ExpressionOptions& options) {
  const Tokens& tokens = parts.statements;
  std::string text;
  pattern::NameSet declared = parts.declared;
  for (const auto& define : options.pattern.defines) declared.insert(define.first);
  std::string shared;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const bool is_member = i > 0 && (tokens[i - 1].is(".") || tokens[i - 1].is("->"));
    if (tokens[i].kind != Token::Kind::Name || !tokens[i + 1].is("[") || is_member) continue;
    if (!declared.insert(tokens[i].text).second) continue;
    const bool is_declaration =
        i > 0 && (tokens[i - 1].is(",") || (tokens[i - 1].kind == Token::Kind::Name && !tokens[i - 1].is("else")));
    if (!is_declaration) check_one_index(source, tokens, i + 1, options);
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

Dim3 parse_dimensions(std::string_view text, std::string_view what) {
  std::string list = to_lower(text);
  std::ranges::replace(list, 'x', ',');
  std::vector<std::uint32_t> sizes;
  for (const std::string_view part : split(list, ',')) {
    const double size = parse_number(trim(part)).value_or(0);
    if (size < 1 || size > 2147483647 || size != static_cast<std::uint32_t>(size) || sizes.size() == 3) {
      fail("{} '{}' is not a size; write up to three whole numbers, as 256 or 16x16", what, shorten(text, 60));
    }
    sizes.push_back(static_cast<std::uint32_t>(size));
  }
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

std::unique_ptr<Source> open_expression(std::string_view expression, const ExpressionOptions& options) {
  check_element_type(options.type);
  const auto module = std::make_shared<pattern::Module>(pattern::Module{{expression, kExpressionName}});
  module->is_expression = true;
  const pattern::SourceText& source = module->source;
  const Parts parts = parts_of(pattern::tokenize(source));
  std::string constants;
  for (const auto& define : options.pattern.defines) constants += fmt::format("const auto {} = 0;", define.first);
  Tokens tokens = pattern::tokenize_at(constants, source.file(), 0);
  for (const Tokens& part :
       {parts.arrays, pattern::tokenize_at(expression_prologue(source, parts, options), source.file(), 0),
        parts.statements, pattern::tokenize_at(";}}", source.file(), source.text().size())}) {
    tokens.insert(tokens.end(), part.begin(), part.end());
  }
  pattern::lower(*module, tokens, options.pattern);
  const std::vector<Site>& sites = module->kernels.front().sites;
  if (std::none_of(sites.begin(), sites.end(), [](const Site& site) { return has_lanes(site.kind); })) {
    source.fail_at(0, "this makes no access; index an array, as in a[threadIdx.x * 2]");
  }
  for (const Site& site : sites) {
    if (site.space != Space::Local) continue;
    module->kernels.front().note(fmt::format(
        "As it is declared, each thread has its own '{}', in local memory. For one array in global memory, put "
        "__device__ before its declaration.",
        site.array));
  }
  return pattern::source_of(module);
}

}  // namespace warpline
