// Fixes that change how single instructions access an array.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "sim/base/text.h"
#include "sim/explain/fixes/probe.h"
#include "sim/explain/fixes/proposal.h"
#include "sim/report/summary.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

std::function<void(RewrittenKernel&)> editing(std::vector<std::uint32_t> sites, RewrittenKernel::Edit edit) {
  return [sites = std::move(sites), edit = std::move(edit)](RewrittenKernel& kernel) { kernel.edit(sites, edit); };
}

template <typename Keep>
void keep_lanes(OpenRequest& request, Keep keep) {
  for_each_lane(request.mask, [&](unsigned lane) {
    if (!keep(lane)) request.mask &= ~(LaneMask{1} << lane);
  });
}

// Of the array's own elements, if CUDA has one.
std::string vector_type(const Suspect& suspect, Bytes size) {
  const Declaration declared = suspect.declaration.value_or(Declaration{});
  const bool has_vectors =
      declared.type == "int" || declared.type == "short" || declared.type == "double" || declared.type == "unsigned";
  if (!has_vectors || size > 4 * declared.element) return size == 16 ? "float4" : "float2";
  return fmt::format("{}{}", declared.type == "unsigned" ? "uint" : declared.type, size / declared.element);
}

void propose_wider(const Subject& subject, const Suspect& suspect, const Instruction& strided, Proposals& proposals) {
  const Kind kind = strided.site().kind;
  if (kind != Kind::Load && kind != Kind::Store) return;
  const std::vector<std::uint32_t> sites = suspect.sites_of_kind(kind);
  const Bytes piece = whole_piece(subject.kernel, strided, sites);
  if (piece == 0) return;
  proposals.push_back(
      {.kind = "widen",
       .title = fmt::format("Widen the {}s of {} to {} bytes", name_of(kind), suspect.name(), piece),
       .how = fmt::format("At {}, each thread uses {} that lie side by side, {} at a time. Move them at once, as a "
                          "vector type such as {} or as a structure with __align__({}).",
                          place_of(strided.site()), suspect.length(piece), counted(strided.site().width, "byte"),
                          vector_type(suspect, piece), piece),
       .needs = fmt::format("{} must start on a multiple of {} bytes, as it does here, and any last elements that fill "
                            "no vector need code of their own.",
                            suspect.name(), piece),
       .array = suspect.array.name,
       .sites = sites,
       .worth = kWorthForWaste,
       .apply = [sites, piece](RewrittenKernel& kernel) {
         for (const std::uint32_t site : sites) kernel.change_site(site).width = piece;
         kernel.edit(sites, [piece](OpenRequest& request) {
           keep_lanes(request, [&](unsigned lane) { return request.addresses[lane] % piece == 0; });
         });
       }});
}

void propose_grouping(const Subject& subject, const Suspect& suspect, const Instruction& scattered,
                      Proposals& proposals) {
  const Bytes width = std::max<Bytes>(scattered.site().width, 1);
  // A thread that goes along a row does not gather, and no order of the rows would help it.
  const Statement& statement = *subject.outline.statement_at(scattered.result.index);
  if (statement.is_in_loop && (statement.step || statement.stride)) return;
  const Bytes whole_warp = width * subject.config.sm.warp_size;
  const auto pack = [=](OpenRequest& request) {
    Address next = request.addresses[std::countr_zero(request.mask)] / whole_warp * whole_warp;
    for_each_lane(request.mask, [&](unsigned lane) { request.addresses[lane] = std::exchange(next, next + width); });
  };
  std::vector<std::uint32_t> sites;
  for (const Instruction* one : suspect.instructions) {
    if (one->access.type == scattered.access.type && one->site().width == width) sites.push_back(one->result.index);
  }
  proposals.push_back(
      {.kind = "group",
       .title = fmt::format("Bring the lanes together in {}", suspect.name()),
       .how = fmt::format("Sort or bucket the work by the index at {}, or reorder the data, so that a warp "
                          "uses neighbouring elements.",
                          place_of(scattered.site())),
       .leaves_out = "the sorting, and that the data may not allow perfect order",
       .array = suspect.array.name,
       .sites = sites,
       .worth = kWorthForMuchWork,
       .changes_data = true,
       .apply = editing(sites, pack)});
}

void propose_combining(const Suspect& suspect, const Instruction& contended, Proposals& proposals) {
  const auto one_lane_each = [](OpenRequest& request) {
    std::map<Address, unsigned> first_lane;
    keep_lanes(request, [&](unsigned lane) { return first_lane.emplace(request.addresses[lane], lane).second; });
  };
  const std::vector<std::uint32_t> sites = suspect.sites_of_kind(contended.site().kind);
  proposals.push_back(
      {.kind = "combine",
       .title = fmt::format("Combine a warp's atomics on {}", suspect.name()),
       .how = fmt::format("At {}, reduce the values of the lanes that share an address with shuffles, and let "
                          "one lane do the atomic.",
                          place_of(contended.site())),
       .leaves_out = "the shuffles, and that the compiler may do this already",
       .array = suspect.array.name,
       .sites = sites,
       .apply = editing(sites, one_lane_each)});
}

