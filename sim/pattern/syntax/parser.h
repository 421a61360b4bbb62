#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/pattern/syntax/ast.h"
#include "sim/pattern/syntax/lexer.h"

namespace warpline::pattern {

using NameSet = std::set<std::string, std::less<>>;

// A function is parsed only when it is called, so a pasted file may hold any host code.
class Parser {
 public:
  Parser(const SourceText& source, Tokens tokens, NameSet type_names);

  std::vector<Stmt> parse_file();

  // All the tokens as one expression.
  Expr parse_lone_expression();

  // The overloads of a function in the file.
  std::vector<const Function*> functions(const std::string& name);
  bool has_function(const std::string& name) const { return functions_.contains(name); }

  struct KernelName {
    std::string name;
    Position at = 0;
  };
  const std::vector<KernelName>& kernels() const { return kernels_; }

 private:
  struct Definition {
    std::size_t first_token = 0;
    std::unique_ptr<Function> parsed;
  };
  struct Specifiers {
    Declaration common;
    bool is_kernel = false;
  };

  // parse_expression.cpp
  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  [[noreturn]] void expected(std::string_view what) const;
  std::string take_name(std::string_view what);
  std::size_t after_brackets(std::size_t open) const;
  std::size_t after_namespaces(std::size_t ahead) const;
  Expr node(Expr::Kind kind, Position begin, Position at, std::string text, std::vector<Expr> operands) const;
  Expr expression();
  Expr assignment();
  Expr binary(int lowest_precedence);
  Expr unary();
  Expr postfix(Expr operand);
  Expr primary();
  Expr named();
  Expr list(std::string_view close);
  Expr type_or(Expr (Parser::*otherwise)());
  Expr template_value();
  std::vector<Expr> template_arguments();

  // parse_declaration.cpp
  bool at_type(std::size_t ahead = 0) const;
  bool qualifier(Specifiers& specifiers);
  std::string integer_type();
  Specifiers specifiers();
  void pointers(TypeSyntax& type);
  TypeSyntax type();
  Declaration declarator(const Declaration& common, bool needs_name);
  Stmt declarators(Stmt::Kind kind, const Declaration& common);
  bool declaration(std::vector<Stmt>& into);
  void structure(std::vector<Stmt>& into, bool is_typedef);
  void enumeration(std::vector<Stmt>& into);

  // parse_statement.cpp
  void statement(std::vector<Stmt>& into);
  Stmt substatement();
  Stmt block();
  Stmt loop();
  Stmt control();
  Expr condition();

  // parse_file.cpp
  bool skip_function();
  Stmt launch();
  Function function();

  const SourceText& source_;
  Tokens tokens_;
  std::size_t next_ = 0;
  unsigned depth_ = 0;
  NameSet type_names_;
  NameSet templates_;
  std::map<std::string, std::vector<Definition>> functions_;
  std::vector<KernelName> kernels_;
};

// Reads a Number or Character token.
Expr parse_literal(const SourceText& source, const Token& token);

}  // namespace warpline::pattern
