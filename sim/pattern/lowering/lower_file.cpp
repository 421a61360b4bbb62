#include <algorithm>
#include <iterator>

#include "sim/base/text.h"
#include "sim/pattern/compiler/compile.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/lowering/passes.h"
#include "sim/pattern/syntax/dialect.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

void check_defines(const SourceText& source, const Defines& defines, const std::vector<Stmt>& items,
                   const std::vector<SettableMacro>& macros) {
  std::vector<std::string> names;
  for (const Stmt& item : items) {
    for (const Declaration& declaration : item.declarations) {
      if ((item.kind == Stmt::Kind::Declare || item.kind == Stmt::Kind::Enum) && declaration.extents.empty() &&
          !declaration.value.empty() && declaration.type.pointers == 0 && declaration.type.name != "dim3" &&
          declaration.storage == Storage::Plain) {
        names.push_back(declaration.name);
      }
    }
  }
  for (const SettableMacro& macro : macros) names.push_back(macro.name);
  for (const auto& define : defines) {
    if (std::find(names.begin(), names.end(), define.first) != names.end()) continue;
    const std::string name = shorten(define.first, 40);
    if (names.empty())
      fail("{}: -D {}: the pattern has no constants; add `const int {} = 1;`", source.file(), name, name);
    fail("{}: -D {}: the pattern has no such constant outside its kernels; did you mean {}?", source.file(), name,
         nearest_name(name, names));
  }
}

std::string missing_header_text(const std::string& header) {
  return fmt::format("The header \"{}\" was not found beside the file that includes it, so what it defines is missing.",
                     shorten(header, 100));
}

// The name at the root of a launch's argument, such as `in` in `(float4*)&in[4] + 1`.
const Expr& root_of(const Expr& expr) {
  const bool descends = expr.kind == Expr::Kind::Cast || expr.kind == Expr::Kind::Index ||
                        expr.kind == Expr::Kind::Unary || expr.kind == Expr::Kind::Binary;
  return descends ? root_of(expr.operands[0]) : expr;
}

}  // namespace

std::vector<PatternConstant> lower(Module& module, const Tokens& tokens, const PatternOptions& options) {
  if (options.warp_size == 0 || options.warp_size > kMaxLanes) {
    fail("{}: a warp has 1 to {} lanes, not {}", module.source.file(), kMaxLanes, options.warp_size);
  }
  module.source.set_dialect(dialect_of(module.source.file(), tokens));
  return Lowering(module, tokens, options).lower_file();
}

Lowering::Lowering(Module& module, const Tokens& tokens, const PatternOptions& options)
    : module_(module),
      source_(module.source),
      options_(options),
      types_(source_.dialect()),
      preprocessed_(preprocess(module.source, tokens, options.defines, options.compute_capability, options.warp_size)),
      parser_(source_, std::move(preprocessed_.tokens), types_.builtin_names()),
      builder_(module),
      items_(parser_.parse_file()) {}

std::vector<PatternConstant> Lowering::lower_file() {
  check_defines(source_, options_.defines, items_, preprocessed_.macros);
  for (const Stmt& item : items_) {
    for (const Declaration& declaration : item.declarations) {
      if (item.kind == Stmt::Kind::Declare && !declaration.is_extern) defined_keys_.insert(declaration.key());
    }
  }
  take_data();
  try {
    for (const Stmt& item : items_) file_item(item);
  } catch (const Error& error) {
    if (preprocessed_.missing_headers.empty()) throw;
    fail("{}\n{}", error.what(), missing_header_text(preprocessed_.missing_headers.front()));
  }
  if (module_.kernels.empty() && !parser_.kernels().empty()) {
    const Parser::KernelName& first = parser_.kernels().front();
    if (source_.dialect() == Dialect::OpenCl) ask_for_enqueue(first);
    source_.fail_at(first.at,
                    "'{0}' is never launched; add a line such as `{0}<<<blocks, threads>>>(arguments);` outside any "
                    "function{1}",
                    first.name, source_.can_go_to_nvcc() ? ", or a main that launches it" : "");
  }
  if (module_.kernels.empty() && source_.dialect() == Dialect::OpenCl)
    source_.fail_at(0,
                    "the file has no `__kernel void` function; paste one in, or define the macros that its #if tests");
  if (module_.kernels.empty()) {
    source_.fail_at(0, "the pattern has no kernel; add `kernel name<<<blocks, threads>>> {{ ... }}`");
  }
  check_that_data_is_taken();

  std::vector<PatternConstant> constants;
  for (SettableMacro& macro : preprocessed_.macros) {
    try {
      const Expr value = Parser(source_, std::move(macro.value), {}).parse_lone_expression();
      if (is_plain(value)) constants.push_back({macro.name, constant_integer(value, "a macro")});
    } catch (const Error&) {
      recover(macro.at);  // the macro is something else: a type, or a piece of code
    }
  }
  constants.insert(constants.end(), constants_.begin(), constants_.end());
  module_.types = std::make_shared<TypeTable>(std::move(types_));
  return constants;
}

