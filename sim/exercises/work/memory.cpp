#include "sim/exercises/work/memory.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/pattern/lowering/types.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::exercises {
namespace {

constexpr std::size_t kMostCells = 2'200'000;

}  // namespace

Memory::Memory(const pattern::Module& module, const Inputs& inputs, Races& races, Algebra& algebra, Budget& budget)
    : inputs_(inputs), races_(races), algebra_(algebra), budget_(budget) {
  for (const pattern::Array& array : module.arrays) {
    const std::optional<std::size_t> input = inputs.find(array);
    Cells* const cells = array.space == Space::Shared  ? &shared_
                         : array.space == Space::Local ? &local_
                                                       : &global_.emplace_back();
    const Bytes grain = input ? inputs.arrays()[*input].grain : grain_of(*array.type);
    arrays_.push_back({&array, input, cells, static_cast<unsigned>(std::countr_zero(grain))});
  }
}

// A kernel's shared arrays lie in one row of cells, where the dynamic ones overlap. So do its local arrays.
void Memory::begin_kernel(const pattern::WrittenKernel& kernel) {
  for (const Cells* cells : {&shared_, &local_}) {
    std::vector<Tracked*> used;
    unsigned finest = 3;
    for (const pattern::SiteDetail& detail : kernel.details) {
      if (detail.array < 0 || arrays_[detail.array].cells != cells) continue;
      used.push_back(&arrays_[detail.array]);
      finest = std::min(finest, used.back()->grain_shift);
    }
    for (Tracked* tracked : used) tracked->grain_shift = finest;
  }
}

void Memory::begin_block() {
  cell_count_ -= shared_.size() + local_.size();
  shared_.clear();
  local_.clear();
}

void Memory::end_block() const {
  if (read_of_nothing_ && arrays_[read_of_nothing_->array].array->space != Space::Global) end_kernel();
}

void Memory::end_kernel() const {
  if (read_of_nothing_) fail_for_no_value(*read_of_nothing_);
}

void Memory::check_bounds(const Touch& touch) const {
  constexpr std::int64_t kFarthest = std::int64_t{1} << 40;  // in an array with no size
  const pattern::Array& array = *arrays_[touch.array].array;
  if ((touch.offset & (touch.size - 1)) != 0) {
    fault(touch.stamp.line,
          "On line {0}, {1} accesses {2} bytes at byte {3} of '{4}'. A GPU needs that address to be a multiple of {2}.",
          touch.stamp.line, races_.who(touch.stamp), touch.size, touch.offset, array.name);
  }
  const std::int64_t end = array.is_sized ? static_cast<std::int64_t>(array.size) : kFarthest;
  if (touch.offset >= (array.is_sized ? 0 : -kFarthest) && touch.offset <= end - touch.size) return;
  const std::int64_t outside =
      touch.offset < 0 ? std::max(touch.offset, -(std::int64_t{1} << 62)) : std::max(touch.offset, end);
  fault(touch.stamp.line, "On line {}, {} accesses {}, but '{}' has {} {}. Check the index{}.", touch.stamp.line,
        races_.who(touch.stamp), element_name(array, outside), array.name, format_count(end / array.element_size),
        array.element_size > array.scalar_size ? "rows" : "elements",
        array.is_dynamic ? ", and the bytes of shared memory in the launch" : ", or guard the access with an if");
}

Cell& Memory::cell(const Touch& touch, unsigned piece) {
  const Tracked& tracked = arrays_[touch.array];
  std::int64_t address = touch.offset;
  if (tracked.cells == &shared_ || tracked.cells == &local_) address += static_cast<std::int64_t>(tracked.array->base);
  if (tracked.cells == &local_) address += static_cast<std::int64_t>(touch.stamp.thread * pattern::kMaxLocalSize);
  const std::size_t before = tracked.cells->size();
  Cell& found = tracked.cells->at((address >> tracked.grain_shift) + piece);
  if (const std::size_t added = tracked.cells->size() - before; added != 0) {
    budget_.spend(added);
    cell_count_ += added;
    if (cell_count_ > kMostCells) budget_.run_out();
  }
  return found;
}

unsigned Memory::pieces_of(const Touch& touch) const {
  const unsigned pieces = touch.size >> arrays_[touch.array].grain_shift;
  if (pieces == 0) fail_for_size(touch);
  return pieces;
}

void Memory::record(const Touch& touch, Cell& cell, Use use, bool commutes) const {
  const std::optional<Race> race = races_.record(cell.history, use, touch.stamp, commutes);
  if (!race) return;
  const Tracked& tracked = arrays_[touch.array];
  Race earlier = *race;
  Race later = {use, touch.stamp};
  // A read that found nothing was meant to come second.
  if (!cell.is_written() && !tracked.input) std::swap(earlier, later);
  throw Fault(later.stamp.line, races_.explain(earlier, later, element_name(*tracked.array, touch.offset)));
}

