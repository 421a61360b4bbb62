#pragma once

#include "sim/stream/kernel.h"

namespace warpline {

// Another kernel, as it is but for what a subclass overrides. That kernel must outlive it.
class WrappedKernel : public Kernel {
 public:
  explicit WrappedKernel(const Kernel& inner) : inner_(inner) {}

  const Launch& launch() const override { return inner_.launch(); }
  std::span<const Site> sites() const override { return inner_.sites(); }
  std::uint64_t block_count() const override { return inner_.block_count(); }
  std::uint64_t block_id(std::uint64_t block) const override { return inner_.block_id(block); }

 protected:
  const Kernel& inner() const { return inner_; }

 private:
  const Kernel& inner_;
};

}  // namespace warpline
