#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace warpline {

// A number for each of eight ways. The compiler turns its operators into SSE2 or NEON instructions.
using WayVector = std::int16_t __attribute__((vector_size(16)));
constexpr std::uint32_t kWaysInVector = 8;

// Bit n is set where way n of a comparison is true.
inline unsigned plain_way_bits(WayVector truth) {
  unsigned bits = 0;
  for (unsigned way = 0; way < kWaysInVector; ++way) bits |= (truth[way] & 1U) << way;
  return bits;
}

// The same for two vectors in a row.
inline unsigned way_bits(WayVector truth, WayVector more = WayVector{}) {
#ifdef __SSE2__
  return _mm_movemask_epi8(_mm_packs_epi16(reinterpret_cast<__m128i>(truth), reinterpret_cast<__m128i>(more)));
#else
  return plain_way_bits(truth) | plain_way_bits(more) << kWaysInVector;
#endif
}

}  // namespace warpline
