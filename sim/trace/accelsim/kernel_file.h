#pragma once

#include <cstdint>
#include <string_view>

#include "sim/trace/accelsim/kernel_header.h"
#include "sim/trace/io/input_stream.h"
#include "sim/trace/store/kernel_builder.h"

namespace warpline::accelsim {

// One kernel's trace: grouped (.traceg), raw (.trace) or packed (.tracez), told apart by content.
class KernelFile {
 public:
  // Reads the header alone.
  explicit KernelFile(InputStream input);

  const KernelHeader& header() const { return header_; }

  KernelPtr read(FrameStore& store) &&;

 private:
  InputStream input_;
  KernelHeader header_;
  std::size_t packed_header_size_ = 0;  // 0 unless this is a .tracez
  bool in_block_ = false;               // the header ended with #BEGIN_TB
};

}  // namespace warpline::accelsim
