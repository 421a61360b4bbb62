#pragma once

#include "sim/policy/prefetcher.h"

namespace warpline {

// Fetches the lines after one that missed.
class NextLinePrefetcher : public Prefetcher {
 public:
  NextLinePrefetcher(const CacheShape& shape, std::uint32_t degree) : line_size_(shape.line_size), degree_(degree) {}

  void observe(const CacheAccess& read, bool missed, std::vector<Address>& lines) override {
    for (std::uint32_t ahead = 1; missed && ahead <= degree_; ++ahead) lines.push_back(read.line + ahead * line_size_);
  }

 private:
  Bytes line_size_;
  std::uint32_t degree_;
};

}  // namespace warpline