void Lowering::file_item(const Stmt& item) {
  if (item.kind == Stmt::Kind::Launch) {
    launch(item);
  } else if (item.kind == Stmt::Kind::Registers) {
    const std::int64_t count = constant_integer(item.value, "a count of registers");
    if (count < 1 || count > kMaxRegisters)
      source_.fail_at(item.at, "a thread has 1 to {} registers, not {}", kMaxRegisters, count);
    registers_ = count;
    has_registers_ = true;
  } else if (item.kind != Stmt::Kind::Expression) {
    file_declaration(item);
  } else if (item.value.kind != Expr::Kind::Call) {
    discard(item.value);
  } else if (item.value.text != "cudaDeviceSynchronize") {
    source_.unsupported(item.at, "host calls (arrays need no allocation or copy)");
  }
}

// Goes on after an error outside a kernel. Wording it may have searched every name.
void Lowering::recover(Position at) {
  frame_ = {};
  builder_.abandon();
  spend(at, scopes_[0].size() / 4);
}

// A pasted file declares things for its host code too, so a declaration's fault is raised only if its name is used.
void Lowering::file_declaration(const Stmt& item) {
  const bool is_structure = item.kind == Stmt::Kind::Struct || item.kind == Stmt::Kind::Class;
  std::vector<std::string> keys;
  if (!item.head.name.empty()) keys.push_back(item.head.key());
  bool is_set = false;
  for (const Declaration& declaration :
       std::span(item.declarations).first(is_structure ? 0 : item.declarations.size())) {
    keys.push_back(declaration.key());
    is_set |= defines_.contains(declaration.name) || given_arrays_.contains(declaration.key());
  }
  if (parser_.kernels().empty() || is_set) return declare(item);
  std::vector<std::string> repeated;
  std::ranges::copy_if(keys, std::back_inserter(repeated),
                       [&](const std::string& key) { return scopes_[0].contains(key); });
  try {
    declare(item);
  } catch (const Error&) {
    recover(item.at);
    for (const std::string& key : repeated) scopes_[0].erase(key);
    for (const std::string& key : keys) scopes_[0].emplace(key, Symbol{.fault = std::current_exception()});
  }
}

void Lowering::file_variable(const Declaration& written) {
  if (written.is_extern && defined_keys_.contains(written.key())) return;
  const Declaration* declaration = &written;
  const Type* type = written.type.name == "auto" ? nullptr : declared_type(written);
  if (written.storage == Storage::Shared) {
    if (!written.is_extern) source_.fail_at(written.at, "declare '{}' inside the kernel that uses it", written.name);
    file_shared_.push_back(&written);
    return;
  }
  if (declare_given_array(written, type)) return;
  const bool is_sized_by_data = defines_.contains(written.name) && !options_.defines.contains(written.name);
  if (type != nullptr && type->is_pointer() && written.value.empty()) {
    bind(written.key(), written.at, {declare_array(written, types_.array_of(type->element, 0), Space::Global, false)});
    return;
  }
  if (type != nullptr && (type->is_array() || written.storage != Storage::Plain ||
                          (type->is_number() && written.value.empty() && !is_sized_by_data))) {
    const Space space = written.storage == Storage::Constant ? Space::Constant : Space::Global;
    bind(written.key(), written.at, {declare_array(written, type, space, type->size != 0)});
    return;
  }

  const auto define = defines_.find(written.name);
  if (define != defines_.end()) {
    Declaration& changed = made_declarations_.emplace_back(written);
    declaration = &changed;
    try {
      changed.value =
          Parser(source_, define_tokens(define->first, define->second, written.at), {}).parse_lone_expression();
      const Value given = evaluate(changed.value);
      if (type != nullptr && type->is_integer() && known_real(given) != known_real(convert(given, type, written.at))) {
        fail("does not fit");
      }
    } catch (const Error&) {
      source_.fail_at(written.at, "-D {}={}: give a value that fits this constant's type, {}", written.name,
                      shorten(define->second, 40), written.type.name);
    }
  }
  declare_variable(*declaration);
  const Place& place = scopes_[0].at(written.key()).place;
  if (place.type->is_integer() && !written.type.is_reference) {
    constants_.push_back({written.name, builder_.known(load(place).operand(), place.type->scalar).value_or(0)});
  }
}

