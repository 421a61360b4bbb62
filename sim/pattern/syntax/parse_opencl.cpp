// OpenCL's qualifiers, and the line that launches its kernels.
#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/words.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

// Empty if the word is no such qualifier. Images are refused by their type, so their access is of no account.
std::optional<Storage> address_space_of(const Token& token) {
  const std::string_view word = std::string_view(token.text).substr(token.text.starts_with("__") ? 2 : 0);
  if (word == "local") return Storage::Shared;
  if (word == "constant") return Storage::Constant;
  if (word == "global") return Storage::Device;
  if (word == "private" || token.is("__generic") || word == "read_only" || word == "write_only" || word == "read_write")
    return Storage::Plain;
  return std::nullopt;
}

std::string example_argument(const Declaration& parameter, std::size_t work_items) {
  const TypeSyntax& type = parameter.type;
  if (type.address_space == Storage::Shared) return fmt::format("{} * sizeof({})", work_items, type.name);
  if (type.pointers > 0 || !parameter.extents.empty()) return parameter.name;
  const bool is_whole = is_among("int uint size_t", type.name) || type.name == "unsigned int";
  return is_whole ? "1024" : type.name == "float" || type.name == "double" ? "1.0" : "(" + type.name + "){1}";
}

}  // namespace

Tokens with_cuda_keywords(const Tokens& tokens) {
  Tokens result;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Token& token = result.emplace_back(tokens[i]);
    if (token.is("kernel") || token.is("__kernel")) token.text = "__global__";
    if (!token.is("__attribute__") || i + 5 >= tokens.size() || !tokens[i + 3].is("opencl_unroll_hint")) continue;
    token.kind = Token::Kind::Unroll;
    token.text = "#pragma unroll";
    result.push_back(tokens[i + 2]);
    const bool has_count = tokens[i + 4].is("(");
    int depth = 1;
    for (i += has_count ? 5 : 4; depth > 0 && i < tokens.size(); ++i) {
      depth += tokens[i].is("(") ? 1 : tokens[i].is(")") ? -1 : 0;
      result.push_back(tokens[i]);
    }
    if (has_count) ++i;
  }
  return result;
}

bool Parser::at_address_space(std::size_t ahead) const {
  return source_.dialect() == Dialect::OpenCl && address_space_of(peek(ahead)).has_value();
}

bool Parser::address_space(TypeSyntax& type) {
  if (!at_address_space(0)) return false;
  const Token& word = take();
  const Storage space = address_space_of(word).value_or(Storage::Plain);
  if (space == Storage::Plain) return true;
  if (type.pointers > 0) source_.unsupported(word.begin, "a pointer that itself lies outside private memory");
  type.address_space = space;
  type.is_const |= space == Storage::Constant;
  return true;
}

// An address space says where a pointer leads, but where any other variable lies.
void Parser::place_in_address_space(Declaration& declaration) const {
  const Storage space = declaration.type.address_space;
  if (space == Storage::Plain || declaration.type.pointers > 0) return;
  // A compiler folds a single constant into the code.
  if (space == Storage::Constant && (is_local_ || declaration.extents.empty())) return;
  declaration.storage = space;
}

bool Parser::at_enqueue() const {
  return source_.dialect() == Dialect::OpenCl && peek().is("enqueue") && peek(1).kind == Token::Kind::Name;
}

Stmt Parser::enqueue() {
  take();
  Stmt result{.kind = Stmt::Kind::Launch, .at = peek().begin, .name = take().text};
  expect("(");
  result.value = node(Expr::Kind::Call, result.at, result.at, result.name, list(")").operands);
  if (!accept("global")) expected("the number of work-items, as in `global(1024) local(256)`,");
  expect("(");
  std::vector<Expr> sizes = {list(")")};
  if (accept("local")) {
    expect("(");
    sizes.push_back(list(")"));
  }
  result.step = node(Expr::Kind::List, result.at, result.at, "", std::move(sizes));
  expect(";");
  return result;
}

// The most that the body's calls such as get_global_id(1) ask for.
std::size_t Parser::dimensions_of(const Function& kernel) {
  next_ = bodies_.at(&kernel).first_token;
  std::size_t dimensions = 1;
  for (std::size_t ahead = after_brackets(0); ahead-- > 0;) {
    if (!peek(ahead).text.starts_with("get_") || !peek(ahead + 1).is("(")) continue;
    dimensions = std::max<std::size_t>(dimensions, peek(ahead + 2).is("2") ? 3 : peek(ahead + 2).is("1") ? 2 : 1);
  }
  return dimensions;
}

std::string Parser::example_enqueue(const std::string& name) {
  const std::vector<const Function*> overloads = functions({name});
  const auto found = std::ranges::find_if(overloads, &Function::has_body);
  if (found == overloads.end()) return fmt::format("enqueue {}(arguments) global(1024) local(256);", name);
  const Function& kernel = **found;
  std::vector<std::string> arguments;
  for (const Declaration& parameter : kernel.parameters) arguments.push_back(example_argument(parameter, 256));
  constexpr std::array kGlobal = {"1024", "1024, 1024", "64, 64, 64"}, kLocal = {"256", "16, 16", "16, 4, 4"};
  const std::size_t shape = dimensions_of(kernel) - 1;
  return fmt::format("enqueue {}({}) global({}){};", name, join(arguments, ", "), kGlobal.at(shape),
                     kernel.result.required_group.empty() ? fmt::format(" local({})", kLocal.at(shape)) : "");
}

}  // namespace warpline::pattern
