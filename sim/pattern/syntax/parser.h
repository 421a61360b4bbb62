#pragma once

#include <exception>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/pattern/syntax/ast.h"
#include "sim/pattern/syntax/lexer.h"
#include "sim/pattern/syntax/namespaces.h"

namespace warpline::pattern {

using NameSet = std::set<std::string, std::less<>>;

// A function is parsed only when it is called. In a file with a __global__ function, what cannot be parsed is taken for
// host code, and is an error only if a kernel or a launch names it.
class Parser {
 public:
  Parser(const SourceText& source, Tokens tokens, NameSet type_names);

  std::vector<Stmt> parse_file();

  // All the tokens as one expression.
  Expr parse_lone_expression();

  // The definitions and prototypes under these keys.
  std::vector<const Function*> functions(const Keys& keys);
  bool has_function(const Keys& keys) const;
  const Stmt& body_of(const Function& function);

  // Throws the error of a declaration of this name that was skipped as host code.
  void check_not_skipped(const Keys& keys) const;

  struct KernelName {
    std::string name;
    Position at = 0;
  };
  const std::vector<KernelName>& kernels() const { return kernels_; }

  // A line that would launch this OpenCL kernel.
  std::string example_enqueue(const std::string& name);

 private:
  struct Definition {
    std::size_t first_token = 0;
    std::string space;
    std::unique_ptr<Function> head;
  };
  struct Body {
    std::size_t first_token = 0;
    std::string space;
    std::unique_ptr<Stmt> parsed;
  };
  struct Specifiers {
    Declaration common;
    bool is_kernel = false;
  };

  // parser.cpp
  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  [[noreturn]] void expected(std::string_view what) const;
  std::string take_name(std::string_view what);
  std::size_t after_brackets(std::size_t open) const;
  std::size_t after_namespaces(std::size_t ahead) const;
  std::string qualified_name(std::string_view what);
  Keys keys_of(const std::string& written) const;

  // parse_expression.cpp
  Expr node(Expr::Kind kind, Position begin, Position at, std::string text, std::vector<Expr> operands);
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
  bool at_attribute(std::size_t ahead) const;
  bool attribute(Declaration& declaration);
  void attributes(Declaration& declaration);
  bool qualifier(Specifiers& specifiers);
  std::string integer_type();
  Specifiers specifiers();
  void pointers(TypeSyntax& type);
  TypeSyntax type();
  Declaration declarator(const Declaration& common, bool needs_name);
  Stmt declarators(Stmt::Kind kind, const Declaration& common);
  bool declaration(std::vector<Stmt>& into);
  void introduce(Declaration& declaration);
  void using_declaration();

  // parse_type.cpp
  bool defines_type() const;
  void type_definition(std::vector<Stmt>& into, bool is_typedef);
  void members(Stmt& structure);
  void enumerators(Stmt& enumeration);

  // parse_statement.cpp
  void statement(std::vector<Stmt>& into);
  Stmt substatement();
  Stmt block();
  Stmt loop();
  Stmt control();
  Expr condition();
  [[noreturn]] void refuse_assembly() const;

  // parse_file.cpp
  bool open_namespace(std::vector<std::string>& outer);
  bool at_launch() const;
  Stmt launch();
  void file_item(std::vector<Stmt>& into, bool has_host_code);
  void skip_host_item(std::size_t first);

  // parse_function.cpp
  bool skip_function();
  Function function_head();

  // parse_opencl.cpp
  bool at_address_space(std::size_t ahead) const;
  bool address_space(TypeSyntax& type);
  void place_in_address_space(Declaration& declaration) const;
  bool at_enqueue() const;
  Stmt enqueue();
  std::size_t dimensions_of(const Function& kernel);

  const SourceText& source_;
  Tokens tokens_;
  std::size_t next_ = 0;
  unsigned depth_ = 0;
  NameSet type_names_;
  const NameSet builtin_types_;
  NameSet file_types_;  // type_names_ at the file's end
  NameSet templates_;
  Namespaces namespaces_;
  std::string space_;      // the namespaces around the next token; each open block counts as one too
  bool is_local_ = false;  // in a function or structure, whose declarations are not for Namespaces
  std::uint32_t nodes_ = 0;
  std::map<std::string, std::vector<Definition>> functions_;
  std::map<const Function*, Body> bodies_;
  std::map<std::string, std::exception_ptr> skipped_;
  std::vector<KernelName> kernels_;
};

// Gives OpenCL's `__kernel` and its hint to unroll the tokens that CUDA has for them.
Tokens with_cuda_keywords(const Tokens& tokens);

// Reads a Number or Character token.
Expr parse_literal(const SourceText& source, const Token& token);

}  // namespace warpline::pattern
