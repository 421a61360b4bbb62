#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace warpline {

// A list that is filled and emptied in every window. Adding costs three instructions, because the elements are reused:
// one that is added still holds what it held before.
template <typename Element>
class Batch {
 public:
  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  Element& add() {
    if (end_ == limit_) [[unlikely]]
      resize(size() + 1);
    else
      ++end_;
    return end_[-1];
  }

  [[gnu::noinline]] void resize(std::size_t count) {
    constexpr std::size_t kLeast = 16;
    if (count > room_.size()) room_.resize(std::max({count, 2 * room_.size(), kLeast}));
    end_ = room_.data() + count;
    limit_ = room_.data() + room_.size();
  }

  void clear() { end_ = room_.data(); }

  bool empty() const { return end_ == room_.data(); }
  std::size_t size() const { return end_ - room_.data(); }
  Element* data() { return room_.data(); }
  Element* begin() { return room_.data(); }
  Element* end() { return end_; }
  const Element* data() const { return room_.data(); }
  const Element* begin() const { return room_.data(); }
  const Element* end() const { return end_; }
  Element& operator[](std::size_t index) { return room_[index]; }
  const Element& operator[](std::size_t index) const { return room_[index]; }

 private:
  Element* end_ = nullptr;
  Element* limit_ = nullptr;
  std::vector<Element> room_;
};

}  // namespace warpline