Dim3 Lowering::launch_size(const Expr& size, bool is_grid) {
  const Value value = size.kind == Expr::Kind::List ? initial_value(types_.find("dim3"), size) : evaluate(size);
  const std::string_view what = is_grid ? "grid" : "block";
  if (!value.type->is_number() && value.type != types_.find("dim3")) {
    source_.fail_at(size.begin, "the {}'s size must be a number or dim3(x, y, z)", what);
  }
  const std::array<std::int64_t, 3> limits = is_grid ? std::array{kMaxGridX, kMaxGridYZ, kMaxGridYZ}
                                                     : std::array{kMaxBlockThreads, kMaxBlockThreads, kMaxBlockZ};
  std::array<std::uint32_t, 3> extents = {1, 1, 1};
  for (std::size_t axis = 0; axis < value.cells.size(); ++axis) {
    const Value part = value.type->is_number() ? value : number(types_.of(Scalar::Int), value.cells[axis].value);
    const double extent = known_real(part).value_or(0);
    if (!(extent >= 1 && extent <= static_cast<double>(limits[axis]))) {
      source_.fail_at(size.begin, "a GPU cannot launch a {} of {:.0f} along {}; make it 1 to {}", what, extent,
                      "xyz"[axis], format_count(limits[axis]));
    }
    extents[axis] = static_cast<std::uint32_t>(extent);
  }
  const Dim3 result{extents[0], extents[1], extents[2]};
  if (!is_grid && result.count() > kMaxBlockThreads) {
    source_.fail_at(size.begin, "a GPU cannot launch a block of {} threads; use {} at most", result.count(),
                    kMaxBlockThreads);
  }
  return result;
}

// An undeclared name that is passed as a pointer becomes an array with no size.
void Lowering::declare_missing_arrays(const Expr& call) {
  std::vector<const Function*> overloads = parser_.functions(call.keys);
  std::ranges::stable_sort(overloads, {}, [&](const Function* function) {
    return function->is_specialisation || function->parameters.size() != call.operands.size();
  });
  const Function& function = *overloads.front();
  for (std::size_t i = 0; i < std::min(call.operands.size(), function.parameters.size()); ++i) {
    const Expr& root = root_of(call.operands[i]);
    const Declaration& parameter = function.parameters[i];
    if (root.kind != Expr::Kind::Name || find(root.text, root.keys, root.at) != nullptr || root.text == "nullptr" ||
        root.text == "NULL" || parameter.type.address_space == Storage::Shared ||
        (parameter.type.pointers == 0 && parameter.extents.empty())) {
      continue;
    }
    const auto fail_for_type = [&] {
      source_.fail_at(root.at, "the type of '{0}' is unknown; declare it, as in `float* {0};`", root.text);
    };
    for (const Function* other : overloads) {
      const bool competes = !other->is_specialisation && other->parameters.size() == function.parameters.size() &&
                            other->template_parameters.empty() && function.template_parameters.empty();
      if (competes && other->parameters[i].type.name != parameter.type.name) fail_for_type();
    }
    Declaration& pointer = made_declarations_.emplace_back(Declaration{parameter.type, root.keys.front(), root.at});
    pointer.type.pointers = 1;
    for (std::size_t t = 0; t < function.template_parameters.size(); ++t) {
      if (function.template_parameters[t].name != parameter.type.name) continue;
      const Expr& given =
          t < call.template_arguments.size() ? call.template_arguments[t] : function.template_parameters[t].value;
      if (given.kind != Expr::Kind::Type) fail_for_type();
      pointer.type.name = given.type.name;
      pointer.type.keys = given.type.keys;
    }
    file_variable(pointer);
  }
}

void Lowering::set_sizes(const Stmt& item, Launch& launch) {
  const std::vector<Expr>& sizes = item.step.operands;
  if (sizes.size() < 2 || sizes.size() > 4) {
    source_.fail_at(item.step.at, "a launch takes <<<grid, block>>> or <<<grid, block, shared bytes>>>");
  }
  launch.grid = launch_size(sizes[0], true);
  launch.block = launch_size(sizes[1], false);
  launch.dynamic_shared = sizes.size() > 2 ? constant_integer(sizes[2], "the size of shared memory") : 0;
  if (launch.dynamic_shared > kMaxSharedSize) {
    source_.fail_at(sizes[2].begin, "no GPU has {} bytes of shared memory for a block; ask for less",
                    static_cast<std::int64_t>(launch.dynamic_shared));
  }
}

