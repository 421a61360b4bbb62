#pragma once

#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/pattern/lowering/lower.h"
#include "sim/pattern/lowering/overloads.h"
#include "sim/pattern/lowering/values.h"
#include "sim/pattern/syntax/parser.h"

namespace warpline::pattern {

// Whether it is a built-in function with no effect: one of CUDA's, or one of those that OpenCL adds.
bool is_arithmetic_function(const std::string& name);
bool is_opencl_arithmetic_function(const std::string& name);

// Whether CUDA itself declares it.
bool is_cuda_function(const std::string& name);

// " (did you mean 'x'?)", or nothing if no candidate has nearly the same letters.
std::string suggestion(const std::string& name, const std::vector<std::string>& candidates);

// Turns syntax into operations by running it symbolically: calls are inlined, and variables stand for the operands
// they were given.
//
// A kernel is lowered on the hopeful assumption that loops change no variable and that private arrays fit in
// registers. Whatever proves wrong goes into `findings_`, and the kernel is lowered again.
class Lowering {
 public:
  Lowering(Module& module, const Tokens& tokens, const PatternOptions& options);

  // Returns the constants that -D can set.
  std::vector<PatternConstant> lower_file();

 private:
  struct Symbol {
    Place place;                 // of a variable
    const Type* type = nullptr;  // if it names a type instead
    std::exception_ptr fault;    // if its declaration was more than a pattern can take
  };
  struct Frame {
    std::size_t first_scope = 0;
    const Type* result_type = nullptr;  // null in a kernel
    std::optional<Place> result;        // where early returns put their value
    std::size_t return_depth = 1;       // builder depths; 0 for none
    std::size_t break_depth = 0;
    std::size_t continue_depth = 0;
    bool has_returned = false;  // outside kernels, where a function is simply run
    std::string instance;       // the function's template arguments
  };
  struct Findings {
    std::set<std::pair<const Stmt*, const void*>> changed_by_loop;
    std::set<const void*> in_memory;
    std::set<const Stmt*> unrolled;  // so that an array may stay in registers
    std::set<const Stmt*> rolled;    // against their pragma
  };
  struct GivenArray {
    const PatternData::Array* array = nullptr;
    const PatternData* data = nullptr;
    bool is_part = false;  // of a matrix
    bool is_taken = false;
  };
  struct StartOver {};
  struct OpenLoop {
    const Stmt* loop = nullptr;
    std::size_t depth = 0;
  };
  struct AccessStyle {
    Kind kind = Kind::Load;
    CacheLevel level = CacheLevel::Default;
    Priority priority = Priority::Normal;
  };
  struct Argument {
    Value value;  // has only a type if there is a place
    std::optional<Place> place;
    Position at = 0;
  };

  // Opens a scope of names.
  class Names {
   public:
    explicit Names(Lowering& lowering) : lowering_(lowering), live_(lowering.live_.size()) {
      lowering_.scopes_.emplace_back();
    }
    Names(const Names&) = delete;
    Names& operator=(const Names&) = delete;
    ~Names() {
      lowering_.scopes_.pop_back();
      lowering_.live_.resize(live_);
    }

   private:
    Lowering& lowering_;
    std::size_t live_;
  };

  // lower_file.cpp
  void file_item(const Stmt& item);
  void file_declaration(const Stmt& item);
  void recover(Position at);
  void file_variable(const Declaration& declaration);

  // lower_launch.cpp
  void launch(const Stmt& item);
  void set_sizes(const Stmt& item, Launch& launch);
  Dim3 launch_size(const Expr& size, bool is_grid);
  void declare_missing_arrays(const Expr& call);
  void run_passes(CompiledKernel& kernel);
  void keep_as_written(CompiledKernel& kernel) const;
  void kernel_body(const Stmt& item, const Callee& callee, const std::vector<Argument>& arguments);
  void try_kernel_body(const Stmt& item, const Callee& callee, const std::vector<Argument>& arguments);

  // lower_declaration.cpp
  void spend(Position at, std::uint64_t steps = 1);
  const Symbol* find(const std::string& name, const Keys& keys, Position at) const;
  void bind(const std::string& name, Position at, const Symbol& symbol);
  [[noreturn]] void unknown(std::string_view what, const std::string& name, Position at, bool is_type) const;
  std::int64_t constant_integer(const Expr& expr, std::string_view what);
  void declare(const Stmt& statement);
  void declare_variable(const Declaration& declaration);
  Place declare_array(const Declaration& declaration, const Type* type, Space space, bool is_sized);
  void fill_table(const Expr& list, const Type* type, Bytes offset, std::uint32_t array);
  Place new_variable(const void* origin, const std::string& name, const Type* type, Position at, Builder::Stamp where);
  Place variable_holding(const void* origin, const std::string& name, const Value& value, Position at);
  Value initial_value(const Type* type, const Expr& expr);
  void fill_cells(const Type* type, std::span<const Expr>& items, Value& value, Position at);
  void check_copyable(const Type* type, Position at);

