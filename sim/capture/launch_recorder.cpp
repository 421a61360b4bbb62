#include "sim/capture/launch_recorder.h"

#include <algorithm>
#include <utility>

#include "sim/base/error.h"

namespace warpline {
namespace {

constexpr unsigned kCudaWarpSize = 32;
constexpr std::size_t kRecordsHeld = 8;  // by each running warp
constexpr std::uint64_t kMostRecentWarps = 1 << 15;

}  // namespace

LaunchRecorder::LaunchRecorder(wlt::Writer& writer, Launch launch, std::shared_ptr<KernelCode> code,
                               std::uint64_t first_pc, std::shared_ptr<const Rehearsal> rehearsal)
    : writer_(writer),
      launch_(std::move(launch)),
      code_(std::move(code)),
      first_pc_(first_pc),
      rehearsal_(std::move(rehearsal)),
      expected_warps_(launch_.grid.count() * launch_.warps_per_block()) {
  launch_.code_size = bytes_of(code_->paths().code());
  recent_warps_.resize(std::bit_ceil(std::min(expected_warps_, kMostRecentWarps)));
  if (rehearsal_ && rehearsal_->kernel) held_.emplace(store_);
}

std::uint64_t LaunchRecorder::warp_key(const HookedRequest& request) const {
  return request.block() * launch_.warps_per_block() + request.warp();
}

LaunchRecorder::Warp& LaunchRecorder::warp_of(const HookedRequest& request) {
  Warp*& recent = recent_warps_[warp_key(request) & (recent_warps_.size() - 1)];
  if (recent != nullptr && recent->block == request.block() && recent->number == request.warp()) return *recent;
  const auto [entry, is_new] = running_warps_.try_emplace(warp_key(request));
  Warp& warp = entry->second;
  recent = &warp;
  if (is_new) {
    warp.block = request.block();
    warp.number = request.warp();
    warp.running_lanes = first_lanes(launch_.block.count() - warp.number * kCudaWarpSize);
  }
  return warp;
}

void LaunchRecorder::prefetch_for(const HookedRequest& request) const {
  constexpr std::size_t kCacheLine = 64;
  const auto* warp = reinterpret_cast<const char*>(recent_warps_[warp_key(request) & (recent_warps_.size() - 1)]);
  for (std::size_t at = 0; warp != nullptr && at < sizeof(Warp); at += kCacheLine) __builtin_prefetch(warp + at);
}

void LaunchRecorder::add(const HookedRequest& request) {
  Warp& warp = warp_of(request);
  const KernelCode::Place place = code_->place_of(request.pc() - first_pc_, request);
  const Kind kind = code_->sites()[place.site].kind;
  if ((warp.barrier.mask & request.mask()) != 0) pass_barrier(warp);

  const bool predicated =
      place.instruction != CodePaths::kOutside && code_->paths().code()[place.instruction].predicated;
  warp.active_lanes = predicated ? warp.running_lanes : request.mask();

  if (has_lanes(kind)) {
    add_access(warp, place, request);
  } else if (kind == Kind::Barrier || kind == Kind::BarrierArrive) {
    // The branches of a diverged warp may arrive one by one, but a barrier counts warps.
    warp.barrier = {.mask = warp.barrier.mask | request.mask(),
                    .base = request.first(),
                    .operand = static_cast<std::uint32_t>(request.second())};
    warp.barrier_place = place;
  } else if (is_bulk(kind)) {
    ++requests_;
    append(warp, place,
           {.mask = request.mask(), .base = request.first(), .operand = static_cast<std::uint32_t>(request.second())});
  } else if (kind == Kind::Exit) {
    launch_.dynamic_shared = request.first();
    warp.running_lanes &= ~request.mask();
  } else {
    const auto groups = static_cast<std::uint32_t>(kind == Kind::WaitCopies ? request.first() : 0);
    append(warp, place, {.mask = request.mask(), .operand = groups});
  }

  if (warp.barrier.mask != 0 && (warp.running_lanes & ~warp.barrier.mask) == 0) pass_barrier(warp);
  if (warp.running_lanes == 0) {
    append(warp, place, {.mask = request.mask()});
    put_chunk(warp);
    recent_warps_[warp_key(request) & (recent_warps_.size() - 1)] = nullptr;
    running_warps_.erase(warp_key(request));
    ++ended_warps_;
  }
}

void LaunchRecorder::add_access(Warp& warp, KernelCode::Place place, const HookedRequest& request) {
  // Above these bits a shared address names the block within its cluster.
  constexpr Address kSharedWindow = 1 << 24;
  constexpr unsigned kRowsOfMatrix = 8;
  const wire::Hook hook = request.hook();
  const Address kept_bits = code_->sites()[place.site].space == Space::Shared ? kSharedWindow - 1 : ~Address{0};
  const LaneMask used_lanes = first_lanes(hook == wire::Hook::Matrix ? kRowsOfMatrix * request.size() : kCudaWarpSize);

  // Most requests are of a whole warp with one stride, and need no look at each lane.
  const bool is_plain = hook == wire::Hook::Global || hook == wire::Hook::Shared || hook == wire::Hook::Local;
  if (is_plain && !request.listed() && request.mask() == used_lanes && std::in_range<std::int16_t>(request.step())) {
    ++requests_;
    return append(
        warp, place,
        {.mask = used_lanes, .base = request.first() & kept_bits, .stride = static_cast<std::int32_t>(request.step())});
  }

  Record record;
  std::array<Address, kCudaWarpSize> addresses;
  unsigned rank = 0;
  std::size_t count = 0;
  for_each_lane(request.mask() & used_lanes, [&](unsigned lane) {
    const Address address = request.value(rank++) & kept_bits;
    if (address == 0 && hook == wire::Hook::CopySource) return;
    record.mask |= LaneMask{1} << lane;
    addresses[count++] = address;
  });
  if (count == 0) return;
  if (hook == wire::Hook::CopyDestination && !warp.chunk.records.empty()) {
    const Site& latest = code_->sites()[warp.chunk.records.back().site];
    record.continues = latest.kind == Kind::AsyncCopy && latest.pc == code_->sites()[place.site].pc;
  }
  requests_ += record.continues ? 0 : 1;
  append(warp, place, record, {addresses.data(), count});
}

void LaunchRecorder::pass_barrier(Warp& warp) { append(warp, warp.barrier_place, std::exchange(warp.barrier, {})); }

void LaunchRecorder::append(Warp& warp, KernelCode::Place place, Record record, std::span<const Address> addresses) {
  if (!record.continues) {
    follow_code(warp, place, record);
    if (warp.chunk.records.size() >= kRecordsHeld || warp.chunk.full()) {
      put_chunk(warp);
      warp.chunk.clear();
    }
  }
  record.site = place.site;
  if (addresses.empty()) {
    warp.chunk.records.push_back(record);
  } else {
    warp.chunk.add(record, addresses);
  }

  const Site& site = code_->sites()[place.site];
  if (!returns_data(site.kind)) return;
  const bool is_known = place.instruction != CodePaths::kOutside;
  warp.scoreboards.issue(site.space == Space::Shared,
                         is_known ? code_->paths().code()[place.instruction].raises : kScoreboards);
}

void LaunchRecorder::follow_code(Warp& warp, KernelCode::Place place, Record& record) {
  const std::uint32_t instruction = place.instruction;
  const CodePath* path = &code_->paths().between(warp.previous, instruction);
  while (path->unhooked) {
    const std::optional<std::uint32_t> spilled_at = code_->paths().code()[*path->unhooked].frame_offset;
    requests_ += spilled_at ? 1 : 0;
    append(warp, code_->unhooked_at(*path->unhooked), {.mask = warp.active_lanes, .base = spilled_at.value_or(0)});
    path = &code_->paths().between(warp.previous, instruction);
  }
  warp.previous = instruction;

  for (const CodePath::Wait& wait : path->waits) {
    warp.scoreboards.await(wait.scoreboards, wait.may_stay_pending, wait.position);
  }
  warp.scoreboards.encode(record, path->length);
  if (instruction != CodePaths::kOutside) record.mix = code_->number_of_mix(place.site, path->mix_of(record));
}

void LaunchRecorder::put_chunk(const Warp& warp) {
  if (held_) return held_->add(warpline::warp_key(warp.block, warp.number), warp.chunk);
  writer_.add(warp.block, warp.number, warp.chunk);
}

void LaunchRecorder::write(const Kernel& kernel) {
  for_each_chunk(kernel, [&](std::uint64_t block, std::uint32_t warp, const Chunk& chunk) {
    writer_.add(kernel.block_id(block), warp, chunk);
  });
}

void LaunchRecorder::finish() {
  for (const auto& [key, warp] : running_warps_) put_chunk(warp);
  if (held_) {
    for (const Site& site : code_->sites()) held_->add_site(site);
    const KernelPtr hooked = held_->finish(launch_);
    if (finish_with_rehearsal(*hooked)) return;
    write(*hooked);
  } else if (rehearsal_) {
    add_note(fmt::format("{}, since its code could not be run on the CPU: {}.",
                         rehearsal_->missed == Missed::Accesses ? "It is recorded by the hooks alone"
                                                                : "Its instruction counts may be too low",
                         rehearsal_->problem));
  }
  finish_with_hooks();
}

// Where the two disagree the hooks are right, but a stream with no tensor copies would be further from the truth.
bool LaunchRecorder::finish_with_rehearsal(const Kernel& hooked) {
  const Kernel& rehearsed = *rehearsal_->kernel;
  if (const std::string place = first_disagreement(rehearsed, hooked); !place.empty()) {
    const bool is_kept = rehearsal_->missed == Missed::Accesses;
    add_note(
        fmt::format("Its run on the CPU and its run on the GPU made different accesses, first in {}, as they may where "
                    "blocks race. {}",
                    place,
                    is_kept ? "The trace holds the CPU's, which alone shows all that it does."
                            : "The trace holds the GPU's, whose instruction counts may be too low."));
    if (!is_kept) return false;
  }
  for (const std::string& note : rehearsed.launch().notes) add_note(note);
  launch_.cluster = rehearsed.launch().cluster;
  launch_.dynamic_shared = rehearsed.launch().dynamic_shared;
  requests_ = rehearsal_->requests;
  write(rehearsed);
  writer_.finish(launch_, rehearsed.sites());
  return true;
}

void LaunchRecorder::finish_with_hooks() {
  if (launch_.cluster.count() > 1) {
    add_note(fmt::format(
        "It runs in clusters of {} blocks. Capture cannot see their barriers, or accesses to another block's shared "
        "memory.",
        launch_.cluster.count()));
  }
  for (std::string& note : code_->notes()) add_note(std::move(note));
  if (!all_warps_ended()) {
    add_note(fmt::format("Only {} of its {} warps were seen to end, so accesses may be missing.",
                         format_count(ended_warps_), format_count(expected_warps_)));
  }
  writer_.finish(launch_, code_->sites());
}

}  // namespace warpline
