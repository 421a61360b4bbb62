#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/sweep/saved_run.h"

namespace warpline {

// Something of A beside its like in B. Null on the side that has none.
template <typename Item>
struct Pairing {
  const Item* a = nullptr;
  const Item* b = nullptr;
};

struct KernelDiff {
  Pairing<SavedKernel> kernel;
  std::vector<Pairing<SavedPart>> lines;  // the largest change of traffic first
  std::vector<Pairing<SavedPart>> arrays;
};

struct SettingDiff {
  std::string key;
  std::string a;
  std::string b;
};

// Two results, side by side. Kernels are paired by name, then in order. Instructions of one kind on one source line
// count as one, and are paired by text, then by array, then by place, so that edits that move lines do not hide them.
class RunDiff {
 public:
  RunDiff(std::string a_file, SavedRun a, std::string b_file, SavedRun b);
  RunDiff(const RunDiff&) = delete;
  RunDiff& operator=(const RunDiff&) = delete;

  // Lists at most `top` changed lines and arrays of each kernel.
  std::string text(std::size_t top) const;

  // A row for each metric of each kernel, line and array that is not zero on both sides.
  std::string csv() const;
  std::string json() const;

 private:
  std::string a_file_;
  std::string b_file_;
  SavedRun a_;
  SavedRun b_;
  std::vector<SettingDiff> settings_;
  std::vector<KernelDiff> kernels_;
};

}  // namespace warpline
