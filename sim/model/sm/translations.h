#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warpline {

// The pages whose translations an SM holds. Requests need one only as they leave L1.
class Translations {
 public:
  explicit Translations(std::uint32_t entries) : pages_(entries) {}

  void clear() { held_ = oldest_ = 0; }

  // A page that finds room is free: a kernel's first translations are part of its launch.
  bool displaces_another(std::uint64_t page) {
    const auto end = pages_.begin() + held_;
    if (pages_.empty() || std::find(pages_.begin(), end, page) != end) return false;
    if (end != pages_.end()) {
      pages_[held_++] = page;
      return false;
    }
    pages_[oldest_] = page;
    oldest_ = oldest_ + 1 == held_ ? 0 : oldest_ + 1;
    return true;
  }

 private:
  std::vector<std::uint64_t> pages_;
  std::uint32_t held_ = 0;
  std::uint32_t oldest_ = 0;
};

}  // namespace warpline
