#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

#include "sim/base/units.h"

namespace warpline {

// A page-aligned array of zeros that costs nothing until it is touched, so a small kernel starts at once on a large
// GPU. Large ones ask for huge pages: lookups land all over them, and would otherwise miss the host's TLB every time.
template <typename Element>
class ZeroedArray {
  static_assert(std::is_trivially_copyable_v<Element>);

 public:
  explicit ZeroedArray(std::size_t count) : bytes_((count + 1) * sizeof(Element)) {
    const bool is_large = bytes_ >= kHugePage / 8;
    const std::size_t used = is_large ? round_up(bytes_, kHugePage) : bytes_;
    mapped_bytes_ = used + (is_large ? kHugePage : 0);
    mapping_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
    void* start = mapping_;
    std::size_t room = mapped_bytes_;
    if (is_large) madvise(std::align(kHugePage, used, start, room), used, MADV_HUGEPAGE);
    elements_ = static_cast<Element*>(start);
  }
  ZeroedArray(const ZeroedArray&) = delete;
  ZeroedArray& operator=(const ZeroedArray&) = delete;
  ~ZeroedArray() { munmap(mapping_, mapped_bytes_); }

  Element& operator[](std::size_t index) { return elements_[index]; }
  const Element& operator[](std::size_t index) const { return elements_[index]; }

  void clear() { std::memset(static_cast<void*>(elements_), 0, bytes_); }

 private:
  static constexpr std::size_t kHugePage = 2 * kMiB;

  std::size_t bytes_;
  std::size_t mapped_bytes_ = 0;
  void* mapping_ = nullptr;
  Element* elements_ = nullptr;
};

}  // namespace warpline
