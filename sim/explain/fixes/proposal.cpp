#include "sim/explain/fixes/proposal.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/hash.h"
#include "sim/report/words.h"

namespace warpline {

Proposals propose(const Subject& subject) {
  Proposals proposals;
  if (can_rebuild(subject.kernel)) {
    for (const auto family : {propose_transposing_tile, propose_exchange, propose_registers, propose_product_tiles,
                              propose_block_shapes, propose_sharing_turns, propose_private_bins, propose_block_sums,
                              propose_fewer_blocks, propose_lanes_for_rows, propose_wider_turns}) {
      family(subject, proposals);
    }
  }
  for (const Suspect& suspect : subject.arrays) {
    if (suspect.array.space == Space::Shared) {
      propose_shared_padding(subject, suspect, proposals);
    } else {
      propose_layouts(subject, suspect, proposals);
    }
    propose_code(subject, suspect, proposals);
  }
  propose_leaving_constant_memory(subject, proposals);
  propose_wider_threads(subject, proposals);
  if (can_rebuild(subject.kernel)) {
    propose_staging(subject, proposals);
    propose_more_outputs(subject, proposals);
  }
  return proposals;
}

std::vector<std::string> fixes_of_scattered_lanes() { return {"align", "pad", "split", "swap", "group", "bypass"}; }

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

KernelPtr rebuilt_by_warp(const Subject& subject, Blueprint blueprint, WarpRewriter rewrite) {
  return rebuilt_kernel(std::move(blueprint),
                        [&subject, rewrite = std::move(rewrite)](std::uint64_t block, std::span<WarpWriter> warps) {
                          const std::shared_ptr<const BlockTrace> old = subject.blocks.read(block);
                          for (std::size_t warp = 0; warp < warps.size(); ++warp)
                            rewrite(warp, (*old)[warp], warps[warp]);
                        });
}

std::string arrays_of(std::span<const Statement* const> statements) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (const Statement* statement : statements) {
    const std::string name = array_label(*statement->instruction);
    if (statement->is_global() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.size() > kMostNamed) {
    names.resize(kMostNamed);
    names.back() = "others";
  }
  return listed(names);
}

std::vector<std::string> grid_stride_sketch() {
  return {"for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n;", "     i += gridDim.x * blockDim.x)"};
}

std::string dimensions_in_code(const Dim3& dimensions) {
  if (dimensions.z > 1) return fmt::format("dim3({}, {}, {})", dimensions.x, dimensions.y, dimensions.z);
  return dimensions.y > 1 ? fmt::format("dim3({}, {})", dimensions.x, dimensions.y) : std::to_string(dimensions.x);
}

std::string launch_in_code(const Dim3& grid, const Dim3& block) {
  return fmt::format("<<<{}, {}>>>", dimensions_in_code(grid), dimensions_in_code(block));
}

std::string type_in_code(const Subject& subject, const Instruction& instruction) {
  const Site& site = instruction.site();
  const std::optional<Declaration> declared = subject.source.declaration_of(array_in_code(instruction), site);
  return declared && declared->element == site.width ? declared->type : "T";
}

}  // namespace warpline
