#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/base/units.h"

// Every limit on a pattern. docs/patterns.md lists them.
namespace warpline::pattern {

constexpr Bytes kMaxFileSize = 4 * kMiB;
constexpr std::size_t kMaxLineLength = 65'536;
constexpr std::size_t kMaxTokens = 1'000'000;  // macros' expansions included
constexpr unsigned kMaxNesting = 200;          // of statements, brackets, macros and types
constexpr unsigned kMaxIncludes = 1000;        // #include lines obeyed
constexpr unsigned kMaxExpressionHeight = 500;
constexpr unsigned kMaxCallDepth = 32;
constexpr unsigned kMaxLoweringDepth = 700;      // all three together, which bounds the stack
constexpr std::size_t kMaxOperations = 200'000;  // in a kernel, once calls are inlined and loops unrolled
constexpr std::uint64_t kMaxCompileSteps = 4'000'000;
constexpr std::int64_t kMaxUnroll = 256;
constexpr std::uint64_t kMaxIdleSteps = 50'000'000;  // operations of a warp between two accesses

constexpr Bytes kMaxArraySize = 16 * 1024 * kGiB;  // also of all arrays together
constexpr Bytes kMaxSharedSize = 16 * kMiB;        // the GPU's own limit is checked when the kernel is launched
constexpr Bytes kMaxLocalSize = 512 * kKiB;
constexpr Bytes kMaxValueSize = 4 * kKiB;  // of a structure that is copied whole, or an array kept in registers
constexpr std::int64_t kMaxRegisters = 255;
constexpr std::int64_t kMaxBlockThreads = 1024;
constexpr std::int64_t kMaxBlockZ = 64;
constexpr std::int64_t kMaxGridX = 2'147'483'647;
constexpr std::int64_t kMaxGridYZ = 65'535;

}  // namespace warpline::pattern