  // lower_type.cpp
  const Type* resolve(const TypeSyntax& syntax);
  const Type* declared_type(const Declaration& declaration);
  Bytes alignment_of(const Declaration& declaration);
  void declare_structure(const Stmt& statement);
  void declare_enumeration(const Stmt& statement);

  // lower_statement.cpp
  void statement(const Stmt& statement);
  void branch(const Stmt& statement);
  void selection(const Stmt& statement);
  void leave(const Stmt& statement);

  // lower_loop.cpp
  void loop(const Stmt& loop);
  void iteration(const Stmt& loop, std::span<Object* const> counters);
  Operand loop_condition(const Stmt& loop, bool only_looking = false);
  void open_loop(const Stmt& loop);
  void close_loop();
  void undo_look_ahead();
  bool has_few_trips(const Stmt& loop);
  void overlapped_loop(const Stmt& loop, std::int64_t copies, std::span<Object* const> counters);

  // lower_expression.cpp
  Value evaluate(const Expr& expr);
  void discard(const Expr& expr);
  bool only_computes(const Expr& call) const;
  bool is_plain(const Expr& expr, bool may_assign = false) const;
  Value builtin_variable(const Expr& name);
  Value member(const Expr& expr);
  Value unary(const Expr& expr);
  Value infix(const Expr& expr);
  Value logical(const Expr& expr);
  Value conditional(const Expr& expr);
  Value guarded(const Expr& expr, Operand condition);
  Value choose(Operand condition, const Value& a, const Value& b, Position at);
  Value assign(const Expr& expr);
  const BinaryOperator& operator_of(const Expr& assignment) const;
  const Type* type_without_evaluating(const Expr& expr);

  // lower_operator.cpp
  Value integer(std::int64_t number, Scalar type = Scalar::Int);
  Value zero(const Type* type, Position at);
  Value number(const Type* type, Operand operand) const { return {type, {{operand}}}; }
  std::optional<double> known_real(const Value& value) const;
  Value real(const Type* type, double number);
  Value with_formula(Value folded, Operator op, Operand a, Operand b);
  Value convert(const Value& value, const Type* to, Position at);
  Operand convert_number(const Value& value, const Type* to, Position at);
  Operand truth(const Value& value, Position at);
  Operand negation(Operand condition);
  Operand wrapped_shift(Operand count, Scalar type);
  Value binary(const BinaryOperator& op, const Value& left, const Value& right, Position at);
  Value arithmetic(Operator op, const Value& left, const Value& right, Position at);
  Value pointer_arithmetic(Operator op, const Value& left, const Value& right, Position at);
  Value opaque(const Type* type, std::span<const Value> inputs, unsigned cost, Position at, std::uint32_t detail = 0,
               std::string_view function = {});
  Operand with_meaning(Operand mixed, Meaning meaning);

  // lower_place.cpp
  bool is_place(const Expr& expr) const;
  Place place(const Expr& expr);
  Place element(const Expr& expr, bool is_accessed = true);
  Place pointee(const Value& pointer, const Expr& expr);
  const Type::Member& member_of(const Type* type, const Expr& expr) const;
  Place member_place(const Place& whole, const Type::Member& member);
  Value address_of(const Place& place);
  Operand offset_of(const Cell& address);
  Cell advanced(Cell address, const Value& index, std::int64_t scale, Position at);
  Value load(const Place& place, AccessStyle style);
  Value load(const Place& place) { return load(place, {}); }
  void store(const Place& place, const Value& value, AccessStyle style);
  void store(const Place& place, const Value& value) { store(place, value, {.kind = Kind::Store}); }

  // lower_registers.cpp
  Bytes register_offset(const Place& place);
  Slot& slot_of(Object& object, const Leaf& leaf);
  Cell read_slot(Object& object, const Leaf& leaf, const Expr* reader = nullptr);
  void write_slot(Object& object, const Leaf& leaf, const Cell& cell, Position at);
  Value read_registers(const Place& place);
  void write_registers(const Place& place, const Value& value);

  // lower_memory.cpp
  std::uint32_t site(const Expr& expr, Site site, SiteDetail detail, Bytes offset = 0);
  Operand access(const Place& place, AccessStyle style, Bytes offset, Bytes width, Operand data,
                 std::optional<Scalar> result);
  Operand contents(const Place& place);
  Operand formula_value(const Expr& formula, const Type* array, Operand index);
  Operand pack(std::span<const Leaf> leaves, std::span<const Cell> cells, Bytes start, Position at);
  void unpack(Operand bits, std::span<const Leaf> leaves, Bytes start, Value& into, Position at);
  Value read_memory(const Place& place, AccessStyle style);
  void write_memory(const Place& place, const Value& value, AccessStyle style);

