// Sm's barrier objects, its cluster's barrier and its tensor cores, and the signals that reach its blocks.
#include <algorithm>

#include "sim/model/sm/sm.h"

namespace warpline {

void Sm::start_async_block(const BlockStart& start) {
  AsyncUnits::OfBlock& block = async_->blocks[start.place];
  block.member = start.member;
  block.objects.clear();
  block.cluster_barrier.start(plan_->warps_per_block, start.member.present);
  std::fill_n(&async_->warps[std::size_t{start.place} * plan_->warps_per_block], plan_->warps_per_block,
              AsyncUnits::OfWarp{});
}

// Returns when the warp goes on; nothing if it is to wait until it is released.
std::optional<Ticks> Sm::run_async(std::uint32_t id, Kind kind, const Record& record, Counters& counters) {
  AsyncUnits::OfWarp& warp = async_->warps[id];
  AsyncUnits::OfBlock& block = async_->blocks[warps_[id].place];
  switch (kind) {
    case Kind::ObjectInit:
      block.objects[record.base].set_up(record.operand);
      return now_;
    case Kind::ObjectArrive:
    case Kind::ObjectArriveLater:
    case Kind::ObjectLeave:
      arrive_at_object(id, kind, record);
      return now_;
    case Kind::ObjectWait:
      ++counters.object_waits;
      if (block.objects[record.base].phases >= record.operand) return now_ + ticks(plan_->config.shared.latency);
      block.objects[record.base].waiters.add(id, record.operand);
      warp.is_waiting = true;
      warp.waiting_since = now_;
      warp.waiting_at = record.site;
      step_aside(id);
      return std::nullopt;
    case Kind::ClusterArrive:
      arrive_at_cluster(id, false);
      return now_;
    case Kind::ClusterWait: {
      const std::uint32_t arrivals = block.cluster_barrier.arrivals_of(id % plan_->warps_per_block);
      if (block.cluster_barrier.phases() >= arrivals) return now_;
      block.cluster_barrier.waiters.add(id, arrivals);
      step_aside(id);
      return std::nullopt;
    }
    case Kind::GroupProduct:
      return multiply(id, record, counters);
    case Kind::WaitProducts:
      return std::max(now_, warp.product_groups.arrival(std::uint64_t{record.operand} + 1));
    default:
      start_copy(id, record);
      return now_;
  }
}

// A warp can hand over its next product while the core works on the one before.
std::optional<Ticks> Sm::multiply(std::uint32_t id, const Record& record, Counters& counters) {
  constexpr Bytes kMostFactorBytes = kMiB;
  const TensorCoreConfig& keys = plan_->config.tensor_core;
  const Bytes factors = std::min(record.base, kMostFactorBytes);
  ++counters.product_requests;
  counters.product_shared_bytes += factors;
  const Ticks time = ticks(record.operand / keys.multiply_adds);
  const Ticks start = async_->tensor_cores[warps_[id].scheduler].book(now_, time);
  AsyncUnits::OfWarp& warp = async_->warps[id];
  warp.products_done =
      std::max(warp.products_done, std::max(start + time, pipeline_.occupy_banks(factors, now_)) + ticks(keys.latency));
  end_ = std::max(end_, warp.products_done);
  if (record.stride == 0) return start;
  warp.product_groups.add(warp.products_done);

  // The four warps of a group close it together.
  constexpr std::uint32_t kWarpsOfGroup = 4;
  constexpr std::uint64_t kFirstGroupBarrier = std::uint64_t{1} << 32;
  if (plan_->warps_per_block < kWarpsOfGroup) return start;
  step_aside(id);
  places_[warps_[id].place].barriers.arrive(id, kFirstGroupBarrier + id % plan_->warps_per_block / kWarpsOfGroup,
                                            kWarpsOfGroup, true, worker_->released_warps);
  release_warps();
  return std::nullopt;
}

void Sm::arrive_at_object(std::uint32_t id, Kind kind, const Record& record) {
  const Warp& warp = warps_[id];
  const Signal signal{.at = now_,
                      .type = kind == Kind::ObjectLeave ? Signal::Type::Leave : Signal::Type::Arrive,
                      .target = static_cast<std::uint32_t>(record.base),
                      .count = record.operand,
                      .bytes = record.stride,
                      .cluster = async_->blocks[warp.place].member.cluster};
  if (kind == Kind::ObjectArriveLater) {
    async_->warps[id].arrives_later = true;
    async_->late_arrivals.push_back({id, signal});
    send_late_arrivals();
  } else {
    send_signal(signal, warp.place, record.receivers, ticks(plan_->config.shared.remote_latency / 2));
  }
  set_async_alarm();
}

void Sm::send_late_arrivals() {
  std::erase_if(async_->late_arrivals, [&](AsyncUnits::LateArrival arrival) {
    const Warp& warp = warps_[arrival.warp];
    if (warp.has_open_copies || warp.copy_groups.is_open(1)) return false;
    arrival.signal.at = std::max({arrival.signal.at, warp.copies_done, warp.copy_groups.arrival(1)});
    send_signal(arrival.signal, warp.place, 0, 0);
    return true;
  });
}

void Sm::arrive_at_cluster(std::uint32_t id, bool has_ended) {
  const std::uint32_t place = warps_[id].place;
  AsyncUnits::OfBlock& block = async_->blocks[place];
  if (!block.cluster_barrier.arrive(id % plan_->warps_per_block, has_ended)) return;
  send_signal({.at = now_,
               .type = Signal::Type::Progress,
               .target = block.member.rank,
               .count = block.cluster_barrier.progress(),
               .cluster = block.member.cluster},
              place, block.member.present, ticks(plan_->config.shared.remote_latency / 2));
  set_async_alarm();
}

// From the block in `place` to those of its cluster that `receivers` names, or with 0 to itself.
void Sm::send_signal(Signal signal, std::uint32_t place, std::uint32_t receivers, Ticks crossing) {
  const Membership& member = async_->blocks[place].member;
  signal.sender = number_;
  for_each_lane(receivers == 0 ? 1U << member.rank : receivers & member.present, [&](unsigned rank) {
    Signal addressed = signal;
    addressed.serial = async_->signals_sent++;
    if (rank == member.rank) {
      addressed.place = place;
      addressed.sectors = 0;
      return async_->signals.push(addressed);
    }
    addressed.at += crossing;
    addressed.sm = member.gang[rank].sm;
    addressed.place = member.gang[rank].place;
    worker_->signals.push_back(addressed);
  });
}

void Sm::receive_signal(const Signal& signal) {
  if (signal.type == Signal::Type::Unblock) return unblock();
  AsyncUnits::OfBlock& block = async_->blocks[signal.place];
  if (block.member.cluster != signal.cluster) return;
  if (signal.sectors != 0) pipeline_.receive_multicast(signal.sectors, now_);
  if (signal.type == Signal::Type::CopyDone) {
    ++async_->warps[signal.target].copies_done;
  } else if (signal.type == Signal::Type::Progress) {
    block.cluster_barrier.hear(signal.target, signal.count, worker_->released_warps);
  } else {
    block.objects[signal.target].arrive(signal.count, signal.bytes, signal.type == Signal::Type::Leave,
                                        worker_->released_warps);
  }
}

bool Sm::has_blocked_warps() const {
  if (!async_) return false;
  return std::ranges::any_of(async_->warps, &AsyncUnits::OfWarp::is_waiting) ||
         std::ranges::any_of(async_->blocks, [](const auto& block) { return !block.cluster_barrier.waiters.empty(); });
}

void Sm::unblock() {
  const std::size_t before = worker_->released_warps.size();
  for (AsyncUnits::OfBlock& block : async_->blocks) {
    block.cluster_barrier.waiters.release(kAllPhases, worker_->released_warps);
    for (auto& [offset, object] : block.objects) object.waiters.release(kAllPhases, worker_->released_warps);
  }
  async_->endless_waits += worker_->released_warps.size() - before;
}

// The wheel cannot take a call back, so one that comes too soon just finds nothing to do.
void Sm::set_async_alarm() {
  Ticks next = async_->engine.ready_at().value_or(~Ticks{0});
  if (!async_->signals.empty()) next = std::min(next, async_->signals.top().at);
  if (next == ~Ticks{0}) return;
  const Window window = worker_->window;
  const std::uint64_t cycle = std::max(next / kCycle, window.start + worker_->wheel.cycle());
  if (cycle >= window.end) {
    next_cycle_ = std::min(next_cycle_, cycle);
  } else if (cycle < async_->alarm) {
    async_->alarm = cycle;
    worker_->wheel.add(worker_->wheel.new_sleeper(), static_cast<std::uint32_t>(cycle - window.start));
  }
}

void Sm::wake_async() {
  async_->alarm = kNever;
  while (async_->engine.ready_at().value_or(~Ticks{0}) < now_ + kCycle) send_burst();
  for (; !async_->signals.empty() && async_->signals.top().at < now_ + kCycle; async_->signals.pop())
    receive_signal(async_->signals.top());
  release_warps();
  set_async_alarm();
}

}  // namespace warpline
