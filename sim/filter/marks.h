#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/source.h"

namespace warpline {

// Cache hints put on an array or an instruction, with no change to the input.
enum class Treatment : std::uint8_t {
  None,       // as the input has it
  Uncached,   // skips L1, and is the first to leave L2
  Streaming,  // the first to leave both caches, as __ldcs and __stcs
  ReadOnly,   // loads take the read-only path, as __ldg
};

constexpr std::size_t kTreatments = 4;

std::string_view name_of(Treatment treatment);  // "read_only"

// Throws with the valid names.
Treatment parse_treatment(std::string_view name);

// The target is an array, a source line ("kernel.cu:12" or "12"), "pc:0x40", or a range
// of addresses ("0x7f0000+4MiB").
struct Mark {
  std::string target;
  Treatment treatment = Treatment::None;
};

// What the source's notes say of it.
std::string note_of(const Mark& mark);

// Later marks win. Throws at the end of the input if a mark has met no access that it could apply to.
std::unique_ptr<Source> with_marks(std::unique_ptr<Source> source, const std::vector<Mark>& marks);

}  // namespace warpline
