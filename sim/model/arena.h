#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace warpline {

// Arrays of zeros that cost nothing until they are touched, so a small kernel starts at once on a large GPU. They lie
// together on huge pages: lookups land all over them, and would otherwise miss the host's TLB every time.
class Arena {
 public:
  // Arrays that many kernels never touch are kept apart from the rest.
  enum class Use : std::uint8_t { Always, Sometimes };

  // One more element can be read past the end.
  template <typename Element>
  std::span<Element> take(std::size_t count, Use use = Use::Always) {
    static_assert(std::is_trivially_copyable_v<Element>);
    return {static_cast<Element*>(take_bytes((count + 1) * sizeof(Element), use)), count};
  }

 private:
  struct Room {
    void* next = nullptr;
    std::size_t bytes = 0;
  };
  struct Release {
    void operator()(void* block) const { std::free(block); }
  };

  void* take_bytes(std::size_t bytes, Use use);

  std::vector<std::unique_ptr<void, Release>> blocks_;
  std::array<Room, 2> rooms_;
};

}  // namespace warpline