  // lower_call.cpp
  Value call(const Expr& call);
  std::vector<Argument> arguments_of(const Expr& call, std::span<const Function* const> overloads);
  Callee overload(const Expr& call, std::span<const Function* const> overloads, const std::vector<Argument>& arguments);
  void enter(const Expr& call, const Callee& callee, const std::vector<Argument>& arguments);
  Instance instantiate(const Expr& call, const Function& function, std::span<const Expr> template_arguments,
                       const TypeList& arguments);
  Value inline_body(const Function& function);

  // lower_tensor_copy.cpp
  bool tensor_copy(const Expr& call);
  void tensor_wait(const Expr& call);

  // lower_intrinsic.cpp
  std::optional<Value> library_constant(const std::string& name);
  void expect_arguments(const Expr& call, std::size_t count) const;
  std::optional<Value> memory_intrinsic(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> synchronisation(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> integer_intrinsic(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> data_intrinsic(const Expr& call, std::span<const Value> arguments);
  Value intrinsic(const Expr& call, const std::vector<Argument>& evaluated);

  // lower_opencl_launch.cpp
  [[noreturn]] void ask_for_enqueue(const Parser::KernelName& kernel);
  const Function& enqueued_kernel(const Stmt& item);
  void set_range(const Stmt& item, Launch& launch);
  std::vector<Argument> enqueued_arguments(const Stmt& item, CompiledKernel& compiled);
  std::vector<Argument> with_local_memory(const Expr& call, const Function& kernel, std::vector<Argument> arguments);

  // lower_opencl_vector.cpp
  std::vector<std::size_t> components_of(const Type* type, const Expr& member) const;  // empty if it picks none
  const Type* swizzle_type(const Type* vector, const Expr& member) const;              // null unless it picks several
  Value swizzled(const Value& vector, const Expr& member) const;
  std::optional<Value> assign_to_swizzle(const Expr& assignment);
  std::optional<Value> vector_literal(const Expr& cast);

  // lower_opencl_call.cpp
  const Expr& renamed(const Expr& call, std::string name, std::size_t arguments);
  std::optional<Value> work_item_function(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> opencl_synchronisation(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> vector_transfer(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> opencl_conversion(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> opencl_arithmetic(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> opencl_math(const Expr& call, std::span<const Value> arguments);
  std::optional<Value> opencl_intrinsic(const Expr& call, std::span<const Value> arguments);
  [[noreturn]] void refuse_opencl_function(const Expr& call) const;

  // lower_data.cpp
  void take_data();
  bool declare_given_array(const Declaration& written, const Type* type);  // false if it is given no data
  void check_that_data_is_taken() const;

  Module& module_;
  const SourceText& source_;
  const PatternOptions& options_;
  TypeTable types_;
  Preprocessed preprocessed_;
  Parser parser_;
  Builder builder_;
  std::vector<Stmt> items_;
  std::deque<Declaration> made_declarations_;  // keep the addresses that objects refer to
  std::deque<Expr> made_expressions_;
  std::deque<Object> objects_;
  std::deque<std::map<std::string, Symbol>> scopes_{1};
  std::vector<Object*> live_;                    // the variables in registers, of every frame
  std::vector<const Declaration*> file_shared_;  // extern __shared__, outside any kernel
  std::vector<PatternConstant> constants_;
  Defines defines_;  // the options', and the sizes of their matrices
  std::map<std::string, GivenArray> given_arrays_;
  std::set<std::string> defined_keys_;  // of the file's variables that are more than extern
  std::uint32_t registers_ = Launch{}.registers;
  bool has_registers_ = false;  // from a pragma
  Frame frame_;
  std::uint64_t steps_ = 0;
  unsigned nesting_ = 0;
  unsigned call_depth_ = 0;
  const Expr unplaced_;

  // The kernel being lowered.
  CompiledKernel* kernel_ = nullptr;
  std::size_t work_dimensions_ = 0;  // of an OpenCL launch
  Findings findings_;
  bool learnt_ = false;
  std::vector<OpenLoop> open_loops_;
  bool looking_ahead_ = false;                   // a loop's counter is being run forward
  std::vector<std::pair<Slot*, Slot>> changes_;  // what to put back after that
  using SiteKey =
      std::tuple<std::uint32_t, Position, Kind, CacheLevel, std::int32_t, std::uint32_t, bool, Bytes, Bytes>;
  std::map<SiteKey, std::uint32_t> sites_;
  std::map<std::pair<const Declaration*, std::string>, Place> shared_arrays_;
  Bytes local_size_ = 0;
};

}  // namespace warpline::pattern
