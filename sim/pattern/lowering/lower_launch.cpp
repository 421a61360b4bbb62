// A launch: its sizes and arguments, the kernel's body, and the passes that follow.
#include <algorithm>

#include "sim/pattern/compiler/compile.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/lowering/passes.h"
#include "sim/pattern/syntax/dialect.h"
#include "sim/pattern/syntax/headers.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

// The name at the root of a launch's argument, such as `in` in `(float4*)&in[4] + 1`.
const Expr& root_of(const Expr& expr) {
  const bool descends = expr.kind == Expr::Kind::Cast || expr.kind == Expr::Kind::Index ||
                        expr.kind == Expr::Kind::Unary || expr.kind == Expr::Kind::Binary;
  return descends ? root_of(expr.operands[0]) : expr;
}

}  // namespace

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
  run_passes(kernel);
  module_.kernels.push_back(std::move(kernel));
}

void Lowering::run_passes(CompiledKernel& kernel) {
  check_variables_are_set(kernel, builder_);
  if (kernel.is_pasted) {
    if (!has_registers_) {
      kernel.note(fmt::format(
          "A thread is taken to use {} registers. {} gives the real count; set it with `#pragma "
          "warpline registers N` before the launch.",
          registers_, source_.dialect() == Dialect::Cuda ? "`nvcc --resource-usage`" : "Your compiler or profiler"));
    }
    kernel.note(dialect_note(source_.dialect()));
    compile_as_nvcc_does({module_, kernel, builder_});
  }
  kernel.sites.push_back({.pc = 16 * kernel.sites.size(), .kind = Kind::Exit});
  kernel.details.emplace_back();

  find_opaque(module_, kernel);
  remove_unused(module_, kernel);
  fuse_costs(module_, kernel);
  kernel.is_pasted ? schedule_as_nvcc_does({module_, kernel, builder_}) : schedule_loads(kernel);
  estimate_mixes(module_, kernel);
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
  findings_ = {};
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