Number Memory::read(const Touch& touch, Use use) {
  const Tracked& tracked = arrays_[touch.array];
  Number whole;
  for (unsigned piece = 0, pieces = pieces_of(touch); piece < pieces; ++piece) {
    Number value;
    if (tracked.array->is_stored || !tracked.input) {
      Cell& held = cell(touch, piece);
      record(touch, held, use, true);
      value = held.value;
    }
    if (value.size == 0 && !tracked.input) {
      if (!read_of_nothing_) read_of_nothing_ = touch;
      return {};
    }
    if (value.size == 0) value = inputs_.at(*tracked.input, touch.offset + (piece << tracked.grain_shift));
    if (piece == 0) whole = value;
    if (value.size != touch.size || value.piece != piece || value.bits != whole.bits) fail_for_size(touch);
  }
  return whole;
}

void Memory::write(const Touch& touch, Number value, Use use) {
  value.size = static_cast<std::uint8_t>(touch.size);
  for (unsigned piece = 0, pieces = pieces_of(touch); piece < pieces; ++piece) {
    value.piece = static_cast<std::uint8_t>(piece);
    Cell& held = cell(touch, piece);
    const bool repeats_value = held.is_written() && held.value.bits == value.bits && held.value.form == value.form;
    record(touch, held, use, use == Use::Atomic || repeats_value);
    held.value = value;
  }
}

Number Memory::load(const Touch& touch, bool as_real) {
  const Number value = read(touch, Use::Read);
  if (has_contents(*arrays_[touch.array].array)) consult(touch, value);
  return algebra_.reinterpret(value, as_real);
}

void Memory::store(const Touch& touch, const Number& value) { write(touch, value, Use::Write); }

void Memory::update(const Touch& touch, pattern::Operator op, pattern::Scalar type, const Number& operand) {
  const pattern::Operator kind = op == pattern::Operator::Subtract ? pattern::Operator::Add : op;
  Cell& first = cell(touch, 0);
  if (std::exchange(first.atomic, kind) != kind) record(touch, first, Use::Atomic, false);
  const Number before = algebra_.reinterpret(read(touch, Use::Atomic), !is_integer(type));
  write(touch, algebra_.compute(op, type, before, operand), Use::Atomic);
}

void Memory::consult(const Touch& touch, const Number& value) {
  Tracked& tracked = arrays_[touch.array];
  if (!tracked.input) return;
  const auto [entry, is_new] = tracked.consulted.try_emplace(touch.offset, value);
  entry->second.size = static_cast<std::uint8_t>(touch.size);
  if (is_new && ++cell_count_ > kMostCells) budget_.run_out();
}

Outcome Memory::outcome() {
  Outcome outcome(inputs_.arrays().size());
  for (const Tracked& tracked : arrays_) {
    if (!tracked.input) continue;
    ArrayOutcome& array = outcome[*tracked.input];
    tracked.cells->for_each_written([&](std::int64_t index, const Cell& held) {
      const Stamp write = held.history[static_cast<std::size_t>(Use::Write)][0];
      const Stamp atomic = held.history[static_cast<std::size_t>(Use::Atomic)][0];
      array.written.push_back({index * (1 << tracked.grain_shift), algebra_.settled(held.value),
                               atomic.time >= write.time ? atomic.line : write.line});
    });
    for (const auto& [offset, value] : tracked.consulted) array.consulted.push_back({offset, value});
  }
  return outcome;
}

void Memory::fail_for_size(const Touch& touch) const {
  fault(touch.stamp.line,
        "Line {} takes {} bytes at {} as one number, but the numbers there have another size, so the check cannot "
        "follow it. Use the elements' own type or a vector of it, such as float4 for floats.",
        touch.stamp.line, touch.size, element_name(*arrays_[touch.array].array, touch.offset));
}

void Memory::fail_for_no_value(const Touch& touch) const {
  const pattern::Array& array = *arrays_[touch.array].array;
  fault(touch.stamp.line, "On line {}, {} reads {}, which nothing has written yet. {}", touch.stamp.line,
        races_.who(touch.stamp), element_name(array, touch.offset),
        array.space == Space::Shared
            ? fmt::format("Shared memory starts with no values, so write the element first, and put {} between the "
                          "write and the read.",
                          races_.barrier_call())
            : "The check takes this array to start with no values, even if its declaration lists some, so write the "
              "element first.");
}

}  // namespace warpline::exercises
