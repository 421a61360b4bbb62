#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>

namespace warpline {

// A page-aligned array of zeros that costs nothing until it is touched, so a small kernel starts at once on a large
// GPU.
template <typename Element>
class ZeroedArray {
  static_assert(std::is_trivially_copyable_v<Element>);

 public:
  explicit ZeroedArray(std::size_t count) : bytes_((count + 1) * sizeof(Element)) {
    void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    elements_ = static_cast<Element*>(memory);
  }
  ZeroedArray(const ZeroedArray&) = delete;
  ZeroedArray& operator=(const ZeroedArray&) = delete;
  ~ZeroedArray() { munmap(elements_, bytes_); }

  Element& operator[](std::size_t index) { return elements_[index]; }
  const Element& operator[](std::size_t index) const { return elements_[index]; }

  void clear() { std::memset(static_cast<void*>(elements_), 0, bytes_); }

 private:
  std::size_t bytes_;
  Element* elements_ = nullptr;
};

}  // namespace warpline
