// Fixes that move a global array's data. Every access to the array moves with it, so one that gets worse counts too.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "sim/explain/fixes/probe.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

struct Padding {
  Bytes row = 1;
  Bytes pad = 0;

  Bytes operator()(Bytes offset) const { return offset + offset / row * pad; }
};

// The places of an array whose rows of `row` bytes become columns.
std::function<Bytes(Bytes)> transposition(const Subject& subject, const Suspect& suspect, Bytes row) {
  const Bytes element = suspect.widest();
  const Bytes column = round_up(divide_rounding_up(suspect.array.size, row) * element, subject.config.l1.line_size);
  return [=](Bytes offset) { return offset % row / element * column + offset / row * element + offset % element; };
}

Proposal moving(const Suspect& suspect, std::string kind, std::string title, std::string how,
                std::function<Bytes(Bytes)> place, std::uint32_t added_instructions = 0) {
  const auto edit = [move = relocation(suspect.array, std::move(place)), added_instructions](OpenRequest& request) {
    move(request);
    request.added_instructions = added_instructions;
  };
  return {.kind = std::move(kind),
          .title = std::move(title),
          .how = std::move(how),
          .needs = fmt::format("All other code that uses {} must follow the new layout.", suspect.name()),
          .array = suspect.array.name,
          .sites = suspect.sites(),
          .worth = kWorthForWaste,
          .changes_data = true,
          .apply = [sites = suspect.sites(), edit](RewrittenKernel& kernel) { kernel.edit(sites, edit); }};
}

std::string padding_title(const Suspect& suspect, const Padding& padding) {
  return fmt::format("Pad each {} of {} by {}", suspect.length(padding.row), suspect.name(),
                     suspect.length(padding.pad));
}

// One request of a gather may look regular by chance.
bool is_mostly(const Subject& subject, const Instruction& instruction,
               const std::function<bool(const Access&)>& holds) {
  const auto count = std::ranges::count_if(instruction.samples, [&](const Request& sample) {
    return holds(name_access(sample, instruction.site(), subject.config, instruction.context));
  });
  return 2 * static_cast<std::size_t>(count) > instruction.samples.size();
}

void propose_alignment(const Subject& subject, const Suspect& suspect, const Instruction& misaligned,
                       Proposals& proposals) {
  const Bytes unit = misaligned.request().unit;
  const std::string place = place_of(misaligned.site());
  for (const Bytes row : row_distances(subject.kernel, misaligned)) {
    if (row % unit == 0 || row < unit || row % suspect.widest() != 0) continue;
    const Padding padding = {row, round_up(row, subject.config.l1.line_size) - row};
    proposals.push_back(moving(
        suspect, "pad", padding_title(suspect, padding),
        fmt::format("At {}, its rows start off a boundary. With a pitch of {}, as cudaMallocPitch would give, each "
                    "starts on a line.",
                    place, suspect.length(row + padding.pad)),
        padding));
    return;
  }
  const Bytes shift = unit - misaligned.access.offset;
  const auto has_that_offset = [&](const Access& access) {
    return access.type == AccessType::Misaligned && access.offset == misaligned.access.offset;
  };
  if (shift % suspect.widest() != 0 || !is_mostly(subject, misaligned, has_that_offset)) return;
  proposals.push_back(moving(
      suspect, "align", fmt::format("Align the accesses to {}", suspect.name()),
      fmt::format("Start the data {} later in its allocation, or shift the index at {} so that lane 0 falls on a "
                  "multiple of {} bytes.",
                  suspect.length(shift), place, unit),
      [shift, skew = suspect.array.base % unit](Bytes offset) { return offset + skew + shift; }));
}

void propose_for_strides(const Subject& subject, const Suspect& suspect, const Instruction& strided,
                         Proposals& proposals) {
  const Bytes stride = std::abs(strided.access.stride);
  const auto has_that_stride = [&](const Access& access) { return access.stride == strided.access.stride; };
  if (stride % suspect.widest() != 0 || !is_mostly(subject, strided, has_that_stride)) return;
  // A kernel that only moves data from rows to columns would be left with nothing to do.
  const auto turns_it = [&](const Proposal& other) {
    return other.kind == "stage" && other.array == suspect.array.name;
  };
  if (subject.outline.statements().size() == 2 && std::ranges::any_of(proposals, turns_it)) return;
  const std::string place = place_of(strided.site());
  // Neighbouring elements lie at constant offsets from one address. Those of a column each need their own.
  const Statement& statement = *subject.outline.statement_at(strided.result.index);
  const std::uint32_t added = statement.is_in_loop ? 2 : 0;
  const bool walks_a_piece =
      strided.access.type != AccessType::Field && statement.is_in_loop && statement.step == statement.width();
  if (stride <= kLargestStructure && walks_a_piece) {
    proposals.push_back(moving(suspect, "split", fmt::format("Interleave the threads' pieces of {}", suspect.name()),
                               fmt::format("At {}, each thread goes through its own {}. Store the first element of "
                                           "every piece side by side, then the second, and so on.",
                                           place, suspect.length(stride)),
                               transposition(subject, suspect, stride), added));
  } else if (stride <= kLargestStructure) {
    proposals.push_back(
        moving(suspect, "split", fmt::format("Split {} into an array for each field", suspect.name()),
               fmt::format("At {}, a request uses {} of every {}. Store what neighbouring lanes use side by "
                           "side: a structure of arrays, not an array of structures.",
                           place, counted(strided.site().width, "byte"), stride),
               transposition(subject, suspect, stride), added));
  } else {
    proposals.push_back(
        moving(suspect, "swap", fmt::format("Swap the index order of {}", suspect.name()),
               fmt::format("At {}, the lanes walk down a column, in rows of {}. Store it transposed, so that "
                           "threadIdx.x moves along the last index.",
                           place, suspect.length(stride)),
               transposition(subject, suspect, stride), added));
  }
  if (strided.access.crowds_l2_bank) {
    const Padding padding = {stride, std::max(subject.config.l2.bank_interleave, subject.config.l2.line_size)};
    proposals.push_back(
        moving(suspect, "pad", padding_title(suspect, padding),
               fmt::format("The neighbouring lanes at {} then fall in different L2 banks. They stay strided.", place),
               padding));
  }
}

}  // namespace

void propose_layouts(const Subject& subject, const Suspect& suspect, Proposals& proposals) {
  if (const Instruction* strided = suspect.first_of({AccessType::Strided, AccessType::Field}))
    propose_for_strides(subject, suspect, *strided, proposals);
  if (const Instruction* misaligned = suspect.first_of({AccessType::Misaligned}))
    propose_alignment(subject, suspect, *misaligned, proposals);
}

}  // namespace warpline