void Lowering::launch(const Stmt& item) {
  CompiledKernel kernel{.function = item.name, .is_pasted = item.children.empty()};
  Launch& launch = kernel.launch;
  launch.name = item.name;
  launch.origin = source_.place_of(item.at);
  launch.warp_size = options_.warp_size;
  launch.registers = registers_;
  const bool is_enqueued = source_.dialect() == Dialect::OpenCl;
  is_enqueued ? set_range(item, launch) : set_sizes(item, launch);

  Callee callee;
  std::vector<Argument> arguments;
  if (kernel.is_pasted) {
    const std::vector<const Function*> overloads = parser_.functions(item.value.keys);
    if (std::ranges::none_of(overloads, &Function::is_kernel)) {
      source_.fail_at(item.at, "there is no `__global__ void {}(...)` in this file; paste it in", item.name);
    }
    declare_missing_arrays(item.value);
    arguments = is_enqueued ? enqueued_arguments(item, kernel) : arguments_of(item.value, overloads);
    callee = overload(item.value, overloads, arguments);
    if (callee.definition == nullptr || !callee.definition->is_kernel)
      source_.fail_at(item.at, "these arguments choose a '{}' that is not __global__; check their types", item.name);
  }
  kernel_ = &kernel;
  kernel_body(item, callee, arguments);
  kernel_ = nullptr;
  for (const std::string& header : preprocessed_.missing_headers) kernel.note(missing_header_text(header));
  if (module_.keeps_written) keep_as_written(kernel);
  check_variables_are_set(kernel, builder_);
  if (kernel.is_pasted) {
    if (const std::string note = dialect_note(source_.dialect()); !note.empty()) kernel.note(note);
    if (!has_registers_) {
      kernel.note(fmt::format(
          "A thread is taken to use {} registers. `nvcc --resource-usage` gives the real count; set it with `#pragma "
          "warpline registers N` before the launch.",
          registers_));
    }
    compile_as_nvcc_does({module_, kernel, builder_});
  }
  kernel.sites.push_back({.pc = 16 * kernel.sites.size(), .kind = Kind::Exit});
  kernel.details.emplace_back();

  find_opaque(module_, kernel);
  remove_unused(module_, kernel);
  fuse_costs(module_, kernel);
  kernel.is_pasted ? schedule_as_nvcc_does({module_, kernel, builder_}) : schedule_loads(kernel);
  estimate_mixes(module_, kernel);
  module_.kernels.push_back(std::move(kernel));
}

void Lowering::keep_as_written(CompiledKernel& kernel) const {
  kernel.written.routine = kernel.routine;
  kernel.written.sites = kernel.sites;
  kernel.written.details = kernel.details;
  // In a `kernel`, __syncwarp() orders values but holds back no load.
  if (!kernel.is_pasted) std::erase_if(kernel.routine.ops, [](const Op& op) { return op.code == Code::Order; });
}

void Lowering::kernel_body(const Stmt& item, const Callee& callee, const std::vector<Argument>& arguments) {
  const std::size_t file_objects = objects_.size();
  const std::size_t file_arrays = module_.arrays.size();
  const CompiledKernel fresh = *kernel_;
  lessons_ = {};
  do {
    *kernel_ = fresh;
    module_.arrays.resize(file_arrays);
    learnt_ = false;
    try {
      try_kernel_body(item, callee, arguments);
    } catch (const StartOver&) {
      learnt_ = true;
    } catch (const Error&) {
      if (!learnt_) throw;  // else a wrong assumption may be its cause
    }
    for (const Declaration* shared : file_shared_) scopes_[0].erase(shared->key());
    objects_.resize(file_objects);
    frame_ = {};
  } while (learnt_);

  Launch& launch = kernel_->launch;
  for (std::size_t i = file_arrays; i < module_.arrays.size(); ++i) {
    Array& array = module_.arrays[i];
    if (!array.is_dynamic) continue;
    array.base = launch.static_shared = round_up(launch.static_shared, 16);
    array.size = launch.dynamic_shared;
  }
}

void Lowering::try_kernel_body(const Stmt& item, const Callee& callee, const std::vector<Argument>& arguments) {
  sites_.clear();
  shared_arrays_.clear();
  open_loops_.clear();
  looking_ahead_ = false;
  changes_.clear();
  local_size_ = 0;
  builder_.begin_routine();
  for (const Declaration* shared : file_shared_) {
    scopes_[0][shared->key()] = {declare_array(*shared, declared_type(*shared), Space::Shared, true)};
  }
  const Names names(*this);
  if (kernel_->is_pasted) enter(item.value, callee, with_local_memory(item.value, *callee.definition, arguments));
  kernel_->launch.name += frame_.instance;
  frame_.result_type = nullptr;
  frame_.return_depth = 1;
  statement(kernel_->is_pasted ? parser_.body_of(*callee.definition) : item.children[0]);
  kernel_->routine = builder_.end_routine();
}

}  // namespace warpline::pattern
