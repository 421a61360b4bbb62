#include "sim/filter/overrides.h"

#include <algorithm>

#include "sim/filter/wrapped_kernel.h"

namespace warpline {
namespace {

bool can_treat(const Site& site, Treatment treatment) {
  if (treatment == Treatment::ReadOnly) return site.kind == Kind::Load && site.space == Space::Global;
  return is_bulk(site.kind) || has_box(site.kind) ||
         (has_lanes(site.kind) && (site.space == Space::Global || site.space == Space::Local));
}

void treat(Site& site, Treatment treatment) {
  if (treatment == Treatment::None) return;
  site.priority = treatment == Treatment::ReadOnly ? Priority::Normal : Priority::EvictFirst;
  if (treatment == Treatment::Uncached) site.level = CacheLevel::Uncached;
  if (treatment == Treatment::ReadOnly) site.level = CacheLevel::ReadOnly;
  if (treatment == Treatment::Streaming && site.level == CacheLevel::Uncached) site.level = CacheLevel::Default;
}

class OverriddenKernel : public WrappedKernel {
 public:
  // Holds a copy of all sites for each treatment, and points each record at the right one.
  OverriddenKernel(KernelPtr kernel, const std::vector<Override>& overrides)
      : WrappedKernel(*kernel), owned_(std::move(kernel)) {
    for (std::size_t treatment = 0; treatment < kTreatments; ++treatment) {
      for (const Site& site : inner().sites()) treat(sites_.emplace_back(site), static_cast<Treatment>(treatment));
    }
    for (const Site& site : inner().sites()) {
      std::vector<Override>& its_own = by_site_.emplace_back();
      std::copy_if(overrides.rbegin(), overrides.rend(), std::back_inserter(its_own),
                   [&](const Override& change) { return applies_to(change, site); });
    }
  }

  std::span<const Site> sites() const override { return sites_; }

  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<Cursor>(*this); }

 private:
  class Cursor : public BlockCursor {
   public:
    explicit Cursor(const OverriddenKernel& kernel) : kernel_(kernel), inner_(kernel.inner().cursor()) {}

    void start(std::uint64_t block) override { inner_->start(block); }

    bool next(std::uint32_t warp, Chunk& chunk) override {
      const bool more = inner_->next(warp, chunk);
      for (Record& record : chunk.records) {
        record.site += kernel_.by_site_.size() * static_cast<std::size_t>(kernel_.treatment_of(record, chunk));
      }
      return more;
    }

   private:
    const OverriddenKernel& kernel_;
    std::unique_ptr<BlockCursor> inner_;
  };

  Treatment treatment_of(const Record& record, const Chunk& chunk) const {
    if (by_site_[record.site].empty()) return Treatment::None;
    Address first = record.base;
    if (has_lanes(sites_[record.site].kind) && record.mask != 0) {
      first = record.layout == Layout::Listed ? chunk.addresses[record.operand]
                                              : record.affine_address(std::countr_zero(record.mask));
    }
    for (const Override& change : by_site_[record.site]) {
      if (change.size == 0 || first - change.base < change.size) return change.treatment;
    }
    return Treatment::None;
  }

  KernelPtr owned_;
  std::vector<Site> sites_;
  std::vector<std::vector<Override>> by_site_;  // the latest first
};

}  // namespace

bool applies_to(const Override& change, const Site& site) {
  // A local address is an offset into a frame, and lies in no range.
  return can_treat(site, change.treatment) && (change.size == 0 || site.space != Space::Local) &&
         (!change.selects || change.selects(site));
}

KernelPtr with_overrides(KernelPtr kernel, const std::vector<Override>& overrides) {
  return std::make_shared<OverriddenKernel>(std::move(kernel), overrides);
}

}  // namespace warpline
