// An OpenCL launch counts work-items, and gives each __local parameter a size in place of a value.
#include <algorithm>

#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

bool is_local_pointer(const Declaration& parameter) { return parameter.type.address_space == Storage::Shared; }

}  // namespace

void Lowering::ask_for_enqueue(const Parser::KernelName& kernel) {
  source_.fail_at(kernel.at, "'{}' is never launched; add this line after it, with your own sizes and values: `{}`",
                  kernel.name, parser_.example_enqueue(kernel.name));
}

const Function& Lowering::enqueued_kernel(const Stmt& item) {
  const std::vector<const Function*> overloads = parser_.functions(item.value.keys);
  const auto found =
      std::ranges::find_if(overloads, [](const Function* one) { return one->is_kernel && one->has_body; });
  if (found == overloads.end())
    source_.fail_at(item.at, "there is no `__kernel void {}(...)` in this file; paste it in", item.name);
  if (item.value.operands.size() != (*found)->parameters.size()) {
    source_.fail_at(item.at, "'{}' takes other arguments than these; write them as in `{}`", item.name,
                    parser_.example_enqueue(item.name));
  }
  return **found;
}

void Lowering::set_range(const Stmt& item, Launch& launch) {
  const Function& kernel = enqueued_kernel(item);
  const Expr &global = item.step.operands.front(), &required = kernel.result.required_group;
  const bool has_local = item.step.operands.size() > 1;
  if (!has_local && required.empty()) {
    source_.fail_at(global.end, "a driver would choose the size of a work-group; give it here, as in `local({})`",
                    global.operands.size() > 1 ? "16, 16" : "256");
  }
  const Expr& local = has_local ? item.step.operands.back() : required;
  work_dimensions_ = global.operands.size();
  if (work_dimensions_ < 1 || work_dimensions_ > 3 || (has_local && local.operands.size() != work_dimensions_))
    source_.fail_at(global.at, "give global(...) one, two or three sizes, and local(...) as many");
  launch.block = launch_size(local, false);
  if (!required.empty() && launch.block != launch_size(required, false))
    source_.fail_at(local.at, "this differs from the kernel's reqd_work_group_size; leave out local(...)");

  const std::array<std::int64_t, 3> group = {launch.block.x, launch.block.y, launch.block.z};
  std::array<std::uint32_t, 3> groups = {};
  for (std::size_t axis = 0; axis < groups.size(); ++axis) {
    const Expr& size = axis < work_dimensions_ ? global.operands[axis] : global;
    const std::int64_t items = axis < work_dimensions_ ? constant_integer(size, "the number of work-items") : 1;
    const std::int64_t most = std::min<std::int64_t>(kMaxGridX, axis == 0 ? kMaxGridX : kMaxGridYZ * group[axis]);
    if (items < 1 || items > most)
      source_.fail_at(size.begin, "a launch cannot have {} work-items here; make it 1 to {}", items,
                      format_count(most));
    if (items % group[axis] != 0) {
      source_.fail_at(size.begin,
                      "{} work-items in dimension {} are no whole number of work-groups of {}; round up to {}", items,
                      axis, group[axis], round_up(items, group[axis]));
    }
    groups[axis] = static_cast<std::uint32_t>(items / group[axis]);
  }
  launch.grid = {groups[0], groups[1], groups[2]};
}

// The arguments with a null pointer for each __local one, whose memory exists only while the kernel is lowered.
std::vector<Lowering::Argument> Lowering::enqueued_arguments(const Stmt& item, CompiledKernel& compiled) {
  const Function& kernel = enqueued_kernel(item);
  std::vector<Argument> arguments;
  for (const Declaration& parameter : kernel.parameters) {
    const Expr& given = item.value.operands[arguments.size()];
    if (is_local_pointer(parameter) && parameter.type.pointers == 0 && parameter.extents.empty())
      source_.fail_at(parameter.at, "a __local parameter must be a pointer; add '*'");
    Value value = is_local_pointer(parameter) ? zero(types_.pointer_to(declared_type(parameter)->element), given.at)
                                              : evaluate(given);
    const Object* array = value.type->is_pointer() ? value.cells[0].target : nullptr;
    if (parameter.type.address_space == Storage::Constant && array != nullptr && array->space == Space::Global) {
      compiled.note(fmt::format(
          "'{0}' is read through the read-only path. To use the constant cache, declare `__constant {1} {0}[SIZE];` "
          "before the launch.",
          array->name, parameter.type.name));
    }
    arguments.push_back({std::move(value), std::nullopt, given.begin});
  }
  return arguments;
}

std::vector<Lowering::Argument> Lowering::with_local_memory(const Expr& call, const Function& kernel,
                                                            std::vector<Argument> arguments) {
  for (std::size_t i = 0; i < std::min(arguments.size(), kernel.parameters.size()); ++i) {
    const Declaration& parameter = kernel.parameters[i];
    if (!is_local_pointer(parameter)) continue;
    const Expr& given = call.operands[i];
    const Type* element = arguments[i].value.type->element;
    if (element->size == 0) source_.fail_at(parameter.at, "give '{}' a type that has a size", parameter.name);
    const bool is_named = given.kind != Expr::Kind::Name || find(given.text, given.keys, given.at) != nullptr;
    const auto bytes = is_named ? known_real(evaluate(given)) : std::nullopt;
    if (!bytes || *bytes < static_cast<double>(element->size) || *bytes > static_cast<double>(kMaxSharedSize)) {
      source_.fail_at(given.begin, "'{}' is __local, so give its size in bytes, up to {}, as in `256 * sizeof({})`",
                      parameter.name, format_count(kMaxSharedSize), parameter.type.name);
    }
    const Type* type = types_.array_of(element, static_cast<Bytes>(*bytes) / element->size);
    arguments[i].value = load(declare_array(parameter, type, Space::Shared, true));
  }
  return arguments;
}

}  // namespace warpline::pattern
