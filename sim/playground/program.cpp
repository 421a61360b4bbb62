#include "sim/playground/program.h"

#include <algorithm>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/pattern/syntax/lexer.h"

namespace warpline::playground {
namespace {

using pattern::Token;

bool has_kernel(const pattern::Tokens& tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    return token.is("<<<") || token.is("__global__") || token.is("__kernel") || token.is("void") || token.is("#") ||
           (token.is("kernel") && token.starts_line);
  });
}

bool is_in_capitals(const std::string& name) {
  return name.front() != '_' && !name.ends_with("_MAX") && !name.ends_with("_MIN") &&
         std::ranges::none_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

// In an expression, a name in capitals that is neither declared, indexed nor called is a constant.
std::vector<std::string> free_constants(const pattern::Tokens& tokens) {
  std::vector<std::string> names;
  std::set<std::string> others;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind != Token::Kind::Name || !is_in_capitals(token.text)) continue;
    const bool is_declared = at > 0 && (tokens[at - 1].kind == Token::Kind::Name || tokens[at - 1].is("."));
    const bool is_no_constant =
        at + 1 < tokens.size() && (tokens[at + 1].is("[") || tokens[at + 1].is("(") || tokens[at + 1].is("="));
    if (is_declared || is_no_constant) others.insert(token.text);
    if (std::ranges::count(names, token.text) == 0) names.push_back(token.text);
  }
  std::erase_if(names, [&](const std::string& name) { return others.contains(name); });
  return names;
}

// Settings that leave an SM room for so few lines that one warp can be seen to push them out.
std::string tiny_l1(const Config& config) {
  constexpr Bytes kLines = 8;
  return fmt::format(
      "shared.in_l1=false l1.pooled_data=false l1.reserved=0 l1.banks=1 l1.guards_hits=false "
      "l1.ways={} l1.size={}",
      kLines, kLines * config.l1.line_size);
}

ExpressionOptions expression_options(const Json& fields) {
  return {.type = fields.value("type", ExpressionOptions{}.type),
          .block = parse_dimensions(fields.value("block", "256"), "the block"),
          .grid = parse_dimensions(fields.value("grid", "1"), "the grid"),
          .shared = fields.value("shared", false)};
}

}  // namespace

Config with_settings(Config config, std::string_view settings) {
  // A key is the last word before its "=", so a value may hold spaces and commas, as "25 MiB" does.
  std::string rest(trim(settings));
  while (!rest.empty()) {
    const std::size_t equals = rest.find('=');
    if (equals == std::string::npos) fail("'{}' needs a key and a value; write it as l2.size=25MiB", shorten(rest, 60));
    const std::size_t next_equals = rest.find('=', equals + 1);
    const std::size_t end =
        next_equals == std::string::npos
            ? rest.size()
            : std::max(equals + 1, rest.find_last_of(" \t\n,;", rest.find_last_not_of(' ', next_equals - 1)) + 1);
    const std::string value = rest.substr(equals + 1, end - equals - 1);
    set_key(config, trim(rest.substr(0, equals)), trim(value.substr(0, value.find_last_not_of(" ,;") + 1)));
    rest = std::string(trim(rest.substr(end)));
  }
  validate(config);
  return config;
}

Program::Program(const Json& fields, OpenTrace open_trace)
    : code_(fields.value("code", "")), open_trace_(std::move(open_trace)) {
  const std::string gpu = fields.value("gpu", "");
  request_.input = fields.value("trace", "");
  if (!request_.input.empty()) form_ = Form::Trace;
  const Device device = form_ == Form::Trace && gpu.empty() ? open()->info().device : Device{};
  request_.config =
      with_settings(gpu.empty() ? config_for_device(device) : load_config(gpu), fields.value("settings", ""));
  if (fields.value("tiny", false)) request_.config = with_settings(request_.config, tiny_l1(request_.config));
  if (form_ == Form::Trace) return;

  const pattern::Tokens tokens = pattern::tokenize({code_, kCodeName});
  const Json given = fields.value("defines", Json::object());
  form_ = has_kernel(tokens) ? Form::Pattern : Form::Expression;
  request_.input = form_ == Form::Pattern ? kCodeName : kExpressionName;
  if (form_ == Form::Expression) {
    expression_ = expression_options(fields);
    for (const std::string& name : free_constants(tokens)) constants_.push_back({name, 1});
  } else {
    for (const PatternConstant& constant : pattern_constants(code_, kCodeName, request_.pattern_options()))
      constants_.push_back({constant.name, constant.value});
  }
  for (Constant& constant : constants_) {
    constant.value = given.value(constant.name, constant.written);
    if (given.contains(constant.name) || form_ == Form::Expression)
      request_.defines[constant.name] = std::to_string(constant.value);
  }
}

void Program::follow_defines() {
  if (form_ != Form::Pattern || request_.defines.empty()) return;
  for (const PatternConstant& changed : pattern_constants(code_, kCodeName, request_.pattern_options())) {
    const auto constant = std::ranges::find(constants_, changed.name, &Constant::name);
    if (constant != constants_.end()) constant->value = changed.value;
  }
}

std::unique_ptr<Source> Program::open() const {
  if (form_ == Form::Trace) return open_trace_(request_.input);
  if (form_ == Form::Pattern) return open_pattern(code_, kCodeName, request_.pattern_options());
  ExpressionOptions options = expression_;
  options.pattern = request_.pattern_options();
  return open_expression(code_, options);
}

}  // namespace warpline::playground
