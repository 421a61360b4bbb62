#include "sim/trace/store/kernel_builder.h"

#include "sim/base/parse_error.h"
#include "sim/machine/sass_opcode.h"

namespace warpline {

FramePlace FrameStore::keep(Frame frame) {
  const Bytes memory = frame.memory();
  if (*resident_ + memory <= budget_) {
    *resident_ += memory;
    const auto release = [resident = resident_, memory](const Frame* unused) {
      *resident -= memory;
      delete unused;
    };
    return {.resident = std::shared_ptr<const Frame>(new Frame(std::move(frame)), release)};
  }
  if (!file_) file_ = std::make_shared<SectionFile>(File::temporary());
  const Bytes offset = file_->file().size();
  file_->file().append(make_section(kFrameTag, encode_frame(frame), 1));
  return {.offset = offset};
}

KernelBuilder::KernelBuilder(FrameStore& store, Bytes sort_budget)
    : store_(store), sorter_([this](Frame frame) { frames_.push_back(store_.keep(std::move(frame))); }, sort_budget) {}

std::uint32_t KernelBuilder::add_site(Site site) {
  if (sites_.size() == kMostSites) reject("the kernel has more than {} different memory instructions", kMostSites);
  sites_.push_back(std::move(site));
  return sites_.size() - 1;
}

void KernelBuilder::add(WarpKey key, const Record& record, std::span<const Address> addresses) {
  scratch_.clear();
  scratch_.add(record, addresses);
  sorter_.add(key, scratch_);
}

KernelPtr KernelBuilder::finish(Launch launch) {
  note_unknown_modifiers(sites_, launch.notes);
  std::vector<WarpRun> runs = sorter_.finish();
  return std::make_shared<StoredKernel>(std::move(launch), std::move(sites_), std::move(runs), std::move(frames_),
                                        store_.file());
}

}  // namespace warpline
