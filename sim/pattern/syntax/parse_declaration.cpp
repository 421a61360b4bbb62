#include "sim/base/text.h"
#include "sim/pattern/syntax/limits.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {
namespace {

bool is_integer_word(const Token& token) {
  static const NameSet kWords = {"unsigned", "signed", "char", "short", "int", "long"};
  return kWords.contains(token.text);
}

bool is_qualifier(const Token& token) {
  static const NameSet kWords = {
      "const",         "constexpr",         "volatile",         "static",    "inline",
      "extern",        "register",          "struct",           "typename",  "__shared__",
      "__constant__",  "__device__",        "__global__",       "__host__",  "__forceinline__",
      "__noinline__",  "__inline__",        "__managed__",      "__align__", "alignas",
      "__attribute__", "__grid_constant__", "__launch_bounds__"};
  return kWords.contains(token.text);
}

}  // namespace

bool Parser::at_type(std::size_t ahead) const {
  return is_qualifier(peek(ahead)) || is_integer_word(peek(ahead)) ||
         type_names_.contains(peek(after_namespaces(ahead)).text);
}

bool Parser::qualifier(Specifiers& specifiers) {
  if (!is_qualifier(peek())) return false;
  Declaration& common = specifiers.common;
  const Token& word = take();
  common.type.is_const |= word.is("const") || word.is("constexpr");
  common.type.is_volatile |= word.is("volatile");
  common.is_static |= word.is("static");
  common.is_extern |= word.is("extern");
  specifiers.is_kernel |= word.is("__global__");
  if (word.is("__shared__")) common.storage = Storage::Shared;
  if (word.is("__constant__")) common.storage = Storage::Constant;
  if ((word.is("__device__") || word.is("__managed__")) && common.storage == Storage::Plain) {
    common.storage = Storage::Device;
  }
  if (word.is("extern") && peek().kind == Token::Kind::String) take();
  if (word.is("__align__") || word.is("alignas")) common.alignment = condition();
  if ((word.is("__attribute__") || word.is("__launch_bounds__")) && peek().is("(")) next_ += after_brackets(0);
  return true;
}

std::string Parser::integer_type() {
  std::string size = "int";
  bool is_unsigned = false;
  while (is_integer_word(peek())) {
    const Token& word = take();
    is_unsigned |= word.is("unsigned");
    if (word.is("char") || word.is("short") || word.is("long")) size = word.text;
  }
  return is_unsigned ? "unsigned " + size : size;
}

Parser::Specifiers Parser::specifiers() {
  Specifiers result;
  while (qualifier(result)) {
  }
  TypeSyntax& base = result.common.type;
  base.at = peek().begin;
  if (is_integer_word(peek())) {
    base.name = integer_type();
  } else {
    next_ += after_namespaces(0);
    base.name = take_name("a type");
    if (peek().is("<")) {
      base.name += "<...>";  // an unknown type, and an error if a kernel uses it
      next_ += after_brackets(0);
    }
  }
  while (qualifier(result)) {
  }
  return result;
}

void Parser::pointers(TypeSyntax& type) {
  while (true) {
    if (accept("*")) {
      if (++type.pointers > kMaxNesting) expected("a name");
    } else if (accept("__restrict__") || accept("__restrict") || accept("restrict")) {
      type.is_restrict = true;
    } else if (!accept("const") && !accept("volatile")) {
      break;
    }
  }
  type.is_reference = accept("&");
}

TypeSyntax Parser::type() {
  TypeSyntax result = specifiers().common.type;
  pointers(result);
  return result;
}

Declaration Parser::declarator(const Declaration& common, bool needs_name) {
  Declaration result = common;
  pointers(result.type);
  result.at = peek().begin;
  if (peek().is("(")) source_.unsupported(result.at, "a pointer to an array or to a function");
  if (needs_name || peek().kind == Token::Kind::Name) result.name = take_name("a name");
  type_names_.erase(result.name);  // as in `int half = n / 2`
  while (accept("[")) {
    if (result.extents.size() == kMaxNesting) expected("fewer dimensions");
    result.extents.push_back(peek().is("]") ? Expr{} : expression());
    expect("]");
  }
  if (accept("=") || peek().is("{")) {
    result.value = assignment();
  } else if (accept("(")) {
    result.value = list(")");
  }
  return result;
}

Stmt Parser::declarators(Stmt::Kind kind, const Declaration& common) {
  Stmt result{.kind = kind, .at = common.type.at};
  do {
    result.declarations.push_back(declarator(common, true));
    if (kind == Stmt::Kind::Alias) type_names_.insert(result.declarations.back().name);
  } while (accept(","));
  expect(";");
  return result;
}

