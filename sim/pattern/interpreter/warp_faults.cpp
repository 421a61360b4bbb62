#include <bit>

#include "sim/pattern/interpreter/coordinates.h"
#include "sim/pattern/interpreter/warp.h"
#include "sim/pattern/lowering/passes.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

// A fault that follows a coin may be none of the kernel's.
std::string or_decide_coins(const CompiledKernel& kernel) {
  if (kernel.coin_lines.empty()) return "";
  return fmt::format(
      ". If a branch at {} should prevent this, it went by a coin; give the integer array that it reads its contents, "
      "as in `int n[1] = 32;`",
      kernel.coin_lines);
}

}  // namespace

std::uint32_t Warp::thread_of(LaneMask lanes) const {
  return index_ * kernel_.compiled.launch.warp_size + std::countr_zero(lanes);
}

std::string Warp::name_of_thread(std::uint32_t thread) const {
  return thread_name(kernel_.launch(), thread, block_.index);
}

void Warp::fail_address(const Instruction& in, LaneMask lanes, const Address* addresses) const {
  const SourceText& source = kernel_.module->source;
  const Array& array = kernel_.module->arrays[kernel_.compiled.details[in.detail].array];
  const auto width = static_cast<std::int64_t>(kernel_.compiled.sites[in.detail].width);
  const auto offset =
      static_cast<std::int64_t>(addresses[std::countr_zero(lanes)] - kernel_.targets[in.detail].bounds.origin);
  const std::string thread = name_of_thread(thread_of(lanes));
  if (offset % width != 0) {
    source.fail_at(in.at,
                   "misaligned address: {0} accesses {1} bytes at byte {2} of '{3}'; make the offset a multiple of {1}",
                   thread, width, offset, array.name);
  }
  // An access that starts inside the array is out of bounds by its last byte.
  const auto element = static_cast<std::int64_t>(array.element_size);
  const std::int64_t byte = offset >= 0 && static_cast<Bytes>(offset) < array.size ? offset + width - 1 : offset;
  const std::int64_t index = byte / element - (byte % element < 0 ? 1 : 0);
  source.fail_at(
      in.at, "index {} is out of bounds for '{}', which has {} elements, in {}; {}, or guard the access with `if`{}",
      index, array.name, array.size / array.element_size, thread,
      array.is_dynamic ? "give the launch more bytes, as in <<<grid, block, bytes>>>" : "enlarge the array",
      or_decide_coins(kernel_.compiled));
}

void Warp::fail_index(const Instruction& in, LaneMask lanes, std::int64_t index) const {
  kernel_.module->source.fail_at(
      in.at,
      "index {} is out of bounds for a dimension of '{}', which has {} elements, in {}; lengthen it, or guard the "
      "access with `if`{}",
      index, kernel_.module->arrays[in.detail].name, in.number, name_of_thread(thread_of(lanes)),
      or_decide_coins(kernel_.compiled));
}

void Warp::fail_division(const Instruction& in, LaneMask lanes) const {
  kernel_.module->source.fail_at(in.at, "division by zero in {}; test the divisor first",
                                 name_of_thread(thread_of(lanes)));
}

void Warp::fail_no_value(const Instruction& in, LaneMask lanes) const {
  const SourceText& source = kernel_.module->source;
  fail_unset(source, in.at, source.excerpt(in.at, in.at + in.number), " in " + name_of_thread(thread_of(lanes)));
}

void Warp::fail_barrier(Position barrier, std::uint32_t thread) const {
  kernel_.module->source.fail_at(
      barrier, "{} skips this barrier while others wait at it; move it out of the branch, or let that thread return{}",
      name_of_thread(thread), or_decide_coins(kernel_.compiled));
}

void Warp::fail_copier(const Instruction& in) const {
  kernel_.module->source.fail_at(
      in.at,
      "{} starts a tensor copy, which only the first thread of a warp may do; put it under `if (threadIdx.x == 0)`",
      name_of_thread(thread_of(active_ & ~LaneMask{1})));
}

void Warp::fail_corner(const Instruction& in, std::string_view rule) const {
  kernel_.module->source.fail_at(in.at, "{} gives the index {} for a box's corner, but on a GPU {}; move the box",
                                 name_of_thread(thread_of(active_)), box_.corner[in.number], rule);
}

void Warp::fail_loop(const Instruction& in) const {
  const std::string thread = name_of_thread(thread_of(active_));
  if (in.code == Opcode::NeverEnds) {
    kernel_.module->source.fail_at(in.at,
                                   "this loop never ends for {}: nothing in it changes its condition; step the "
                                   "counter, or add a break",
                                   thread);
  }
  kernel_.module->source.fail_at(in.at,
                                 "this loop ran {} steps without an access in {}; check that it ends, or shorten it",
                                 format_count(kMaxIdleSteps), thread);
}

}  // namespace warpline::pattern
