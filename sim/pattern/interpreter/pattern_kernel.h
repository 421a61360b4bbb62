#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "sim/pattern/interpreter/bytecode.h"
#include "sim/pattern/interpreter/registers.h"
#include "sim/stream/kernel.h"

namespace warpline::pattern {

// One launch of a compiled pattern, and all that its warps share. Records are made as cursors ask for them.
class PatternKernel : public Kernel {
 public:
  struct Target {
    Bounds bounds;
    bool returns_data = false;
    bool is_shared = false;
    std::uint8_t mix = 0;
  };
  // One of x, y and z of a warp's threadIdx.
  struct ThreadIndex {
    std::optional<Affine> affine;
    std::array<std::uint32_t, kMaxLanes> lanes{};
  };

  // Takes the arrays' places and sizes as they are now.
  PatternKernel(std::shared_ptr<const Module> compiled_module, std::size_t index);

  const Launch& launch() const override { return compiled.launch; }
  std::span<const Site> sites() const override { return compiled.sites; }
  std::unique_ptr<BlockCursor> cursor() const override;

  const std::shared_ptr<const Module> module;
  const CompiledKernel& compiled;
  const Bytecode code;
  const WarpShape shape;
  std::vector<WarpValue> constants;
  std::vector<Target> targets;                             // by site
  std::vector<std::array<ThreadIndex, 3>> thread_indices;  // by warp
};

}  // namespace warpline::pattern