void Parser::structure(std::vector<Stmt>& into, bool is_typedef) {
  const bool is_union = peek().is("union");
  Stmt result{.kind = Stmt::Kind::Struct, .at = take().begin};
  Specifiers attributes;
  while (qualifier(attributes)) {
  }
  result.name = peek().is("{") ? fmt::format("struct {}", next_) : take_name("the structure's name");
  while (qualifier(attributes)) {
  }
  result.value = attributes.common.alignment;
  type_names_.insert(result.name);
  if (accept(";")) return;

  // Anything more than plain members is an error only if a kernel uses the type.
  std::size_t open = 0;
  while (!peek(open).is("{") && peek(open).kind != Token::Kind::End) ++open;
  if (!peek(open).is("{")) expected("'{'");
  const std::size_t end = next_ + after_brackets(open);
  bool plain = open == 0 && !is_union;
  for (std::size_t i = next_ + open + 1; plain && i + 1 < end; ++i) {
    if (tokens_[i].is("[")) i = next_ + after_brackets(i - next_) - 1;
    plain = !tokens_[i].is("{") && !tokens_[i].is("(") && !tokens_[i].is(":") && !tokens_[i].is("<") &&
            !tokens_[i].is("=") && !tokens_[i].is("static");
  }
  if (plain) {
    expect("{");
    const NameSet outer_types = type_names_;
    while (!accept("}")) {
      for (Declaration& member : declarators(Stmt::Kind::Declare, specifiers().common).declarations) {
        result.declarations.push_back(std::move(member));
      }
    }
    type_names_ = outer_types;
  } else {
    result.kind = Stmt::Kind::Class;
    next_ = end;
  }
  const Declaration common{.type = {.at = result.at, .name = result.name}};
  into.push_back(std::move(result));
  if (!accept(";")) into.push_back(declarators(is_typedef ? Stmt::Kind::Alias : Stmt::Kind::Declare, common));
}

void Parser::enumeration(std::vector<Stmt>& into) {
  const TypeSyntax integer{.at = take().begin, .name = "int", .is_const = true};
  accept("class");
  if (peek().kind == Token::Kind::Name) {
    type_names_.insert(peek().text);
    into.push_back({.kind = Stmt::Kind::Alias, .at = integer.at, .declarations = {{integer, take().text, integer.at}}});
  }
  if (accept(":")) type();
  expect("{");
  Stmt constants{.kind = Stmt::Kind::Declare, .at = integer.at};
  Expr value{.kind = Expr::Kind::Integer};
  while (!accept("}")) {
    const Position at = peek().begin;
    const std::string name = take_name("a name");
    if (accept("=")) value = assignment();
    constants.declarations.push_back({.type = integer, .name = name, .at = at, .value = value});
    value = node(Expr::Kind::Binary, at, at, "+",
                 {{.kind = Expr::Kind::Name, .at = at, .text = name}, {.kind = Expr::Kind::Integer, .bits = 1}});
    if (!peek().is("}")) expect(",");
  }
  expect(";");
  into.push_back(std::move(constants));
}

// Parses any statement that introduces a name, if one comes next.
bool Parser::declaration(std::vector<Stmt>& into) {
  const bool is_typedef = accept("typedef");
  const bool names_struct = peek(1).kind == Token::Kind::Name && !is_qualifier(peek(1)) &&
                            (peek(2).is("*") || (peek(2).kind == Token::Kind::Name && !is_qualifier(peek(2))));
  // An unknown type is still read as one, so that the error can say so.
  const std::size_t last = after_namespaces(0);
  const bool two_names = peek(last).kind == Token::Kind::Name &&
                         (peek(last + 1).kind == Token::Kind::Name ||
                          (last > 0 && peek(last + 1).is("<") && !templates_.contains(peek(last).text)));
  if ((peek().is("struct") && !names_struct) || peek().is("class") || peek().is("union")) {
    structure(into, is_typedef);
  } else if (peek().is("enum")) {
    enumeration(into);
  } else if ((peek().is("using") && peek(2).is("=")) && accept("using")) {
    Declaration alias{.at = peek().begin};
    alias.name = take_name("a name");
    expect("=");
    alias.type = type();
    expect(";");
    type_names_.insert(alias.name);
    into.push_back({.kind = Stmt::Kind::Alias, .at = alias.at, .declarations = {alias}});
  } else if (peek().is("using") || peek().is("namespace") || peek().is("static_assert")) {
    while (!peek().is(";") && peek().kind != Token::Kind::End) take();
    expect(";");
  } else if (is_typedef || at_type() || two_names) {
    into.push_back(declarators(is_typedef ? Stmt::Kind::Alias : Stmt::Kind::Declare, specifiers().common));
  } else {
    return false;
  }
  return true;
}

}  // namespace warpline::pattern
