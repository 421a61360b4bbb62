#include "sim/trace/accelsim/kernel_header.h"

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/demangle.h"
#include "sim/trace/io/words.h"
#include "sim/trace/store/frame.h"

namespace warpline::accelsim {

bool HeaderParser::read(std::string_view line) {
  line = trim(line);
  if (line.empty()) return true;
  if (line.starts_with('#')) return false;
  const std::size_t equals = line.find('=');
  if (!line.starts_with('-') || equals == std::string_view::npos) Words(line).expected("a header line, '-key = value'");
  const std::string_view key = trim(line.substr(1, equals - 1));
  const std::string_view text = trim(line.substr(equals + 1));
  Words value(text);
  Launch& launch = header_.launch;
  if (key == "kernel name") {
    launch.mangled_name = text;
  } else if (key == "grid dim") {
    launch.grid = value.triple("the grid's size, as (x,y,z)");
    has_grid_ = true;
  } else if (key == "block dim") {
    launch.block = value.triple("the block's size, as (x,y,z)");
    has_block_ = true;
  } else if (key == "shmem") {
    launch.static_shared = value.decimal("the bytes of shared memory");
  } else if (key == "nregs") {
    launch.registers = value.decimal("the number of registers");
  } else if (key == "binary version") {
    header_.compute_capability = value.decimal("an architecture such as 90");
  } else if (key == "cuda stream id") {
    launch.stream = text.starts_with('-') ? value.difference("a stream") : value.decimal("a stream", UINT64_MAX);
  } else if (key == "shmem base_addr") {
    header_.shared_base = value.hex("an address");
  } else if (key == "local mem base_addr") {
    header_.local_base = value.hex("an address");
  } else if (key == "accelsim tracer version") {
    header_.tracer_version = parse_number(text).value_or(1);
  } else if (key == "enable lineinfo") {
    header_.has_line_numbers = value.decimal("0 or 1", 1) == 1;
  }
  return true;
}

KernelHeader HeaderParser::finish() {
  if (!has_grid_ || !has_block_) reject("the header has no '-{} dim' line", has_grid_ ? "block" : "grid");
  Launch& launch = header_.launch;
  check_launch_shape(launch);
  launch.name = demangle(launch.mangled_name);
  if (launch.name.empty()) launch.name = "kernel";
  return std::move(header_);
}

}  // namespace warpline::accelsim
