#include "sim/explain/proposal.h"

#include <algorithm>
#include <map>

#include "sim/base/hash.h"
#include "sim/base/text.h"

namespace warpline {

std::string Suspect::name() const {
  if (array.name.starts_with("0x")) return "the array at " + shorten(array.name, 18);
  return array.name.starts_with('(') ? "the shared array" : shorten(array.name, 40) + "[]";
}

std::vector<std::uint32_t> Suspect::sites() const {
  std::vector<std::uint32_t> all;
  all.reserve(instructions.size());
  for (const Instruction* instruction : instructions) all.push_back(instruction->result.index);
  return all;
}

std::vector<std::uint32_t> Suspect::sites_of_kind(Kind kind) const {
  std::vector<std::uint32_t> some = sites();
  std::erase_if(some, [&](std::uint32_t site) { return kernel.sites()[site].kind != kind; });
  return some;
}

bool Suspect::is_read_again() const {
  return array.space == Space::Global && array.counters.load_bytes_used > 2 * array.size;
}

Bytes Suspect::widest() const {
  Bytes width = 1;
  for (const Instruction* instruction : instructions) width = std::max<Bytes>(width, instruction->site().width);
  return width;
}

const Instruction* Suspect::first_of(std::initializer_list<AccessType> types) const {
  const auto found = std::ranges::find_if(
      instructions, [&](const Instruction* one) { return std::ranges::count(types, one->access.type) > 0; });
  return found != instructions.end() ? *found : nullptr;
}

RewrittenKernel::Edit relocation(const ArrayResult& array, std::function<Bytes(Bytes)> place) {
  // Far above any real address, and apart from other arrays that have moved.
  const Address new_base = (Address{1} << 58U) + (Address{pick(scramble(array.base), 1U << 16U)} << 40U);
  return [base = array.base, size = array.size, new_base, place = std::move(place)](OpenRequest& request) {
    for_each_lane(request.mask, [&](unsigned lane) {
      Address& address = request.addresses[lane];
      if (address - base < size) address = new_base + place(address - base);
    });
  };
}

std::function<Bytes(Bytes)> transposition(const Suspect& suspect, Bytes row) {
  const Bytes element = suspect.widest();
  const Bytes column = round_up(divide_rounding_up(suspect.array.size, row) * element, suspect.config.l1.line_size);
  return [=](Bytes offset) { return offset % row / element * column + offset / row * element + offset % element; };
}

std::vector<Proposal> propose(const Recording& recording, const std::vector<Instruction>& instructions,
                              const Config& config) {
  std::map<std::pair<Space, std::string_view>, std::vector<const Instruction*>> users;
  for (const Instruction& one : instructions) {
    for (const std::string& array : one.result.arrays) {
      std::vector<const Instruction*>& its_own = users[{one.site().space, array}];
      if (its_own.empty() || its_own.back() != &one) its_own.push_back(&one);
    }
  }
  std::vector<Suspect> suspects;
  for (const ArrayResult& array : recording.result.arrays) {
    const auto found = users.find({array.space, array.name});
    if (found == users.end() || (array.space != Space::Global && array.space != Space::Shared)) continue;
    suspects.push_back({*recording.kernel, config, array, found->second});
  }
  const bool any_is_read_again = std::ranges::any_of(suspects, &Suspect::is_read_again);
  std::vector<Proposal> proposals;
  for (const Suspect& suspect : suspects) {
    propose_layouts(suspect, proposals);
    propose_code(suspect, any_is_read_again, proposals);
  }
  propose_for_kernel(suspects, proposals);
  return proposals;
}

}  // namespace warpline
