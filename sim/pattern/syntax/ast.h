#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/pattern/syntax/arithmetic.h"
#include "sim/pattern/syntax/source_text.h"

// The syntax tree. Types and local names stay unresolved, so one tree serves every use of a template.
namespace warpline::pattern {

// What a name means unless a local one hides it: keys, as Namespaces gives them. A name that the file does not declare
// has only itself.
using Keys = std::vector<std::string>;

enum class Storage : std::uint8_t { Plain, Shared, Constant, Device };

struct TypeSyntax {
  Position at = 0;
  std::string name;  // as written, but integers are spelt one way: "unsigned int", "long long"
  Keys keys;
  unsigned pointers = 0;
  bool is_const = false;     // what comes before any '*'
  bool is_volatile = false;  // likewise
  bool is_restrict = false;
  bool is_reference = false;
  Storage address_space = Storage::Plain;  // OpenCL's, of what comes before any '*'
};

struct Expr {
  enum class Kind : std::uint8_t {
    Empty,
    Integer,  // bits, scalar; text is the suffix, and type names a char or long long
    Real,     // real, scalar
    String,
    Name,     // text as written, keys
    Type,     // type, as a template's argument or in sizeof
    Unary,    // text is - + ! ~ * or &
    Binary,   // text is the operator
    Assign,   // text is the operator before '=', if any; ++x is x += 1
    Postfix,  // text is + or -
    Conditional,
    Call,  // text is the function's last name, keys; a method has its object first
    Index,
    Member,  // text is the member; p->x is (*p).x
    Cast,    // type
    SizeOf,  // text is sizeof or alignof
    List,    // {a, b} or a constructor's arguments
  };

  Kind kind = Kind::Empty;
  Scalar scalar = Scalar::Int;
  unsigned height = 1;
  Position begin = 0;
  Position end = 0;
  Position at = 0;  // where errors point
  std::string text;
  std::uint64_t bits = 0;
  double real = 0;
  TypeSyntax type;
  std::vector<Expr> operands;
  std::vector<Expr> template_arguments;
  Keys keys;
  std::uint32_t serial = 0;  // tells nodes apart, even those of one macro, and survives a copy
  std::uint32_t time = 0;    // the index of its last token

  bool empty() const { return kind == Kind::Empty; }
};

// A C operator that maps onto an Operator, perhaps with its operands swapped.
struct BinaryOperator {
  std::string_view spelling;
  int precedence = 0;
  Operator op = Operator::Add;
  bool swapped = false;
};

const BinaryOperator* find_binary_operator(std::string_view spelling);

struct Declaration {
  TypeSyntax type;
  std::string name;
  Position at = 0;
  Storage storage = Storage::Plain;
  bool is_extern = false;
  bool is_static = false;
  std::vector<Expr> extents;  // Empty for []
  Expr value;
  std::vector<Expr> alignments;  // numbers or types; the largest counts
  bool is_packed = false;
  std::string space;    // of namespaces, or of its enumeration
  Expr required_group;  // the List of a kernel's reqd_work_group_size

  std::string key() const { return space + name; }
};

struct Stmt {
  enum class Kind : std::uint8_t {
    Block,       // children
    Declare,     // declarations
    Alias,       // declarations name types
    Struct,      // head, declarations are its members
    Class,       // head; a type that a pattern cannot use
    Enum,        // head has any underlying type, declarations are its constants
    Registers,   // value
    Expression,  // value
    If,          // value, one or two children
    Loop,        // value, step, unroll; children are the start and the body
    Switch,      // value, children
    Case,        // value, Empty for default
    Break,
    Continue,
    Return,  // value
    Launch,  // value is the call, step lists the sizes; a `kernel` has its body as a child.
             // In OpenCL the sizes are a List of work-items and any List for a work-group
  };

  Kind kind = Kind::Block;
  Position at = 0;
  std::string name;
  Declaration head;           // of a type
  std::uint16_t packing = 0;  // the largest alignment that a structure gives a member; 0 for any
  bool is_scoped = false;     // enum class
  Expr value;
  Expr step;
  Expr unroll;  // a List of at most one count, if there is a pragma
  std::vector<Declaration> declarations;
  std::vector<Stmt> children;
  bool tests_last = false;  // do ... while
  // Whether a jump inside it leaves this statement.
  bool breaks = false;
  bool continues = false;
  bool returns = false;
};

struct Function {
  Declaration result;  // its name is the function's
  bool is_kernel = false;
  std::vector<Declaration> template_parameters;  // the type is named "typename" for a type
  std::vector<Declaration> parameters;
  bool is_specialisation = false;  // template <>
  std::vector<Expr> specialised_for;
  bool has_body = false;   // else it is a prototype
  std::uint32_t time = 0;  // the index of its first token
};

}  // namespace warpline::pattern
