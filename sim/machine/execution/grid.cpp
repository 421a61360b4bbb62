#include "sim/machine/execution/grid.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/machine/architectures.h"
#include "sim/machine/execution/system_calls.h"
#include "sim/machine/sass_opcode.h"

namespace warpline::machine {
namespace {

constexpr Region kNoRegion;
constexpr Address kLaunchBank = 0x1200'0000'0000;
constexpr Address kWorkspace = 0x1300'0000'0000;
constexpr Word kAmpereReservedSharedAt = 0x124;

// Multiplying by it and cutting off the fraction divides by `n`.
float reciprocal_rounded_up(Word n) {
  const float nearest = 1.0F / static_cast<float>(n);
  return static_cast<double>(nearest) * n < 1 ? std::nextafter(nearest, 2.0F) : nearest;
}

}  // namespace

Grid::Grid(const Job& launched, DeviceMemory& device_memory, SourceLines& sources, Surroundings& outside)
    : job(launched),
      memory(device_memory),
      surroundings(outside),
      banks(job.program.banks),
      cluster(job.launch.cluster),
      stack_bytes(round_up(std::min<Bytes>(job.facts.stack + job.extra_stack, kStackTop), 16)),
      sources_(sources) {
  const Code& code = *job.program.code_at(job.program.entry);
  rows = std::max(code.rows_needed(), kFirstOrdinaryRow + std::max(job.facts.registers, kSystemCallRegisters));
  recent_regions_.fill(&kNoRegion);
  fill_launch_bank(code.reads_constant(0, kAmpereReservedSharedAt));
  memory.adopt(banks[0], [] { return "the kernel's parameters"; });
  memory.adopt(workspace_, [] { return "the barrier of the grid"; });
}

Grid::~Grid() {
  memory.release(kLaunchBank);
  memory.release(kWorkspace);
}

// Constant bank 0, as the driver lays it out. The workspace of a cooperative launch lies behind it.
void Grid::fill_launch_bank(bool uses_reserved_shared) {
  constexpr Bytes kWorkspaceBytes = 64;
  const Launch& launch = job.launch;
  const Word parameters_at = std::max<Word>(job.facts.parameters_at, job.program.architecture >= 90 ? 0x210 : 0x160);
  const Word end = parameters_at + job.parameters.size();
  const Bytes size = round_up(end, 16);
  launch_bank_.resize(size + kWorkspaceBytes);
  banks[0] = {kLaunchBank, size, launch_bank_.data()};
  workspace_ = {kWorkspace, kWorkspaceBytes, launch_bank_.data() + size};
  const auto put = [&](Word offset, auto value) { std::memcpy(&launch_bank_[offset], &value, sizeof value); };
  const auto put_workspace = [&](Word offset) {
    if (job.is_cooperative) put(offset, std::rotl(kWorkspace, 32));
  };

  job.parameters.copy(reinterpret_cast<char*>(launch_bank_.data()) + parameters_at, job.parameters.size());
  put(0x0, launch.block);
  put(0xc, launch.grid);
  put(0x18, kSharedWindow);
  put(0x20, kLocalWindow);
  put(0x28, kStackTop);
  put(0x2c, static_cast<Word>(launch.dynamic_shared));
  put(0x30, job.number);
  put(0x10c, job.sms);
  if (job.program.architecture >= 90) {
    shared_bytes = round_up(std::max<Bytes>(job.facts.shared, kReservedShared) + launch.dynamic_shared, 16);
    put_workspace(0x44);
    put(0x68, Word{0x120});  // the end of what cooperative groups keep in the reserved shared memory
    put(0xc0, kLaunchBank);
    put(0xd0, banks[3].base);
    put(0x114, kReservedShared);
    put(0x140, Word{job.names_cluster});
    put(0x144, cluster);
    put(0x150, std::array{reciprocal_rounded_up(cluster.x), reciprocal_rounded_up(cluster.y),
                          reciprocal_rounded_up(cluster.z)});
    put(0x15c, Dim3{launch.grid.x / cluster.x, launch.grid.y / cluster.y, launch.grid.z / cluster.z});
    put(0x188, static_cast<Word>(cluster.count()));
    put(0x198, kLaunchBank + parameters_at);
    put(0x1a0, kLaunchBank + end);
    return;
  }
  shared_bytes = round_up(job.facts.shared + launch.dynamic_shared, 16);
  put(0x40, kLaunchBank);
  put(0x50, banks[3].base);
  put_workspace(0x8c);
  put(job.program.architecture >= 80 ? 0x12c : 0x114, end);
  if (job.program.architecture >= 80 && uses_reserved_shared) {
    put(0x114, kReservedShared);
    put(kAmpereReservedSharedAt, shared_bytes);
    shared_bytes += kReservedShared;
  }
}

const Instruction* Grid::instruction_at(Address address) {
  Code* code = job.program.code_at(address);
  if (code == nullptr || code->rows_needed() > rows) return nullptr;
  if (std::ranges::find(prepared_, code) == prepared_.end()) {
    code->prepare(banks);
    prepared_.push_back(code);
  }
  return code->at(address);
}

const Region* Grid::look_up(Address address) const {
  const Region* region = memory.find(address);
  return region != nullptr ? region : &kNoRegion;
}

SiteUse Grid::add_site(const SassInstruction& listed, Space space) {
  Site site = decode_sass_opcode(listed.opcode).value_or(Site{.kind = Kind::Unmodelled, .opcode = listed.opcode});
  if (site.kind == Kind::AsyncCopy && space == Space::Shared) {
    site = {.kind = Kind::Store, .width = site.width, .opcode = listed.opcode};
  }
  if (space != Space::None) site.space = space;
  return add_site(listed, std::move(site));
}

SiteUse Grid::site_of(const Instruction& instruction, const SiteTraits& traits) {
  const auto [entry, is_new] = sites_by_traits_.try_emplace({&instruction, traits});
  if (!is_new) return entry->second;
  return entry->second = add_site(*instruction.listed, {.kind = traits.kind,
                                                        .space = traits.space,
                                                        .priority = traits.priority,
                                                        .l2_fetch = traits.l2_fetch,
                                                        .opcode = instruction.listed->opcode,
                                                        .tensor = traits.tensor});
}

SiteUse Grid::add_site(const SassInstruction& listed, Site site) {
  site.pc = listed.offset;
  sources_.describe(site, listed);
  outcome.sites.push_back(std::move(site));
  return {static_cast<std::uint32_t>(outcome.sites.size() - 1), outcome.sites.back().kind};
}

void Grid::note(std::string_view text) {
  if (std::ranges::find(outcome.notes, text) == outcome.notes.end()) outcome.notes.emplace_back(text);
}

}  // namespace warpline::machine
