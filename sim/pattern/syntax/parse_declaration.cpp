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
  static const NameSet kWords = {"const",        "constexpr",  "volatile",   "static",      "inline",
                                 "extern",       "register",   "struct",     "typename",    "__shared__",
                                 "__constant__", "__device__", "__global__", "__host__",    "__forceinline__",
                                 "__noinline__", "__inline__", "__inline",   "__managed__", "__grid_constant__",
                                 "enum"};
  return kWords.contains(token.text);
}

bool is_alignment_word(const Token& token) {
  return token.is("__align__") || token.is("alignas") || token.is("__builtin_align__");
}

}  // namespace

bool Parser::at_attribute(std::size_t ahead) const {
  static const NameSet kWords = {"__attribute__", "__declspec", "__launch_bounds__", "__maxnreg__"};
  const Token& token = peek(ahead);
  if (token.is("[")) return peek(ahead + 1).is("[");
  return (is_alignment_word(token) || kWords.contains(token.text)) && peek(ahead + 1).is("(");
}

// Of those that change a layout, alignment and packing are kept and the others refused.
bool Parser::attribute(Declaration& declaration) {
  if (!at_attribute(0)) return false;
  const bool is_list = peek().is("[") || peek().is("__attribute__") || peek().is("__declspec");
  const std::size_t end = next_ + after_brackets(peek().is("[") ? 0 : 1);
  while (next_ < end && (is_list || is_alignment_word(peek()))) {
    const Token& word = take();
    if (is_alignment_word(word) || word.is("aligned") || word.is("__aligned__") || word.is("align")) {
      constexpr std::uint64_t kLargestUseful = 16;
      declaration.alignments.push_back(accept("(") ? type_or(&Parser::assignment)
                                                   : Expr{.kind = Expr::Kind::Integer, .bits = kLargestUseful});
    }
    if (word.is("reqd_work_group_size") && accept("(")) declaration.required_group = list(")");
    declaration.is_packed |= word.is("packed") || word.is("__packed__");
    if (word.is("shared")) declaration.storage = Storage::Shared;
    if (word.is("constant")) declaration.storage = Storage::Constant;
    if (word.text.find("vector_") != std::string::npos || word.is("mode") || word.is("__mode__")) {
      source_.fail_at(word.begin, "a pattern cannot take the attribute '{}'; use a type of that size, such as float4",
                      word.text);
    }
  }
  next_ = end;
  return true;
}

void Parser::attributes(Declaration& declaration) {
  while (attribute(declaration)) {
  }
}

bool Parser::at_type(std::size_t ahead) const {
  return is_qualifier(peek(ahead)) || at_attribute(ahead) || at_address_space(ahead) || is_integer_word(peek(ahead)) ||
         type_names_.contains(peek(after_namespaces(ahead)).text);
}

bool Parser::qualifier(Specifiers& specifiers) {
  if (attribute(specifiers.common) || address_space(specifiers.common.type)) return true;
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
  return true;
}

std::string Parser::integer_type() {
  std::string size = "int";
  std::string sign;
  while (is_integer_word(peek())) {
    const Token& word = take();
    if (word.is("unsigned") || word.is("signed")) sign = word.text + " ";
    if (word.is("char") || word.is("short") || word.is("long")) size = size == "long" ? "long long" : word.text;
  }
  if (peek().is("double")) source_.fail_at(peek().begin, "a GPU has no long double; write double");
  return sign == "signed " && size != "char" ? size : sign + size;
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
    base.name = qualified_name("a type");
    if (peek().is("<")) {
      base.name += "<...>";  // an unknown type, and an error if a kernel uses it
      next_ += after_brackets(0);
    }
    base.keys = keys_of(base.name);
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
    } else if (!accept("const") && !accept("volatile") && !address_space(type)) {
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
  attributes(result);
  while (accept("[")) {
    if (result.extents.size() == kMaxNesting) expected("fewer dimensions");
    result.extents.push_back(peek().is("]") ? Expr{} : expression());
    expect("]");
  }
  attributes(result);
  if (needs_name) introduce(result);
  if (needs_name) place_in_address_space(result);
  if (accept("=") || peek().is("{")) {
    result.value = assignment();
  } else if (accept("(")) {
    result.value = list(")");
  }
  return result;
}

Stmt Parser::declarators(Stmt::Kind kind, const Declaration& common) {
  Stmt result{.kind = kind, .at = common.type.at};
  if (kind == Stmt::Kind::Alias && common.type.address_space != Storage::Plain &&
      common.type.address_space != Storage::Device)
    source_.fail_at(result.at,
                    "a pattern's typedef can only rename a type; write __local or __constant where it is used");
  do {
    result.declarations.push_back(declarator(common, true));
    if (kind == Stmt::Kind::Alias) type_names_.insert(result.declarations.back().name);
  } while (accept(","));
  expect(";");
  return result;
}

void Parser::introduce(Declaration& declaration) {
  if (is_local_) return;
  declaration.space = space_;
  namespaces_.declare(space_, declaration.name, next_);
}

// `using namespace a;`, `using a::n;` or `namespace n = a;`. What they name in a skipped header needs no entry.
void Parser::using_declaration() {
  const bool is_alias = take().is("namespace");
  std::string name;
  if (is_alias) {
    name = take_name("a name");
    expect("=");
  }
  const bool is_directive = accept("namespace");
  do {
    const std::string written = qualified_name("a name");
    for (const std::string& key : namespaces_.look_up(written, space_, next_)) {
      if (is_directive) {
        namespaces_.add_directive(space_, key + "::", next_);
      } else {
        namespaces_.declare_alias(space_, is_alias ? name : last_name(written), key, next_);
      }
    }
  } while (accept(","));
  expect(";");
}

// Parses any statement that introduces a name, if one comes next.
bool Parser::declaration(std::vector<Stmt>& into) {
  const bool is_typedef = accept("typedef");
  // An unknown type is still read as one, so that the error can say so.
  const std::size_t last = after_namespaces(0);
  const bool two_names = peek(last).kind == Token::Kind::Name &&
                         (peek(last + 1).kind == Token::Kind::Name ||
                          (last > 0 && peek(last + 1).is("<") && !templates_.contains(peek(last).text)));
  if (defines_type()) {
    type_definition(into, is_typedef);
  } else if ((peek().is("using") && peek(2).is("=")) && accept("using")) {
    const Token& name = take();
    expect("=");
    Declaration alias = declarator(specifiers().common, false);
    expect(";");
    alias.name = name.text;
    alias.at = name.begin;
    introduce(alias);
    type_names_.insert(alias.name);
    into.push_back({.kind = Stmt::Kind::Alias, .at = alias.at, .declarations = {alias}});
  } else if (peek().is("using") || peek().is("namespace")) {
    using_declaration();
  } else if (peek().is("static_assert")) {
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
