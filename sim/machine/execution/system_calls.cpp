#include "sim/machine/execution/system_calls.h"

#include <algorithm>
#include <cstdio>

#include "sim/base/text.h"
#include "sim/machine/execution/access.h"

namespace warpline::machine {
namespace {

// One thread's call. Its arguments lie in the registers from R4, and its result takes their place.
class SystemCall {
 public:
  SystemCall(Warp& warp, unsigned lane) : warp_(warp), lane_(lane) {}

  void print() {
    const std::string format = text_at(pair(0));
    next_value_ = pair(2);
    std::string text;
    Word values = 0;
    for (std::size_t at = 0; at < format.size();) {
      const std::size_t end = format[at] == '%' ? format.find_first_not_of("-+ #0123456789.*hlzjtL", at + 1) : at;
      const std::string part = format.substr(at, end == format.npos ? end : end + 1 - at);
      at += part.size();
      const bool takes_value = part[0] == '%' && std::string_view("diouxXcpseEfFgGaA").find(part.back()) != format.npos;
      text += takes_value ? formatted(part) : part == "%%" ? "%" : part;
      values += takes_value ? 1 : 0;
    }
    warp_.grid.surroundings.print(text);
    word(0) = values;
  }

  void allocate() {
    const Address address = warp_.grid.surroundings.allocate(pair(0));
    word(0) = address;
    word(1) = address >> 32;
  }

  void release() {
    if (pair(0) != 0 && !warp_.grid.surroundings.release(pair(0))) {
      warp_.fault(lane_, "frees memory that no kernel's malloc gave, or frees it twice; check the pointer");
    }
  }

  [[noreturn]] void fail_assertion() {
    throw Trap(fmt::format("{} fails the assertion '{}'", warp_.describe(lane_, *warp_.current),
                           shorten(text_at(pair(0)), 200)),
               true);
  }

 private:
  Word& word(unsigned index) { return warp_[{kFirstOrdinaryRow + 4 + index}][lane_]; }
  Pair pair(unsigned index) { return word(index) | Pair{word(index + 1)} << 32; }

  template <typename Value>
  Value value_at(Address address) {
    return load_from<Value>(bytes_at(warp_, lane_, address, {.width = sizeof(Value)}, sizeof(Value)));
  }

  template <typename Value>
  Value next() {
    next_value_ = round_up(next_value_, sizeof(Value)) + sizeof(Value);
    return value_at<Value>(next_value_ - sizeof(Value));
  }

  std::string text_at(Address address) {
    std::string text;
    for (char letter = 0; (letter = value_at<char>(address + text.size())) != 0;) text += letter;
    return text;
  }

  // `specification` is one conversion, such as "%5.2f".
  std::string formatted(std::string specification) {
    for (std::size_t star = 0; (star = specification.find('*')) != specification.npos;) {
      specification.replace(star, 1, std::to_string(next<std::int32_t>()));
    }
    constexpr int kMostDigits = 6;
    const auto is_digit = [](char c, bool) { return c >= '0' && c <= '9'; };
    if (std::search_n(specification.begin(), specification.end(), kMostDigits + 1, true, is_digit) !=
        specification.end()) {
      warp_.fault(lane_, fmt::format("gives printf a width or precision of a million or more, in '{}'; check it",
                                     shorten(specification, 40)));
    }
    const char letter = specification.back();
    const bool is_long = specification.find_first_of("lzjt") != specification.npos;
    std::erase_if(specification, [](char c) { return std::string_view("lzjtL").find(c) != std::string_view::npos; });
    const auto print_one = [&](auto value) {
      std::string text(std::max(std::snprintf(nullptr, 0, specification.c_str(), value), 0), '\0');
      std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
      return text;
    };
    if (letter == 's') {
      const auto address = next<Address>();
      return print_one((address == 0 ? "(null)" : text_at(address)).c_str());
    }
    if (letter == 'p') return print_one(reinterpret_cast<void*>(next<Address>()));
    if (std::string_view("diouxXc").find(letter) == std::string_view::npos) return print_one(next<double>());
    if (!is_long || letter == 'c') return print_one(next<int>());
    specification.insert(specification.size() - 1, "ll");
    return print_one(next<long long>());
  }

  Warp& warp_;
  unsigned lane_;
  Address next_value_ = 0;
};

}  // namespace

void call_system(Warp& warp, Mask lanes, Address function) {
  const std::string_view name = warp.grid.job.program.system_call_at(function);
  if (name.empty())
    warp.fault(first_lane(lanes),
               fmt::format("jumps to {:#x}, where there is no code; check the function pointer", function));
  const auto call = name == "vprintf"        ? &SystemCall::print
                    : name == "malloc"       ? &SystemCall::allocate
                    : name == "free"         ? &SystemCall::release
                    : name == "__assertfail" ? &SystemCall::fail_assertion
                                             : nullptr;
  if (call == nullptr) warp.refuse(fmt::format("the driver's function {}", shorten(name, 80)));
  warp.grid.note("What printf, malloc and free do inside a kernel is not counted.");
  for_each_lane(lanes, [&](unsigned lane) { (SystemCall(warp, lane).*call)(); });
}

}  // namespace warpline::machine