bool is_pushed_out(const Suspect& suspect) {
  const Counters& counters = suspect.array.counters;
  return suspect.is_read_again() && 2 * counters.load_hits < counters.load_sectors;
}

void propose_paths(const Subject& subject, const Suspect& suspect, Proposals& proposals) {
  const std::vector<std::uint32_t> loads = suspect.sites_of_kind(Kind::Load);
  const auto is_load = [](const Instruction* one) { return one->site().kind == Kind::Load; };
  if (loads.empty() || suspect.array.space != Space::Global) return;
  const Instruction& load = **std::ranges::find_if(suspect.instructions, is_load);
  const auto add = [&](const char* kind, std::string title, const std::string& how, CacheLevel level, double worth) {
    proposals.push_back({.kind = kind,
                         .title = std::move(title),
                         .how = fmt::format("{} at {}.", how, place_of(load.site())),
                         .array = suspect.array.name,
                         .sites = loads,
                         .worth = worth,
                         .apply = [loads, level](RewrittenKernel& kernel) {
                           for (const std::uint32_t site : loads) kernel.change_site(site).level = level;
                         }});
  };
  const std::string bypass = fmt::format("Load {} past L1", suspect.name());
  const double hit_rate = figure("l1_read_hit_rate", suspect.array.counters).value_or(0);
  if (!load.request().cached) {
    if (load.site().level != CacheLevel::Default || !suspect.is_only_read() || !suspect.is_read_again()) return;
    add("read_only", fmt::format("Load {} through the read-only path", suspect.name()),
        "Plain loads skip L1 on this GPU, and the data is read many times. Declare it const __restrict__, or use "
        "__ldg",
        CacheLevel::ReadOnly, kWorthOtherwise);
  } else if (load.request().unit > kSectorBytes && load.access.overfetch() >= 2 && hit_rate < 50) {
    add("bypass", bypass,
        fmt::format("This L1 moves {} at a time, and L2 alone moves {}. Compile with -Xptxas -dlcm=cg, or use __ldcg",
                    counted(load.request().unit, "byte"), kSectorBytes),
        CacheLevel::L2Only, kWorthForWaste);
  } else if (hit_rate < 5 && !suspect.is_read_again() && std::ranges::any_of(subject.arrays, is_pushed_out)) {
    add("bypass", bypass, "It is read once, and pushes data that is read again out of L1. Use __ldcg",
        CacheLevel::L2Only, kWorthOtherwise);
  }
}

}  // namespace

void propose_leaving_constant_memory(const Subject& subject, Proposals& proposals) {
  constexpr Address kUnusedAddress = Address{1} << 57U;
  std::vector<std::uint32_t> sites;
  const SiteResult* worst = nullptr;
  for (const SiteResult& site : subject.result.sites) {
    if (site.counters.constant_addresses <= 2 * site.counters.constant_requests) continue;
    sites.push_back(site.index);
    if (worst == nullptr || site.counters.constant_addresses > worst->counters.constant_addresses) worst = &site;
  }
  if (worst == nullptr) return;
  const std::vector<std::string> names =
      worst->site.array.empty() ? subject.source.arrays_at(worst->site) : std::vector{worst->site.array};
  const std::string name = names.size() == 1 ? shorten(names.front(), 40) + "[]" : "the table";
  proposals.push_back(
      {.kind = "read_only",
       .title = fmt::format("Move {} from constant to global memory", name),
       .how = fmt::format(
           "At {}, the lanes of a warp want about {} different addresses, and constant memory serves one at a "
           "time. Declare it __device__ in place of __constant__, and load it with __ldg.",
           place_of(worst->site), worst->counters.constant_addresses / worst->counters.constant_requests),
       .array = name,
       .sites = sites,
       .apply = [sites](RewrittenKernel& kernel) {
         for (const std::uint32_t site : sites) {
           kernel.change_site(site).space = Space::Global;
           kernel.change_site(site).level = CacheLevel::ReadOnly;
         }
         kernel.edit(sites, [](OpenRequest& request) {
           for (Address& address : request.addresses) address += kUnusedAddress;
         });
       }});
}

void propose_code(const Subject& subject, const Suspect& suspect, Proposals& proposals) {
  if (const Instruction* strided = suspect.first_of({AccessType::Strided, AccessType::Field})) {
    propose_wider(subject, suspect, *strided, proposals);
  }
  if (const Instruction* scattered =
          suspect.first_of({AccessType::Scattered, AccessType::Chunks, AccessType::Sparse})) {
    propose_grouping(subject, suspect, *scattered, proposals);
  }
  if (const Instruction* contended = suspect.first_of({AccessType::Contended})) {
    propose_combining(suspect, *contended, proposals);
  }
  propose_paths(subject, suspect, proposals);
}

}  // namespace warpline
