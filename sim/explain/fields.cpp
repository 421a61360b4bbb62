#include "sim/explain/fields.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "sim/explain/fixes/source_code.h"

namespace warpline {
namespace {

// From the start of the stride that the request's first lane is in.
Bytes offset_in_stride(const Instruction& instruction, const Request& request) {
  return (request.first_address() - instruction.array.base) % std::abs(instruction.access.stride);
}

bool keeps_its_offset(const Instruction& instruction) {
  return std::ranges::all_of(instruction.samples, [&](const Request& sample) {
    return offset_in_stride(instruction, sample) == offset_in_stride(instruction, instruction.request());
  });
}

// The offsets that the strided instructions over one array use, by their line and its text.
using OffsetsByText = std::map<std::pair<std::uint32_t, std::string>, std::set<Bytes>>;

std::size_t count_offsets(const OffsetsByText& by_text) {
  std::set<Bytes> all;
  for (const auto& entry : by_text) all.insert(entry.second.begin(), entry.second.end());
  return all.size();
}

}  // namespace

void tell_fields_from_strides(std::vector<Instruction>& instructions, const Kernel& kernel, const Config& config,
                              const std::filesystem::path& input) {
  std::vector<Instruction*> strided;
  std::map<std::pair<Address, std::int64_t>, OffsetsByText> by_array;
  for (Instruction& one : instructions) {
    if (one.access.type != AccessType::Strided && one.access.type != AccessType::Field) continue;
    strided.push_back(&one);
    by_array[{one.array.base, one.access.stride}][{one.site().line, one.site().text}].insert(
        offset_in_stride(one, one.request()));
  }
  if (strided.empty()) return;
  const SourceCode source(kernel, input);
  for (Instruction* one : strided) {
    const Site& site = one->site();
    const OffsetsByText& by_text = by_array.at({one->array.base, one->access.stride});
    // More offsets than the text has indices come from unrolling, or from copying a whole structure.
    const bool is_repeated = std::ssize(by_text.at({site.line, site.text})) >
                             std::max<std::ptrdiff_t>(std::ranges::count(site.text, '['), 1);
    const std::optional<Declaration> declared =
        is_repeated ? source.declaration_of(one->array.name, site) : std::nullopt;
    one->context.changes_its_offset = !keeps_its_offset(*one) || (declared && declared->element == site.width);
    one->context.beside_other_fields = count_offsets(by_text) > 1;
    one->access = name_access(one->request(), site, config, one->context);
  }
}

}  // namespace warpline
