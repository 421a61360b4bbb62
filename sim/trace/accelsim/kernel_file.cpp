#include "sim/trace/accelsim/kernel_file.h"

#include <algorithm>
#include <unordered_map>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/accelsim/kernel_decoder.h"
#include "sim/trace/accelsim/packed_body.h"

namespace warpline::accelsim {
namespace {

constexpr std::size_t kLongestHeader = 256 * kKiB;
constexpr std::string_view kTraceRemedy = "copy or record the trace again, or keep its whole kernels with --salvage";

// The lines from "#BEGIN_TB" to "#END_TB" of a grouped trace.
class GroupedBody {
 public:
  GroupedBody(InputStream& input, KernelDecoder& decoder) : input_(input), decoder_(decoder) {}

  void read_block() {
    const std::uint64_t block =
        block_position(value_of(next_filled_line(), "thread block =", "'thread block ='").triple("a block, as x,y,z"),
                       decoder_.launch().grid);
    for (std::string_view line = next_filled_line(); line != "#END_TB"; line = next_filled_line()) {
      if (constexpr std::string_view kKey = "cluster cta ="; line.starts_with(kKey))
        decoder_.note_place_in_cluster(Words(line.substr(kKey.size())).triple("a place in a cluster, as x,y,z"));
      if (line.starts_with("cluster ")) continue;
      WarpState warp = decoder_.start_warp(block, value_of(line, "warp =", "'warp =' or #END_TB").decimal("a warp"));
      read_warp(warp, value_of(next_filled_line(), "insts =", "'insts ='").decimal("a count", UINT64_MAX));
    }
  }

 private:
  static Words value_of(std::string_view line, std::string_view key, const char* what) {
    if (!line.starts_with(key)) Words(line).expected(what);
    return Words(line.substr(key.size()));
  }

  std::string_view next_filled_line() {
    for (std::string_view line; input_.next_line(line);) {
      line = trim(line);
      if (!line.empty()) return line;
    }
    reject("the file ends inside a block, before its #END_TB");
  }

  void read_warp(WarpState& warp, std::uint64_t count) {
    std::string_view line;
    for (std::uint64_t read = 0; read < count;) {
      const bool more = input_.next_line(line) && input_.line_ended();
      if (more && line.empty()) continue;
      if (!more || line[0] == '#' || line[0] == 'w') {
        reject("warp {} ends after {} of its {} instructions", warp_of(warp.key), read, count);
      }
      decoder_.decode(warp, line);
      ++read;
    }
    decoder_.finish_warp(warp);
  }

  InputStream& input_;
  KernelDecoder& decoder_;
};

// The lines of a raw trace, where all running warps are mixed.
class RawBody {
 public:
  explicit RawBody(KernelDecoder& decoder) : decoder_(decoder) {}

  void read_line(std::string_view line) {
    Words words(line);
    Dim3 position;
    for (std::uint32_t* part : {&position.x, &position.y, &position.z}) *part = words.decimal("#BEGIN_TB or a block");
    const std::uint64_t block = block_position(position, decoder_.launch().grid);
    const std::uint32_t index = words.decimal("a warp", kMostWarpsPerBlock - 1);
    auto warp = running_.find(warp_key(block, index));
    if (warp == running_.end()) {
      // No GPU runs so many at once: the trace lacks the EXITs of most of them.
      if (running_.size() == kMostRunningWarps) finish();
      warp = running_.emplace(warp_key(block, index), decoder_.start_warp(block, index)).first;
    }
    decoder_.decode(warp->second, words.rest(), kPlaceColumns);
    if (warp->second.running == 0) {
      decoder_.finish_warp(warp->second);
      running_.erase(warp);
    }
  }

  void finish() {
    std::vector<WarpState*> warps;
    for (auto& entry : running_) warps.push_back(&entry.second);
    std::ranges::sort(warps, {}, &WarpState::key);
    for (WarpState* warp : warps) {
      warp->exit = nullptr;  // some of its lanes have not left
      decoder_.finish_warp(*warp);
    }
    running_.clear();
  }

 private:
  static constexpr std::size_t kMostRunningWarps = 1U << 15;

  KernelDecoder& decoder_;
  std::unordered_map<WarpKey, WarpState> running_;
};

void read_text_body(InputStream& input, KernelDecoder& decoder, bool in_block) {
  GroupedBody grouped(input, decoder);
  RawBody raw(decoder);
  if (in_block) grouped.read_block();
  for (std::string_view line; input.next_line(line);) {
    const std::string_view text = trim(line);
    if (text.empty()) continue;
    if (!input.line_ended()) reject("the file ends in the middle of a line");
    if (text == "#BEGIN_TB") {
      grouped.read_block();
    } else if (!text.starts_with('#')) {
      raw.read_line(line);
    }
  }
  raw.finish();
}

// The size of the header of a .tracez, which ends with a NUL; 0 for text.
std::size_t packed_header_size(std::string_view start) {
  const std::string_view text = start.substr(0, start.find('\0'));
  if (text.size() == start.size()) return 0;
  const auto in_header = [](std::string_view line) {
    return trim(line).empty() || line.starts_with('-') || line.starts_with("#traces");
  };
  return std::ranges::all_of(split(text, '\n'), in_header) ? text.size() + 1 : 0;
}

}  // namespace

KernelFile::KernelFile(InputStream input) : input_(std::move(input)) {
  HeaderParser parser;
  const std::string_view start = input_.peek(kLongestHeader);
  packed_header_size_ = packed_header_size(start);
  try {
    if (packed_header_size_ > 0) {
      for (const std::string_view line : split(start.substr(0, packed_header_size_ - 1), '\n')) parser.read(line);
    } else {
      std::string_view line;
      do {
        if (!input_.next_line(line) || !input_.line_ended()) reject("the file ends inside its header");
      } while (parser.read(line));
      in_block_ = trim(line) == "#BEGIN_TB";
    }
    header_ = parser.finish();
  } catch (const ParseError& error) {
    fail("{}: {}; {}", input_.position(), error.what(), kTraceRemedy);
  }
  header_.launch.origin = input_.name();
}

KernelPtr KernelFile::read(FrameStore& store) && {
  KernelDecoder decoder(std::move(header_), store);
  if (packed_header_size_ > 0) return read_packed_body(std::move(input_).into_file(), packed_header_size_, decoder);
  try {
    read_text_body(input_, decoder, in_block_);
    return decoder.finish();
  } catch (const ParseError& error) {
    fail("{}: {}; {}", input_.position(), error.what(), kTraceRemedy);
  }
}

}  // namespace warpline::accelsim
