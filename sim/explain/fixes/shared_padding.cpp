// Pads a shared array so that a warp's lanes spread over the banks.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "sim/base/text.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/model/shared_banks.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

struct SharedPadding {
  Address base = 0;
  Bytes row = 1;
  Bytes pad = 0;

  void operator()(LaneMask mask, LaneAddresses& addresses) const {
    for_each_lane(mask, [&](unsigned lane) {
      if (addresses[lane] >= base) addresses[lane] += (addresses[lane] - base) / row * pad;
    });
  }
};

struct SharedAccess {
  const Site* site;
  LaneMask mask;
  LaneAddresses addresses;
};

// Those that the sampled block starts with.
std::vector<SharedAccess> accesses_to(const Subject& subject, const Suspect& suspect) {
  constexpr std::size_t kStepsOfAWarp = 256;
  const std::vector<std::uint32_t> sites = suspect.sites();
  std::vector<SharedAccess> accesses;
  for (const WarpTrace& warp : *subject.sample) {
    for (std::size_t step = 0, kept = 0; step < warp.size() && kept < kStepsOfAWarp; ++step) {
      if (warp[step].mask == 0 || std::ranges::count(sites, warp[step].site) == 0) continue;
      accesses.push_back({&warp.site(step), warp[step].mask, warp.addresses(step)});
      ++kept;
    }
  }
  return accesses;
}

double passes_with(const std::vector<SharedAccess>& accesses, const SharedPadding& padding, SharedBanks& banks) {
  double passes = 0;
  for (auto [site, mask, addresses] : accesses) {
    padding(mask, addresses);
    passes += banks.cost(mask, addresses, std::max<Bytes>(site->width, 1), banks.kind_of(*site)).passes;
  }
  return passes;
}

// Of an array that is declared with rows; 0 for any other, and where their length is not known.
Bytes declared_row(const Suspect& suspect) {
  const std::optional<Declaration>& declared = suspect.declaration;
  return declared && declared->dimensions.size() > 1 ? declared->last_dimension.value_or(0) * declared->element : 0;
}

// One element is not always enough, so this tries several, after each row or after each round of the banks. Each is a
// multiple of the widest access, which would otherwise be misaligned or be split by the compiler.
std::optional<SharedPadding> best_padding(const Subject& subject, const Suspect& suspect, Bytes stride) {
  const SharedConfig& shared = subject.config.shared;
  const std::vector<SharedAccess> accesses = accesses_to(subject, suspect);
  const Bytes element = suspect.declaration ? suspect.declaration->element : 0;
  const Bytes unit = std::lcm(std::max<Bytes>(suspect.widest(), 4), std::max<Bytes>(element, 1));
  SharedBanks banks(shared);
  std::optional<SharedPadding> best;
  double fewest = passes_with(accesses, {}, banks);
  const Bytes declared = declared_row(suspect);
  for (const Bytes row : declared > 0 ? std::vector{declared} : std::vector{stride, shared.banks * shared.bank_width}) {
    for (Bytes pad = unit; (declared > 0 ? 2 : 4) * pad <= row && pad <= 8 * unit && row % unit == 0; pad += unit) {
      const double passes = passes_with(accesses, {suspect.array.base, row, pad}, banks);
      if (passes >= 0.95 * fewest) continue;
      fewest = passes;
      best = {suspect.array.base, row, pad};
    }
  }
  return best;
}

std::string with_dimensions(const Suspect& suspect, const std::vector<std::string>& dimensions) {
  return shorten(fmt::format("{}[{}]", suspect.array.name, join(dimensions, "][")), 60);
}

void describe_padding(const Suspect& suspect, const SharedPadding& padding, bool pads_rows, Proposal& proposal) {
  const Declaration declared = suspect.declaration.value_or(Declaration{});
  if (pads_rows && declared.element > 0 && declared.dimensions.size() > 1) {
    std::vector<std::string> padded = declared.dimensions;
    const Bytes elements = padding.pad / declared.element;
    padded.back() = parse_number(padded.back()) ? std::to_string(padding.row / declared.element + elements)
                                                : fmt::format("{} + {}", padded.back(), elements);
    proposal.how +=
        fmt::format("At {}, declare {} in place of {}, so that a column spreads over the banks.", declared.location,
                    with_dimensions(suspect, padded), with_dimensions(suspect, declared.dimensions));
    proposal.needs = "Every access must give the row and the column, and none may run on from one row into the next.";
    if (!declared.last_dimension)
      proposal.needs += fmt::format(" A row must now have {}.", suspect.length(padding.row));
  } else if (declared.element > 0 && declared.dimensions.size() == 1) {
    const Bytes elements = padding.pad / declared.element;
    proposal.how += fmt::format(
        "Replace every index i of {} by i + i / {}{}, and at {} make it {} longer. Count in its own "
        "type, {}, also where a wider type is cast over it.",
        suspect.name(), padding.row / declared.element, elements == 1 ? "" : fmt::format(" * {}", elements),
        declared.location, suspect.length(divide_rounding_up(suspect.array.size, padding.row) * padding.pad),
        declared.type);
  } else {
    proposal.how += fmt::format(
        "Leave {} unused after each {}, so that rows of that length start {} apart. Divide by the size "
        "of the array's own type to count in elements.",
        counted(padding.pad, "byte"), counted(padding.row, "byte"), counted(padding.row + padding.pad, "byte"));
  }
  if (suspect.widest() > std::max<Bytes>(declared.element, 4))
    proposal.how += fmt::format(" Less would misalign its accesses of {} bytes.", suspect.widest());
}

}  // namespace

void propose_shared_padding(const Subject& subject, const Suspect& suspect, Proposals& proposals) {
  const Instruction* conflicted = suspect.first_of({AccessType::BankConflict});
  // A copy engine and the tensor cores have their own idea of where each element lies.
  const auto lays_out_shared = [](const Site& site) {
    return uses_copy_engine(site.kind) || site.kind == Kind::GroupProduct;
  };
  if (conflicted == nullptr || std::ranges::any_of(subject.kernel.sites(), lays_out_shared)) return;
  const std::optional<SharedPadding> best = best_padding(subject, suspect, std::abs(conflicted->access.stride));
  if (!best) return;
  // A longer row only changes a constant. Any other padding takes a shift, a sum and a new product in each index.
  const bool pads_rows =
      declared_row(suspect) > 0 || best->row == static_cast<Bytes>(std::abs(conflicted->access.stride));
  const std::uint32_t added = pads_rows ? 0 : 3;
  Proposal proposal = {
      .kind = "pad",
      .title = fmt::format("Pad each {} of {} by {}", declared_row(suspect) > 0 ? "row" : suspect.length(best->row),
                           suspect.name(), suspect.length(best->pad)),
      .how = fmt::format("The {} at {} wants {} words of one bank. ", name_of(conflicted->site().kind),
                         place_of(conflicted->site()), conflicted->access.ways),
      .array = fmt::format("{}@{}", suspect.array.name, suspect.array.base),
      .sites = suspect.sites(),
      .worth = kWorthForWaste,
      .apply = [sites = suspect.sites(), padding = *best, size = suspect.array.size, added](RewrittenKernel& kernel) {
        kernel.edit(sites, [=](OpenRequest& request) {
          padding(request.mask, request.addresses);
          request.added_instructions = added;
        });
        kernel.change_launch().dynamic_shared += divide_rounding_up(size, padding.row) * padding.pad;
      }};
  describe_padding(suspect, *best, pads_rows, proposal);
  proposals.push_back(std::move(proposal));
}

}  // namespace warpline
