#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/lowering/passes.h"

namespace warpline::pattern {
namespace {

// Whether a leaf is exactly what an access of `type` at `offset` means, and not other bytes seen through a cast.
bool is_same_leaf(const std::vector<Leaf>& leaves, Bytes offset, const Type* type) {
  return leaves.size() == 1 && leaves[0].offset == offset && leaves[0].type->size == type->size &&
         leaves[0].type->form == type->form;
}

}  // namespace

// An index that is not constant sends the variable to local memory, unless unrolling a loop makes it constant.
Bytes Lowering::register_offset(const Place& place) {
  const Object& object = *place.address.target;
  const Position at = place.expr->begin;
  if (!builder_.is_open(object.declared_in)) {
    source_.fail_at(at, "this points to '{}', which no longer exists; declare it further out", object.name);
  }
  const Operand offset = offset_of(place.address);
  // A compiler could not choose a register by a parameter.
  const bool is_fixed = module_.is_literal(offset) || object.declared_in.depth == 0;
  const auto known = static_cast<Bytes>(is_fixed ? builder_.known(offset).value_or(-1) : -1);
  if (known <= object.type->size && place.type->size <= object.type->size - known) return known;
  if (kernel_ == nullptr || object.declared_in.depth == 0) {
    source_.fail_at(at, "'{}' takes only constant indices within its bounds; make it an array of its own", object.name);
  }
  if (learnt_) throw StartOver{};
  for (auto open = open_loops_.rbegin(); kernel_->is_pasted && open != open_loops_.rend(); ++open) {
    if (open->depth > builder_.depth_of(offset)) continue;
    if (findings_.unrolled.insert(open->loop).second) throw StartOver{};
    break;
  }
  findings_.in_memory.insert(object.origin);
  findings_.unrolled.clear();
  throw StartOver{};
}

Slot& Lowering::slot_of(Object& object, const Leaf& leaf) {
  const auto [entry, is_new] = object.slots.try_emplace(leaf.offset);
  Slot& slot = entry->second;
  if (is_new) {
    slot.latest = zero(leaf.type, 0).cells[0];
    slot.known_in = object.declared_in;
    slot.is_known = object.declared_in.depth == 0;
    slot.starts_unset = true;
    if (!slot.is_known) slot.home = builder_.variable(slot.latest.value, object.declared_in.depth);
  }
  return slot;
}

Cell Lowering::read_slot(Object& object, const Leaf& leaf, const Expr* reader) {
  // Outside kernels a function is simply run, and its local numbers are all there once they are set.
  if (builder_.depth() == 0 && scopes_.size() > 1 && object.type->is_number() && object.slots.empty() &&
      reader != nullptr) {
    fail_unset(source_, reader->begin, object.name, "");
  }
  Slot& slot = slot_of(object, leaf);
  if (!slot.is_known || !builder_.is_open(slot.known_in)) {
    slot.latest = {builder_.emit({.code = Code::Copy, .a = slot.home}, leaf.type->scalar), slot.latest.target,
                   slot.latest.provenance};
    slot.known_in = builder_.here();
    slot.is_known = true;
    slot.may_be_unset = slot.starts_unset;
  }
  if (slot.may_be_unset && reader != nullptr && builder_.known(builder_.mode.guard) != 0) {
    builder_.emit({.code = Code::CheckSet,
                   .a = slot.latest.value,
                   .b = slot.home,
                   .c = builder_.mode.guard,
                   .number = reader->end - reader->begin,
                   .at = reader->begin});
  }
  return slot.latest;
}

void Lowering::write_slot(Object& object, const Leaf& leaf, const Cell& cell, Position at) {
  const std::size_t declared = object.declared_in.depth;
  const std::size_t depth = builder_.depth();
  if (declared == 0 && depth > 0) {
    source_.fail_at(at, "a kernel cannot change '{0}'; to keep it in global memory, declare it as `{0}[1]`",
                    object.name);
  }
  const bool is_fresh = declared == depth && !looking_ahead_;
  Slot& slot = is_fresh ? object.slots[leaf.offset] : slot_of(object, leaf);
  Object* const earlier = is_fresh ? nullptr : slot.latest.target;
  if (earlier != nullptr && cell.target != nullptr && cell.target != earlier) {
    source_.unsupported(at, "a pointer that moves to another array in a branch or loop");
  }
  if (looking_ahead_) {
    changes_.emplace_back(&slot, slot);
  } else if (is_fresh) {
    if (depth > 0) slot.home = builder_.variable(offset_of(cell), depth);
    slot.starts_unset = false;
  } else {
    const bool was_assumed = slot.is_known && builder_.is_open(slot.known_in);
    for (const OpenLoop& open : open_loops_) {
      if (was_assumed && open.depth > slot.known_in.depth) {
        learnt_ |= findings_.changed_by_loop.insert({open.loop, object.origin}).second;
      }
    }
    builder_.emit({.code = Code::Assign,
                   .result = slot.home,
                   .a = offset_of(cell),
                   .number = object.stepped_at == depth ? kAllLanes : static_cast<std::int64_t>(declared),
                   .at = at});
  }
  slot.latest = cell;
  slot.may_be_unset = false;
  if (cell.target == nullptr) slot.latest.target = earlier;
  slot.known_in = builder_.here();
  slot.is_known = true;
}

Value Lowering::read_registers(const Place& place) {
  Object& object = *place.address.target;
  const Bytes start = register_offset(place);
  Value value{place.type};
  for (const Leaf& wanted : leaves_of(place.type)) {
    const Bytes offset = start + wanted.offset;
    const std::vector<Leaf> held = leaves_of(object.type, offset, offset + wanted.type->size);
    std::vector<Value> parts;
    parts.reserve(held.size());
    for (const Leaf& leaf : held) parts.push_back({leaf.type, {read_slot(object, leaf, place.expr)}});
    const Position at = place.expr->at;
    value.cells.push_back((is_same_leaf(held, offset, wanted.type) ? convert(parts[0], wanted.type, at)
                                                                   : opaque(wanted.type, parts, 0, at))
                              .cells[0]);
  }
  return value;
}

void Lowering::write_registers(const Place& place, const Value& value) {
  Object& object = *place.address.target;
  const Bytes start = register_offset(place);
  const Position at = place.expr->begin;
  auto cell = value.cells.begin();
  for (const Leaf& given : leaves_of(place.type)) {
    const Value part{given.type, {*cell++}};
    const Bytes offset = start + given.offset;
    const std::vector<Leaf> held = leaves_of(object.type, offset, offset + given.type->size);
    for (const Leaf& leaf : held) {
      std::vector<Value> inputs = {part};
      if (leaf.type->size > given.type->size) inputs.push_back({leaf.type, {read_slot(object, leaf)}});
      const Value written =
          is_same_leaf(held, offset, given.type) ? convert(part, leaf.type, at) : opaque(leaf.type, inputs, 0, at);
      write_slot(object, leaf, written.cells[0], at);
    }
  }
}

}  // namespace warpline::pattern
