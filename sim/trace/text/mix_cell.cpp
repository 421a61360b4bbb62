#include "sim/trace/text/mix_cell.h"

#include <fmt/format.h>

#include "sim/trace/text/cell_fields.h"

namespace warpline {
namespace {

void for_each_count(auto& mix, auto visit) {
  visit("cycles_before", mix.cycles_before);
  visit("cycles_after", mix.cycles_after);
  visit("jumps", mix.jumps);
  visit("empty_accesses", mix.empty_accesses);
  for (std::size_t pipe = 0; pipe < kPipes; ++pipe) visit(name_of(static_cast<Pipe>(pipe)), mix.uses[pipe]);
}

}  // namespace

std::string mix_cell(const InstructionMix& mix) {
  std::string cell = fmt::format("before={} after={}", mix.before, mix.after);
  for_each_count(mix, [&](std::string_view name, std::uint32_t count) {
    if (count != 0) cell += fmt::format(" {}={}", name, count);
  });
  return cell;
}

InstructionMix mix_from_cell(std::string_view cell, const Record& record) {
  CellFields fields(cell, "mix", "double=8 special=1");
  InstructionMix mix{record.before, record.after};
  const auto take = [&](std::string_view name, std::uint32_t& count) {
    fields.take(std::string(name), std::span(&count, 1), false);
  };
  take("before", mix.before);
  take("after", mix.after);
  for_each_count(mix, take);
  fields.finish();
  return mix;
}

}  // namespace warpline
