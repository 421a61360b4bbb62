#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/explain/fixes/subject.h"
#include "sim/explain/rewriting/rebuilt_kernel.h"
#include "sim/explain/rewriting/rewrite.h"

namespace warpline {

// The share of a kernel's time that a change must save to be advice.
constexpr double kWorthForWaste = 0.05;
constexpr double kWorthOtherwise = 0.15;
constexpr double kWorthForMuchWork = 0.25;

// A change that might help. Only a simulation makes it advice.
struct Proposal {
  std::string kind;  // "align", "pad", "split", ...
  std::string title;
  std::string how;
  std::vector<std::string> sketch;  // lines of code
  std::string needs;                // what must hold for the result to stay the same, and addresses cannot show
  std::string leaves_out;           // what the trial does not pay for, which makes it a bound; empty if nothing
  std::string array;                // empty if it changes several
  std::vector<std::uint32_t> sites;
  double worth = kWorthOtherwise;
  bool changes_data = false;          // so that the code which makes or uses the kernel's arrays must change too
  std::string rivalry;                // of the proposals that share one, only the best is advice
  std::vector<std::string> replaces;  // kinds that only treat the symptoms of what it cures

  double share_done = 1;  // by the rebuilt kernel, of the work of Subject::kernel

  // It has one of these. Edits of single requests can be tried together.
  std::function<void(RewrittenKernel&)> apply;
  std::function<KernelPtr()> rebuild;
};

using Proposals = std::vector<Proposal>;

// Each family of fixes is one file. These write the kernel anew, and so need can_rebuild().
void propose_exchange(const Subject& subject, Proposals& proposals);
void propose_block_shapes(const Subject& subject, Proposals& proposals);
void propose_sharing_turns(const Subject& subject, Proposals& proposals);
void propose_registers(const Subject& subject, Proposals& proposals);
void propose_lanes_for_rows(const Subject& subject, Proposals& proposals);
void propose_private_bins(const Subject& subject, Proposals& proposals);
void propose_block_sums(const Subject& subject, Proposals& proposals);
void propose_fewer_blocks(const Subject& subject, Proposals& proposals);
void propose_transposing_tile(const Subject& subject, Proposals& proposals);
void propose_product_tiles(const Subject& subject, Proposals& proposals);
void propose_staging(const Subject& subject, Proposals& proposals);
void propose_more_outputs(const Subject& subject, Proposals& proposals);
void propose_wider_turns(const Subject& subject, Proposals& proposals);

// These edit the requests of any kernel.
void propose_layouts(const Subject& subject, const Suspect& suspect, Proposals& proposals);
void propose_shared_padding(const Subject& subject, const Suspect& suspect, Proposals& proposals);
void propose_code(const Subject& subject, const Suspect& suspect, Proposals& proposals);
void propose_leaving_constant_memory(const Subject& subject, Proposals& proposals);
void propose_wider_threads(const Subject& subject, Proposals& proposals);

// Those that cure a cause come before those that they replace, and the easy before the hard. They refer to `subject`.
Proposals propose(const Subject& subject);

// The kinds that move or reorder the data which a warp's lanes are spread over.
std::vector<std::string> fixes_of_scattered_lanes();

// An edit that moves each byte of a global array to `place(its offset)`, in a new allocation that has room for that.
RewrittenKernel::Edit relocation(const ArrayResult& array, std::function<Bytes(Bytes)> place);

// A kernel in which each warp is written from the old warp of the same number.
using WarpRewriter = std::function<void(std::size_t warp, const WarpTrace& old, WarpWriter& writer)>;
KernelPtr rebuilt_by_warp(const Subject& subject, Blueprint blueprint, WarpRewriter rewrite);

// "in[] and out[]": the global arrays of those statements.
std::string arrays_of(std::span<const Statement* const> statements);

std::vector<std::string> grid_stride_sketch();

// "dim3(32, 8)", or "256".
std::string dimensions_in_code(const Dim3& dimensions);

// "<<<64, dim3(32, 8)>>>".
std::string launch_in_code(const Dim3& grid, const Dim3& block);

// The type that the source declares for the elements of the instruction's array; "T" if that is not known.
std::string type_in_code(const Subject& subject, const Instruction& instruction);

}  // namespace warpline
