#include "sim/pattern/interpreter/lanes.h"

namespace warpline::pattern {
namespace {

#if defined(__x86_64__)
template <typename Loop, typename... Arguments>
[[gnu::target("avx2")]] auto run_with_avx2(Arguments... arguments) {
  return Loop::run(arguments...);
}
#endif

// Runs Loop::run, compiled for the widest vectors that this processor has.
template <typename Loop, typename... Arguments>
auto vectorised(Arguments... arguments) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return run_with_avx2<Loop>(arguments...);
#endif
  return Loop::run(arguments...);
}

constexpr std::array<std::uint32_t, kLaneGroup> kLaneBits = [] {
  std::array<std::uint32_t, kLaneGroup> bits{};
  for (unsigned lane = 0; lane < kLaneGroup; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

struct ExpandGroup {
  template <typename T>
  [[gnu::always_inline]] static inline void run(T* out, unsigned first, unsigned row_shift, T base, T stride,
                                                T row_stride) {
    for (unsigned i = 0; i < kLaneGroup; ++i) {
      const unsigned lane = first + i;
      out[i] = base + (lane & ((1U << row_shift) - 1)) * stride + (lane >> row_shift) * row_stride;
    }
  }
};

struct ApplyToGroup {
  template <Operator kOp, typename T, typename U>
  [[gnu::always_inline]] static inline void run(U* __restrict out, const U* __restrict a, const U* __restrict b) {
    for (unsigned i = 0; i < kLaneGroup; ++i) out[i] = apply<kOp, T>(a[i], b[i]);
  }
};

struct ComputeGroup {
  template <typename T>
  [[gnu::always_inline]] static inline void run(Operator op, bool is_signed, T* out, const T* a, const T* b) {
    if (is_signed) return dispatch_operator<ApplyToGroup, std::make_signed_t<T>>(op, out, a, b);
    dispatch_operator<ApplyToGroup, T>(op, out, a, b);
  }
};

struct NonZeroGroup {
  template <typename T>
  [[gnu::always_inline]] static inline LaneMask run(const T* values) {
    std::uint32_t mask = 0;
    for (unsigned i = 0; i < kLaneGroup; ++i) mask |= kLaneBits[i] & (values[i] != 0 ? ~0U : 0);
    return mask;
  }
};

struct BlendGroup {
  template <typename T>
  [[gnu::always_inline]] static inline void run(T* __restrict out, const T* __restrict values, std::uint32_t chosen) {
    for (unsigned i = 0; i < kLaneGroup; ++i)
      out[i] ^= (out[i] ^ values[i]) & ((chosen & kLaneBits[i]) != 0 ? ~T{0} : 0);
  }
};

struct WidenGroup {
  [[gnu::always_inline]] static inline void run(std::uint64_t* out, const std::uint32_t* values, std::uint64_t sign) {
    for (unsigned i = 0; i < kLaneGroup; ++i) out[i] = (values[i] ^ sign) - sign;
  }
};

struct AddressGroup {
  [[gnu::always_inline]] static inline LaneMask run(Address* __restrict out, const std::uint64_t* base,
                                                    const std::uint64_t* index, std::uint64_t scale, Bounds bounds) {
    std::uint64_t illegal = 0;
    for (unsigned i = 0; i < kLaneGroup; ++i) {
      const std::uint64_t offset = base[i] + index[i] * scale;
      const bool is_illegal = (offset - bounds.low > bounds.span) | ((offset & bounds.misaligned) != 0);
      illegal |= kLaneBits[i] & (is_illegal ? ~std::uint64_t{0} : 0);
      out[i] = bounds.origin + offset;
    }
    return illegal;
  }
};

}  // namespace

template <typename T>
void Lanes<T>::expand(const WarpShape& shape, T* out, const Affine& value) {
  if (value.is_uniform()) {
    std::fill_n(out, shape.lanes, value.base);
    return;
  }
  for (unsigned first = 0; first < shape.lanes; first += kLaneGroup) {
    vectorised<ExpandGroup>(out + first, first, shape.row_shift, static_cast<T>(value.base),
                            static_cast<T>(value.stride), static_cast<T>(value.row_stride));
  }
}

template <typename T>
void Lanes<T>::compute(unsigned lanes, Operator op, bool is_signed, T* out, const T* a, const T* b) {
  for (unsigned first = 0; first < lanes; first += kLaneGroup) {
    vectorised<ComputeGroup>(op, is_signed, out + first, a + first, b + first);
  }
}

template <typename T>
LaneMask Lanes<T>::non_zero(unsigned lanes, const T* values) {
  LaneMask mask = 0;
  for (unsigned first = 0; first < lanes; first += kLaneGroup)
    mask |= vectorised<NonZeroGroup>(values + first) << first;
  return mask;
}

template <typename T>
void Lanes<T>::blend(unsigned lanes, T* out, const T* values, LaneMask chosen) {
  for (unsigned first = 0; first < lanes; first += kLaneGroup) {
    vectorised<BlendGroup>(out + first, values + first, static_cast<std::uint32_t>(chosen >> first));
  }
}

template struct Lanes<std::uint32_t>;
template struct Lanes<std::uint64_t>;

void widen_lanes(unsigned lanes, std::uint64_t* out, const std::uint32_t* values, bool is_signed) {
  for (unsigned first = 0; first < lanes; first += kLaneGroup) {
    vectorised<WidenGroup>(out + first, values + first, is_signed ? std::uint64_t{1} << 31 : 0);
  }
}

LaneMask address_lanes(unsigned lanes, Address* out, const std::uint64_t* base, const std::uint64_t* index,
                       std::uint64_t scale, const Bounds& bounds) {
  LaneMask illegal = 0;
  for (unsigned first = 0; first < lanes; first += kLaneGroup) {
    illegal |= vectorised<AddressGroup>(out + first, base + first, index + first, scale, bounds) << first;
  }
  return illegal;
}

}  // namespace warpline::pattern
