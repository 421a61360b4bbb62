#include "sim/trace/text/nvbit_launches.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace warpline {
namespace {

// A kernel that is the last of its stream holds back the later ones, but not for ever.
constexpr std::size_t kMostHeldKernels = 64;

}  // namespace

void NvbitLaunches::announce(std::uint64_t context, std::optional<std::uint64_t> id, Launch launch) {
  if (id) lowest_id_ = std::min(*id, lowest_id_.value_or(*id));
  const bool is_repeated = id ? announced_.contains({context, *id}) : unnumbered_.contains(context);
  Announced& entry = id ? announced_[{context, *id}] : unnumbered_[context];
  if (is_repeated && !entry.used) ++silent_;
  // The ids start again where the output of another run was appended.
  if (is_repeated && id) finish_open();
  entry = {std::move(launch)};
}

NvbitKernel* NvbitLaunches::find(std::uint64_t context, std::uint64_t id) {
  for (auto kernel = started_.rbegin(); kernel != started_.rend(); ++kernel) {
    if (kernel->open && kernel->key == Key(context, id)) return kernel->open.get();
  }
  return nullptr;
}

void NvbitLaunches::settle_id_offset(const Key& first_access) {
  const bool has_same = announced_.contains(first_access);
  const bool has_next = announced_.contains({first_access.first, first_access.second + 1});
  if (!has_same && !has_next) return;
  // A whole file starts at 0, or in NVBit 1.5 at 1.
  id_offset_ = has_next && lowest_id_ != 0U ? 1 : 0;
  if (has_same && has_next && lowest_id_ > 1U) {
    notes_.emplace_back(
        "the first launches are missing, so the LAUNCH lines' ids are taken to be one too high, as in NVBit 1.5");
  }
}

NvbitLaunches::Announced* NvbitLaunches::announcement_of(const Key& access) {
  const auto latest = unnumbered_.find(access.first);
  if (latest != unnumbered_.end() && !latest->second.used) return &latest->second;
  if (!id_offset_) settle_id_offset(access);
  const auto found = announced_.find({access.first, access.second + id_offset_.value_or(0)});
  return found == announced_.end() ? nullptr : &found->second;
}

void NvbitLaunches::finish_before(std::uint64_t context, std::uint64_t id) {
  const Announced* announced = announcement_of({context, id});
  const std::uint64_t stream = announced == nullptr ? 0 : announced->launch.stream;
  for (Started& kernel : started_) {
    const bool has_ended = kernel.key.first == context && kernel.stream == stream;
    const bool is_overdue = &kernel == &started_.front() && started_.size() >= kMostHeldKernels;
    if (kernel.open && (has_ended || is_overdue)) kernel.finished = std::exchange(kernel.open, nullptr)->finish();
  }
}

NvbitKernel& NvbitLaunches::start(std::uint64_t context, std::uint64_t id, const std::string& position) {
  Announced* announced = announcement_of({context, id});
  Launch launch =
      announced != nullptr ? announced->launch : Launch{.name = fmt::format("launch {}", id), .origin = position};
  if (announced != nullptr && std::exchange(announced->used, true)) {
    launch.notes.push_back(
        fmt::format("{}: more accesses of a launch that had ended; they count as another", position));
  }
  Started& kernel = started_.emplace_back(Started{.key = {context, id}, .stream = launch.stream});
  kernel.open = std::make_unique<NvbitKernel>(std::move(launch), announced != nullptr, store_);
  return *kernel.open;
}

void NvbitLaunches::finish_open() {
  for (Started& kernel : started_) {
    if (kernel.open) kernel.finished = std::exchange(kernel.open, nullptr)->finish();
  }
}

void NvbitLaunches::finish_all() {
  finish_open();
  for (const auto& entry : announced_) silent_ += entry.second.used ? 0 : 1;
  for (const auto& entry : unnumbered_) silent_ += entry.second.used ? 0 : 1;
  if (silent_ > 0) notes_.push_back(fmt::format("launches with no access, left out: {}", silent_));
}

KernelPtr NvbitLaunches::take_finished() {
  KernelPtr kernel = std::move(started_.front().finished);
  started_.pop_front();
  return kernel;
}

}  // namespace warpline
